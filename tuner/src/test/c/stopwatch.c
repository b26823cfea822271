/* usage: stopwatch BYTES...   Prints the median microseconds of an Allreduce of each size, one a line. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 9, CALLS = 5 };

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i < argc; i++) {
        int count = atoi(argv[i]) / sizeof(int), *send = calloc(count, sizeof(int)), *receive = calloc(count, sizeof(int));
        double times[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            MPI_Barrier(MPI_COMM_WORLD);
            double start = MPI_Wtime();
            for (int call = 0; call < CALLS; call++) MPI_Allreduce(send, receive, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
            double mine = (MPI_Wtime() - start) / CALLS;
            MPI_Allreduce(&mine, &times[round], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        }
        qsort(times, ROUNDS, sizeof *times, ascending);
        if (rank == 0) printf("%.1f\n", times[ROUNDS / 2] * 1e6);
        free(send);
        free(receive);
    }
    MPI_Finalize();
    return 0;
}
