/*
 * Prints the nanoseconds that a cheap call takes, as the median of many batches. The call is an Allreduce or, with the argument
 * "receive" or "collective", an MPI_Test of such a request that cannot finish yet.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 101, CALLS = 2000 };

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

int main(int argc, char **argv) {
    double in = 1, out, times[BATCHES];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm others;
    MPI_Comm_dup(MPI_COMM_WORLD, &others);
    int tests = argc > 1, done;
    if (tests && rank == 0)
        argv[1][0] == 'r' ? MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request) : MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int i = 0; i < CALLS; i++)
            tests ? MPI_Test(&request, &done, MPI_STATUS_IGNORE) : MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        times[batch] = (MPI_Wtime() - start) * 1e9 / CALLS;
    }
    MPI_Barrier(others);
    if (tests && rank == 1)
        argv[1][0] == 'r' ? MPI_Isend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request) : MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    qsort(times, BATCHES, sizeof *times, ascending);
    if (rank == 0) printf("nanoseconds %f\n", times[BATCHES / 2]);
    return MPI_Finalize();
}
