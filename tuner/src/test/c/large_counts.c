/*
 * Awkward calls through the large-count functions of MPI 4, where Open MPI has them. The even ranks use those and the odd
 * ranks the usual ones, on a datatype that was made with a large count. Exits 1 on a wrong element.
 */
#include <mpi.h>
#include <stdlib.h>

#if MPI_VERSION >= 4
#define EITHER(name, ...) (rank % 2 ? MPI_##name(__VA_ARGS__) : MPI_##name##_c(__VA_ARGS__))
#else
#define EITHER(name, ...) MPI_##name(__VA_ARGS__)
#define MPI_Reduce_scatter_c MPI_Reduce_scatter
#define MPI_Count int
#endif

enum { COUNT = 3000, MOST_RANKS = 16 };

/* Keeps the operand of the lowest rank, so it does not commute. */
static void first(void *in, void *inout, int *count, MPI_Datatype *type) {
    for (int i = 0; i < *count; i++) ((int *)inout)[i] = ((int *)in)[i];
}

int main(int argc, char **argv) {
    static int in[2 * MOST_RANKS * COUNT], out[2 * MOST_RANKS * COUNT];
    int rank, ranks, wrong = 0;
    MPI_Count counts[MOST_RANKS];
    MPI_Datatype strided;
    MPI_Op ordered;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Op_create(first, 0, &ordered);
    EITHER(Type_vector, COUNT, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    for (int i = 0; i < 2 * ranks * COUNT; i++) in[i] = i + rank;

    EITHER(Allreduce, in, out, COUNT, MPI_INT, ordered, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++) wrong |= out[i] != i;
    EITHER(Reduce, in, out, COUNT, MPI_INT, ordered, ranks - 1, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++) wrong |= out[i] != i;
    for (int i = 0; i < ranks; i++) counts[i] = COUNT;
    MPI_Reduce_scatter_c(in, out, counts, MPI_INT, ordered, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++) wrong |= out[i] != rank * COUNT + i;
    EITHER(Bcast, rank ? out : in, rank ? COUNT : 1, rank ? MPI_INT : strided, 0, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT && rank; i++) wrong |= out[i] != 2 * i;
    EITHER(Allgather, in, 1, strided, out, COUNT, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < ranks * COUNT; i++) wrong |= out[i] != 2 * (i % COUNT) + i / COUNT;
    MPI_Finalize();
    return wrong;
}
