/* Makes the calls that a file lists, and prints which of tuned's algorithms rank 0 enters for each.
 * A line of the file: COLLECTIVE RANKS BYTES COMMUTATIVE. The call runs on the first RANKS ranks, on one-byte elements.
 * A line of output: "trace", then COLLECTIVE:RANKS:ALGORITHM for each outermost algorithm, in tuned's numbering.
 * Link with -rdynamic, so that the functions here take the place of the library's. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int depth, tracing;

/* Every argument of an algorithm is a pointer or an integer, so twelve words pass any of them on. */
#define WORDS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k, void *l
#define WATCH(collective, name, id, comm) \
    int ompi_coll_base_##collective##_##name(WORDS) { \
        static int (*real)(WORDS); \
        if (!real) real = dlsym(RTLD_NEXT, __func__); \
        if (tracing && depth == 0) { \
            int ranks; \
            MPI_Comm_size(comm, &ranks); \
            printf(" " #collective ":%d:%d", ranks, id); \
        } \
        depth++; \
        int code = real(a, b, c, d, e, f, g, h, i, j, k, l); \
        depth--; \
        return code; \
    }

WATCH(allgather, intra_basic_linear, 1, g)
WATCH(allgather, intra_bruck, 2, g)
WATCH(allgather, intra_recursivedoubling, 3, g)
WATCH(allgather, intra_ring, 4, g)
WATCH(allgather, intra_neighborexchange, 5, g)
WATCH(allgather, intra_two_procs, 6, g)
WATCH(allgatherv, intra_basic_default, 1, h)
WATCH(allgatherv, intra_bruck, 2, h)
WATCH(allgatherv, intra_ring, 3, h)
WATCH(allgatherv, intra_neighborexchange, 4, h)
WATCH(allgatherv, intra_two_procs, 5, h)
WATCH(allreduce, intra_basic_linear, 1, f)
WATCH(allreduce, intra_nonoverlapping, 2, f)
WATCH(allreduce, intra_recursivedoubling, 3, f)
WATCH(allreduce, intra_ring, 4, f)
WATCH(allreduce, intra_ring_segmented, 5, f)
WATCH(allreduce, intra_redscat_allgather, 6, f)
WATCH(alltoall, intra_basic_linear, 1, g)
WATCH(alltoall, intra_pairwise, 2, g)
WATCH(alltoall, intra_bruck, 3, g)
WATCH(alltoall, intra_linear_sync, 4, g)
WATCH(alltoall, intra_two_procs, 5, g)
WATCH(alltoallv, intra_basic_linear, 1, i)
WATCH(alltoallv, intra_pairwise, 2, i)
WATCH(barrier, intra_basic_linear, 1, a)
WATCH(barrier, intra_recursivedoubling, 3, a)
WATCH(barrier, intra_bruck, 4, a)
WATCH(bcast, intra_basic_linear, 1, e)
WATCH(bcast, intra_chain, 2, e)
WATCH(bcast, intra_pipeline, 3, e)
WATCH(bcast, intra_bintree, 5, e)
WATCH(bcast, intra_binomial, 6, e)
WATCH(bcast, intra_knomial, 7, e)
WATCH(exscan, intra_linear, 1, f)
WATCH(gather, intra_basic_linear, 1, h)
WATCH(gather, intra_binomial, 2, h)
WATCH(gather, intra_linear_sync, 3, h)
WATCH(reduce, intra_basic_linear, 1, g)
WATCH(reduce, intra_chain, 2, g)
WATCH(reduce, intra_pipeline, 3, g)
WATCH(reduce, intra_binary, 4, g)
WATCH(reduce, intra_binomial, 5, g)
WATCH(reduce, intra_in_order_binary, 6, g)
WATCH(reduce, intra_redscat_gather, 7, g)
WATCH(reduce_scatter, intra_nonoverlapping, 1, f)
WATCH(reduce_scatter, intra_basic_recursivehalving, 2, f)
WATCH(reduce_scatter, intra_ring, 3, f)
WATCH(reduce_scatter, intra_butterfly, 4, f)
WATCH(reduce_scatter_block, basic_linear, 1, f)
WATCH(reduce_scatter_block, intra_recursivedoubling, 2, f)
WATCH(reduce_scatter_block, intra_recursivehalving, 3, f)
WATCH(reduce_scatter_block, intra_butterfly, 4, f)
WATCH(scan, intra_linear, 1, f)
WATCH(scatter, intra_basic_linear, 1, h)
WATCH(scatter, intra_binomial, 2, h)
WATCH(scatter, intra_linear_nb, 3, h)

static void keep_last(void *in, void *inout, int *count, MPI_Datatype *type) {}

static void call(const char *name, int n, MPI_Op op, MPI_Comm comm) {
    int ranks;
    MPI_Comm_size(comm, &ranks);
    int counts[ranks], at[ranks];
    for (int rank = 0; rank < ranks; rank++) counts[rank] = n, at[rank] = rank * n;
    void *in = calloc(ranks, n + 1), *out = calloc(ranks, n + 1);
    MPI_Datatype t = MPI_UNSIGNED_CHAR;
    if (!strcmp(name, "allgather")) MPI_Allgather(in, n, t, out, n, t, comm);
    if (!strcmp(name, "allgatherv")) MPI_Allgatherv(in, n, t, out, counts, at, t, comm);
    if (!strcmp(name, "allreduce")) MPI_Allreduce(in, out, n, t, op, comm);
    if (!strcmp(name, "alltoall")) MPI_Alltoall(in, n, t, out, n, t, comm);
    if (!strcmp(name, "alltoallv")) MPI_Alltoallv(in, counts, at, t, out, counts, at, t, comm);
    if (!strcmp(name, "barrier")) MPI_Barrier(comm);
    if (!strcmp(name, "bcast")) MPI_Bcast(in, n, t, 0, comm);
    if (!strcmp(name, "exscan")) MPI_Exscan(in, out, n, t, op, comm);
    if (!strcmp(name, "gather")) MPI_Gather(in, n, t, out, n, t, 0, comm);
    if (!strcmp(name, "reduce")) MPI_Reduce(in, out, n, t, op, 0, comm);
    if (!strcmp(name, "reduce_scatter")) MPI_Reduce_scatter(in, out, counts, t, op, comm);
    if (!strcmp(name, "reduce_scatter_block")) MPI_Reduce_scatter_block(in, out, n, t, op, comm);
    if (!strcmp(name, "scan")) MPI_Scan(in, out, n, t, op, comm);
    if (!strcmp(name, "scatter")) MPI_Scatter(in, n, t, out, n, t, 0, comm);
    free(in);
    free(out);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size, ranks, bytes, commutative;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Op ordered;
    MPI_Op_create(keep_last, 0, &ordered);
    MPI_Comm first[size + 1];
    for (ranks = 2; ranks <= size; ranks++)
        MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, rank, &first[ranks]);
    FILE *calls = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!calls) MPI_Abort(MPI_COMM_WORLD, 2);
    char name[32];
    while (fscanf(calls, "%31s %d %d %d", name, &ranks, &bytes, &commutative) == 4) {
        if (rank >= ranks) continue;
        /* han makes its communicators in a first call, which must not show. */
        call(name, bytes, commutative ? MPI_SUM : ordered, first[ranks]);
        tracing = rank == 0;
        if (tracing) printf("trace");
        call(name, bytes, commutative ? MPI_SUM : ordered, first[ranks]);
        if (tracing) printf("\n");
        tracing = 0;
    }
    MPI_Finalize();
}
