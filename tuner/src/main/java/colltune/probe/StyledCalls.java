package colltune.probe;

import colltune.algorithms.Datatype;
import colltune.model.Style;

/**
 * Prepares, in a rank, the call that a timing repeats, in its calling style ({@link Style}). The styles other than the
 * plain one serve to show that a rule does not lose when a program calls differently, such as in place.
 *
 * <p>Only a blocking call in the plain style, on a fresh or a used heap, goes through the {@link Binding} that
 * {@code --binding} selects. All other calls go straight to libmpi.
 */
final class StyledCalls {
    private static final int LATE_MICROS = 100;

    private final Native mpi;
    private final Binding binding;
    private final NativeBinding direct;

    /** The datatype of plain calls. The styles that send no test pattern have fixed datatypes instead. */
    private final Datatype plain;

    StyledCalls(Native mpi, Binding binding, Datatype plain) {
        this.mpi = mpi;
        this.binding = binding;
        this.direct = new NativeBinding(mpi);
        this.plain = plain;
    }

    /** Prepares the call. On a rank outside the communicator, the call does nothing. */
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

    /** Wraps a call like a late call, but never sleeps, so that the warm-up can get that code compiled quickly. */
    Binding.Operation neverLate(Binding.Operation call) {
        return new Late(call, call, -1, 1);
    }

    private static final class Idle implements Binding.Operation {
        @Override
        public int run() {
            return 0;
        }
    }

    /** A call to which one rank comes late, after a sleep. The ranks take turns at being late. */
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
