/*
 * A non-blocking Allreduce that is right whatever libnbc's variable says. Changing that variable for one call would not do,
 * because Open MPI reads it too, whenever another thread makes a communicator.
 *
 * libnbc has only one algorithm for Ireduce_scatter, and it is right for every call. So the whole buffer becomes one element
 * of extent 0. The blocks of all ranks are then that same buffer, and each rank receives the whole result. The price is that
 * each message holds the buffer once for every rank.
 */
#include "guard.h"

#include <sched.h>
#include <stdlib.h>

/* What such an element stands for. It hangs on the element's datatype, and goes with that. */
struct whole {
    int64_t count;
    handle type, op;
    int counts[]; /* 1 for each rank */
};

static int key;
static handle combining;
static atomic_int in_use;

/* All elements of a message are one buffer, so it is combined once. */
static void combine(void *in, void *in_out, int *count, handle *element) {
    struct whole *whole;
    mpi.Type_get_attr(*element, key, &whole, &(int){0});
    mpi.Reduce_local(in, in_out, whole->count, whole->type, whole->op);
}

static int never_copy(handle element, int its_key, void *state, void *whole, void *copy, int *keep) { return *keep = 0; }

static int release(handle element, int its_key, void *whole, void *state) {
    free(whole);
    in_use--;
    return 0;
}

/* The attribute key and the operation are made only when a call first needs them.
 * While a key exists, MPI_Finalize of Open MPI 5 leaves some memory unfreed. */
static void make_the_key_and_operation(void) {
    static atomic_bool begun, made;
    if (!atomic_exchange(&begun, true)) {
        mpi.Type_create_keyval(never_copy, release, &key, NULL);
        mpi.Op_create(combine, false, &combining);
        made = true;
    }
    while (!made) sched_yield();
}

/* A persistent call has an info object, and any other has null. */
int start_ordered(void *in, void *out, int64_t count, handle type, handle op, handle comm, handle info, handle *request) {
    make_the_key_and_operation();
    int ranks = ranks_of(comm);
    struct whole *whole = malloc(sizeof *whole + ranks * sizeof *whole->counts);
    if (!whole) return fail(comm, ERR_NO_MEM);
    *whole = (struct whole){count, type, op};
    for (int i = 0; i < ranks; i++) whole->counts[i] = 1;
    handle all, element;
    mpi.Type_contiguous(count, type, &all);
    mpi.Type_create_resized(all, 0, 0, &element);
    mpi.Type_commit(&element);
    mpi.Type_set_attr(element, key, whole);
    in_use++;
    int code = info ? mpi.Reduce_scatter_init(in, out, whole->counts, element, combining, comm, info, request)
                    : mpi.Ireduce_scatter(in, out, whole->counts, element, combining, comm, request);
    /* Open MPI does not keep the datatype of a persistent request, so that one stays. */
    if (!info) mpi.Type_free(&element);
    mpi.Type_free(&all);
    return code;
}

/* A program may free its operation while a call still needs it. Open MPI does not know of that need here, so the operation stays. */
#define STAND_IN_FOR_OP_FREE(symbol) \
    EXPORTED int symbol(handle *op) { \
        FIND_REAL(symbol); \
        if (!in_use || !op) return real(op); \
        *op = mpi.op_null; \
        return 0; \
    }

STAND_IN_FOR_OP_FREE(MPI_Op_free)
STAND_IN_FOR_OP_FREE(PMPI_Op_free)
