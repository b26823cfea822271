/*
 * Keeps a rank's totals by collective, group and size, in a table that never grows. The rank's file lies in the folder
 * that holds this library. It stays empty from MPI_Init until MPI_Finalize, when the table is written to it.
 * RankFile.java reads the structs as they lie in memory.
 */
#include "recorder.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* The table takes 10 MB if all rows are used. Pages of unused rows cost no memory. */
#define ROWS 16384
#define SLOTS (2 * ROWS)
#define SAMPLES 32

/* An octave has 2 to the power of this many bins, so sizes in a bin differ by 6% at most. */
#define BIN_BITS 4

struct row {
    char name[32];
    int64_t group, bin, ranks, inter;
    int64_t count, nanoseconds, bytes, least_bytes, most_bytes, counts, traits;
    /* A random sample of the calls. Each rank draws the same ones, so they show who waited for whom. */
    struct {
        int64_t begin, end;
    } samples[SAMPLES];
};

static struct {
    char job[256], host[256];
    int64_t ranks, rank, rows, wall_clock_offset, missed_nanoseconds;
} header;

static struct row rows[ROWS];
static const char *names[ROWS];
static uint16_t slots[SLOTS]; /* a row's number plus 1 */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static pid_t process;
static char path[PATH_MAX];

void start_table(struct communicator world) {
    const char *job = getenv("PMIX_NAMESPACE");
    snprintf(header.job, sizeof header.job, "%s", job ? job : "");
    gethostname(header.host, sizeof header.host - 1);
    header.ranks = world.ranks;
    header.rank = world.rank;
    process = getpid();
    /* The empty file shows that this rank has started, even if its whole job aborts. */
    if (snprintf(path, sizeof path, "%s.%d-%d-%lld.rank", own_path(), world.rank, (int)process,
                 (long long)nanoseconds(CLOCK_REALTIME)) >= (int)sizeof path)
        path[0] = 0;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) close(file);
}

static int64_t bin_of(const struct call *call) {
    if (call->bytes_vary) return -1;
    int shift = 63 - __builtin_clzll(call->bytes | 1) - BIN_BITS;
    return shift <= 0 ? call->bytes : call->bytes >> shift << shift;
}

/*
 * Whether a call may share a row, as far as MPI_IN_PLACE goes. Rules do not apply to an all-to-all in place, so it gets
 * a row of its own, as in Tally.java. Other calls in place must not: in some collectives only the root is in place, and
 * the ranks' rows would no longer match.
 */
static bool same_route(const struct row *row, const struct call *call) {
    return !((row->traits ^ call->traits) & IN_PLACE) ||
           (strcmp(call->name, "Alltoall") != 0 && strcmp(call->name, "Alltoallv") != 0);
}

static struct row *row_of(const struct call *call) {
    int64_t bin = bin_of(call);
    unsigned at = mix(mix(call->on.group, (uintptr_t)call->name), bin) >> 32 & (SLOTS - 1);
    for (; slots[at]; at = (at + 1) % SLOTS) {
        struct row *row = &rows[slots[at] - 1];
        if (names[slots[at] - 1] == call->name && row->group == (int64_t)call->on.group && row->bin == bin &&
            same_route(row, call))
            return row;
    }
    if (header.rows == ROWS) return NULL;
    struct row *row = &rows[header.rows];
    names[header.rows] = call->name;
    slots[at] = ++header.rows;
    snprintf(row->name, sizeof row->name, "%s", call->name);
    row->group = call->on.group;
    row->bin = bin;
    row->ranks = call->on.ranks;
    row->inter = call->on.inter;
    row->least_bytes = INT64_MAX;
    return row;
}

/* Reservoir sampling, with a hash of the call's number as the random number. */
static void sample(struct row *row, const struct call *call) {
    uint64_t number = row->count;
    uint64_t at = number < SAMPLES ? number : (unsigned __int128)mix(mix(1, number), 1) * (number + 1) >> 64;
    if (at < SAMPLES) {
        row->samples[at].begin = call->end - call->nanoseconds;
        row->samples[at].end = call->end;
    }
}

void add_call(const struct call *call) {
    lock(&busy);
    struct row *row = row_of(call);
    if (row) {
        sample(row, call);
        row->count++;
        row->nanoseconds += call->nanoseconds;
        row->bytes += call->bytes;
        if (call->bytes < row->least_bytes) row->least_bytes = call->bytes;
        if (call->bytes > row->most_bytes) row->most_bytes = call->bytes;
        row->counts = (uint64_t)row->counts + call->counts;
        row->traits |= call->traits;
    } else {
        header.missed_nanoseconds += call->nanoseconds;
    }
    unlock(&busy);
}

/*
 * Writes the rank's file. A failure prints nothing, because the output belongs to the user's program. "colltune
 * profile" says which ranks left no complete file.
 */
void write_table(void) {
    if (getpid() != process) return;
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) return;
    lock(&busy);
    header.wall_clock_offset = nanoseconds(CLOCK_REALTIME) - nanoseconds(CLOCK_MONOTONIC);
    struct iovec parts[] = {{&header, sizeof header}, {rows, header.rows * sizeof *rows}};
    /* The result is not checked: the reader can tell from a file's length that it was cut off. */
    ssize_t written __attribute__((unused)) = writev(file, parts, 2);
    unlock(&busy);
    close(file);
}
