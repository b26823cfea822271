/* A sum with a user operation, on a datatype whose data lies OFFSET bytes above the buffer's address.
 * usage: lower_bound allreduce|reduce OFFSET COUNT... */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static MPI_Aint offset;

static void sum(void *in, void *inout, int *count, MPI_Datatype *type) {
    int *from = (int *)((char *)in + offset), *to = (int *)((char *)inout + offset);
    for (int i = 0; i < *count; i++) to[i] += from[i];
}

int main(int argc, char **argv) {
    int rank, ranks, wrong = 0;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    offset = atol(argv[2]);
    MPI_Type_create_hindexed_block(1, 1, &offset, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(sum, 1, &op);
    for (int i = 3; i < argc; i++) {
        int count = atoi(argv[i]), all = !strcmp(argv[1], "allreduce");
        int *send = malloc(count * sizeof(int)), *receive = malloc(count * sizeof(int));
        for (int round = 0; round < 5; round++) {
            for (int n = 0; n < count; n++) send[n] = rank + n;
            if (all) MPI_Allreduce((char *)send - offset, (char *)receive - offset, count, type, op, MPI_COMM_WORLD);
            else MPI_Reduce((char *)send - offset, (char *)receive - offset, count, type, op, 0, MPI_COMM_WORLD);
            for (int n = 0; (all || rank == 0) && n < count; n++) wrong |= receive[n] != ranks * n + ranks * (ranks - 1) / 2;
        }
        free(send);
        free(receive);
    }
    MPI_Finalize();
    if (rank == 0) puts(wrong ? "lower_bound: wrong" : "lower_bound: passed");
    return wrong;
}
