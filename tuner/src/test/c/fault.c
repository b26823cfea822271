/* Preloaded into ranks of Open MPI 4.1, this makes Allreduce's algorithms misbehave.
 * FAULTS lists them, as in "ring=hang,basic_linear=crash,nonoverlapping=wrong,recursivedoubling=slow".
 * "segv_once" and "killed_once" strike the first call of any type, in the rank that removes the file named by ONCE.
 * Otherwise only calls on ints break, so colltune's control messages stay sound. All calling styles are slowed, as by a real network. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int Algorithm(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm, void *);

static int listed(const char *fault) {
    const char *faults = getenv("FAULTS");
    return faults && strstr(faults, fault);
}

static int has(const char *fault, MPI_Datatype type) {
    return (type == MPI_INT || type == MPI_INT32_T) && listed(fault);
}

/* Microseconds. Tests that share the cores need more to stand out. */
static int delay(void) {
    const char *given = getenv("COLLTUNE_TEST_DELAY_USEC");
    return given ? atoi(given) : 300;
}

#define FAULTY(name) \
    int ompi_coll_base_allreduce_intra_##name(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, void *module) { \
        static Algorithm *real; \
        if (!real) real = (Algorithm *)dlsym(RTLD_NEXT, __func__); \
        while (has(#name "=hang", type)) pause(); \
        if (has(#name "=crash", type)) raise(SIGKILL); \
        if (listed(#name "=segv_once") && unlink(getenv("ONCE")) == 0) raise(SIGSEGV); \
        if (listed(#name "=killed_once") && unlink(getenv("ONCE")) == 0) raise(SIGKILL); \
        if (op != MPI_MAX && listed(#name "=slow")) usleep(delay()); \
        int code = real(in, out, count, type, op, comm, module); \
        if (has(#name "=wrong", type)) ((int *)out)[count - 1]++; \
        return code; \
    }

FAULTY(basic_linear)
FAULTY(nonoverlapping)
FAULTY(recursivedoubling)
FAULTY(ring)
FAULTY(redscat_allgather)

/* FAULTS=slow_barrier delays the stock barrier of two ranks by 5 ms. */
int ompi_coll_base_barrier_intra_recursivedoubling(MPI_Comm comm, void *module) {
    static int (*real)(MPI_Comm, void *);
    if (!real) real = (int (*)(MPI_Comm, void *))dlsym(RTLD_NEXT, __func__);
    if (listed("slow_barrier")) usleep(5000);
    return real(comm, module);
}
