/* Makes calls whose counts and sizes ProfileIT knows. Needs 4 ranks. It is C++ too. An argument picks other behaviour. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double in[4096], out[4096];
static int rank;

static void keep_first(void *from, void *to, int *count, MPI_Datatype *type) { memcpy(to, from, *count * sizeof(double)); }

static void common(void) {
    MPI_Comm pair;
    MPI_Request request;
    for (int i = 0; i < 100; i++) MPI_Allreduce(in, out, 125, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < 7; i++) MPI_Bcast(in, 3, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &pair);
    for (int i = 0; i < 5; i++) MPI_Allreduce(MPI_IN_PLACE, in + 2048, 2, MPI_DOUBLE, MPI_MAX, pair);
    MPI_Comm_free(&pair);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0) printf("sum %d\n", (int)out[0]);
}

static void *repeat(void *communicator) {
    int value = 1;
    for (int i = 0; i < 200; i++) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, *(MPI_Comm *)communicator);
    return NULL;
}

static void awkward(void) {
    int counts[] = {1, 2, 3, 6}, offsets[] = {0, 1, 3, 6}, even[] = {2, 2, 2, 2}, places[] = {0, 2, 4, 6};
    MPI_Datatype nonsense = (MPI_Datatype)8, column;
    MPI_Comm copies[3], part;
    pthread_t threads[3];
    MPI_Op ordered;
    MPI_Op_create(keep_first, 0, &ordered);
    MPI_Reduce(in, out, 5, MPI_DOUBLE, ordered, 1, MPI_COMM_WORLD);
    MPI_Gather(in, 6, MPI_DOUBLE, out, rank ? -1 : 6, rank ? nonsense : MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Scatter(in, 7, MPI_DOUBLE, out, 7, MPI_DOUBLE, 2, MPI_COMM_WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 8, MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Alltoall(in, 9, MPI_DOUBLE, out, 9, MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Alltoallv(in, even, places, MPI_DOUBLE, out, even, places, MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Allgatherv(in, counts[rank], MPI_DOUBLE, out, counts, offsets, MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Gatherv(in, counts[rank], MPI_DOUBLE, out, counts, offsets, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Reduce_scatter(in, out, counts, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Reduce_scatter_block(in, out, 10, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Scan(in, out, 11, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Exscan(in, out, 12, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Type_vector(4, 1, 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Bcast(in, rank ? 4 : 1, rank ? MPI_DOUBLE : column, 0, MPI_COMM_WORLD);
    /* The second communicator is likely to get the address of the first. */
    for (int size = 1; size <= 2; size++) {
        MPI_Comm_split(MPI_COMM_WORLD, rank / size, rank, &part);
        MPI_Barrier(part);
        MPI_Comm_free(&part);
    }
    for (int i = 0; i < 3; i++) MPI_Comm_dup(MPI_COMM_WORLD, &copies[i]);
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, repeat, &copies[i]);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Bcast(in, 1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD) != MPI_ERR_TYPE) abort();
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    int provided;
    MPI_Init_thread(&argc, &argv, strcmp(mode, "awkward") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    in[0] = rank;
    if (!strcmp(mode, "awkward")) {
        awkward();
    } else if (!strcmp(mode, "late")) {
        for (int i = 0; i < 40; i++) {
            if (i % 4 == rank) usleep(10000);
            MPI_Barrier(MPI_COMM_WORLD);
        }
    } else {
        common();
    }
    if (!strcmp(mode, "die")) {
        if (rank == 1) MPI_Abort(MPI_COMM_WORLD, 7);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return strcmp(mode, "exit") ? 0 : 5;
}
