/* Prints the nanoseconds that a cheap Allreduce takes, as the median of many batches. */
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
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int i = 0; i < CALLS; i++) MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        times[batch] = (MPI_Wtime() - start) * 1e9 / CALLS;
    }
    qsort(times, BATCHES, sizeof *times, ascending);
    if (rank == 0) printf("nanoseconds %f\n", times[BATCHES / 2]);
    return MPI_Finalize();
}
