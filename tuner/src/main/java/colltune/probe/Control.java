package colltune.probe;

import colltune.algorithms.Mca;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;

/** Keeps the ranks of a launch or of a team in step, on a communicator that no rule and no forced algorithm touches. */
final class Control {
    private static final Map<String, Integer> STOCK = Map.of(Mca.USE_RULES, 0);

    private static final int MPI_UNDEFINED = -32766;
    private static final long NAP_MICROS = 6_000;

    /** One test may take only one step of a barrier. */
    private static final int TESTS = 3;

    private final Native mpi;
    private final Variables variables;
    private final Memory in = Memory.allocate(3 * Double.BYTES);
    private final Memory out = Memory.allocate(3 * Double.BYTES);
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
        // han makes its inner communicators at the first call, and those must be stock too.
        barrier();
        max(0);
    }

    /** For all ranks of the launch. */
    static Control ofLaunch(Native mpi, Variables variables) {
        long launched = mpi.handle("ompi_mpi_comm_world");
        Memory copy = Memory.allocate(Long.BYTES);
        mpi.require("MPI_Comm_set_errhandler", launched, mpi.handle("ompi_mpi_errors_return"));
        Map<String, Integer> configured = variables.swap(STOCK);
        mpi.require("MPI_Comm_dup", launched, copy.address());
        Control control = new Control(mpi, variables, copy.buffer().getLong(0));
        variables.swap(configured);
        return control;
    }

    /** For this rank's team, if it has one. All ranks must call it. */
    Optional<Control> split(Optional<Team> team) {
        if (team.isPresent() && team.get().ranks() == world.size()) {
            return Optional.of(this);
        }
        Map<String, Integer> configured = variables.swap(STOCK);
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

    /** A barrier that leaves the cores to others. A host's sleepers all look up at the same ticks of its clock, so they disturb few batches. */
    void sleepUntilAllHaveCome() {
        mpi.require("MPI_Ibarrier", world.handle(), in.address());
        Binding.Operation test = mpi.bind("MPI_Test", in.address(), out.address(), 0);
        out.buffer().putInt(0, 0);
        for (int tests = 1; out.buffer().getInt(0) == 0; tests++) {
            check(test.run());
            if (tests % TESTS == 0 && out.buffer().getInt(0) == 0) {
                mpi.call("usleep", NAP_MICROS - Math.floorMod(System.nanoTime() / 1000, NAP_MICROS));
            }
        }
    }

    /** Gives all ranks the bytes that rank 0 has. */
    byte[] share(byte[] own) {
        byte[] bytes = Arrays.copyOf(own, (int) max(own.length));
        Memory memory = Memory.map(mpi, bytes.length);
        memory.buffer().put(0, bytes);
        mpi.require("MPI_Bcast", memory.address(), bytes.length, mpi.handle("ompi_mpi_byte"), 0, world.handle());
        memory.buffer().get(0, bytes);
        memory.unmap(mpi);
        return bytes;
    }

    /** Starts the clock for {@link #expired}. */
    void allow(double limit) {
        start = System.nanoTime();
        seconds = limit;
        max(0);
    }

    Communicator world() {
        return world;
    }

    /** A new communicator of the first ranks. It takes the variables as they are now. */
    Communicator create(int ranks) {
        if (ranks < world.size()) {
            return join(world.rank() < ranks, 0, world.rank(), ranks);
        }
        mpi.require("MPI_Comm_dup", world.handle(), in.address());
        return new Communicator(in.buffer().getLong(0), world.rank(), ranks);
    }

    /** The same with the even ranks before the odd ones. */
    Communicator createInterleaved(int ranks) {
        return join(world.rank() < ranks, 0, world.rank() / 2 + world.rank() % 2 * ((ranks + 1) / 2), ranks);
    }

    /** This rank's among as many new communicators of a size as fit. Neighbouring ranks go to different ones. */
    Communicator createGroups(int ranks) {
        int groups = world.size() / ranks;
        return join(world.rank() < groups * ranks, world.rank() % groups, world.rank() / groups, ranks);
    }

    /** The same, of neighbouring ranks. None reaches from one stretch of {@code seats} ranks into the next. */
    Communicator createRuns(int ranks, int seats) {
        int seat = world.rank() % seats;
        int first = world.rank() - seat % ranks;
        boolean fits = seat - seat % ranks + ranks <= seats && first + ranks <= world.size();
        return join(fits, first, world.rank() - first, ranks);
    }

    /** Gives a member its rank in the new communicator of its group. All ranks must call it, also those that are left over. */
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

    /** The maximum of the first value over all ranks; {@link #second} then gives that of the other. */
    double max(double first, double second) {
        in.buffer().putDouble(0, first).putDouble(Double.BYTES, second).putDouble(2 * Double.BYTES, (double)
                (System.nanoTime() - start));
        check(maximum.run());
        return out.buffer().getDouble(0);
    }

    double second() {
        return out.buffer().getDouble(Double.BYTES);
    }

    /** Whether the allowed time was up at the last maximum. All ranks agree on it. */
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

    /** Rank 0 speaks for all. */
    void report(Report report) {
        if (world.rank() == 0) {
            System.out.println(Wire.line(report));
        }
    }

    /** No rank goes on before the line is out, so that a crash cannot overtake it. */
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
