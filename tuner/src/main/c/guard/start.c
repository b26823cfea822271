/*
 * Loads the wider rules (see guard.h) when MPI has started, on all ranks or on none. Until then a job has the
 * top-level rules, which are right without the guard. The file guard.conf beside this library says what to load, and
 * for which jobs:
 *
 *   release=5.0.11          the release of Open MPI. 5.0 stands for all of its patch releases
 *   jobs=128 64 1 128       which jobs: up to 128 ranks on a single host, or up to 64 hosts whose fullest host has
 *                           1 to 128 ranks
 *   mapping=block           the ranks of each host must be consecutive. With "cyclic" they must not be, and with an
 *                           empty value either will do
 *   replaces=FILE           the top-level rules of tuned. A job that has other rules keeps them
 *   replaces_han=FILE       the same for han; empty if the top-level set has no such file
 *   coll_tuned_...=VALUE    each further line is an MCA parameter
 *
 * The path of a file is relative to guard.conf.
 */
#include "guard.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MOST_PARAMETERS 64
#define PATIENCE_SECONDS 5
#define COMM_TYPE_SHARED 0
/* Programs cannot receive a negative tag, not even with MPI_ANY_TAG. Open MPI's own collectives begin at -7. */
#define TAG (-5)

struct mpi mpi;
handle wide_world;
int *iallreduce_algorithm, *ireduce_algorithm;

static struct {
    char *release, *jobs, *mapping, *replaces, *replaces_han, *names[MOST_PARAMETERS], *values[MOST_PARAMETERS];
    int count;
    /* A hash of guard.conf and of the rules files that it names, or 0 if this rank cannot use them. */
    uint64_t fingerprint;
} set;

static bool hash_file(const char *path) {
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file) return false;
    for (int next; (next = getc_unlocked(file)) != EOF;) set.fingerprint = mix(set.fingerprint, next) | 1;
    return !(ferror(file) | fclose(file));
}

static char *after(char *text, const char *start) { return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start); }

/* The real path of a file that is named relative to this library, or null if there is no such file. */
static char *beside_us(const char *name) {
    const char *library = own_path(), *slash = strrchr(library, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - library) : 0, library, name);
    return realpath(path, NULL);
}

static bool read_set(void) {
    char *path = beside_us("guard.conf"), *line = NULL, *value;
    bool whole = hash_file(path);
    FILE *file = whole ? fopen(path, "re") : NULL;
    if (!file) return false;
    for (; getline(&line, &(size_t){0}, file) > 0 && set.count < MOST_PARAMETERS; line = NULL) {
        line[strcspn(line, "\n")] = 0;
        if ((value = after(line, "release="))) set.release = value;
        if ((value = after(line, "jobs="))) set.jobs = value;
        if ((value = after(line, "mapping="))) set.mapping = value;
        if ((value = after(line, "replaces="))) set.replaces = value;
        if ((value = after(line, "replaces_han="))) set.replaces_han = value;
        if (!after(line, "coll_") || !(value = strchr(line, '='))) continue;
        *value++ = 0;
        if (strstr(line, "_filename")) whole &= hash_file(value = beside_us(value));
        whole &= asprintf(&set.names[set.count], "OMPI_MCA_%s", line) > 0;
        set.values[set.count++] = value;
    }
    fclose(file);
    if (!whole) set.fingerprint = 0;
    return set.release && set.jobs && set.mapping && set.replaces && set.replaces_han;
}

static bool is_the_release(void) {
    int (*version)(char *, int *) = find_function("PMPI_Get_library_version");
    char text[8192], *number; /* MPICH's limit, which is the highest. */
    if (!version || version(text, &(int){0}) || !(number = after(text, "Open MPI v"))) return false;
    char *rest = after(number, set.release);
    return rest && (*rest == ',' || *rest == '.');
}

static bool find_mpi(void) {
#define FIND_STANDARD(name, ...) &&(mpi.name = find_real("PMPI_" #name))
#define FIND_COUNTED(name, ...) &&(mpi.name = find_function(has_large_counts() ? "PMPI_" #name "_c" : "PMPI_" #name))
#define FIND_INTERNAL(name, ...) &&(mpi.name = find_function(#name))
#define FIND_OBJECT(name) &&(mpi.name = find_data("ompi_mpi_" #name))
    return fits_this_mpi() STANDARD(FIND_STANDARD) COUNTED(FIND_COUNTED) INTERNAL(FIND_INTERNAL) OBJECTS(FIND_OBJECT);
}

/* Where Open MPI keeps an MCA variable's value, or null. */
static void *variable(const char *name) {
    int index;
    void *storage;
    return mpi.mca_base_var_find_by_name(name, &index) || mpi.mca_base_var_get_value(index, &storage, NULL, NULL) ? NULL : storage;
}

/* The start of mca_base_component_t, with which every component of MCA 2.1 begins. */
struct component {
    int major, minor;
    char names_and_versions[152];
    int (*open)(void), (*close)(void), (*query)(void), (*read_parameters)(void);
};

static struct component *component(const char *symbol, const char *its_variable) {
    struct component *found = variable(its_variable) ? find_data(symbol) : NULL;
    return found && found->major == 2 && found->minor == 1 ? found : NULL;
}

#define TUNED component("mca_coll_tuned_component", "coll_tuned_priority")
#define HAN component("mca_coll_han_component", "coll_han_priority")

/* Whether a component has loaded this rules file, or has loaded none if the name is empty. */
static bool has_loaded(const char *its_switch, const char *its_file, const char *name) {
    char **file = variable(its_file), found[PATH_MAX], *expected;
    bool *used = variable(its_switch);
    if (!used || !*used || !file || !*file || !**file) return !*name;
    return realpath(*file, found) && (expected = beside_us(name)) && !strcmp(found, expected);
}

static bool has_the_top_level_rules(void) {
    return TUNED && has_loaded("coll_tuned_use_dynamic_rules", "coll_tuned_dynamic_rules_filename", set.replaces) &&
           (!HAN || has_loaded("coll_han_use_dynamic_file_rules", "coll_han_dynamic_rules_filename", set.replaces_han));
}

/*
 * The ranks agree on whether all of them have the guard and the same files. They use point-to-point messages, because a
 * rank without the guard would never join a collective.
 */

/* MPI refuses a negative tag unless its checks are off. */
#define UNCHECKED(call) \
    do { \
        bool *checks = mpi.param_check, checked = *checks; \
        *checks = false; \
        call; \
        *checks = checked; \
    } while (0)

/* Sends a word without waiting, since the receiver may never listen. So the word must not change afterwards. */
static void tell(handle comm, int rank, const uint64_t *word) {
    handle request;
    UNCHECKED(mpi.Isend((void *)word, sizeof *word, mpi.byte, rank, TAG, comm, &request));
    mpi.Request_free(&request);
}

static bool hear(handle comm, int rank, uint64_t *word, int64_t deadline) {
    int arrived = 0;
    do {
        UNCHECKED(mpi.Iprobe(rank, TAG, comm, &arrived, NULL));
    } while (!arrived && !sched_yield() && nanoseconds(CLOCK_MONOTONIC) < deadline);
    if (arrived) UNCHECKED(mpi.Recv(word, sizeof *word, mpi.byte, rank, TAG, comm, NULL));
    return arrived;
}

static bool lacks_the_guard(const char *who, int rank) {
    fprintf(stderr, "colltune: %s %d lacks the guard, so this job keeps the top-level rules\n", who, rank);
    return false;
}

/*
 * A two-phase commit along a binary tree: a question goes down, votes come up, and the decision goes down. A rank that
 * is not asked in time gives up, and its missing vote counts as no. A rank that has voted waits for the decision without
 * a limit, since the rank that asked it has the guard. So a slow rank can cost the wider rules, but cannot split the job.
 */
static bool all_agree(handle spawner) {
    static uint64_t vote, decision;
    handle world = mpi.comm_world;
    int rank = rank_in(world), above = (rank - 1) / 2, first = 2 * rank + 1, ranks = ranks_of(world);
    int end = first + 2 < ranks ? first + 2 : ranks;
    int64_t deadline = nanoseconds(CLOCK_MONOTONIC) + PATIENCE_SECONDS * INT64_C(1000000000);
    uint64_t word;
    if (rank > 0 && !hear(world, above, &word, deadline)) return rank == 1 && lacks_the_guard("rank", 0);
    for (int below = first; below < end; below++) tell(world, below, &set.fingerprint);
    vote = set.fingerprint;
    for (int below = first; below < end; below++)
        if (!(hear(world, below, &word, deadline) || lacks_the_guard("rank", below)) || word != vote) vote = 0;
    if (rank > 0) {
        tell(world, above, &vote);
        hear(world, above, &decision, INT64_MAX);
    } else if (spawner == mpi.comm_null || (hear(spawner, -1, &word, deadline) && word == vote)) {
        decision = vote;
    }
    for (int below = first; below < end; below++) tell(world, below, &decision);
    return decision;
}

static bool is_for_this_layout(void) {
    handle host;
    int most_on_one, most_hosts, fewest_each, most_each, hosts, ranks, first, scattered;
    mpi.Comm_split_type(mpi.comm_world, COMM_TYPE_SHARED, 0, mpi.info_null, &host);
    WAIT_FOR(Iallreduce, &(int){rank_in(host) == 0}, &hosts, 1, mpi.int32_t, mpi.op_sum, mpi.comm_world);
    WAIT_FOR(Iallreduce, &(int){ranks_of(host)}, &ranks, 1, mpi.int32_t, mpi.op_max, mpi.comm_world);
    /* A host's ranks are consecutive if all have the same difference between world rank and rank on the host. */
    int offset = rank_in(mpi.comm_world) - rank_in(host);
    WAIT_FOR(Iallreduce, &offset, &first, 1, mpi.int32_t, mpi.op_max, host);
    WAIT_FOR(Iallreduce, &(int){offset != first}, &scattered, 1, mpi.int32_t, mpi.op_max, mpi.comm_world);
    mpi.Comm_free(&host);
    if (hosts > 1 && !strcmp(set.mapping, scattered ? "block" : "cyclic")) return false;
    return sscanf(set.jobs, "%d %d %d %d", &most_on_one, &most_hosts, &fewest_each, &most_each) == 4 &&
           (hosts == 1 ? ranks <= most_on_one : hosts <= most_hosts && ranks >= fewest_each && ranks <= most_each);
}

/*
 * Puts the parameters of guard.conf into the environment, and makes tuned and han read their parameters and rules files
 * again. The environment is then restored, because child processes must not inherit these parameters.
 */
static void load_the_wider_rules(void) {
    char **names = set.names, *before[MOST_PARAMETERS];
    for (int i = 0; i < set.count; i++) {
        before[i] = getenv(names[i]) ? strdup(getenv(names[i])) : NULL;
        setenv(names[i], set.values[i], 1);
    }
    /* tuned is not closed, since MPI_COMM_WORLD still uses the rules that it has. */
    TUNED->read_parameters();
    TUNED->open();
    if (HAN) {
        HAN->close();
        HAN->read_parameters();
        HAN->open();
    }
    for (int i = 0; i < set.count; i++) {
        before[i] ? setenv(names[i], before[i], 1) : unsetenv(names[i]);
        free(before[i]);
    }
}

/* libnbc reads its variables in each call, so it is enough to overwrite their values. */
static void set_libnbcs_variables(void) {
    for (int i = 0; i < set.count; i++) {
        char *name = after(set.names[i], "OMPI_MCA_");
        int *value = after(name, "coll_libnbc_") ? variable(name) : NULL;
        if (value) *value = atoi(set.values[i]);
    }
    iallreduce_algorithm = variable("coll_libnbc_iallreduce_algorithm");
    ireduce_algorithm = variable("coll_libnbc_ireduce_algorithm");
}

static bool takes_part;

static void tell_the_user(void) {
    if (getenv("COLLTUNE_VERBOSE") && rank_in(mpi.comm_world) == 0)
        fprintf(stderr, "colltune: %s %s\n", own_path(), wide_world ? "has loaded its rules" : "leaves this job the rules that it has");
}

static int started(int code) {
    static bool tried;
    int error = errno;
    /* Under a profiling tool this runs twice. */
    takes_part |= !code && !tried && read_set() && is_the_release() && find_mpi();
    if (takes_part && !tried) {
        handle spawner, duplicate;
        mpi.Comm_get_parent(&spawner);
        if (!has_the_top_level_rules()) set.fingerprint = 0;
        /* A spawned job can merge with its parent, so it follows the parent's decision, whatever its own layout. */
        if (all_agree(spawner) && (spawner != mpi.comm_null || is_for_this_layout())) {
            load_the_wider_rules();
            set_libnbcs_variables();
            mpi.Comm_dup(mpi.comm_world, &duplicate);
            mpi.Comm_set_errhandler(duplicate, mpi.errors_return);
            wide_world = duplicate;
        }
        tell_the_user();
    }
    tried = true;
    errno = error;
    return code;
}

STAND_IN_FOR_INIT(MPI_)
STAND_IN_FOR_INIT(PMPI_)

static int spawned(int code, int root, handle comm, handle *children) {
    static const uint64_t no;
    if (!code && takes_part && rank_in(comm) == root) tell(*children, 0, wide_world ? &set.fingerprint : &no);
    return code;
}

#define STAND_IN_FOR_SPAWN(symbol, parameters, arguments) \
    EXPORTED int symbol(LIST parameters, int root, handle comm, handle *children, int *errors) { \
        FIND_REAL(symbol); \
        return spawned(real(LIST arguments, root, comm, children, errors), root, comm, children); \
    }

#define STAND_IN_FOR_SPAWNS(prefix) \
    STAND_IN_FOR_SPAWN(prefix##Comm_spawn, (char *command, char **words, int ranks, handle info), (command, words, ranks, info)) \
    STAND_IN_FOR_SPAWN(prefix##Comm_spawn_multiple, (int count, char **commands, char ***words, int *ranks, handle *infos), \
                       (count, commands, words, ranks, infos))

STAND_IN_FOR_SPAWNS(MPI_)
STAND_IN_FOR_SPAWNS(PMPI_)
