/* Writes and reads a file through interleaved views. MPI-IO makes collectives of its own, which do not pass the guard. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, ranks, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int blocks = 3; blocks < 4000; blocks *= 30) {
        int count = 5 * blocks, *data = malloc(count * ranks * sizeof(int));
        MPI_File file;
        MPI_Datatype view;
        MPI_Type_vector(blocks, 5, 5 * ranks, MPI_INT, &view);
        MPI_Type_commit(&view);
        wrong |= MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
        wrong |= MPI_File_set_view(file, 5 * rank * sizeof(int), MPI_INT, view, "native", MPI_INFO_NULL);
        for (int i = 0; i < count; i++) data[i] = (i / 5 * ranks + rank) * 5 + i % 5;
        wrong |= MPI_File_write_all(file, data, count, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_sync(file);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
        wrong |= MPI_File_read_all(file, data, count * ranks, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 0; i < count * ranks; i++) wrong |= data[i] != i;
        MPI_File_close(&file);
        MPI_Barrier(MPI_COMM_WORLD);
        free(data);
    }
    MPI_Finalize();
    return wrong != 0;
}
