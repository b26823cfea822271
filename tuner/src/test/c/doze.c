/* Preloaded into the tests that run side by side, this makes a waiting rank sleep where it would yield.
 * A rank that yields to another test's busy process loses a whole time slice, so each message would take milliseconds.
 * The kernel's timer slack stretches this sleep to about 50 us, however busy the cores are. */
#include <time.h>

int sched_yield(void) { return nanosleep(&(struct timespec){.tv_nsec = 1}, NULL); }
