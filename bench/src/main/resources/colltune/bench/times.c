/* Times collectives from C, to judge colltune independently of its own ranks.
 *
 * usage: times SEED COLLECTIVE:BYTES:CANDIDATE,CANDIDATE,...  ...
 * A candidate is ALGORITHM/SEGSIZE to force, 0/0 for what the environment selects, or -1/0 for Open MPI's own
 * choice although rules are loaded. Prints "time COLLECTIVE BYTES ALGORITHM SEGSIZE MICROSECONDS": the median over
 * shuffled rounds of the slowest rank's mean. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5, MAX_CALLS = 500, MAX_LANES = 512, MAX_RANKS = 4096, PAGE = 4096 };
static const double BATCH_SECONDS = 0.002;
static const char *NAMES[] = {"allgather", "allgatherv", "allreduce", "alltoall", "alltoallv", "barrier", "bcast", "exscan",
                              "gather", "reduce", "reduce_scatter", "reduce_scatter_block", "scan", "scatter"};
enum { ALLGATHER, ALLGATHERV, ALLREDUCE, ALLTOALL, ALLTOALLV, BARRIER, BCAST, EXSCAN,
       GATHER, REDUCE, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK, SCAN, SCATTER, COLLECTIVES };

typedef struct { int collective, algorithm, segsize, calls; MPI_Comm comm; double seconds[ROUNDS]; } Lane;

int mca_base_var_find_by_name(const char *name, int *index);
int mca_base_var_get_value(int index, const void *storage, void *source, const char **file);

static Lane lanes[MAX_LANES];
static int lane_count, ranks, count, *send, *receive, counts[MAX_RANKS], offsets[MAX_RANKS];
static MPI_Comm control;

static void *variable(const char *format, const char *collective) {
    char name[128];
    int index;
    void *storage = NULL;
    snprintf(name, sizeof name, format, collective);
    if (mca_base_var_find_by_name(name, &index) || mca_base_var_get_value(index, &storage, NULL, NULL)) {
        fprintf(stderr, "no variable %s\n", name);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return storage;
}

/* A communicator keeps the variables that it was made under. */
static MPI_Comm communicator(int collective, int algorithm, int segsize) {
    bool *dynamic = variable("coll_tuned_use_dynamic_rules%s", ""), was = *dynamic;
    int *forced = variable("coll_tuned_%s_algorithm", NAMES[collective]), unused;
    int *segment = segsize ? variable("coll_tuned_%s_algorithm_segmentsize", NAMES[collective]) : &unused;
    MPI_Comm comm;
    *dynamic = was && algorithm >= 0;
    *forced = algorithm > 0 ? algorithm : 0;
    *segment = segsize;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    *dynamic = was;
    *forced = *segment = 0;
    return comm;
}

static Lane *lane(int collective, int algorithm, int segsize) {
    for (Lane *l = lanes; l < lanes + lane_count; l++)
        if (l->collective == collective && l->algorithm == algorithm && l->segsize == segsize) return l;
    if (lane_count == MAX_LANES) MPI_Abort(MPI_COMM_WORLD, 2);
    lanes[lane_count] = (Lane){collective, algorithm, segsize, 1, communicator(collective, algorithm, segsize), {0}};
    return &lanes[lane_count++];
}

static void call(int collective, MPI_Comm comm) {
    switch (collective) {
    case ALLGATHER: MPI_Allgather(send, count, MPI_INT, receive, count, MPI_INT, comm); break;
    case ALLGATHERV: MPI_Allgatherv(send, count, MPI_INT, receive, counts, offsets, MPI_INT, comm); break;
    case ALLREDUCE: MPI_Allreduce(send, receive, count, MPI_INT, MPI_SUM, comm); break;
    case ALLTOALL: MPI_Alltoall(send, count, MPI_INT, receive, count, MPI_INT, comm); break;
    case ALLTOALLV: MPI_Alltoallv(send, counts, offsets, MPI_INT, receive, counts, offsets, MPI_INT, comm); break;
    case BARRIER: MPI_Barrier(comm); break;
    case BCAST: MPI_Bcast(send, count, MPI_INT, 0, comm); break;
    case EXSCAN: MPI_Exscan(send, receive, count, MPI_INT, MPI_SUM, comm); break;
    case GATHER: MPI_Gather(send, count, MPI_INT, receive, count, MPI_INT, 0, comm); break;
    case REDUCE: MPI_Reduce(send, receive, count, MPI_INT, MPI_SUM, 0, comm); break;
    case REDUCE_SCATTER: MPI_Reduce_scatter(send, receive, counts, MPI_INT, MPI_SUM, comm); break;
    case REDUCE_SCATTER_BLOCK: MPI_Reduce_scatter_block(send, receive, count, MPI_INT, MPI_SUM, comm); break;
    case SCAN: MPI_Scan(send, receive, count, MPI_INT, MPI_SUM, comm); break;
    case SCATTER: MPI_Scatter(send, count, MPI_INT, receive, count, MPI_INT, 0, comm); break;
    }
}

/* Calls in which some ranks finish early get a barrier between them, as in OSU. */
static double seconds_per_call(Lane *l, int calls) {
    int c = l->collective;
    bool apart = c == BCAST || c == EXSCAN || c == GATHER || c == REDUCE || c == SCAN || c == SCATTER;
    double mine = 0, slowest;
    call(c, l->comm);
    for (int done = 0; done < calls;) {
        MPI_Barrier(control);
        double start = MPI_Wtime();
        do call(c, l->comm); while (++done < calls && !apart);
        mine += (MPI_Wtime() - start) / calls;
    }
    MPI_Allreduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, control);
    return slowest;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void time_point(char *point, int rank, unsigned *seed) {
    Lane *order[MAX_LANES];
    int n = 0, c = 0, algorithm, segsize;
    const char *name = strtok(point, ":");
    long bytes = atol(strtok(NULL, ":"));
    while (c < COLLECTIVES - 1 && strcmp(NAMES[c], name)) c++;
    for (char *item; (item = strtok(NULL, ",")) && sscanf(item, "%d/%d", &algorithm, &segsize) == 2;)
        order[n++] = lane(c, algorithm, segsize);

    count = (int)(bytes / sizeof(int));
    bool one_block = c == ALLREDUCE || c == BCAST || c == REDUCE || c == SCAN || c == EXSCAN;
    size_t length = (size_t)count * (one_block ? 1 : ranks) + 1;
    /* Whole pages, as in OSU: a copy between blocks that malloc has put a few bytes out of step can take four times as long. */
    send = aligned_alloc(PAGE, (length * sizeof(int) / PAGE + 1) * PAGE);
    receive = aligned_alloc(PAGE, (length * sizeof(int) / PAGE + 1) * PAGE);
    /* Untouched pages all map to one zero page, which makes large messages look too fast. */
    for (size_t i = 0; i < length; i++) send[i] = receive[i] = (int)(i % 1000) + rank;
    for (int i = 0; i < ranks; i++) counts[i] = count, offsets[i] = i * count;

    for (int k = 0; k < n; k++) {
        double calls = BATCH_SECONDS / seconds_per_call(order[k], 1);
        order[k]->calls = calls < 1 ? 1 : calls > MAX_CALLS ? MAX_CALLS : (int)calls;
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int k = n - 1; k > 0; k--) {
            int other = rand_r(seed) % (k + 1);
            Lane *kept = order[k];
            order[k] = order[other];
            order[other] = kept;
        }
        for (int k = 0; k < n; k++) order[k]->seconds[round] = seconds_per_call(order[k], order[k]->calls);
    }
    for (int k = 0; rank == 0 && k < n; k++) {
        qsort(order[k]->seconds, ROUNDS, sizeof(double), ascending);
        printf("time %s %ld %d %d %.4f\n", name, bytes, order[k]->algorithm, order[k]->segsize, order[k]->seconds[ROUNDS / 2] * 1e6);
    }
    free(send);
    free(receive);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc < 2 || ranks > MAX_RANKS) MPI_Abort(MPI_COMM_WORLD, 2);
    unsigned seed = (unsigned)atoi(argv[1]);
    control = communicator(ALLREDUCE, -1, 0);
    for (int i = 2; i < argc; i++) time_point(argv[i], rank, &seed);
    MPI_Finalize();
    return 0;
}
