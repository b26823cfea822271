package colltune.probe;

import colltune.algorithms.Collective;
import colltune.model.Status;
import colltune.model.Style;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Runs a {@link Task.PingPong} in the ranks: times a message between two ranks, there and back, while the other ranks
 * wait in a barrier. {@code doctor} reports latency and bandwidth from such times. A tuning run needs them to forecast
 * its duration and to compare transports, and a night needs them to find slow hosts.
 */
record PingPong(Native mpi, Control control, Payload payload) {
    private static final int ROUNDS = 9;
    private static final double BATCH_NANOS = 8e5;
    private static final int MAX_TRIPS = 400;

    /**
     * Reports the one-way time in microseconds. It takes the fourth fastest of the nine rounds, since the first rounds
     * are slowed by opening the connection.
     */
    void time(int task, Task.PingPong ping) {
        Communicator world = control.world();
        Operands operands = payload.operands(Collective.BCAST, world, ping.bytes(), Style.PLAIN);
        int other = world.rank() == ping.from() ? ping.peer() : ping.from();
        long bytes = mpi.handle("ompi_mpi_byte");
        Binding.Operation send =
                mpi.bind("MPI_Send", operands.send().address(), ping.bytes(), bytes, other, 0, world.handle());
        Binding.Operation receive =
                mpi.bind("MPI_Recv", operands.receive().address(), ping.bytes(), bytes, other, 0, world.handle(), 0);
        List<Double> samples = new ArrayList<>();
        int trips = 1;
        for (int round = 0; round < ROUNDS; round++) {
            control.barrier();
            long nanos = world.rank() == ping.from()
                    ? exchange(send, receive, trips)
                    : world.rank() == ping.peer() ? exchange(receive, send, trips) : 0;
            control.barrier();
            double trip = control.max(world.rank() == ping.from() ? (double) nanos : 0) / trips;
            // From the nanoseconds of a round trip to the microseconds of one way.
            samples.add(trip / 2000);
            trips = Math.clamp(Math.round(BATCH_NANOS / trip), 1, MAX_TRIPS);
        }
        Collections.sort(samples);
        control.report(new Report.Result(task, 0, Status.OK, List.of(samples.get(ROUNDS / 3))));
    }

    private static long exchange(Binding.Operation first, Binding.Operation second, int trips) {
        long start = System.nanoTime();
        for (int i = 0; i < trips; i++) {
            if (first.run() != 0 || second.run() != 0) {
                throw new IllegalStateException("a ping-pong message failed");
            }
        }
        return System.nanoTime() - start;
    }
}
