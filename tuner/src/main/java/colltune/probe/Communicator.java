package colltune.probe;

/** A communicator's handle and size, and this process's rank. A rank that is no member has a null handle. */
record Communicator(long handle, int rank, int size) {
    boolean member() {
        return rank < size;
    }
}
