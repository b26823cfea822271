/*
 * The guard. Some of Open MPI's fastest collective algorithms are wrong for a few legal calls, and a rules file cannot
 * tell those calls from the others. The guard can, because it is preloaded and sees each call's arguments.
 *
 * A job starts with the "top-level rules", which are safe for every program. The "wider rules" may also name the
 * algorithms that need the guard. start.c loads the wider rules as MPI starts, if every rank has the guard. calls.c
 * then makes each call safe for those algorithms, with the help of ordered.c for a non-blocking Allreduce.
 */
#ifndef GUARD_H
#define GUARD_H

#include "../library.h"

/* All that the guard calls in Open MPI. The first group is MPI itself, under its PMPI_ names. */
#define STANDARD(F) \
    F(Comm_rank, handle, int *) \
    F(Comm_size, handle, int *) \
    F(Comm_remote_size, handle, int *) \
    F(Comm_test_inter, handle, int *) \
    F(Comm_dup, handle, handle *) \
    F(Comm_split_type, handle, int, int, handle, handle *) \
    F(Comm_free, handle *) \
    F(Comm_get_parent, handle *) \
    F(Comm_set_errhandler, handle, handle) \
    F(Comm_call_errhandler, handle, int) \
    F(Op_commutative, handle, int *) \
    F(Type_size_x, handle, int64_t *) \
    F(Type_get_extent_x, handle, int64_t *, int64_t *) \
    F(Type_get_true_extent_x, handle, int64_t *, int64_t *) \
    F(Type_get_contents, handle, int, int, int, int *, void *, handle *) \
    F(Type_create_resized, handle, int64_t, int64_t, handle *) \
    F(Type_create_keyval, void *, void *, int *, void *) \
    F(Type_set_attr, handle, int, void *) \
    F(Type_get_attr, handle, int, void *, int *) \
    F(Op_create, void *, int, handle *) \
    F(Ireduce_scatter, void *, void *, int *, handle, handle, handle, handle *) \
    F(Reduce_scatter_init, void *, void *, int *, handle, handle, handle, handle, handle *) \
    F(Type_create_struct, int, int *, int64_t *, handle *, handle *) \
    F(Type_commit, handle *) \
    F(Type_free, handle *) \
    F(Pack, void *, int, handle, void *, int, int *, handle) \
    F(Unpack, void *, int, int *, void *, int, handle, handle) \
    F(Isend, void *, int, handle, int, int, handle, handle *) \
    F(Iprobe, int, int, handle, int *, void *) \
    F(Recv, void *, int, handle, int, int, handle, void *) \
    F(Request_free, handle *) \
    F(Wait, handle *, void *)

/* From here on, counts are passed in 64 bits. A function of Open MPI 4 or 5 takes an int, and reads just that much. */
#define COUNTED(F) \
    F(Type_contiguous, int64_t, handle, handle *) \
    F(Reduce_local, void *, void *, int64_t, handle, handle) \
    F(Bcast, void *, int64_t, handle, int, handle) \
    F(Scatter, void *, int64_t, handle, void *, int64_t, handle, int, handle) \
    F(Iallgather, void *, int64_t, handle, void *, int64_t, handle, handle, handle *) \
    F(Iallreduce, void *, void *, int64_t, handle, handle, handle, handle *) \
    F(Ireduce, void *, void *, int64_t, handle, handle, int, handle, handle *)

/* Open MPI's internal functions. The algorithms among them ignore the module, their argument after the communicator. */
#define INTERNAL(F) \
    F(ompi_coll_base_allgather_intra_ring, void *, int64_t, handle, void *, int64_t, handle, handle, void *) \
    F(ompi_coll_base_allreduce_intra_recursivedoubling, void *, void *, int64_t, handle, handle, handle, void *) \
    F(ompi_coll_base_allreduce_intra_redscat_allgather, void *, void *, int64_t, handle, handle, handle, void *) \
    F(ompi_coll_base_reduce_intra_basic_linear, void *, void *, int64_t, handle, handle, int, handle, void *) \
    F(ompi_coll_base_gather_intra_basic_linear, void *, int64_t, handle, void *, int64_t, handle, int, handle, void *) \
    F(ompi_coll_base_scatter_intra_basic_linear, void *, int64_t, handle, void *, int64_t, handle, int, handle, void *) \
    F(ompi_coll_base_reduce_generic, void *, void *, int64_t, handle, handle, int, handle, void *, void *, int64_t, int) \
    F(ompi_coll_base_topo_build_bmtree, handle, int) \
    F(ompi_coll_base_topo_destroy_tree, void **) \
    F(ompi_coll_base_reduce_scatter_intra_butterfly, void *, void *, uintptr_t, handle, handle, handle, void *) \
    F(ompi_coll_base_reduce_scatter_block_intra_butterfly, void *, void *, int64_t, handle, handle, handle, void *) \
    F(ompi_datatype_sndrcv, void *, int64_t, handle, void *, int64_t, handle) \
    F(mca_base_var_find_by_name, const char *, int *) \
    F(mca_base_var_get_value, int, void *, void *, void *)

/* Predefined handles are the addresses of these variables, after "ompi_mpi_". */
#define OBJECTS(F) \
    F(comm_world) F(comm_null) F(datatype_null) F(op_null) F(info_null) F(errors_return) F(byte) F(int32_t) F(op_sum) F(op_max) F(param_check)

#define DECLARE_FUNCTION(name, ...) int (*name)(__VA_ARGS__);
#define DECLARE_OBJECT(name) handle name;
extern struct mpi {
    STANDARD(DECLARE_FUNCTION)
    COUNTED(DECLARE_FUNCTION)
    INTERNAL(DECLARE_FUNCTION)
    OBJECTS(DECLARE_OBJECT)
} mpi;

/*
 * A duplicate of MPI_COMM_WORLD that has the wider rules. A communicator keeps the rules that were loaded when it was
 * made, so the collectives of MPI_COMM_WORLD run on this duplicate. While it is null, the guard passes every call on
 * unchanged.
 */
extern handle wide_world;

/* Where libnbc keeps its algorithm variables for Iallreduce and Ireduce. Null until the wider rules are loaded. */
extern int *iallreduce_algorithm, *ireduce_algorithm;

/* ordered.c */
int start_ordered(void *in, void *out, int64_t count, handle type, handle op, handle comm, handle info, handle *request);

#define ERR_NO_MEM 39

static inline int fail(handle comm, int code) {
    mpi.Comm_call_errhandler(comm, code);
    return code;
}

static inline int rank_in(handle comm) {
    int rank;
    mpi.Comm_rank(comm, &rank);
    return rank;
}

static inline int ranks_of(handle comm) {
    int ranks;
    mpi.Comm_size(comm, &ranks);
    return ranks;
}

/* Starts a non-blocking collective and waits for it. No rules file applies to a non-blocking collective. */
#define WAIT_FOR(function, ...) \
    ({ \
        handle request; \
        int code = mpi.function(__VA_ARGS__, &request); \
        code ? code : mpi.Wait(&request, NULL); \
    })

#endif
