package colltune.probe;

/**
 * An MPI communicator as one rank of a launch sees it: its handle and rank count, and this process's rank in it. When a
 * timing or check needs only some of the ranks, the other ranks hold a communicator with the handle 0. They skip the
 * calls, but still take part in the barriers around the calls.
 */
record Communicator(long handle, int rank, int size) {
    /** The communicator as a non-member sees it. The rank lies past the last rank, so the process is never a root. */
    static Communicator leftOutOf(int size) {
        return new Communicator(0, size, size);
    }

    boolean member() {
        return handle != 0;
    }
}
