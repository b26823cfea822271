package colltune.probe;

import colltune.algorithms.Datatype;

/**
 * The way in which a rank starts MPI and makes the timed calls: through Open MPI's Java bindings ({@link JavaBinding})
 * or straight through libmpi ({@link NativeBinding}). The option {@code --binding} chooses, and the default is the Java
 * bindings where they exist. The choice affects only plain timed calls of blocking collectives, on a fresh or a used
 * heap. All other collective calls go straight to libmpi.
 */
interface Binding {

    /** A call whose arguments are already prepared. Running it returns MPI's error code. */
    interface Operation {
        int run();
    }

    void start();

    /** Prepares a call of a collective. Reductions use MPI_SUM. */
    Operation prepare(Operands operands, Datatype type);

    void finish();
}
