package colltune.probe;

import colltune.algorithms.Datatype;
import colltune.model.Style;

/** Prepares the call that a timing repeats, in its calling style. Only plain data in a blocking call goes through the user's binding. */
final class StyledCalls {
    private static final int LATE_MICROS = 100;

    private final Native mpi;
    private final Binding binding;
    private final NativeBinding direct;
    private final Datatype plain;

    StyledCalls(Native mpi, Binding binding, Datatype plain) {
        this.mpi = mpi;
        this.binding = binding;
        this.direct = new NativeBinding(mpi);
        this.plain = plain;
    }

    /** A rank that is no member of the communicator does nothing. */
    Binding.Operation prepare(Operands operands, Style style) {
        if (!operands.communicator().member()) {
            return new Idle();
        }
        if (style.hasPattern()) {
            return (operands.collective().isBlocking() ? binding : direct).prepare(operands, plain);
        }
        if (style == Style.OVERLAPPED) {
            return direct.overlapped(operands, mpi.handle("ompi_mpi_double"), mpi.handle("ompi_mpi_op_sum"));
        }
        String type = style == Style.COSTLY ? "long_double" : style == Style.GAPS ? "double_int" : "double";
        Binding.Operation call = direct.prepare(
                operands,
                mpi.handle("ompi_mpi_" + type),
                mpi.handle(style == Style.GAPS ? "ompi_mpi_op_maxloc" : "ompi_mpi_op_sum"));
        return style == Style.LATE
                ? new Late(
                        call,
                        mpi.bind("usleep", LATE_MICROS),
                        operands.communicator().rank(),
                        operands.communicator().size())
                : call;
    }

    /** A late call in which this rank never sleeps, so that the JIT can compile it quickly. */
    Binding.Operation neverLate(Binding.Operation call) {
        return new Late(call, call, -1, 1);
    }

    private static final class Idle implements Binding.Operation {
        @Override
        public int run() {
            return 0;
        }
    }

    private static final class Late implements Binding.Operation {
        private final Binding.Operation call;
        private final Binding.Operation sleep;
        private final int rank;
        private final int ranks;
        private int turn;

        Late(Binding.Operation call, Binding.Operation sleep, int rank, int ranks) {
            this.call = call;
            this.sleep = sleep;
            this.rank = rank;
            this.ranks = ranks;
        }

        @Override
        public int run() {
            turn = (turn + 1) % ranks;
            if (turn == rank) {
                sleep.run();
            }
            return call.run();
        }
    }
}
