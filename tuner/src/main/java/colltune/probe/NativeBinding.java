package colltune.probe;

import colltune.algorithms.Datatype;

/** Calls libmpi through java.lang.foreign. */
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
        long send = operands.sendAddress();
        long receive = operands.receiveAddress();
        long count = operands.count();
        long comm = operands.communicator().handle();
        return switch (operands.collective()) {
            case ALLGATHER -> mpi.bind("MPI_Allgather", send, count, type, receive, count, type, comm);
            case ALLGATHERV ->
                mpi.bind(
                        "MPI_Allgatherv",
                        send,
                        count,
                        type,
                        receive,
                        array(operands.counts()),
                        array(operands.displacements()),
                        type,
                        comm);
            case ALLREDUCE -> mpi.bind("MPI_Allreduce", send, receive, count, type, op, comm);
            case ALLTOALL -> mpi.bind("MPI_Alltoall", send, count, type, receive, count, type, comm);
            case ALLTOALLV -> {
                long counts = array(operands.counts());
                long displacements = array(operands.displacements());
                yield mpi.bind(
                        "MPI_Alltoallv", send, counts, displacements, type, receive, counts, displacements, type, comm);
            }
            case BARRIER -> mpi.bind("MPI_Barrier", comm);
            case BCAST -> mpi.bind("MPI_Bcast", operands.broadcast().address(), count, type, operands.root(), comm);
            case EXSCAN -> mpi.bind("MPI_Exscan", send, receive, count, type, op, comm);
            case GATHER -> mpi.bind("MPI_Gather", send, count, type, receive, count, type, operands.root(), comm);
            case REDUCE -> mpi.bind("MPI_Reduce", send, receive, count, type, op, operands.root(), comm);
            case REDUCE_SCATTER ->
                mpi.bind("MPI_Reduce_scatter", send, receive, array(operands.counts()), type, op, comm);
            case REDUCE_SCATTER_BLOCK -> mpi.bind("MPI_Reduce_scatter_block", send, receive, count, type, op, comm);
            case SCAN -> mpi.bind("MPI_Scan", send, receive, count, type, op, comm);
            case SCATTER -> mpi.bind("MPI_Scatter", send, count, type, receive, count, type, operands.root(), comm);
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
