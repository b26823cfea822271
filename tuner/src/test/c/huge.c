/*
 * A broadcast on three ranks, then an allgather and a gather on two, all of over 2 GiB. The ranks describe the data
 * differently. Exits 1 on a wrong element.
 */
#include <mpi.h>
#include <stdlib.h>

enum { HALF = (1 << 27) + 1000, STEP = 100003 };

int main(int argc, char **argv) {
    int rank, wrong = 0;
    long *data = calloc(2L * HALF, sizeof(long));
    MPI_Datatype halves, half;
    MPI_Comm pair;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_vector(2, HALF, HALF, MPI_LONG, &halves);
    MPI_Type_vector(2, HALF / 2, HALF / 2, MPI_LONG, &half);
    MPI_Type_commit(&halves);
    MPI_Type_commit(&half);
    for (long i = 2L * HALF - 1; i >= 0 && rank == 0; i -= STEP) data[i] = i;
    MPI_Bcast(data, rank ? 1 : 2 * HALF, rank ? halves : MPI_LONG, 0, MPI_COMM_WORLD);
    for (long i = 2L * HALF - 1; i >= 0; i -= STEP) {
        wrong |= data[i] != i;
        data[i] = i / HALF == rank ? -i : 0;
    }
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &pair);
    if (rank == 2) return MPI_Finalize() | wrong;
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data, rank ? 1 : HALF, rank ? half : MPI_LONG, pair);
    for (long i = 2L * HALF - 1; i >= 0; i -= STEP) wrong |= data[i] != -i;
    /* The root's block is the first half, and it gets the second. */
    for (long i = 2L * HALF - 1; i >= HALF; i -= STEP) data[i] = rank * i;
    MPI_Gather(rank ? data + HALF : MPI_IN_PLACE, 1, half, data, HALF, MPI_LONG, 0, pair);
    for (long i = 2L * HALF - 1; i >= HALF; i -= STEP) wrong |= data[i] != i;
    MPI_Finalize();
    return wrong;
}
