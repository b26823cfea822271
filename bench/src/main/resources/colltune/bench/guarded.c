/* Times calls through the preloaded guard, and the same calls straight into libmpi, in turns. Prints for each a line
 * "call KIND BYTES DEFAULT GUARDED NAME", with the median nanoseconds of its batches. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 41, LARGEST = 1 << 20 };

#define FUNCTIONS(F) F(Allreduce) F(Reduce) F(Reduce_scatter_block) F(Bcast) F(Allgather) F(Alltoall)
#define FIELD(name) __typeof__(MPI_##name) *name;
static struct {
    FUNCTIONS(FIELD)
} sides[2];

static int *in, *out, ranks;
static MPI_Op commuting, ordered;
static MPI_Datatype shifted, strided;

static void add(void *a, void *b, int *count, MPI_Datatype *type) {
    for (int i = *type == shifted, end = i + *count; i < end; i++) ((int *)b)[i] += ((int *)a)[i];
}

#define WORLD MPI_COMM_WORLD
#define CALLS(C) \
    C(plain, "Allreduce", Allreduce(in, out, n, MPI_INT, MPI_SUM, WORLD)) \
    C(plain, "Reduce", Reduce(in, out, n, MPI_INT, MPI_SUM, 0, WORLD)) \
    C(plain, "Bcast", Bcast(in, n, MPI_INT, 0, WORLD)) \
    C(plain, "Allgather", Allgather(in, n, MPI_INT, out, n, MPI_INT, WORLD)) \
    C(plain, "Alltoall", Alltoall(in, n, MPI_INT, out, n, MPI_INT, WORLD)) \
    C(diverted, "Allreduce that does not commute", Allreduce(in, out, n, MPI_INT, ordered, WORLD)) \
    C(diverted, "Allreduce with a lower bound", Allreduce(in, out, n, shifted, commuting, WORLD)) \
    C(diverted, "Reduce that does not commute", Reduce(in, out, n, MPI_INT, ordered, 0, WORLD)) \
    C(diverted, "Reduce with a lower bound", Reduce(in, out, n, shifted, commuting, 0, WORLD)) \
    C(diverted, "Reduce_scatter_block that does not commute", Reduce_scatter_block(in, out, n, MPI_INT, ordered, WORLD)) \
    C(diverted, "Bcast with gaps", Bcast(in, n, strided, 0, WORLD)) \
    C(diverted, "Allgather with gaps", Allgather(in, n, strided, out, n, strided, WORLD))

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static void report(const char *kind, const char *name, int n, double times[2][BATCHES]) {
    int rank;
    MPI_Comm_rank(WORLD, &rank);
    PMPI_Allreduce(MPI_IN_PLACE, times, 2 * BATCHES, MPI_DOUBLE, MPI_MAX, WORLD);
    for (int side = 0; side < 2; side++) qsort(times[side], BATCHES, sizeof(double), ascending);
    if (rank == 0) printf("call %s %d %f %f %s\n", kind, 4 * n, times[0][BATCHES / 2], times[1][BATCHES / 2], name);
}

#define TIME(kind, name, call) \
    for (int turn = 0; turn < 2 * BATCHES; turn++) { \
        int side = (turn ^ turn >> 1) & 1, calls = 1 + 20000 / (n + 50); \
        MPI_Barrier(WORLD); \
        double start = MPI_Wtime(); \
        for (int i = 0; i < calls; i++) sides[side].call; \
        times[side][turn / 2] = (MPI_Wtime() - start) * 1e9 / calls; \
    } \
    report(#kind, name, n, times);

int main(int argc, char **argv) {
    Dl_info library;
    double times[2][BATCHES];
    MPI_Init(&argc, &argv);
    MPI_Comm_size(WORLD, &ranks);
    dladdr(dlsym(RTLD_NEXT, "MPI_Comm_size"), &library);
    void *libmpi = dlopen(library.dli_fname, RTLD_LAZY);
#define FIND(name) sides[0].name = dlsym(libmpi, "MPI_" #name), sides[1].name = dlsym(RTLD_DEFAULT, "MPI_" #name);
    FUNCTIONS(FIND)
    in = calloc(2 * ranks + 1, LARGEST), out = calloc(2 * ranks + 1, LARGEST);
    MPI_Op_create(add, 1, &commuting);
    MPI_Op_create(add, 0, &ordered);
    MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){sizeof(int)}, MPI_INT, &shifted);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &strided);
    MPI_Type_commit(&shifted);
    MPI_Type_commit(&strided);
    for (int *size = (int[]){8, 16384, LARGEST, 0}; *size; size++) {
        int n = *size / 4;
        CALLS(TIME)
    }
    return MPI_Finalize();
}
