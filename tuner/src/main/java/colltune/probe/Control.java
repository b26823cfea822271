package colltune.probe;

import colltune.algorithms.Mca;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps the ranks of a launch or of a {@link Team} in step, and creates the communicators that they measure on. A team
 * is a subset of the ranks that acts as a smaller job. Every timing and check in a rank uses a control to agree on
 * results and on the time limit, and to print reports for the controller, which is the colltune process that the user
 * started.
 *
 * <p>A control's barriers and reductions use a communicator that no rule and no forced algorithm touches, so that a
 * broken algorithm cannot break them.
 */
final class Control {
    private static final Map<String, Integer> RULES_OFF = Map.of(Mca.USE_RULES, 0);

    private static final int MPI_UNDEFINED = -32766;
    private static final long NAP_MICROS = 6_000;

    /** The calls of MPI_Test between two naps. One call may advance a barrier by only one step. */
    private static final int TESTS_PER_NAP = 3;

    private final Native mpi;
    private final Variables variables;
    private final Memory in = Memory.allocate(3 * Double.BYTES);
    private final Memory out = Memory.allocate(3 * Double.BYTES);

    /** The ranks that this control keeps in step: the whole launch, or one team. */
    private final Communicator world;

    private final Binding.Operation barrier;
    private final Binding.Operation maximum;
    private long start;
    private double seconds;

    private Control(Native mpi, Variables variables, long handle) {
        this.mpi = mpi;
        this.variables = variables;
        mpi.require("MPI_Comm_rank", handle, out.address());
        mpi.require("MPI_Comm_size", handle, out.address() + Integer.BYTES);
        world = new Communicator(handle, out.buffer().getInt(0), out.buffer().getInt(Integer.BYTES));
        barrier = mpi.bind("MPI_Barrier", handle);
        maximum = mpi.bind(
                "MPI_Allreduce",
                in.address(),
                out.address(),
                3,
                mpi.handle("ompi_mpi_double"),
                mpi.handle("ompi_mpi_op_max"),
                handle);
        // han makes its inner communicators at the first call, and they too must be made while the rules are off.
        barrier();
        max(0);
    }

    /** Creates the control for all ranks of the launch. */
    static Control ofLaunch(Native mpi, Variables variables) {
        long launched = mpi.handle("ompi_mpi_comm_world");
        Memory copy = Memory.allocate(Long.BYTES);
        mpi.require("MPI_Comm_set_errhandler", launched, mpi.handle("ompi_mpi_errors_return"));
        Map<String, Integer> configured = variables.swap(RULES_OFF);
        mpi.require("MPI_Comm_dup", launched, copy.address());
        Control control = new Control(mpi, variables, copy.buffer().getLong(0));
        variables.swap(configured);
        return control;
    }

    /** Returns the control for this rank's team, or empty if the rank has no team. All ranks must call this. */
    Optional<Control> split(Optional<Team> team) {
        if (team.isPresent() && team.get().ranks() == world.size()) {
            return Optional.of(this);
        }
        Map<String, Integer> configured = variables.swap(RULES_OFF);
        mpi.require(
                "MPI_Comm_split",
                world.handle(),
                team.isPresent() ? team.get().first() : MPI_UNDEFINED,
                world.rank(),
                in.address());
        Optional<Control> own = team.isPresent()
                ? Optional.of(new Control(mpi, variables, in.buffer().getLong(0)))
                : Optional.empty();
        variables.swap(configured);
        return own;
    }

    /**
     * A barrier in which waiting ranks sleep, and so leave their cores to the ranks that are being timed. All sleepers
     * of a host wake at the same ticks of the host's clock, every 6 ms, so they disturb few timed batches.
     */
    void sleepUntilAllHaveCome() {
        mpi.require("MPI_Ibarrier", world.handle(), in.address());
        Binding.Operation test = mpi.bind("MPI_Test", in.address(), out.address(), 0);
        out.buffer().putInt(0, 0);
        for (int tests = 1; out.buffer().getInt(0) == 0; tests++) {
            check(test.run());
            if (tests % TESTS_PER_NAP == 0 && out.buffer().getInt(0) == 0) {
                mpi.call("usleep", NAP_MICROS - Math.floorMod(System.nanoTime() / 1000, NAP_MICROS));
            }
        }
    }

    /** Broadcasts rank 0's bytes, and returns them on every rank. */
    byte[] share(byte[] own) {
        byte[] bytes = Arrays.copyOf(own, (int) max(own.length));
        Memory memory = Memory.map(mpi, bytes.length);
        memory.buffer().put(0, bytes);
        mpi.require("MPI_Bcast", memory.address(), bytes.length, mpi.handle("ompi_mpi_byte"), 0, world.handle());
        memory.buffer().get(0, bytes);
        memory.unmap(mpi);
        return bytes;
    }

    /** Allows {@code limit} seconds from now, after which {@link #expired} becomes true. */
    void allow(double limit) {
        start = System.nanoTime();
        seconds = limit;
        max(0);
    }

    Communicator world() {
        return world;
    }

    /** Creates a communicator of ranks 0 to {@code ranks - 1}. tuned copies the current MCA variables into it. */
    Communicator create(int ranks) {
        if (ranks < world.size()) {
            return join(world.rank() < ranks, 0, world.rank(), ranks);
        }
        mpi.require("MPI_Comm_dup", world.handle(), in.address());
        return new Communicator(in.buffer().getLong(0), world.rank(), ranks);
    }

    /**
     * Like {@link #create}, with the even ranks before the odd ones: 0, 2, 4, 1, 3, 5. The ranks of a host are then not
     * consecutive.
     */
    Communicator createInterleaved(int ranks) {
        return join(world.rank() < ranks, 0, world.rank() / 2 + world.rank() % 2 * ((ranks + 1) / 2), ranks);
    }

    /**
     * Deals the ranks out to as many communicators of {@code ranks} ranks as fit, and returns this rank's communicator.
     * For example, 6 ranks form communicators of 3 as (0, 2, 4) and (1, 3, 5).
     */
    Communicator createGroups(int ranks) {
        int groups = world.size() / ranks;
        return join(world.rank() < groups * ranks, world.rank() % groups, world.rank() / groups, ranks);
    }

    /**
     * Like {@link #createGroups}, but each communicator holds consecutive ranks, and stays within one stretch of
     * {@code seats} ranks. With 10 ranks, {@code seats} 5 and {@code ranks} 2, the communicators are (0, 1), (2, 3),
     * (5, 6) and (7, 8).
     */
    Communicator createRuns(int ranks, int seats) {
        int seat = world.rank() % seats;
        int first = world.rank() - seat % ranks;
        boolean fits = seat - seat % ranks + ranks <= seats && first + ranks <= world.size();
        return join(fits, first, world.rank() - first, ranks);
    }

    /** Splits the ranks into one communicator for each group. All ranks must call this, even non-members. */
    private Communicator join(boolean member, int group, int rank, int size) {
        mpi.require("MPI_Comm_split", world.handle(), member ? group : MPI_UNDEFINED, rank, in.address());
        return member ? new Communicator(in.buffer().getLong(0), rank, size) : Communicator.leftOutOf(size);
    }

    void free(Communicator communicator) {
        in.buffer().putLong(0, communicator.handle());
        mpi.require("MPI_Comm_free", in.address());
    }

    Binding.Operation barrierOperation() {
        return barrier;
    }

    void barrier() {
        check(barrier.run());
    }

    double max(double value) {
        return max(value, 0);
    }

    /**
     * Reduces two values at once. Returns the maximum of {@code first} over all ranks; {@link #second} then returns the
     * maximum of {@code second}. The elapsed time travels along, for {@link #expired}.
     */
    double max(double first, double second) {
        in.buffer().putDouble(0, first).putDouble(Double.BYTES, second).putDouble(2 * Double.BYTES, (double)
                (System.nanoTime() - start));
        check(maximum.run());
        return out.buffer().getDouble(0);
    }

    double second() {
        return out.buffer().getDouble(Double.BYTES);
    }

    /**
     * Whether the time from {@link #allow} had run out at the last call of {@code max}. All ranks get the same answer.
     */
    boolean expired() {
        return out.buffer().getDouble(2 * Double.BYTES) > seconds * 1e9;
    }

    long sum(long value) {
        in.buffer().putLong(0, value);
        mpi.require(
                "MPI_Allreduce",
                in.address(),
                in.address() + Long.BYTES,
                1,
                mpi.handle("ompi_mpi_long"),
                mpi.handle("ompi_mpi_op_sum"),
                world.handle());
        return in.buffer().getLong(Long.BYTES);
    }

    /** Prints a report for the controller. Only rank 0 of this communicator prints. */
    void report(Report report) {
        if (world.rank() == 0) {
            System.out.println(Wire.line(report));
        }
    }

    /**
     * Announces that work on a contender starts. No rank goes on before the line is printed, so the controller can
     * blame a crash on the right contender.
     */
    void begin(int task, int contender) {
        report(new Report.Begin(task, contender));
        barrier();
    }

    private static void check(int code) {
        if (code != 0) {
            throw new IllegalStateException("a control message failed with code " + code);
        }
    }
}
