/* Finds the real MPI library's functions and variables in the process, for the recorder and the guard. */
#include "library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Binds these functions to their oldest glibc versions, so that a build from a new system loads on an old cluster. */
#if defined(__x86_64__)
#define OLDEST(name) __asm__(".symver " #name "," #name "@GLIBC_2.2.5")
#elif defined(__aarch64__) || (defined(__powerpc64__) && defined(__LITTLE_ENDIAN__))
#define OLDEST(name) __asm__(".symver " #name "," #name "@GLIBC_2.17")
#else
#define OLDEST(name)
#endif
OLDEST(dladdr);
OLDEST(dlclose);
OLDEST(dlopen);
OLDEST(dlsym);

struct cursor {
    int skip;
    const char *name;
};

static int take_name(struct dl_phdr_info *object, size_t size, void *data) {
    struct cursor *cursor = data;
    cursor->name = object->dlpi_name;
    return cursor->skip-- == 0;
}

const char *own_path(void) {
    Dl_info self;
    return dladdr((void *)own_path, &self) ? self.dli_fname : "";
}

static bool is_ours(void *symbol) {
    Dl_info found, self;
    return dladdr(symbol, &found) && dladdr((void *)own_path, &self) && found.dli_fbase == self.dli_fbase;
}

/*
 * Looks for a symbol in each loaded library in turn. Python opens libmpi privately, where dlsym's usual search does not
 * look.
 */
static void *search_loaded(const char *name) {
    for (int index = 1;; index++) {
        struct cursor cursor = {index, NULL};
        if (!dl_iterate_phdr(take_name, &cursor)) return NULL;
        void *object = dlopen(cursor.name, RTLD_LAZY | RTLD_NOLOAD);
        if (!object) continue;
        void *symbol = dlsym(object, name);
        dlclose(object);
        if (symbol && !is_ours(symbol)) return symbol;
    }
}

void *find_function(const char *name) {
    void *symbol = dlsym(RTLD_NEXT, name);
    return symbol ? symbol : search_loaded(name);
}

/*
 * Finds the function behind a stand-in, and tries its MPIX_ name too. Open MPI 4 has MPI_X_init only as MPIX_X_init. A
 * program that finds our stand-in for MPI_X_init concludes that MPI has the function, so the call must work.
 */
void *find_real(const char *name) {
    char extension[64];
    const char *rest = strchr(name, '_');
    snprintf(extension, sizeof extension, "%.*sX%s", (int)(rest - name), name, rest);
    void *symbol = find_function(name);
    return symbol ? symbol : find_function(extension);
}

/*
 * Finds a variable. The search starts at the program, which may hold its own copy of a library's variable. That copy is
 * then the one in use.
 */
void *find_data(const char *name) {
    void *symbol = dlsym(RTLD_DEFAULT, name);
    return symbol ? symbol : search_loaded(name);
}

/* Only the build with large.c defines this. */
extern const bool wraps_large_counts __attribute__((weak, visibility("hidden")));

bool has_large_counts(void) { return &wraps_large_counts != NULL; }

/*
 * Whether this build suits the process's MPI. It must wrap the MPI_X_c functions if, and only if, MPI has them. A
 * program for the MPI Forum's ABI never suits, because its handles are not Open MPI's.
 */
bool fits_this_mpi(void) {
    int (*abi_version)(int *, int *) = find_function("PMPI_Abi_get_version"), major = -1;
    if (abi_version) abi_version(&major, &(int){0});
    return major < 0 && has_large_counts() == (find_function("PMPI_Allreduce_c") != NULL);
}

/*
 * Returns a datatype's combiner, which says how it was made, or COMBINER_LARGE if it was made with large counts. The
 * usual query raises an error for such a datatype, so the _c query is used where it exists.
 */
int combiner_of(handle type) {
    static void *_Atomic query;
    if (!query) query = find_function(has_large_counts() ? "PMPI_Type_get_envelope_c" : "PMPI_Type_get_envelope");
    int combiner;
    int64_t unused, large = 0;
    if (has_large_counts())
        ((int (*)(handle, void *, void *, void *, void *, int *))query)(type, &unused, &unused, &large, &unused, &combiner);
    else
        ((int (*)(handle, void *, void *, void *, int *))query)(type, &unused, &unused, &unused, &combiner);
    return large ? COMBINER_LARGE : combiner;
}

/*
 * Whether a function belongs to a profiling tool that passes the call on under this PMPI_ name, and so comes back to us.
 * Such a tool has the name among its dynamic symbols, and does not define it.
 */
bool calls_back(void *function, const char *profiling_name) {
    Dl_info tool, next;
    struct link_map *object;
    if (!dladdr(function, &tool) || !dladdr(find_function(profiling_name), &next) || tool.dli_fbase == next.dli_fbase)
        return false;
    if (!(object = dlopen(tool.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) return false;
    const char *names = NULL;
    size_t length = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB) names = (const char *)entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ) length = entry->d_un.d_val;
    }
    bool named = memmem(names, length, profiling_name, strlen(profiling_name) + 1);
    dlclose(object);
    return named;
}

/* AddressSanitizer refuses to start behind a preloaded library, unless it is told that this one replaces none of its functions. */
EXPORTED const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

int64_t nanoseconds(int clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}
