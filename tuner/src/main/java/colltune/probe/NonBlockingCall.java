package colltune.probe;

import colltune.algorithms.Collective;
import java.util.Arrays;

/**
 * Starts a non-blocking collective and waits for it, so that a rank can time or check it like a blocking call. Usually
 * the wait follows at once. In the calling style that overlaps the call with other work, the rank first sleeps for 50
 * us and calls MPI_Test, twice over. The sleeps count in the call's time.
 */
final class NonBlockingCall implements Binding.Operation {
    /**
     * The length of one spell of work. A sleep stands for computing: both keep MPI from making progress, but a sleep
     * leaves the core to ranks that share it.
     */
    private static final int WORK_MICROS = 50;

    private static final int SPELLS = 2;

    /** The MPI_Request and the flag of MPI_Test. All calls share them, as a rank has one call under way at a time. */
    private static final Memory STATE = Memory.allocate(2 * Long.BYTES);

    private final Binding.Operation start;
    private final Binding.Operation work;
    private final Binding.Operation test;
    private final Binding.Operation finish;
    private final int spells;

    NonBlockingCall(Native mpi, Collective collective, boolean overlapped, long[] arguments) {
        long[] withRequest = Arrays.copyOf(arguments, arguments.length + 1);
        withRequest[arguments.length] = STATE.address();
        start = mpi.bind(collective.function(), withRequest);
        work = mpi.bind("usleep", WORK_MICROS);
        test = mpi.bind("MPI_Test", STATE.address(), STATE.address() + Long.BYTES, 0);
        finish = mpi.bind("MPI_Wait", STATE.address(), 0);
        spells = overlapped ? SPELLS : 0;
    }

    @Override
    public int run() {
        int code = start.run();
        for (int spell = 0; code == 0 && spell < spells; spell++) {
            work.run();
            code = test.run();
        }
        return code != 0 ? code : finish.run();
    }
}
