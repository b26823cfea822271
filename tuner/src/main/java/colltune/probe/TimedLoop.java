package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Style;
import java.util.HashSet;
import java.util.Set;

/**
 * The loop of calls that a rank runs for every timing of a collective, and the warm-up that gets the JIT to compile the
 * loop. One run of the loop is a batch. {@link Stopwatch} decides how many calls a batch has, and combines the times of
 * all ranks and batches. The warm-up comes before any timing, so that interpreted Java does not count as MPI's time.
 */
final class TimedLoop {
    /** Enough for the JIT to compile the timed loop and all that it calls, at the thresholds that ranks start with. */
    private static final int FIRST_WARM_UP_BATCHES = 4000;
    /** Each further collective needs fewer batches, as it adds only one method of the Java bindings to compile. */
    private static final int WARM_UP_BATCHES = 150;

    private final Native mpi;
    private final StyledCalls styled;
    private final Payload payload;
    private final Datatype type;
    private final Set<Collective> warm = new HashSet<>();
    private long wallNanos;

    TimedLoop(Native mpi, StyledCalls styled, Payload payload, Datatype type) {
        this.mpi = mpi;
        this.styled = styled;
        this.payload = payload;
        this.type = type;
    }

    /** The nanoseconds that the timed calls of the last {@link #run} took, including the barriers after them. */
    long wallNanos() {
        return wallNanos;
    }

    /**
     * Returns the nanoseconds that the calls take in all, without barriers. A barrier comes before and after the calls:
     * where ranks share cores, any other work of one rank would count in the time of a rank that is still being timed.
     *
     * @param warmUp whether to make one untimed call first
     * @param apart whether to put a barrier between the calls too, for collectives whose successive calls can overlap
     */
    long run(Binding.Operation operation, Binding.Operation barrier, boolean warmUp, int calls, boolean apart) {
        barrier.run();
        if (warmUp) {
            operation.run();
            barrier.run();
        }
        long start = System.nanoTime();
        long nanos = 0;
        for (int done = 0; done < calls; done += apart ? 1 : calls) {
            nanos += backToBack(operation, apart ? 1 : calls);
            barrier.run();
        }
        wallNanos = System.nanoTime() - start;
        return nanos;
    }

    private static long backToBack(Binding.Operation operation, int calls) {
        int codes = 0;
        long start = System.nanoTime();
        for (int i = 0; i < calls; i++) {
            codes |= operation.run();
        }
        long nanos = System.nanoTime() - start;
        if (codes != 0) {
            throw new IllegalStateException("a timed call returned an error");
        }
        return nanos;
    }

    /**
     * Runs the timed loop on MPI_COMM_SELF, which costs no traffic, once for each collective. The barrier goes straight
     * to libmpi under both bindings, as it does in real timings.
     */
    void warmUp(Collective collective) {
        if (warm.add(collective)) {
            Communicator self = new Communicator(mpi.handle("ompi_mpi_comm_self"), 0, 1);
            Binding.Operation operation =
                    styled.prepare(payload.operands(collective, self, type.bytes(), Style.PLAIN), Style.PLAIN);
            Binding.Operation barrier = mpi.bind("MPI_Barrier", self.handle());
            int batches = warm.size() == 1 ? FIRST_WARM_UP_BATCHES : WARM_UP_BATCHES;
            Binding.Operation late = styled.neverLate(barrier);
            for (int i = 0; i < batches; i++) {
                late.run();
                run(operation, barrier, true, 6, i % 2 == 0);
            }
        }
    }
}
