/* For 4 ranks: ten calls of one size to each collective, of which one is in place. */
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, in[4] = {0}, out[4] = {0}, counts[] = {1, 1, 1, 1}, offsets[] = {0, 1, 2, 3};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 10; i++) {
        MPI_Alltoall(i == 5 ? MPI_IN_PLACE : in, 1, MPI_INT, out, 1, MPI_INT, MPI_COMM_WORLD);
        MPI_Alltoallv(i == 0 ? MPI_IN_PLACE : in, counts, offsets, MPI_INT, out, counts, offsets, MPI_INT, MPI_COMM_WORLD);
        MPI_Reduce(i == 5 && rank == 0 ? MPI_IN_PLACE : in, out, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
