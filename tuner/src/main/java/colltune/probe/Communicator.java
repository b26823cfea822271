package colltune.probe;

/** A communicator's handle and size, and this process's rank. A process that is no member has a null handle. */
record Communicator(long handle, int rank, int size) {
    /** What a process has that is no member. Its rank lies past the last, so it is never a root. */
    static Communicator leftOutOf(int size) {
        return new Communicator(0, size, size);
    }

    boolean member() {
        return handle != 0;
    }
}
