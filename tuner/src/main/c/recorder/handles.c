/* Asks MPI about communicators, datatypes and operations. Only answers that cannot go stale are remembered. */
#include "recorder.h"

#include <string.h>

/*
 * The most members of a group that go into its hash. Translating a rank takes time in proportion to the job's rank
 * count, so a large group is identified by a sample of its members.
 */
#define MEMBERS 64
#define CACHED 16
#define MAX_OBJECT_NAME 128

#define FUNCTIONS(F) \
    F(Comm_size, handle, int *) \
    F(Comm_rank, handle, int *) \
    F(Comm_test_inter, handle, int *) \
    F(Comm_group, handle, handle *) \
    F(Comm_create_keyval, void *, void *, int *, void *) \
    F(Comm_get_attr, handle, int, void *, int *) \
    F(Comm_set_attr, handle, int, void *) \
    F(Group_translate_ranks, handle, int, const int *, handle, int *) \
    F(Group_free, handle *) \
    F(Type_size_x, handle, int64_t *) \
    F(Type_get_extent_x, handle, int64_t *, int64_t *) \
    F(Type_get_true_extent_x, handle, int64_t *, int64_t *) \
    F(Type_get_name, handle, char *, int *) \
    F(Op_commutative, handle, int *)

#define DECLARE(name, ...) static int (*name)(__VA_ARGS__);
FUNCTIONS(DECLARE)

/* The built-in operations. describe_operation relies on MPI_MAXLOC and MPI_MINLOC coming first. */
static const char *const OPERATIONS[] = {
    "ompi_mpi_op_maxloc", "ompi_mpi_op_minloc", "ompi_mpi_op_sum",  "ompi_mpi_op_max", "ompi_mpi_op_min",
    "ompi_mpi_op_prod",   "ompi_mpi_op_land",   "ompi_mpi_op_band", "ompi_mpi_op_lor", "ompi_mpi_op_bor",
    "ompi_mpi_op_lxor",   "ompi_mpi_op_bxor"};
#define BUILT_IN (sizeof OPERATIONS / sizeof *OPERATIONS)

static handle operations[BUILT_IN], world, no_communicator, no_datatype, no_operation;
static int group_key;
static struct communicator described_world;

static unsigned slot(handle object) { return mix(0, (uintptr_t)object) >> 32 & (CACHED - 1); }

static int on_copy(handle communicator, int key, void *state, void *value, void *copy, int *keep) {
    *keep = 0;
    return 0;
}

static int on_free(handle communicator, int key, void *value, void *state) { return 0; }

/* Looks up MPI's functions and describes MPI_COMM_WORLD in "found". Returns false for any MPI but Open MPI. */
bool start_handles(struct communicator *found) {
    world = find_data("ompi_mpi_comm_world");
    if (!world || !fits_this_mpi()) return false;
#define FIND(name, ...) \
    if (!(name = find_function("PMPI_" #name))) return false;
    FUNCTIONS(FIND)
    no_communicator = find_data("ompi_mpi_comm_null");
    no_datatype = find_data("ompi_mpi_datatype_null");
    no_operation = find_data("ompi_mpi_op_null");
    for (size_t i = 0; i < BUILT_IN; i++) operations[i] = find_data(OPERATIONS[i]);
    if (Comm_create_keyval(on_copy, on_free, &group_key, NULL) || !describe_communicator(world, found)) return false;
    described_world = *found;
    return true;
}

/*
 * MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the newest first. Libraries clean up there, and may
 * call collectives. Ours is the oldest attribute, so its hook runs after all of theirs.
 */
bool call_in_finalize(int (*hook)(handle, int, void *, void *)) {
    int key;
    return !Comm_create_keyval(on_copy, hook, &key, NULL) && !Comm_set_attr(find_data("ompi_mpi_comm_self"), key, NULL);
}

static uint64_t hash_members(handle communicator, int ranks) {
    int count = ranks < MEMBERS ? ranks : MEMBERS, members[MEMBERS], in_world[MEMBERS];
    handle own, all;
    for (int i = 0; i < count; i++) members[i] = count == 1 ? 0 : (int64_t)i * (ranks - 1) / (count - 1);
    Comm_group(communicator, &own);
    Comm_group(world, &all);
    Group_translate_ranks(own, count, members, all, in_world);
    Group_free(&own);
    Group_free(&all);
    uint64_t hash = mix(1, ranks);
    for (int i = 0; i < count; i++) hash = mix(hash, in_world[i]);
    return hash;
}

/*
 * Describes a communicator. Only MPI_COMM_WORLD is cached by its address: a new communicator may get the address of a
 * freed one, and a program's hook may still call collectives while MPI frees a communicator. The costly hash of the
 * members is kept as an attribute of the communicator itself.
 */
bool describe_communicator(handle communicator, struct communicator *found) {
    if (communicator == world && described_world.ranks) {
        *found = described_world;
        return true;
    }
    void *group;
    int inter, known;
    if (!communicator || communicator == no_communicator || Comm_size(communicator, &found->ranks) ||
        Comm_rank(communicator, &found->rank) || Comm_test_inter(communicator, &inter) ||
        Comm_get_attr(communicator, group_key, &group, &known))
        return false;
    if (!known) {
        group = (void *)(uintptr_t)mix(hash_members(communicator, found->ranks), inter);
        Comm_set_attr(communicator, group_key, group);
    }
    found->group = (uintptr_t)group;
    found->inter = inter;
    return true;
}

static unsigned kind_of(const char *name, int64_t size) {
    if (!strncmp(name, "MPI_2", 5) || !strcmp(name, "MPI_FLOAT_INT") || !strcmp(name, "MPI_SHORT_INT") ||
        !strcmp(name, "MPI_LONG_INT") || strstr(name, "DOUBLE_INT"))
        return TYPE_PAIR;
    if (strstr(name, "COMPLEX")) return TYPE_COMPLEX;
    if (size > 8) return TYPE_LONG_DOUBLE;
    if (strstr(name, "FLOAT") || strstr(name, "DOUBLE") || strstr(name, "REAL"))
        return size == 8 ? TYPE_DOUBLE : TYPE_FLOAT;
    return size == 8 ? TYPE_LONG : size == 4 ? TYPE_INT : size == 2 ? TYPE_SHORT : TYPE_BYTE;
}

/* Only the built-in types are remembered, as they are never freed. */
struct datatype describe_datatype(handle type) {
    static PER_THREAD struct {
        handle type;
        struct datatype value;
    } cache[CACHED];
    struct datatype value = {0, 0};
    if (!type || type == no_datatype) return value;
    unsigned at = slot(type);
    if (cache[at].type == type) return cache[at].value;
    int64_t lower, true_lower, extent, true_extent;
    Type_size_x(type, &value.size);
    Type_get_extent_x(type, &lower, &extent);
    Type_get_true_extent_x(type, &true_lower, &true_extent);
    value.traits = (lower || true_lower ? SHIFTED : 0) | (extent != value.size || true_extent != value.size ? GAPS : 0);
    if (combiner_of(type) != COMBINER_NAMED) {
        value.traits |= TYPE_DERIVED;
        return value;
    }
    char name[MAX_OBJECT_NAME] = "";
    Type_get_name(type, name, &(int){0});
    value.traits |= kind_of(name, value.size);
    cache[at].type = type;
    return cache[at].value = value;
}

unsigned describe_operation(handle operation) {
    if (!operation || operation == no_operation) return 0;
    for (size_t i = 0; i < BUILT_IN; i++)
        if (operation == operations[i]) return i < 2 ? LOCATING : BUILT_IN_OPERATION;
    int commutes = 0;
    Op_commutative(operation, &commutes);
    return commutes ? USER_OPERATION : NON_COMMUTATIVE;
}
