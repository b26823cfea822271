/* Legal but awkward uses of all fourteen collectives, on communicators of 2 up to all ranks made by MPI_Comm_split:
 * non-commutative operations, MPI_IN_PLACE, zero counts, different datatypes on different ranks, ignored arguments
 * that differ, and every root. Prints "legal: passed", or aborts; it also ends if one step takes the seconds in its argument. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_RANKS = 16, MAX_COUNT = 40000 };
static const int COUNTS[] = {2, 0, 1, 13, 600, 5000, MAX_COUNT};

static unsigned in[MAX_RANKS * MAX_COUNT], out[MAX_RANKS * MAX_COUNT];
static int rank, ranks, n, counts[MAX_RANKS], offsets[MAX_RANKS], ones[MAX_RANKS], indexes[MAX_RANKS];
static MPI_Comm comm;
static MPI_Op op;
/* Odd ranks describe n elements as one block. */
static MPI_Datatype mixed;
static int mixed_count;

/* The map x -> a x + b modulo 2^16, with a in the high half. Composing such maps does not commute. */
static unsigned value(int source, int i) { return (2u * (source + i % 5) + 3) << 16 | ((source * source + i + 7) & 0xffff); }
static unsigned then(unsigned first, unsigned second) {
    return (second >> 16) * (first >> 16) << 16 | (((second >> 16) * first + second) & 0xffff);
}
static void compose(void *a, void *b, int *count, MPI_Datatype *type) {
    for (int i = 0; i < *count; i++) ((unsigned *)b)[i] = then(((unsigned *)a)[i], ((unsigned *)b)[i]);
}

static void expect(const char *what, const unsigned *got, int first, int last, int offset) {
    for (int i = 0; i < n; i++) {
        unsigned wanted = value(first, offset + i);
        for (int source = first + 1; source <= last; source++) wanted = then(wanted, value(source, offset + i));
        if (got[i] != wanted) {
            printf("legal: wrong %s of %d elements on %d ranks\n", what, n, ranks);
            fflush(stdout);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
}

static void expect_blocks(const char *what, int offset) {
    for (int source = 0; source < ranks; source++) expect(what, out + source * n, source, source, offset);
}

/* Clears the result, and for a call in place puts this rank's own data there. */
static const void *prepare(int in_place, int at, int length) {
    memset(out, 0, (size_t)ranks * n * sizeof *out);
    if (in_place) memcpy(out + at, in, length * sizeof *out);
    return in_place ? MPI_IN_PLACE : in;
}

static void unrooted(int in_place) {
    MPI_Allreduce(prepare(in_place, 0, n), out, n, MPI_UNSIGNED, op, comm);
    expect("allreduce", out, 0, ranks - 1, 0);
    MPI_Scan(prepare(in_place, 0, n), out, n, MPI_UNSIGNED, op, comm);
    expect("scan", out, 0, rank, 0);
    MPI_Exscan(prepare(in_place, 0, n), out, n, MPI_UNSIGNED, op, comm);
    if (rank > 0) expect("exscan", out, 0, rank - 1, 0);
    MPI_Reduce_scatter(prepare(in_place, 0, ranks * n), out, counts, MPI_UNSIGNED, op, comm);
    expect("reduce_scatter", out, 0, ranks - 1, rank * n);
    MPI_Reduce_scatter_block(prepare(in_place, 0, ranks * n), out, n, MPI_UNSIGNED, op, comm);
    expect("reduce_scatter_block", out, 0, ranks - 1, rank * n);
    /* In place the send count is ignored, so it may differ. */
    MPI_Allgather(prepare(in_place, rank * n, n), in_place && rank == 0 ? 0 : mixed_count, mixed, out, n, MPI_UNSIGNED, comm);
    expect_blocks("allgather", 0);
    MPI_Alltoall(prepare(in_place, 0, ranks * n), in_place && rank == 0 ? 0 : mixed_count, mixed, out, mixed_count, mixed, comm);
    expect_blocks("alltoall", rank * n);
    int blocks = rank % 2;
    MPI_Alltoallv(prepare(in_place, 0, ranks * n), blocks ? ones : counts, blocks ? indexes : offsets, mixed, out, counts, offsets, MPI_UNSIGNED, comm);
    expect_blocks("alltoallv", rank * n);
    /* Open MPI's own table multiplies the send type by the receive counts, so it is safe only while those stay small. */
    int differ = n == 2;
    MPI_Allgatherv(prepare(in_place, rank * n, n), differ ? mixed_count : n, differ ? mixed : MPI_UNSIGNED, out, counts, offsets, MPI_UNSIGNED, comm);
    expect_blocks("allgatherv", 0);
    MPI_Barrier(comm);
}

static void rooted(int root, int in_place) {
    int here = rank == root, own = in_place && here;
    prepare(here, 0, n);
    MPI_Bcast(out, mixed_count, mixed, root, comm);
    expect("bcast", out, root, root, 0);
    MPI_Reduce(prepare(own, 0, n), out, n, MPI_UNSIGNED, op, root, comm);
    if (here) expect("reduce", out, 0, ranks - 1, 0);
    MPI_Gather(prepare(own, rank * n, n), own ? 0 : mixed_count, mixed, out, here ? mixed_count : 0, mixed, root, comm);
    if (here) expect_blocks("gather", 0);
    prepare(0, 0, 0);
    MPI_Scatter(in, here ? mixed_count : 0, mixed, own ? MPI_IN_PLACE : out, mixed_count, mixed, root, comm);
    if (!own) expect("scatter", out, root, root, rank * n);
}

static void run(int count) {
    MPI_Datatype block;
    n = count;
    for (int i = 0; i < ranks; i++) counts[i] = n, offsets[i] = i * n, ones[i] = n > 0, indexes[i] = i;
    for (int i = 0; i < ranks * n; i++) in[i] = value(rank, i);
    MPI_Type_contiguous(n > 0 ? n : 1, MPI_UNSIGNED, &block);
    MPI_Type_commit(&block);
    mixed = rank % 2 ? block : MPI_UNSIGNED;
    mixed_count = rank % 2 ? n > 0 : n;
    for (int in_place = 0; in_place < 2; in_place++) {
        unrooted(in_place);
        for (int root = 0; root < ranks; root++) rooted(root, in_place);
    }
    MPI_Type_free(&block);
}

int main(int argc, char **argv) {
    int world_rank, world_size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    if (argc != 2 || world_size > MAX_RANKS) MPI_Abort(MPI_COMM_WORLD, 2);
    int seconds = atoi(argv[1]);
    alarm(seconds);
    MPI_Op_create(compose, 0, &op);
    for (ranks = 2; ranks <= world_size; ranks++) {
        MPI_Comm_split(MPI_COMM_WORLD, world_rank < ranks ? 0 : MPI_UNDEFINED, world_rank, &comm);
        rank = world_rank;
        for (size_t i = 0; i < sizeof COUNTS / sizeof *COUNTS; i++) {
            if (comm != MPI_COMM_NULL) run(COUNTS[i]);
            MPI_Barrier(MPI_COMM_WORLD);
            alarm(seconds);
        }
        if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
    }
    if (world_rank == 0) puts("legal: passed");
    MPI_Finalize();
    return 0;
}
