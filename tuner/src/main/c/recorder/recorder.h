/*
 * The recorder, which "colltune profile" preloads into a job to count and time its collective calls. The recorder sends
 * no message, so a rank that lacks it cannot make the others hang.
 */
#ifndef RECORDER_H
#define RECORDER_H

#include "../library.h"

#include <sched.h>

#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

static inline void lock(atomic_flag *busy) {
    while (atomic_flag_test_and_set_explicit(busy, memory_order_acquire)) sched_yield();
}

static inline void unlock(atomic_flag *busy) { atomic_flag_clear_explicit(busy, memory_order_release); }

/* RankFile.java reads these bits. */
enum trait {
    IN_PLACE = 1 << 0,
    USER_OPERATION = 1 << 1,
    NON_COMMUTATIVE = 1 << 2,
    LOCATING = 1 << 3, /* MPI_MAXLOC or MPI_MINLOC */
    BUILT_IN_OPERATION = 1 << 4,
    SHIFTED = 1 << 5,         /* a datatype whose lower bound is not 0 */
    IGNORED_DIFFERS = 1 << 6, /* a count or type that MPI ignores differs from the one that it uses */
    GAPS = 1 << 7,
    TYPE_BYTE = 1 << 8,
    TYPE_SHORT = 1 << 9,
    TYPE_INT = 1 << 10,
    TYPE_LONG = 1 << 11,
    TYPE_FLOAT = 1 << 12,
    TYPE_DOUBLE = 1 << 13,
    TYPE_COMPLEX = 1 << 14,
    TYPE_LONG_DOUBLE = 1 << 15,
    TYPE_PAIR = 1 << 16,
    TYPE_DERIVED = 1 << 17,
};

/*
 * A communicator. "group" is a hash of its members, so it is the same on every rank, and for all communicators with the
 * same members.
 */
struct communicator {
    uint64_t group;
    int ranks, rank;
    bool inter;
};

struct datatype {
    int64_t size;
    unsigned traits;
};

/* One call, on one rank. */
struct call {
    const char *name;
    struct communicator on;
    int64_t bytes;    /* one rank's block */
    bool bytes_vary;  /* whether the ranks of a legal call may have different bytes */
    uint64_t counts;  /* a hash of the counts and element sizes */
    unsigned traits;
    /* The rank's time in MPI for this call. A non-blocking call's times count as one interval that stops at "end". */
    int64_t nanoseconds;
    int64_t end;
};

/* start.c */
extern atomic_bool recording;
/* Whether this thread is in one of our functions, so that MPI_X calling PMPI_X counts once. */
extern PER_THREAD bool inside;

/* requests.c */
void start_requests(void);
void follow(const struct call *call, handle request, bool persistent);

/* handles.c */
bool start_handles(struct communicator *world);
bool call_in_finalize(int (*hook)(handle, int, void *, void *));
bool describe_communicator(handle communicator, struct communicator *found);
struct datatype describe_datatype(handle type);
unsigned describe_operation(handle operation);

/* table.c */
void start_table(struct communicator world);
void add_call(const struct call *call);
void write_table(void);

#endif
