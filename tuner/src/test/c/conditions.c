/* Makes one legal call that no rule is tuned for, picked by the argument. Needs 4 ranks. */
#include <mpi.h>
#include <string.h>

static int in[64], out[64];

static void keep_first(void *from, void *to, int *count, MPI_Datatype *type) { memcpy(to, from, *count * sizeof(int)); }

static int reduce_in_order(MPI_Comm self, int key, void *value, void *state) {
    MPI_Op ordered;
    MPI_Op_create(keep_first, 0, &ordered);
    return MPI_Allreduce(in, out, 1, MPI_INT, ordered, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    int rank, key;
    MPI_Comm side, both;
    MPI_Datatype pair, nonsense = (MPI_Datatype)8;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    /* Ranks 0 and 1 face ranks 2 and 3, and rank 0 is the root. */
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 1, &both);
    int root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
    if (!strcmp(argv[1], "inter-even")) {
        MPI_Allreduce(in, out, 2, MPI_INT, MPI_SUM, both);
        MPI_Allgather(in, 2, MPI_INT, out, 2, MPI_INT, both);
        MPI_Gather(in, 2, rank < 2 ? nonsense : MPI_INT, out, 2, rank == 0 ? MPI_INT : nonsense, root, both);
    } else if (!strcmp(argv[1], "inter-uneven")) {
        MPI_Bcast(in, rank == 3 ? 1 : 2, rank == 3 ? pair : MPI_INT, root, both);
    } else if (!strcmp(argv[1], "non-blocking")) {
        MPI_Ibcast(in, rank == 3 ? 1 : 2, rank == 3 ? pair : MPI_INT, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (!strcmp(argv[1], "in-finalize")) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, reduce_in_order, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    }
    return MPI_Finalize();
}
