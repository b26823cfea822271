/* Each rank prints the rules file that its coll/tuned has, or "none". It makes no collective call, so it cannot hang. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char file[8192];
    int provided, index, count;
    MPI_T_cvar_handle handle;
    MPI_Init(&argc, &argv);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    if (MPI_T_cvar_get_index("coll_tuned_dynamic_rules_filename", &index) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS ||
        MPI_T_cvar_read(handle, file) != MPI_SUCCESS) {
        return 1;
    }
    printf("%s\n", file[0] ? file : "none");
    MPI_T_cvar_handle_free(&handle);
    MPI_T_finalize();
    return MPI_Finalize();
}
