package colltune.simulation;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import java.util.stream.IntStream;

/**
 * The true time of a choice, in microseconds, where no rule steers the further calls that it makes. It is asked about
 * those calls too, and only about choices that run as themselves.
 */
public interface Costs {

    /** All algorithms take the same time, so any rule is a false one. */
    Costs EQUAL = (call, _) -> 20 + call.bytes() / 1000.0;

    double usec(Call call, Choice choice);

    /**
     * A network where a message takes latency + size x cost per byte, and two more latencies once it is past the eager
     * limit. The formulas are those of Allreduce's algorithms, which other collectives borrow by number.
     */
    record Network(double latency, double perByte, long eagerLimit) implements Costs {
        @Override
        public double usec(Call call, Choice choice) {
            int ranks = call.ranks();
            double bytes = (double) call.bytes();
            int steps = Integer.SIZE - Integer.numberOfLeadingZeros(ranks - 1);
            double segment = choice.segsize() > 0 ? choice.segsize() : Math.max(1, bytes / ranks);
            return switch (choice.algorithm()) {
                case 1 -> 2 * (ranks - 1) * message(bytes);
                // Up a tree and down again: nonoverlapping, han's two algorithms, coll/basic and coll/adapt.
                case 2, 101, 102, 103, 104 -> 2.4 * steps * message(bytes);
                case 3 -> steps * message(bytes);
                case 4 -> 2 * (ranks - 1) * message(bytes / ranks) * 0.7;
                case 5 -> 2 * (ranks - 1) * Math.max(1, Math.ceil(bytes / ranks / segment)) * message(segment) * 0.7;
                default ->
                    2
                            * IntStream.rangeClosed(1, steps)
                                    .mapToDouble(step -> message(bytes / (1 << step)))
                                    .sum();
            };
        }

        private double message(double bytes) {
            return latency * (bytes > eagerLimit ? 3 : 1) + perByte * bytes;
        }
    }
}
