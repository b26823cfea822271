/*
 * The recorder's stand-ins for MPI's collectives, which time and describe each call. C and Python call MPI_X and all
 * Fortran bindings call PMPI_X, so both are defined. Each stand-in passes the call on under its own name, which keeps
 * other profiling tools working.
 */
#include "recorder.h"

#include <time.h>

/*
 * The functions below describe a call's arguments. An argument that MPI ignores may hold anything, so it is never
 * dereferenced.
 */

static void block(struct call *call, int64_t count, handle type) {
    struct datatype datatype = describe_datatype(type);
    call->bytes = count * datatype.size;
    call->counts = mix(mix(1, count), datatype.size);
    call->traits |= datatype.traits;
}

static void note_in_place(struct call *call, const void *buffer) {
    call->traits |= buffer == IN_PLACE_BUFFER ? IN_PLACE : 0;
}

/* Describes a call with a count for each rank. The call's size is the mean of the blocks. */
static void blocks(struct call *call, const count_t *counts, handle type) {
    int64_t total = 0;
    for (int i = 0; i < call->on.ranks; i++) total += counts[i];
    block(call, total, type);
    call->bytes /= call->on.ranks;
}

static void reduction(struct call *call, const void *send, count_t count, handle type, handle operation) {
    block(call, count, type);
    note_in_place(call, send);
    call->traits |= describe_operation(operation);
}

static void scattered_reduction(struct call *call, const void *send, const count_t *counts, handle type, handle operation) {
    blocks(call, counts, type);
    note_in_place(call, send);
    call->traits |= describe_operation(operation);
}

/*
 * Describes an Allgather, Alltoall, Gather or Scatter. own_count and own_type describe this rank's own block. count and
 * type describe one block of the buffer that holds the blocks of all ranks, and uses_all says whether this rank uses
 * that buffer.
 */
static void exchange(struct call *call, const void *own, count_t own_count, handle own_type, count_t count, handle type,
                     bool uses_all) {
    bool in_place = own == IN_PLACE_BUFFER;
    block(call, in_place ? count : own_count, in_place ? type : own_type);
    note_in_place(call, own);
    if (own_count == count && own_type == type) return;
    if (in_place || !uses_all)
        call->traits |= IGNORED_DIFFERS;
    else
        call->counts = mix(call->counts, count);
}

static void gathered(struct call *call, const void *send, count_t own_count, handle own_type, const count_t *counts, handle type) {
    blocks(call, counts, type);
    note_in_place(call, send);
    call->counts = mix(call->counts, counts[call->on.rank]);
    if (own_count != counts[call->on.rank] || own_type != type) call->traits |= IGNORED_DIFFERS;
}

static void received(struct call *call, const void *send, const count_t *counts, handle type) {
    blocks(call, counts, type);
    note_in_place(call, send);
    call->bytes_vary = true;
}

static void received_typed(struct call *call, const void *send, const count_t *counts, const handle *types) {
    for (int i = 0; i < call->on.ranks; i++) {
        struct datatype datatype = describe_datatype(counts[i] ? types[i] : NULL);
        call->bytes += counts[i] * datatype.size;
        call->traits |= datatype.traits;
    }
    call->bytes /= call->on.ranks;
    note_in_place(call, send);
    call->bytes_vary = true;
}

static void own_share(struct call *call, const void *own, count_t own_count, handle own_type, const count_t *counts, handle type) {
    bool in_place = own == IN_PLACE_BUFFER;
    block(call, in_place ? counts[call->on.rank] : own_count, in_place ? type : own_type);
    note_in_place(call, own);
    call->bytes_vary = true;
}

static void to_neighbours(struct call *call, count_t count, handle type) {
    block(call, count, type);
    call->bytes_vary = true;
}

/*
 * On an intercommunicator, Open MPI runs a reduce, gather, scatter or bcast within each side, and rules steer those. So
 * such a call is judged by the counts, types and operation that the ranks of one side pass.
 */

static void both_ways(struct call *call, count_t send_count, handle send_type, count_t count, handle type) {
    block(call, send_count, send_type);
    uint64_t sent = call->counts;
    block(call, count, type);
    call->counts = mix(call->counts, sent);
}

/* The root's side of an intercommunicator passes MPI_ROOT or MPI_PROC_NULL, which are negative. No rule reaches it. */
#define FACING_ROOT(describe) (root >= 0 ? describe : (void)0)

/* Picks the description for an intracommunicator or for an intercommunicator. */
#define EITHER(within, between) (call.on.inter ? between : within)

/* The functions */

/*
 * Only a call that has succeeded is looked at, so that bad arguments meet MPI's own checks first. A call on an
 * intercommunicator gets no size, since its two sides may disagree on one.
 */
#define STAND_IN(symbol, label, parameters, arguments, describe, record) \
    EXPORTED int symbol parameters { \
        FIND_REAL(symbol); \
        if (inside || !recording) return real arguments; \
        struct call call = {.name = label}; \
        inside = true; \
        int64_t begin = nanoseconds(CLOCK_MONOTONIC); \
        int code = real arguments; \
        call.end = nanoseconds(CLOCK_MONOTONIC); \
        call.nanoseconds = call.end - begin; \
        if (code == 0 && describe_communicator(comm, &call.on)) { \
            describe; \
            if (call.on.inter) call.bytes = 0; \
            record; \
        } \
        inside = false; \
        return code; \
    }

#define BOTH_NAMES(symbol, ...) STAND_IN(SYMBOL(symbol), __VA_ARGS__) STAND_IN(SYMBOL(P##symbol), __VA_ARGS__)

/* A persistent collective runs the same code as a non-blocking one, and counts as that. Open MPI 4 has it as an extension, MPIX. */
#define PERSISTENT(symbol, non_blocking, parameters, arguments, describe) \
    BOTH_NAMES(symbol, non_blocking##_label, (LIST parameters, handle info, handle *request), (LIST arguments, info, request), \
               describe, follow(&call, *request, true))

/*
 * Defines the stand-ins for a collective's blocking, non-blocking and persistent forms. The table tells collectives
 * apart by the address of their name. The name is a weak symbol, so that MPI_X and MPI_X_c share one address.
 */
#define COLLECTIVE(name, non_blocking, parameters, arguments, describe) \
    __attribute__((weak)) const char name##_label[] = #name, non_blocking##_label[] = #non_blocking; \
    BOTH_NAMES(MPI_##name, name##_label, (LIST parameters), (LIST arguments), describe, add_call(&call)) \
    BOTH_NAMES(MPI_##non_blocking, non_blocking##_label, (LIST parameters, handle *request), (LIST arguments, request), describe, \
               follow(&call, *request, false)) \
    PERSISTENT(MPI_##name##_init, non_blocking, parameters, arguments, describe) \
    PERSISTENT(MPIX_##name##_init, non_blocking, parameters, arguments, describe)

#define REDUCTION(name, non_blocking) \
    COLLECTIVE(name, non_blocking, (void *send, void *recv, count_t count, handle type, handle op, handle comm), \
               (send, recv, count, type, op, comm), reduction(&call, send, count, type, op))

#define EVEN(name, non_blocking, describe) \
    COLLECTIVE(name, non_blocking, (void *send, count_t scount, handle stype, void *recv, count_t rcount, handle rtype, handle comm), \
               (send, scount, stype, recv, rcount, rtype, comm), describe)

#define ROOTED(name, non_blocking, describe) \
    COLLECTIVE(name, non_blocking, \
               (void *send, count_t scount, handle stype, void *recv, count_t rcount, handle rtype, int root, handle comm), \
               (send, scount, stype, recv, rcount, rtype, root, comm), describe)

#define ALLGATHERV(name, non_blocking, describe) \
    COLLECTIVE(name, non_blocking, \
               (void *send, count_t scount, handle stype, void *recv, count_t *rcounts, count_t *offsets, handle rtype, handle comm), \
               (send, scount, stype, recv, rcounts, offsets, rtype, comm), describe)

/* Also serves Alltoallw, which takes arrays of datatypes in the same places. */
#define ALLTOALLV(name, non_blocking, describe) \
    COLLECTIVE(name, non_blocking, \
               (void *send, count_t *scounts, void *soffsets, void *stype, void *recv, count_t *rcounts, void *roffsets, \
                void *rtype, handle comm), \
               (send, scounts, soffsets, stype, recv, rcounts, roffsets, rtype, comm), describe)

#ifndef LARGE
COLLECTIVE(Barrier, Ibarrier, (handle comm), (comm), (void)0)
#endif
COLLECTIVE(Bcast, Ibcast, (void *buffer, count_t count, handle type, int root, handle comm),
           (buffer, count, type, root, comm), FACING_ROOT(block(&call, count, type)))
COLLECTIVE(Reduce, Ireduce, (void *send, void *recv, count_t count, handle type, handle op, int root, handle comm),
           (send, recv, count, type, op, root, comm), FACING_ROOT(reduction(&call, send, count, type, op)))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, (void *send, void *recv, count_t *counts, handle type, handle op, handle comm),
           (send, recv, counts, type, op, comm), scattered_reduction(&call, send, counts, type, op))
COLLECTIVE(Gatherv, Igatherv,
           (void *send, count_t scount, handle stype, void *recv, count_t *rcounts, count_t *offsets, handle rtype, int root, handle comm),
           (send, scount, stype, recv, rcounts, offsets, rtype, root, comm),
           FACING_ROOT(own_share(&call, send, scount, stype, rcounts, rtype)))
COLLECTIVE(Scatterv, Iscatterv,
           (void *send, count_t *scounts, count_t *offsets, handle stype, void *recv, count_t rcount, handle rtype, int root, handle comm),
           (send, scounts, offsets, stype, recv, rcount, rtype, root, comm),
           FACING_ROOT(own_share(&call, recv, rcount, rtype, scounts, stype)))
REDUCTION(Allreduce, Iallreduce)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block)
REDUCTION(Scan, Iscan)
REDUCTION(Exscan, Iexscan)
EVEN(Allgather, Iallgather,
     EITHER(exchange(&call, send, scount, stype, rcount, rtype, true), both_ways(&call, scount, stype, rcount, rtype)))
EVEN(Alltoall, Ialltoall,
     EITHER(exchange(&call, send, scount, stype, rcount, rtype, true), both_ways(&call, scount, stype, rcount, rtype)))
ROOTED(Gather, Igather,
       EITHER(exchange(&call, send, scount, stype, rcount, rtype, call.on.rank == root),
              FACING_ROOT(block(&call, scount, stype))))
ROOTED(Scatter, Iscatter,
       EITHER(exchange(&call, recv, rcount, rtype, scount, stype, call.on.rank == root),
              FACING_ROOT(block(&call, rcount, rtype))))
ALLGATHERV(Allgatherv, Iallgatherv,
           EITHER(gathered(&call, send, scount, stype, rcounts, rtype), both_ways(&call, scount, stype, 1, rtype)))
/* On an intercommunicator, Open MPI runs these two collectives as plain sends and receives. */
ALLTOALLV(Alltoallv, Ialltoallv, EITHER(received(&call, send, rcounts, rtype), (void)0))
ALLTOALLV(Alltoallw, Ialltoallw, EITHER(received_typed(&call, send, rcounts, rtype), (void)0))
EVEN(Neighbor_allgather, Ineighbor_allgather, to_neighbours(&call, scount, stype))
EVEN(Neighbor_alltoall, Ineighbor_alltoall, to_neighbours(&call, scount, stype))
ALLGATHERV(Neighbor_allgatherv, Ineighbor_allgatherv, to_neighbours(&call, scount, stype))
ALLTOALLV(Neighbor_alltoallv, Ineighbor_alltoallv, (void)0)
ALLTOALLV(Neighbor_alltoallw, Ineighbor_alltoallw, (void)0)
