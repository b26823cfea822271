/* Preloaded into the tests that run side by side, this makes a waiting rank sleep where it would yield.
 * A rank that yields to another test's busy process loses a whole time slice, so each message would take milliseconds.
 * The kernel's timer slack stretches this sleep to about 50 us, however busy the cores are. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int yields;

__attribute__((constructor)) static void start(void) { yields = getenv("NO_DOZE") != NULL; }

int sched_yield(void) { return yields ? syscall(SYS_sched_yield) : nanosleep(&(struct timespec){.tv_nsec = 1}, NULL); }
