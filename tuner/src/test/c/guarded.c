/* Legal calls that the wider rules, or han, get wrong without the guard: reductions that do not commute or whose datatype
 * does not start at zero, and broadcasts and allgathers whose ranks describe the data differently. They are made on
 * MPI_COMM_WORLD, on an intercommunicator, and from two threads at once. Prints "guarded: passed", or aborts. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MARGIN = 5000, UNTOUCHED = 0x5a5a5a5a };
static const int COUNTS[] = {1, 13, 700, 40000};

/* An element is one unsigned, which lies "shift" places from its address. Elements are "stride" places apart. */
typedef struct {
    int shift, stride;
    MPI_Datatype type;
} Kind;
static Kind kinds[] = {{0, 1}, {0, 2}, {MARGIN - 1, 1}, {1 - MARGIN, 2}};
enum { KINDS = sizeof kinds / sizeof *kinds };
static MPI_Op ops[2];

/* The map x -> a x + b modulo 2^16, with a in the high half. Composing such maps does not commute. */
static unsigned value(int source, int i) { return (2u * (source + i % 5) + 3) << 16 | ((source * source + i + 7) & 0xffff); }
static unsigned combine(int commutes, unsigned first, unsigned second) {
    return commutes ? first + second : (second >> 16) * (first >> 16) << 16 | (((second >> 16) * first + second) & 0xffff);
}
static unsigned *at(unsigned *buffer, const Kind *kind, int i) { return buffer + kind->shift + i * kind->stride; }

static void apply(int commutes, unsigned *a, unsigned *b, int count, MPI_Datatype type) {
    const Kind *kind = kinds;
    while (kind->type != type) kind++;
    for (int i = 0; i < count; i++) *at(b, kind, i) = combine(commutes, *at(a, kind, i), *at(b, kind, i));
}
static void compose(void *a, void *b, int *count, MPI_Datatype *type) { apply(0, a, b, *count, *type); }
static void add(void *a, void *b, int *count, MPI_Datatype *type) { apply(1, a, b, *count, *type); }

/* Holds the values of a source, or none if that is negative. */
static unsigned *buffer(const Kind *kind, int count, int source) {
    unsigned *all = malloc(sizeof *all * (2 * MARGIN + 2 * count));
    for (int i = 0; i < 2 * MARGIN + 2 * count; i++) all[i] = UNTOUCHED;
    for (int i = 0; source >= 0 && i < count; i++) *at(all + MARGIN, kind, i) = value(source, i);
    return all + MARGIN;
}
static void drop(unsigned *buffer) { free(buffer - MARGIN); }

/* Elements from "start" on must hold the values of the sources first to last, from their element "offset" on, combined. */
static void expect(const char *what, unsigned *got, const Kind *kind, int start, int count, int commutes, int first, int last, int offset) {
    for (int i = 0; i < count; i++) {
        unsigned wanted = value(first, offset + i), *place = at(got, kind, start + i);
        for (int source = first + 1; source <= last; source++) wanted = combine(commutes, wanted, value(source, offset + i));
        if (*place != wanted || (kind->stride > 1 && place[1] != UNTOUCHED)) {
            printf("guarded: wrong %s of %d elements of kind %d; commutes: %d\n", what, count, (int)(kind - kinds), commutes);
            fflush(stdout);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
}

static void reductions(MPI_Comm comm, const Kind *kind, int n, int commutes, int in_place) {
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int root = in_place ? ranks - 1 : n % ranks, counts[ranks];
    for (int i = 0; i < ranks; i++) counts[i] = n;
    for (int call = 0; call < 4; call++) {
        int length = call < 2 ? n : n * ranks;
        unsigned *own = buffer(kind, length, rank), *out = buffer(kind, length, in_place ? rank : -1);
        void *in = in_place && (call != 1 || rank == root) ? MPI_IN_PLACE : own;
        if (call == 0) MPI_Allreduce(in, out, n, kind->type, ops[commutes], comm);
        if (call == 1) MPI_Reduce(in, rank == root ? out : NULL, n, kind->type, ops[commutes], root, comm);
        if (call == 2) MPI_Reduce_scatter(in, out, counts, kind->type, ops[commutes], comm);
        if (call == 3) MPI_Reduce_scatter_block(in, out, n, kind->type, ops[commutes], comm);
        const char *names[] = {"allreduce", "reduce", "reduce_scatter", "reduce_scatter_block"};
        if (call != 1 || rank == root) expect(names[call], out, kind, 0, n, commutes, 0, ranks - 1, call < 2 ? 0 : rank * n);
        drop(own);
        drop(out);
    }
}

/* Each rank takes another kind of element, and every third describes all its elements as one block. */
static void copies(MPI_Comm comm, int turn, int n, int in_place) {
    int rank, ranks, inter;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_test_inter(comm, &inter);
    inter ? MPI_Comm_remote_size(comm, &ranks) : MPI_Comm_size(comm, &ranks);
    const Kind *kind = &kinds[(rank + turn) % KINDS], *sent = &kinds[rank * turn % KINDS];
    int count = rank % 3 ? n : 1, counts[ranks], offsets[ranks], world_rank;
    MPI_Datatype type;
    MPI_Type_contiguous(n / count, kind->type, &type);
    MPI_Type_commit(&type);

    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    int root = !inter ? turn % ranks : world_rank % 2 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    unsigned *data = buffer(kind, n, root == (inter ? MPI_ROOT : rank) ? 7 : -1);
    MPI_Bcast(data, count, type, root, comm);
    if (root != MPI_PROC_NULL) expect("bcast", data, kind, 0, n, 0, 7, 7, 0);
    drop(data);

    for (int i = 0; i < ranks; i++) counts[i] = count, offsets[i] = i * count;
    for (int varying = 0; varying < 2; varying++) {
        unsigned *own = buffer(sent, n, rank), *out = buffer(kind, n * ranks, -1);
        for (int i = 0; in_place && i < n; i++) *at(out, kind, rank * n + i) = value(rank, i);
        void *in = in_place ? MPI_IN_PLACE : own;
        MPI_Datatype in_type = in_place ? NULL : sent->type;
        if (varying) MPI_Allgatherv(in, in_place ? rank : n, in_type, out, counts, offsets, type, comm);
        if (!varying) MPI_Allgather(in, in_place ? rank : n, in_type, out, count, type, comm);
        for (int source = 0; source < ranks; source++)
            expect(varying ? "allgatherv" : "allgather", out, kind, source * n, n, 0, source, source, 0);
        drop(own);
        drop(out);
    }
    MPI_Type_free(&type);
}

/* The even ranks of the job are one side, and hold the root. */
static void reductions_between(MPI_Comm comm, const Kind *kind, int n, int commutes) {
    int rank, others, world_rank;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_remote_size(comm, &others);
    unsigned *own = buffer(kind, n, rank), *all = buffer(kind, n, -1), *one = buffer(kind, n, -1);
    MPI_Allreduce(own, all, n, kind->type, ops[commutes], comm);
    expect("allreduce between groups", all, kind, 0, n, commutes, 0, others - 1, 0);
    int root = world_rank % 2 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Reduce(own, one, n, kind->type, ops[commutes], root, comm);
    if (root == MPI_ROOT) expect("reduce between groups", one, kind, 0, n, commutes, 0, others - 1, 0);
    drop(own);
    drop(all);
    drop(one);
}

static void calls(MPI_Comm comm, int sizes) {
    int inter;
    MPI_Comm_test_inter(comm, &inter);
    for (int size = 0; size < sizes; size++)
        for (int k = 0; k < KINDS; k++)
            for (int either = 0; either < 2; either++) {
                if (inter) reductions_between(comm, &kinds[k], COUNTS[size], either);
                for (int commutes = 0; !inter && commutes < 2; commutes++) reductions(comm, &kinds[k], COUNTS[size], commutes, either);
                copies(comm, k + either, COUNTS[size], either && !inter);
            }
}

static void *in_a_thread(void *comm) {
    calls(comm, 2);
    return NULL;
}

int main(int argc, char **argv) {
    int rank, provided, all_sizes = sizeof COUNTS / sizeof *COUNTS;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (Kind *kind = kinds; kind < kinds + KINDS; kind++) {
        MPI_Datatype shifted;
        MPI_Type_create_indexed_block(1, 1, &kind->shift, MPI_UNSIGNED, &shifted);
        MPI_Type_create_resized(shifted, kind->shift * (int)sizeof(unsigned), kind->stride * sizeof(unsigned), &kind->type);
        MPI_Type_commit(&kind->type);
    }
    kinds[0].type = MPI_UNSIGNED;
    MPI_Op_create(compose, 0, &ops[0]);
    MPI_Op_create(add, 1, &ops[1]);
    calls(MPI_COMM_WORLD, all_sizes);

    /* This datatype is predefined, though it has no name. Whoever decodes the pair must not free it. */
    MPI_Datatype real, pair;
    MPI_Type_create_f90_real(6, 30, &real);
    MPI_Type_contiguous(2, real, &pair);
    MPI_Type_commit(&pair);
    MPI_Bcast((float[2]){0}, 1, pair, 0, MPI_COMM_WORLD);

    MPI_Comm side, between, copy;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &between);
    calls(between, all_sizes);

    pthread_t thread;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    pthread_create(&thread, NULL, in_a_thread, copy);
    calls(MPI_COMM_WORLD, 2);
    pthread_join(thread, NULL);

    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) puts("guarded: passed");
    MPI_Finalize();
    return 0;
}
