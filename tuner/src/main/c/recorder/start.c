/* Begins the recording when MPI has started, and ends it in MPI_Finalize. */
#include "recorder.h"

#include <errno.h>

atomic_bool recording;
PER_THREAD bool inside;

/*
 * Writes the table early in MPI_Finalize, before the ranks wait for each other. After that wait, the exit of one rank
 * may end the others.
 */
static int finish(handle self, int key, void *value, void *state) {
    int error = errno;
    if (atomic_exchange(&recording, false)) write_table();
    errno = error;
    return 0;
}

static int started(int code) {
    struct communicator world;
    int error = errno;
    if (code == 0 && !recording && start_handles(&world) && call_in_finalize(finish)) {
        start_table(world);
        start_requests();
        recording = true;
    }
    errno = error;
    return code;
}

STAND_IN_FOR_INIT(MPI_)
STAND_IN_FOR_INIT(PMPI_)
