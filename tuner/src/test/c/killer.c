/* Preloaded into the tuner, this kills it with SIGKILL just before the Nth file that it syncs, renames or links.
 * KILL_AT is N, counted from when a path that holds KILL_FROM is first renamed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int counting, steps;

__attribute__((constructor)) static void spare_children(void) { unsetenv("LD_PRELOAD"); }

static void step(void) {
    if (counting && ++steps == atoi(getenv("KILL_AT"))) raise(SIGKILL);
}

int rename(const char *from, const char *to) {
    counting |= strstr(to, getenv("KILL_FROM")) != NULL;
    step();
    return ((int (*)(const char *, const char *))dlsym(RTLD_NEXT, "rename"))(from, to);
}

int symlink(const char *target, const char *link) {
    step();
    return ((int (*)(const char *, const char *))dlsym(RTLD_NEXT, "symlink"))(target, link);
}

int fsync(int file) {
    step();
    return ((int (*)(int))dlsym(RTLD_NEXT, "fsync"))(file);
}
