/*
 * Follows each non-blocking or persistent collective from its start to its end, and adds to its time the time that the
 * program spends on it in the Wait and Test functions. While no such collective exists, the stand-ins for those
 * functions only pass the call on.
 */
#include "recorder.h"

#include <stdlib.h>
#include <time.h>

#define BUCKETS 1024
/* A program that tests again within this time has done nothing else, so the gap is waiting too. */
#define POLLING_NANOSECONDS 1000
/*
 * Collectives that are waited for together share the time by their bytes. This many bytes are added to each collective
 * to stand for its latency.
 */
#define LATENCY_BYTES 1024

struct pending {
    handle request;
    struct call call; /* call.end is the end of the last function whose time was added to the call */
    bool persistent, active;
    int place; /* the request's index in the array of the running Wait, Test or Start function */
    struct pending *next;
};

/*
 * The pending collectives, by request. A Wait, Test or Start function takes its requests out of this table while it
 * runs, because MPI may give the handle of a finished request to another thread.
 */
static struct pending *buckets[BUCKETS];
static atomic_int followed;
static atomic_flag busy = ATOMIC_FLAG_INIT;
static handle no_request, finished_request;

void start_requests(void) {
    no_request = find_data("ompi_request_null");
    finished_request = find_data("ompi_request_empty");
}

static struct pending **bucket(handle request) { return &buckets[mix(0, (uintptr_t)request) >> 32 & (BUCKETS - 1)]; }

static void put(struct pending *own) {
    lock(&busy);
    own->next = *bucket(own->request);
    *bucket(own->request) = own;
    unlock(&busy);
}

/* Removes the pending collectives with these requests from the table, and returns them as a list. */
static struct pending *take(int count, const handle *requests) {
    struct pending *taken = NULL;
    lock(&busy);
    for (int i = 0; i < count; i++) {
        struct pending **link = bucket(requests[i]);
        while (*link && (*link)->request != requests[i]) link = &(*link)->next;
        struct pending *own = *link;
        if (!own) continue;
        *link = own->next;
        own->place = i;
        own->next = taken;
        taken = own;
    }
    unlock(&busy);
    return taken;
}

static void forget(struct pending *own) {
    followed--;
    free(own);
}

void follow(const struct call *call, handle request, bool persistent) {
    /* A call with nothing to do gets a request that all such calls share, so that request cannot be followed. */
    struct pending *own = request == finished_request ? NULL : malloc(sizeof *own);
    if (own) {
        *own = (struct pending){request, *call, persistent, !persistent};
        followed++;
        put(own);
    } else if (!persistent) {
        add_call(call);
    }
}

/* One call of a Wait, Test or Start function. */
struct visit {
    struct pending *collectives;
    int requests; /* how many of the requests are not null */
    int64_t begin;
};

static bool enter(struct visit *visit, int count, const handle *requests) {
    if (!followed || inside || !requests || !(visit->collectives = take(count, requests))) return false;
    visit->requests = 0;
    for (int i = 0; i < count; i++) visit->requests += requests[i] != no_request;
    inside = true;
    visit->begin = nanoseconds(CLOCK_MONOTONIC);
    return true;
}

static double weight(const struct pending *own) { return own->active ? own->call.bytes + LATENCY_BYTES : 0; }

/*
 * Adds the time of a visit to its collectives. Each request has an equal share of the time, and the collectives divide
 * the sum of their shares by weight.
 */
static void charge(struct visit *visit) {
    static PER_THREAD int64_t last_end;
    int64_t since = visit->begin - last_end < POLLING_NANOSECONDS ? last_end : visit->begin;
    int64_t end = last_end = nanoseconds(CLOCK_MONOTONIC);
    inside = false;
    double weights = 0;
    int active = 0, requests = visit->requests;
    for (struct pending *own = visit->collectives; own; own = own->next) {
        weights += weight(own);
        own->active ? active++ : requests--;
    }
    for (struct pending *own = visit->collectives; own; own = own->next) {
        if (!own->active) continue;
        own->call.nanoseconds += requests == 1 ? end - since : (end - since) * weight(own) * active / (weights * requests);
        own->call.end = end;
    }
}

static void settle(struct pending *own, bool finished) {
    if (finished && own->active) add_call(&own->call);
    own->active &= !finished;
    own->active || own->persistent ? put(own) : forget(own);
}

static void restart(struct visit *visit) {
    for (struct pending *own = visit->collectives; own; own = own->next) {
        own->call.nanoseconds = 0;
        own->active = true;
    }
}

static bool is_among(int place, int count, const int *places) {
    while (count > 0 && places[count - 1] != place) count--;
    return count > 0;
}

/*
 * Defines the stand-in for a Wait, Test or Start function. The expression "finished" says whether the request at index
 * "place" has ended. A request whose handle has changed has ended too, as when MPI frees a failed request.
 */
#define STAND_IN(symbol, parameters, arguments, count, requests, before, finished) \
    EXPORTED int symbol parameters { \
        FIND_REAL(symbol); \
        struct visit visit; \
        if (!enter(&visit, count, requests)) return real arguments; \
        before; \
        int code = real arguments; \
        charge(&visit); \
        for (struct pending *own = visit.collectives, *next; own; own = next) { \
            int place = own->place; \
            next = own->next; \
            own->persistent &= (requests)[place] == own->request; \
            settle(own, (requests)[place] != own->request || (code == 0 && (finished))); \
        } \
        return code; \
    }

#define BOTH_NAMES(name, ...) STAND_IN(MPI_##name, __VA_ARGS__) STAND_IN(PMPI_##name, __VA_ARGS__)

BOTH_NAMES(Wait, (handle *request, void *status), (request, status), 1, request, , true)
BOTH_NAMES(Test, (handle *request, int *flag, void *status), (request, flag, status), 1, request, , *flag)
BOTH_NAMES(Waitall, (int count, handle *all, void *statuses), (count, all, statuses), count, all, , true)
BOTH_NAMES(Testall, (int count, handle *all, int *flag, void *statuses), (count, all, flag, statuses), count, all, , *flag)
BOTH_NAMES(Waitany, (int count, handle *all, int *index, void *status), (count, all, index, status), count, all, , *index == place)
BOTH_NAMES(Testany, (int count, handle *all, int *index, int *flag, void *status), (count, all, index, flag, status), count, all, ,
           *index == place)
BOTH_NAMES(Waitsome, (int count, handle *all, int *done, int *indices, void *statuses), (count, all, done, indices, statuses), count, all, ,
           is_among(place, *done, indices))
BOTH_NAMES(Testsome, (int count, handle *all, int *done, int *indices, void *statuses), (count, all, done, indices, statuses), count, all, ,
           is_among(place, *done, indices))
BOTH_NAMES(Request_get_status, (handle request, int *flag, void *status), (request, flag, status), 1, &request, , false)
BOTH_NAMES(Request_free, (handle *request), (request), 1, request, , false)
BOTH_NAMES(Start, (handle *request), (request), 1, request, restart(&visit), false)
BOTH_NAMES(Startall, (int count, handle *all), (count, all), count, all, restart(&visit), false)
