package colltune.probe;

/** A communicator's handle and rank count, and this process's rank in it. A non-member has the handle 0. */
record Communicator(long handle, int rank, int size) {
    /** The communicator as a non-member sees it. The rank lies past the last rank, so the process is never a root. */
    static Communicator leftOutOf(int size) {
        return new Communicator(0, size, size);
    }

    boolean member() {
        return handle != 0;
    }
}
