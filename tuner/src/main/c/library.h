/*
 * What the recorder and the guard share. Both libraries are preloaded into a job. Each defines "stand-ins": functions
 * with the names of MPI's functions, which do their work and call the real function.
 *
 * Neither library needs mpi.h: Open MPI's handles are pointers in every release, and its functions are looked up when
 * the program first calls one. Until then the libraries do nothing, so they are harmless in mpirun and in shells.
 */
#ifndef LIBRARY_H
#define LIBRARY_H

#define _GNU_SOURCE
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))
#define LIST(...) __VA_ARGS__

#define IN_PLACE_BUFFER ((void *)1)
#define COMBINER_NAMED 0
#define COMBINER_LARGE (-1)
#define ERR_OTHER 16

/* A communicator, datatype, operation, group or request. */
typedef void *handle;

/*
 * Open MPI 6 has each collective twice: MPI_X takes counts as ints, and MPI_X_c takes them in 64 bits. So each library
 * has a second build, in which large.c compiles calls.c once more. The first build must not define MPI_X_c, since
 * mpi4py would take that as a sign that Open MPI has the function.
 */
#ifdef LARGE
typedef int64_t count_t;
#define SYMBOL(name) name##_c
#define SUFFIX "_c"
#else
typedef int count_t;
#define SYMBOL(name) name
#define SUFFIX ""
#endif

/*
 * Begins a stand-in. It declares "real" as the next function of the same name, which is MPI's or a profiling tool's.
 * The stand-in returns an error if there is no such function.
 */
#define FIND_REAL(symbol) \
    static _Atomic(__typeof__(symbol) *) found; \
    __typeof__(symbol) *real = found; \
    if (!real && !(found = real = find_real(#symbol))) return ERR_OTHER

/*
 * Defines stand-ins for MPI_Init and MPI_Init_thread with the prefix MPI_ or PMPI_. They pass the real function's
 * result through "started", which the file that uses this macro must define.
 */
#define STAND_IN_FOR_INIT(prefix) \
    EXPORTED int prefix##Init(int *argc, char ***argv) { \
        FIND_REAL(prefix##Init); \
        return started(real(argc, argv)); \
    } \
    EXPORTED int prefix##Init_thread(int *argc, char ***argv, int required, int *provided) { \
        FIND_REAL(prefix##Init_thread); \
        return started(real(argc, argv, required, provided)); \
    }

static inline uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ (hash >> 29);
}

void *find_function(const char *name);
void *find_real(const char *name);
void *find_data(const char *name);
bool has_large_counts(void);
bool fits_this_mpi(void);
int combiner_of(handle type);
const char *own_path(void);
bool calls_back(void *function, const char *profiling_name);
int64_t nanoseconds(int clock);

#endif
