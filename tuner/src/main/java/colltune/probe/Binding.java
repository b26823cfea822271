package colltune.probe;

import colltune.algorithms.Datatype;

/**
 * The way in which a rank starts MPI and makes the timed calls: through Open MPI's Java bindings ({@link JavaBinding})
 * or straight through libmpi ({@link NativeBinding}).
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
