/*
 * The guard's stand-ins for MPI's collectives. They make each call meet the conditions of the wider rules (see
 * guard.h). For a call that meets the conditions already, the rules alone choose the algorithm.
 */
#include "guard.h"

#include <limits.h>
#include <stdlib.h>

#define PROC_NULL (-2)
#define ROOT (-4)
#define COMBINER_DUP 1
#define COMBINER_CONTIGUOUS 2
#define COMBINER_F90_REAL 14
#define COMBINER_F90_INTEGER 16

/* For operations that do not commute, Open MPI's built-in table is linear in these cases. */
#define LINEAR_REDUCE(ranks) ((ranks) < 8)
#define LINEAR_ALLREDUCE(ranks, bytes) ((ranks) < 4 && (bytes) >= 131072)
/* A count of bytes must fit an int, so a larger broadcast goes in pieces of this size. */
#define PIECE (1 << 30)
/* From about this size on, halving a message beats sending it whole. */
#define HALVING_BYTES 8192

/* Questions about the arguments. A call with a null handle goes on unchanged, so that MPI reports it. */

static bool is_type(handle type) { return type && type != mpi.datatype_null; }

static bool is_inter(handle comm) {
    int inter;
    mpi.Comm_test_inter(comm, &inter);
    return inter;
}

static int64_t size_of(handle type) {
    int64_t size;
    mpi.Type_size_x(type, &size);
    return size;
}

struct extents {
    int64_t lower, extent, true_lower, true_extent;
};

static struct extents extents_of(handle type) {
    struct extents of;
    mpi.Type_get_extent_x(type, &of.lower, &of.extent);
    mpi.Type_get_true_extent_x(type, &of.true_lower, &of.true_extent);
    return of;
}

/* Whether a combiner is that of a predefined datatype. This includes the datatypes of MPI_Type_create_f90_*. */
static bool is_named(int combiner) {
    return combiner == COMBINER_NAMED || (combiner >= COMBINER_F90_REAL && combiner <= COMBINER_F90_INTEGER);
}

/* Whether a datatype's data lies in memory in order and without gaps. Says no if that is not quick to tell. */
static bool is_dense(handle type) {
    int combiner = combiner_of(type), count;
    handle part;
    if (is_named(combiner)) return extents_of(type).extent == size_of(type);
    if (combiner != COMBINER_DUP && combiner != COMBINER_CONTIGUOUS) return false;
    mpi.Type_get_contents(type, 1, 0, 1, &count, NULL, &part);
    bool dense = is_dense(part);
    if (!is_named(combiner_of(part))) mpi.Type_free(&part);
    return dense;
}

/*
 * The size of a predefined datatype without gaps, or else 0. Such a datatype is never freed, so its answer is cached.
 * An entry is one word, address x 256 + size, which threads can share without a lock.
 */
static int plain_size(handle type) {
    static _Atomic uint64_t known[64];
    _Atomic uint64_t *entry = &known[(uintptr_t)type / 512 % 64];
    uint64_t found = *entry;
    if (found / 256 == (uintptr_t)type) return found % 256;
    if (!is_type(type) || !is_named(combiner_of(type)) || !is_dense(type)) return 0;
    *entry = (uintptr_t)type * 256 + size_of(type);
    return size_of(type);
}

/* Whether this algorithm of libnbc's Iallreduce or Ireduce can combine the ranks' data out of rank order.
 * Algorithm 1 is ring or chain, which do, and algorithm 3 can fall back to 1. */
static bool reorders(int algorithm) { return algorithm == 1 || algorithm == 3; }

/*
 * Reductions. Ring and the trees reorder operands, which breaks an operation that does not commute. Ring and han also
 * assume that the data lies within count x extent bytes from the buffer's address, which breaks a datatype that does
 * not start at zero. Such a call runs one of Open MPI's safe algorithms, whatever the rules say.
 */

static bool commutes(handle op) {
    int commutative;
    mpi.Op_commutative(op, &commutative);
    return commutative;
}

static bool starts_at_zero(handle type) {
    struct extents of = extents_of(type);
    return of.lower == 0 && of.true_lower == 0 && of.true_extent <= of.extent;
}

/* Whether a reduction can go to MPI unchanged: every algorithm is right for it, or MPI will reject it. */
static bool is_plain(count_t count, handle type, handle op, handle comm) {
    return count <= 0 || !is_type(type) || !op || op == mpi.op_null || (commutes(op) && (plain_size(type) || starts_at_zero(type))) ||
           size_of(type) == 0 || (ranks_of(comm) == 1 && !is_inter(comm));
}

#define RUN(algorithm, ...) (mpi.ompi_coll_base_##algorithm(__VA_ARGS__, comm, NULL) ? fail(comm, ERR_OTHER) : 0)

static int safe_allreduce(void *in, void *out, count_t count, handle type, handle op, handle comm) {
    if (is_inter(comm)) return WAIT_FOR(Iallreduce, in, out, count, type, op, comm);
    int64_t bytes = count * size_of(type);
    int ranks = ranks_of(comm);
    if (bytes >= HALVING_BYTES && count >= ranks && commutes(op)) return RUN(allreduce_intra_redscat_allgather, in, out, count, type, op);
    if (!LINEAR_ALLREDUCE(ranks, bytes)) return RUN(allreduce_intra_recursivedoubling, in, out, count, type, op);
    int code = RUN(reduce_intra_basic_linear, in == IN_PLACE_BUFFER && rank_in(comm) ? out : in, out, count, type, op, 0);
    return code ? code : mpi.Bcast(out, count, type, 0, comm);
}

/* Only for an operation that commutes. */
static int binomial_reduce(void *in, void *out, count_t count, handle type, handle op, int root, handle comm) {
    void *tree = ((void *(*)(handle, int))(void *)mpi.ompi_coll_base_topo_build_bmtree)(comm, root);
    if (!tree) return fail(comm, ERR_NO_MEM);
    int failed = mpi.ompi_coll_base_reduce_generic(in, out, count, type, op, root, comm, NULL, tree, count, 0);
    mpi.ompi_coll_base_topo_destroy_tree(&tree);
    return failed ? fail(comm, ERR_OTHER) : 0;
}

/* Allocates room for some elements. MPI must be given the room's address minus the datatype's true lower bound. */
static char *room_for(count_t count, handle type) {
    struct extents of = extents_of(type);
    return malloc(of.true_extent + (count - 1) * of.extent);
}

/*
 * A Reduce that is right for every call. libnbc's Ireduce writes outside its buffers if a datatype does not start at
 * zero, so the last resort is an Allreduce, whose result all ranks but the root discard.
 */
static int safe_reduce(void *in, void *out, count_t count, handle type, handle op, int root, handle comm) {
    if (is_inter(comm)) return WAIT_FOR(Ireduce, in, out, count, type, op, root, comm);
    if (LINEAR_REDUCE(ranks_of(comm))) return RUN(reduce_intra_basic_linear, in, out, count, type, op, root);
    if (commutes(op)) return binomial_reduce(in, out, count, type, op, root, comm);
    if (starts_at_zero(type) && ireduce_algorithm && !reorders(*ireduce_algorithm)) return WAIT_FOR(Ireduce, in, out, count, type, op, root, comm);
    if (rank_in(comm) == root) return safe_allreduce(in, out, count, type, op, comm);
    char *spare = room_for(count, type);
    int code = spare ? safe_allreduce(in, spare - extents_of(type).true_lower, count, type, op, comm) : fail(comm, ERR_NO_MEM);
    free(spare);
    return code;
}

/* As in Open MPI's built-in table, an operation that does not commute is reduced to rank 0, which scatters the result. */
static int safe_reduce_scatter_block(void *in, void *out, count_t count, handle type, handle op, handle comm) {
    int64_t all = (int64_t)count * ranks_of(comm);
    if (commutes(op) || all > INT_MAX) return RUN(reduce_scatter_block_intra_butterfly, in, out, count, type, op);
    char *room = room_for(rank_in(comm) == 0 ? all : 1, type);
    if (!room) return fail(comm, ERR_NO_MEM);
    char *whole = room - extents_of(type).true_lower;
    int code = safe_reduce(in == IN_PLACE_BUFFER ? out : in, whole, all, type, op, 0, comm);
    if (!code) code = mpi.Scatter(whole, count, type, out, count, type, 0, comm);
    free(room);
    return code;
}

/*
 * Broadcasts, including the broadcast inside an allgather. The ranks cut a message into segments at the same places
 * only if they describe it alike, so the guard describes it as bytes on all ranks. Data with gaps, or out of memory
 * order, is first packed into a copy.
 */

/* A buffer, and the bytes that stand for it: the buffer itself, or a copy. */
struct view {
    void *buffer, *bytes;
    count_t count;
    int64_t length;
    handle type;
    bool copied;
};

/*
 * Packs the buffer into the view's bytes, or unpacks it. MPI_Pack counts bytes in an int, so a longer copy is described
 * as one element of a derived datatype.
 */
static int copy(struct view *view, bool packs, handle comm) {
    int64_t length = view->length;
    if (length <= INT_MAX)
        return packs ? mpi.Pack(view->buffer, view->count, view->type, view->bytes, length, &(int){0}, comm)
                     : mpi.Unpack(view->bytes, length, &(int){0}, view->buffer, view->count, view->type, comm);
    handle parts[] = {NULL, mpi.byte}, whole;
    mpi.Type_contiguous(PIECE, mpi.byte, parts);
    mpi.Type_create_struct(2, (int[]){length / PIECE, length % PIECE}, (int64_t[]){0, length - length % PIECE}, parts, &whole);
    mpi.Type_commit(&whole);
    int failed = packs ? mpi.ompi_datatype_sndrcv(view->buffer, view->count, view->type, view->bytes, 1, whole)
                       : mpi.ompi_datatype_sndrcv(view->bytes, 1, whole, view->buffer, view->count, view->type);
    mpi.Type_free(&whole);
    mpi.Type_free(parts);
    return failed ? fail(comm, ERR_OTHER) : 0;
}

static int open_view(struct view *view, void *buffer, count_t count, handle type, int64_t length, bool filled, handle comm) {
    *view = (struct view){buffer, buffer, count, length, type, length > 0 && !is_dense(type)};
    if (!view->copied) return 0;
    if (!(view->bytes = malloc(length))) return fail(comm, ERR_NO_MEM);
    return filled ? copy(view, true, comm) : 0;
}

static int close_view(struct view *view, bool received, int code, handle comm) {
    if (!view->copied) return code;
    if (received && !code) code = copy(view, false, comm);
    free(view->bytes);
    return code;
}

/* The parameters or arguments before the communicator, followed by a comma unless there are none. */
#define FIRST(...) __VA_ARGS__ __VA_OPT__(,)

/*
 * Defines MPI_X, which C and Python call, and PMPI_X, which the Fortran bindings and profiling tools call. The block
 * after it is the guarded call, in which "real" is the next function of that name. A profiling tool that is loaded
 * after the guard gets the call as the program made it, because the tool calls PMPI_X next.
 */
#define STAND_IN(symbol, name, parameters, arguments, to_a_tool) \
    EXPORTED int symbol(FIRST parameters handle comm) { \
        FIND_REAL(symbol); \
        static _Atomic int tool = -1; \
        if (wide_world && tool < 0) tool = to_a_tool; \
        if (!wide_world || tool || !comm || comm == mpi.comm_null) return real(FIRST arguments comm); \
        if (comm != mpi.comm_world) return guarded_##name(real, FIRST arguments comm); \
        int code = guarded_##name(real, FIRST arguments wide_world); \
        return code ? fail(comm, code) : 0; \
    }

#define GUARD(name, parameters, arguments) \
    static int guarded_##name(int (*real)(FIRST parameters handle), FIRST parameters handle comm); \
    STAND_IN(SYMBOL(MPI_##name), name, parameters, arguments, calls_back(real, "PMPI_" #name SUFFIX)) \
    STAND_IN(SYMBOL(PMPI_##name), name, parameters, arguments, false) \
    static int guarded_##name(int (*real)(FIRST parameters handle), FIRST parameters handle comm)

GUARD(Allreduce, (void *in, void *out, count_t count, handle type, handle op), (in, out, count, type, op)) {
    return (is_plain(count, type, op, comm) ? real : safe_allreduce)(in, out, count, type, op, comm);
}

GUARD(Reduce, (void *in, void *out, count_t count, handle type, handle op, int root), (in, out, count, type, op, root)) {
    return (is_plain(count, type, op, comm) ? real : safe_reduce)(in, out, count, type, op, root, comm);
}

/*
 * Defines the stand-in for a non-blocking or persistent Allreduce. libnbc has no rules, only a variable, and its ring
 * breaks the same calls as tuned's ring. On an intercommunicator libnbc has no choice of algorithm.
 */
#define NON_BLOCKING(symbol, parameters, arguments, info) \
    EXPORTED int symbol(void *in, void *out, count_t count, handle type, handle op, handle comm, LIST parameters) { \
        FIND_REAL(symbol); \
        if (!iallreduce_algorithm || !reorders(*iallreduce_algorithm) || !comm || comm == mpi.comm_null || \
            is_plain(count, type, op, comm) || is_inter(comm)) \
            return real(in, out, count, type, op, comm, LIST arguments); \
        return start_ordered(in, out, count, type, op, comm, info, request); \
    }

/* Open MPI 4 has persistent collectives as an extension, MPIX. */
#define IALLREDUCE(prefix) \
    NON_BLOCKING(SYMBOL(prefix##_Iallreduce), (handle *request), (request), NULL) \
    NON_BLOCKING(SYMBOL(prefix##_Allreduce_init), (handle info, handle *request), (info, request), info) \
    NON_BLOCKING(SYMBOL(prefix##X_Allreduce_init), (handle info, handle *request), (info, request), info)

IALLREDUCE(MPI)
IALLREDUCE(PMPI)

/* On an intercommunicator, no rule reaches these two reductions. */
GUARD(Reduce_scatter, (void *in, void *out, count_t *counts, handle type, handle op), (in, out, counts, type, op)) {
    if (is_plain(1, type, op, comm) || is_inter(comm)) return real(in, out, counts, type, op, comm);
    /* Open MPI 6 marks an array of ints in the lowest bit of its address. */
    uintptr_t array = (uintptr_t)counts | (has_large_counts() && sizeof *counts == sizeof(int));
    return RUN(reduce_scatter_intra_butterfly, in, out, array, type, op);
}

GUARD(Reduce_scatter_block, (void *in, void *out, count_t count, handle type, handle op), (in, out, count, type, op)) {
    return (is_plain(count, type, op, comm) || is_inter(comm) ? real : safe_reduce_scatter_block)(in, out, count, type, op, comm);
}

/* For these collectives the guard has nothing to mend. They pass the guard only to reach the rules of wide_world. */
#define UNCHANGED(name, parameters, arguments) \
    GUARD(name, parameters, arguments) { return real(FIRST arguments comm); }

#ifndef LARGE
UNCHANGED(Barrier, (), ())
#endif
UNCHANGED(Scan, (void *in, void *out, count_t count, handle type, handle op), (in, out, count, type, op))
UNCHANGED(Exscan, (void *in, void *out, count_t count, handle type, handle op), (in, out, count, type, op))
UNCHANGED(Alltoallv, (void *in, count_t *in_counts, count_t *in_offsets, handle in_type, void *out, count_t *out_counts, count_t *out_offsets, handle out_type),
          (in, in_counts, in_offsets, in_type, out, out_counts, out_offsets, out_type))

GUARD(Bcast, (void *buffer, count_t count, handle type, int root), (buffer, count, type, root)) {
    /* No rule cuts a broadcast on two ranks into segments (see Catalog.suits), so it needs no packing. */
    if (ranks_of(comm) == 2 && !is_inter(comm)) return real(buffer, count, type, root, comm);
    int64_t length = (int64_t)count * plain_size(type), done = 0;
    if (length > 0 && length <= PIECE) return real(buffer, length, mpi.byte, root, comm);
    if (count < 0 || !is_type(type) || root == PROC_NULL) return real(buffer, count, type, root, comm);
    length = count * size_of(type);
    bool sends = root == (is_inter(comm) ? ROOT : rank_in(comm));
    struct view view;
    int code = open_view(&view, buffer, count, type, length, sends, comm);
    do code = code ? code : real((char *)view.bytes + done, length - done < PIECE ? length - done : PIECE, mpi.byte, root, comm);
    while ((done += PIECE) < length);
    return close_view(&view, !sends, code, comm);
}

/*
 * tuned looks up a rule by the send count and type, even where MPI ignores them. In such calls the guard replaces them
 * with the receive count and type.
 */

#define BLOCKS void *in, count_t in_count, handle in_type, void *out, count_t out_count, handle out_type
#define BLOCK_NAMES in, in_count, in_type, out, out_count, out_type
#define SEND_LIKE_RECEIVE(ignored) \
    if (ignored) in_count = out_count, in_type = out_type

GUARD(Alltoall, (BLOCKS), (BLOCK_NAMES)) {
    SEND_LIKE_RECEIVE(in == IN_PLACE_BUFFER);
    return real(BLOCK_NAMES, comm);
}

/*
 * For Gather and Scatter, tuned multiplies the count by the rank count in an int. If the product overflows, the ranks
 * can find different rules, so such a call runs the linear algorithm.
 */
static bool can_overflow(count_t count, handle type, handle comm) {
    int size = plain_size(type);
    return is_type(type) && count * (size ? size : size_of(type)) * ranks_of(comm) > INT_MAX;
}

GUARD(Gather, (BLOCKS, int root), (BLOCK_NAMES, root)) {
    SEND_LIKE_RECEIVE(in == IN_PLACE_BUFFER);
    if (!is_inter(comm) && can_overflow(in_count, in_type, comm)) return RUN(gather_intra_basic_linear, BLOCK_NAMES, root);
    return real(BLOCK_NAMES, root, comm);
}

GUARD(Scatter, (BLOCKS, int root), (BLOCK_NAMES, root)) {
    if (is_inter(comm)) return real(BLOCK_NAMES, root, comm);
    SEND_LIKE_RECEIVE(rank_in(comm) != root);
    return can_overflow(in_count, in_type, comm) ? RUN(scatter_intra_basic_linear, BLOCK_NAMES, root) : real(BLOCK_NAMES, root, comm);
}

GUARD(Allgather, (BLOCKS), (BLOCK_NAMES)) {
    SEND_LIKE_RECEIVE(in == IN_PLACE_BUFFER);
    if (in_count < 0 || out_count < 0 || !is_type(in_type) || !is_type(out_type)) return real(BLOCK_NAMES, comm);
    int ranks = ranks_of(comm), senders = ranks;
    if (is_inter(comm)) mpi.Comm_remote_size(comm, &senders);
    int in_size = plain_size(in_type), out_size = plain_size(out_type);
    int64_t sent = in_count * (in_size ? in_size : size_of(in_type)), block = out_count * (out_size ? out_size : size_of(out_type));
    if (sent * ranks > INT_MAX || block * senders > INT_MAX)
        return is_inter(comm) ? WAIT_FOR(Iallgather, BLOCK_NAMES, comm) : RUN(allgather_intra_ring, BLOCK_NAMES);
    if (in_size && out_size) return real(in, sent, mpi.byte, out, block, mpi.byte, comm);
    struct view from = {.bytes = in}, to = {0};
    int code = open_view(&to, out, out_count * senders, out_type, block * senders, false, comm);
    if (in == IN_PLACE_BUFFER && to.copied) in = (char *)out + rank_in(comm) * out_count * extents_of(out_type).extent;
    if (!code && in != IN_PLACE_BUFFER) code = open_view(&from, in, in_count, in_type, sent, true, comm);
    if (!code) code = real(from.bytes, sent, mpi.byte, to.bytes, block, mpi.byte, comm);
    return close_view(&to, true, close_view(&from, false, code, comm), comm);
}

/*
 * For Allgatherv, tuned looks up a rule by the receive counts times the size of the send type. If the send and receive
 * types differ in size, the guard copies the rank's block and makes the call in place, with one type.
 */
GUARD(Allgatherv, (void *in, count_t in_count, handle in_type, void *out, count_t *counts, count_t *offsets, handle out_type),
      (in, in_count, in_type, out, counts, offsets, out_type)) {
    bool in_place = in == IN_PLACE_BUFFER;
    if (!counts || !offsets || !is_type(out_type) || is_inter(comm) ||
        (!in_place && (!is_type(in_type) || size_of(in_type) == size_of(out_type))))
        return real(in, in_count, in_type, out, counts, offsets, out_type, comm);
    int rank = rank_in(comm);
    if (!in_place && counts[rank] * size_of(out_type) > 0 &&
        mpi.ompi_datatype_sndrcv(in, in_count, in_type, (char *)out + offsets[rank] * extents_of(out_type).extent, counts[rank], out_type))
        return fail(comm, ERR_OTHER);
    return real(IN_PLACE_BUFFER, counts[rank], out_type, out, counts, offsets, out_type, comm);
}
