/*
 * Sums 64 KiB and 256 KiB in each step. The argument says how: blocking, wait, test (which polls), any, some or persistent.
 * With "awkward" it checks non-blocking and persistent calls with odd datatypes and operations, at small and large sizes, and prints "passed".
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

#define WORLD MPI_COMM_WORLD

static int rank, ranks;
static MPI_Aint lower;

/* An element is the map x -> a x + b. Composing maps does not commute. */
static void compose(void *first, void *second, int *count, MPI_Datatype *type) {
    unsigned *x = (unsigned *)((char *)first + lower), *y = (unsigned *)((char *)second + lower);
    for (int i = 0; i < 2 * *count; i += 2) y[i + 1] += x[i + 1] * y[i], y[i] *= x[i];
}

static void add(void *first, void *second, int *count, MPI_Datatype *type) {
    for (int i = 0; i < 2 * *count; i++) ((unsigned *)((char *)second + lower))[i] += ((unsigned *)((char *)first + lower))[i];
}

static unsigned *input(int of, int count) {
    unsigned *values = malloc(2 * count * sizeof *values);
    for (int i = 0; i < 2 * count; i++) values[i] = 2 * (7 * of + i) + 3;
    return values;
}

enum call { ALLREDUCE, PERSISTENT, REDUCE, SCAN, EXSCAN, CALLS };

/* With the argument "reduce", the one call that is checked is a blocking MPI_Reduce. */
static int only_reduce;

static void check(enum call call, MPI_User_function *function, int count, int in_place, MPI_Datatype type, MPI_Op op) {
    unsigned *in = input(rank, count), *out = input(rank, count);
    int root = count % ranks, sources = call == SCAN ? rank + 1 : call == EXSCAN ? rank : call == REDUCE && rank != root ? 0 : ranks;
    void *from = in_place && (call != REDUCE || rank == root) ? MPI_IN_PLACE : (char *)in - lower, *to = (char *)out - lower;
    MPI_Request request = MPI_REQUEST_NULL;
    if (call == ALLREDUCE) MPI_Iallreduce(from, to, count, type, op, WORLD, &request);
    if (call == PERSISTENT) MPI_Allreduce_init(from, to, count, type, op, WORLD, MPI_INFO_NULL, &request), MPI_Start(&request);
    if (call == REDUCE)
        only_reduce ? MPI_Reduce(from, to, count, type, op, root, WORLD) : MPI_Ireduce(from, to, count, type, op, root, WORLD, &request);
    if (call == SCAN) MPI_Iscan(from, to, count, type, op, WORLD, &request);
    if (call == EXSCAN) MPI_Iexscan(from, to, count, type, op, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (call == PERSISTENT) MPI_Request_free(&request);
    if (sources > 0) {
        unsigned *expected = input(sources - 1, count);
        for (int source = sources - 2; source >= 0; source--) {
            unsigned *earlier = input(source, count);
            function((char *)earlier - lower, (char *)expected - lower, &count, &type);
            free(earlier);
        }
        if (memcmp(out, expected, 2 * count * sizeof *out)) {
            fprintf(stderr, "call %d of %d elements with lower bound %ld is wrong\n", call, count, (long)lower);
            MPI_Abort(WORLD, 1);
        }
        free(expected);
    }
    free(in);
    free(out);
}

/* Odd ranks describe the data as triples. */
static void check_moving(int triples) {
    MPI_Datatype triple;
    MPI_Request request;
    MPI_Type_contiguous(3, MPI_INT, &triple);
    MPI_Type_commit(&triple);
    int ints = 3 * triples, count = rank % 2 ? triples : ints, *all = calloc(ranks * ints, sizeof *all);
    MPI_Datatype type = rank % 2 ? triple : MPI_INT;
    for (int i = 0; i < ints; i++) all[rank * ints + i] = rank * ints + i;
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, count, type, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank != 1) memset(all, 0, ints * sizeof *all);
    MPI_Ibcast(all, count, type, 1, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < ranks * ints; i++)
        if (all[i] != i) MPI_Abort(WORLD, 1);
    free(all);
}

static void awkward(void) {
    for (int triples = 1; triples < 100000; triples *= 7) check_moving(triples);
    for (lower = -100000; lower <= 100000; lower += 100000)
        for (int commutes = 0; commutes <= 1; commutes++) {
            MPI_Datatype type;
            MPI_Op op;
            MPI_Type_create_hindexed_block(1, 2, &lower, MPI_UNSIGNED, &type);
            MPI_Type_commit(&type);
            MPI_Op_create(commutes ? add : compose, commutes, &op);
            for (int count = 1; count < 100000; count *= 6)
                for (int turn = 0; turn < 2 * CALLS; turn++)
                    if (!only_reduce || turn / 2 == REDUCE) check(turn / 2, commutes ? add : compose, count, turn % 2, type, op);
        }
    MPI_Barrier(WORLD);
    if (rank == 0) printf("passed\n");
}

static void *make_communicators(void *parent) {
    for (int i = 0; i < 200; i++) {
        MPI_Comm copy;
        MPI_Comm_dup(*(MPI_Comm *)parent, &copy);
        MPI_Comm_free(&copy);
    }
    return NULL;
}

/* Open MPI makes a communicator with an Iallreduce of its own. The operation and the datatype are freed while a call needs them. */
static void threads(void) {
    MPI_Comm parent;
    pthread_t thread;
    MPI_Comm_dup(WORLD, &parent);
    pthread_create(&thread, NULL, make_communicators, &parent);
    for (int i = 0; i < 1000; i++) {
        unsigned map[2] = {2, rank};
        MPI_Datatype type;
        MPI_Op op;
        MPI_Request request;
        MPI_Type_contiguous(2, MPI_UNSIGNED, &type);
        MPI_Type_commit(&type);
        MPI_Op_create(compose, 0, &op);
        MPI_Iallreduce(MPI_IN_PLACE, map, 1, type, op, WORLD, &request);
        MPI_Op_free(&op);
        MPI_Type_free(&type);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (map[0] != 1u << ranks || map[1] != (1u << ranks) - ranks - 1) MPI_Abort(WORLD, 1);
    }
    pthread_join(thread, NULL);
    if (rank == 0) printf("passed\n");
}

static void steps(const char *how) {
    static float small[16384], large[65536];
    MPI_Request requests[2];
    int persistent = !strcmp(how, "persistent"), index, indices[2];
    if (persistent) {
        MPI_Allreduce_init(MPI_IN_PLACE, small, 16384, MPI_FLOAT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
        MPI_Allreduce_init(MPI_IN_PLACE, large, 65536, MPI_FLOAT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[1]);
    }
    double start = MPI_Wtime();
    for (int step = 0; step < 20; step++) {
        if (rank == step % ranks) usleep(5000);
        if (!strcmp(how, "blocking")) {
            MPI_Allreduce(MPI_IN_PLACE, small, 16384, MPI_FLOAT, MPI_SUM, WORLD);
            MPI_Allreduce(MPI_IN_PLACE, large, 65536, MPI_FLOAT, MPI_SUM, WORLD);
            continue;
        }
        if (persistent) {
            MPI_Startall(2, requests);
        } else {
            MPI_Iallreduce(MPI_IN_PLACE, small, 16384, MPI_FLOAT, MPI_SUM, WORLD, &requests[0]);
            MPI_Iallreduce(MPI_IN_PLACE, large, 65536, MPI_FLOAT, MPI_SUM, WORLD, &requests[1]);
        }
        for (int done[2] = {0, 0}; !strcmp(how, "test") && !(done[0] && done[1]);)
            for (int i = 0; i < 2; i++) MPI_Test(&requests[i], &done[i], MPI_STATUS_IGNORE);
        for (int i = 0, done; i < 2; i++) {
            if (!strcmp(how, "any") || persistent) MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
            if (!strcmp(how, "some")) MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
        }
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    double seconds = (MPI_Wtime() - start) / ranks, mean;
    MPI_Reduce(&seconds, &mean, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD);
    /* A rank's mean time in MPI. */
    if (rank == 0) printf("%f\n", mean - 20 * 0.005 / ranks);
    if (persistent) MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
}

int main(int argc, char **argv) {
    int threaded = !strcmp(argv[1], "threads");
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    only_reduce = !strcmp(argv[1], "reduce");
    threaded ? threads() : only_reduce || !strcmp(argv[1], "awkward") ? awkward() : steps(argv[1]);
    return MPI_Finalize();
}
