/* The same calls with the 64-bit counts of Open MPI 6; see library.h. */
#define LARGE
#include "calls.c"

const bool wraps_large_counts = true;
