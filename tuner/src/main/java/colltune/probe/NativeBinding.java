package colltune.probe;

import colltune.algorithms.Datatype;

/**
 * Prepares a rank's collective calls so that they go straight to libmpi, through java.lang.foreign. Under
 * {@code --binding native}, or without mpi.jar, it also starts MPI and serves all timed calls. Under the Java bindings
 * it still serves non-blocking collectives, calling styles such as in place, and the checks of which algorithm runs.
 */
final class NativeBinding implements Binding {
    private final Native mpi;

    NativeBinding(Native mpi) {
        this.mpi = mpi;
    }

    @Override
    public void start() {
        mpi.require("MPI_Init", 0, 0);
    }

    @Override
    public Operation prepare(Operands operands, Datatype type) {
        return prepare(operands, mpi.handle("ompi_mpi_" + type), mpi.handle("ompi_mpi_op_sum"));
    }

    Operation prepare(Operands operands, long type, long op) {
        return mpi.collective(operands.collective(), false, arguments(operands, type, op));
    }

    /** For a non-blocking collective, between whose start and end the rank does other work. */
    Operation overlapped(Operands operands, long type, long op) {
        return mpi.collective(operands.collective(), true, arguments(operands, type, op));
    }

    private static long[] arguments(Operands operands, long type, long op) {
        long send = operands.sendAddress();
        long receive = operands.receiveAddress();
        long count = operands.count();
        long comm = operands.communicator().handle();
        return switch (operands.collective()) {
            case ALLGATHER, IALLGATHER, ALLTOALL -> new long[] {send, count, type, receive, count, type, comm};
            case ALLGATHERV ->
                new long[] {
                    send, count, type, receive, array(operands.counts()), array(operands.displacements()), type, comm
                };
            case ALLREDUCE, IALLREDUCE, EXSCAN, IEXSCAN, SCAN, ISCAN, REDUCE_SCATTER_BLOCK ->
                new long[] {send, receive, count, type, op, comm};
            case ALLTOALLV -> {
                long counts = array(operands.counts());
                long displacements = array(operands.displacements());
                yield new long[] {send, counts, displacements, type, receive, counts, displacements, type, comm};
            }
            case BARRIER -> new long[] {comm};
            case BCAST, IBCAST -> new long[] {operands.broadcast().address(), count, type, operands.root(), comm};
            case GATHER, SCATTER -> new long[] {send, count, type, receive, count, type, operands.root(), comm};
            case REDUCE, IREDUCE -> new long[] {send, receive, count, type, op, operands.root(), comm};
            case REDUCE_SCATTER -> new long[] {send, receive, array(operands.counts()), type, op, comm};
        };
    }

    private static long array(int[] values) {
        return Memory.of(values).address();
    }

    @Override
    public void finish() {
        mpi.require("MPI_Finalize");
    }
}
