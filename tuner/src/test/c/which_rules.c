/* Each rank prints "wide" if an Allreduce of 12344 bytes meets a rule for an algorithm that does not exist, and "top" if
 * it works. With an argument the job spawns two more ranks, and all make the call on the merged communicator. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static int in[3086], out[3086];
    MPI_Comm comm = MPI_COMM_WORLD, others;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&others);
    if (argc > 1) MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, comm, &others, MPI_ERRCODES_IGNORE);
    if (others != MPI_COMM_NULL) MPI_Intercomm_merge(others, argc == 1, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    printf("%s\n", MPI_Allreduce(in, out, 3086, MPI_INT, MPI_SUM, comm) ? "wide" : "top");
    /* The guard's own messages must not reach a program. */
    int found;
    MPI_Barrier(comm);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    if (others != MPI_COMM_NULL) MPI_Comm_free(&comm), MPI_Comm_disconnect(&others);
    MPI_Finalize();
    return found;
}
