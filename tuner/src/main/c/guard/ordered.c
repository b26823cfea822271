/*
 * A non-blocking Allreduce that is right whichever algorithm libnbc's variable names. Changing the variable for one
 * call would not do, because Open MPI also reads it whenever another thread makes a communicator.
 *
 * The Allreduce runs as an Ireduce_scatter, for which libnbc has only one algorithm, and that algorithm is right for
 * every call. The whole buffer is described as one element of extent 0. The blocks of all ranks are then the same
 * buffer, so each rank receives the whole result. The price is that each message holds the buffer once for every rank.
 */
#include "guard.h"

#include <sched.h>
#include <stdlib.h>

/*
 * The program's count, datatype and operation behind an element of extent 0. This struct is an attribute of the
 * element's datatype, and is freed with the datatype.
 */
struct whole {
    int64_t count;
    handle type, op;
    int counts[]; /* 1 for each rank */
};

static int key;
static handle combining;
static atomic_int in_use;

/* The operation on elements of extent 0. All elements of a message are the same buffer, so it is combined once. */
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

/* Starts the Allreduce, or prepares it if it is persistent. "info" is null unless the call is persistent. */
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
    /* A persistent request holds no reference to its datatype in Open MPI, so its element is never freed. */
    if (!info) mpi.Type_free(&element);
    mpi.Type_free(&all);
    return code;
}

/*
 * A program may free its operation while a call still needs it. Open MPI does not know that "combine" needs the
 * operation, so no operation is really freed while an element of extent 0 exists.
 */
#define STAND_IN_FOR_OP_FREE(symbol) \
    EXPORTED int symbol(handle *op) { \
        FIND_REAL(symbol); \
        if (!in_use || !op) return real(op); \
        *op = mpi.op_null; \
        return 0; \
    }

STAND_IN_FOR_OP_FREE(MPI_Op_free)
STAND_IN_FOR_OP_FREE(PMPI_Op_free)
