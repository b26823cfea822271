package colltune.probe;

import colltune.algorithms.Mca;
import java.util.Map;

/** Keeps the ranks in step, on a communicator that no rule and no forced algorithm touches. */
final class Control {
    private static final Map<String, Integer> STOCK = Map.of(Mca.USE_RULES, 0);

    private final Native mpi;
    private final Memory in = Memory.allocate(3 * Double.BYTES);
    private final Memory out = Memory.allocate(3 * Double.BYTES);
    private final Communicator world;
    private final Binding.Operation barrier;
    private final Binding.Operation maximum;
    private final long start = System.nanoTime();
    private final double seconds;

    Control(Native mpi, Variables variables, double seconds) {
        this.mpi = mpi;
        this.seconds = seconds;
        long launched = mpi.handle("ompi_mpi_comm_world");
        mpi.require("MPI_Comm_set_errhandler", launched, mpi.handle("ompi_mpi_errors_return"));
        mpi.require("MPI_Comm_rank", launched, out.address());
        mpi.require("MPI_Comm_size", launched, out.address() + Integer.BYTES);
        int rank = out.buffer().getInt(0);
        int size = out.buffer().getInt(Integer.BYTES);
        Map<String, Integer> configured = variables.swap(STOCK);
        mpi.require("MPI_Comm_dup", launched, out.address());
        world = new Communicator(out.buffer().getLong(0), rank, size);
        barrier = mpi.bind("MPI_Barrier", world.handle());
        maximum = mpi.bind(
                "MPI_Allreduce",
                in.address(),
                out.address(),
                3,
                mpi.handle("ompi_mpi_double"),
                mpi.handle("ompi_mpi_op_max"),
                world.handle());
        // han makes its inner communicators at the first call, and those must be stock too.
        barrier();
        max(0);
        variables.swap(configured);
    }

    Communicator world() {
        return world;
    }

    /** A new communicator of the first ranks. It takes the variables as they are now. */
    Communicator create(int ranks) {
        if (ranks == world.size()) {
            mpi.require("MPI_Comm_dup", world.handle(), in.address());
        } else {
            mpi.require("MPI_Comm_split", world.handle(), world.rank() < ranks ? 0 : 1, world.rank(), in.address());
        }
        return new Communicator(world.rank() < ranks ? in.buffer().getLong(0) : 0, world.rank(), ranks);
    }

    /** This rank's among as many new communicators of a size as fit. Neighbouring ranks go to different ones. */
    Communicator createGroups(int ranks) {
        int groups = world.size() / ranks;
        boolean member = world.rank() < groups * ranks;
        mpi.require(
                "MPI_Comm_split", world.handle(), member ? world.rank() % groups : groups, world.rank(), in.address());
        return new Communicator(member ? in.buffer().getLong(0) : 0, world.rank() / groups, ranks);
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

    /** Whether the plan's time was up at the last maximum. All ranks agree on it. */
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
