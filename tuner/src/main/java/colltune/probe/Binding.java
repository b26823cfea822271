package colltune.probe;

import colltune.algorithms.Datatype;

/** How a rank starts MPI and makes the calls that are timed. */
interface Binding {

    /** A prepared call. Returns MPI's error code. */
    interface Operation {
        int run();
    }

    void start();

    /** Prepares a collective; reductions sum. */
    Operation prepare(Operands operands, Datatype type);

    void finish();
}
