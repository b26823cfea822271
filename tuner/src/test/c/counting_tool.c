/* A profiling tool. It prints each Allreduce that it sees, and whether that is the call which which_rules.c makes. */
#include <mpi.h>
#include <stdio.h>

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    printf("%s\n", comm == MPI_COMM_WORLD && type == MPI_INT ? "seen" : "changed");
    return PMPI_Allreduce(in, out, count, type, op, comm);
}
