package colltune.model;

import colltune.algorithms.Datatype;
import colltune.stats.Sample;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The part of the {@link Journal} for one workload and one purpose: each candidate's times and failures by size.
 *
 * <p>Only the journal adds to it. The search, the judge and the other experiments read the {@link #samples}, from which
 * their estimates are computed. These are raw times, unlike the judge's curves of ratios.
 */
public final class Curves {
    private final Datatype type;
    private final NavigableMap<Long, Map<Candidate, Times>> cells = new TreeMap<>();
    private final Map<Long, Map<Candidate, Status>> failures = new HashMap<>();
    private final Set<Integer> launches = new HashSet<>();
    private int count;

    /**
     * The times of one candidate at one size. There may be millions of times, so each is packed into a long: the launch
     * number in the upper half, and the logarithm of the time as a float in the lower half.
     */
    private static final class Times {
        long[] packed = new long[1];
        int count;

        void add(int launch, double usec) {
            if (count == packed.length) {
                packed = Arrays.copyOf(packed, count + 1 + count / 2);
            }
            packed[count++] =
                    (long) launch << 32 | Integer.toUnsignedLong(Float.floatToIntBits((float) Math.log(usec)));
        }

        /** Returns one value for each launch. Repeats within a launch share its noise, so they are averaged. */
        Sample sample() {
            long[] sorted = Arrays.copyOf(packed, count);
            Arrays.sort(sorted);
            int[] launches = new int[count];
            double[] logs = new double[count];
            int distinct = 0;
            int repeats = 0;
            for (long time : sorted) {
                int launch = (int) (time >> 32);
                if (distinct == 0 || launches[distinct - 1] != launch) {
                    launches[distinct++] = launch;
                    repeats = 0;
                }
                logs[distinct - 1] += (Float.intBitsToFloat((int) time) - logs[distinct - 1]) / ++repeats;
            }
            return new Sample(Arrays.copyOf(launches, distinct), Arrays.copyOf(logs, distinct));
        }
    }

    public Curves(Datatype type) {
        this.type = type;
    }

    /**
     * Files a time or a failure, and returns whether it is the first time, or the first failure, of its candidate at
     * its size. An interrupted timing is counted, but not filed.
     */
    boolean add(Observation observation) {
        long size = observation.point().bytes();
        count++;
        if (observation.status() == Status.INTERRUPTED) {
            return false;
        }
        if (observation.status() != Status.OK) {
            return failures.computeIfAbsent(size, _ -> new HashMap<>())
                            .put(observation.candidate(), observation.status())
                    == null;
        }
        launches.add(observation.launch());
        Times times = cells.computeIfAbsent(size, _ -> new LinkedHashMap<>())
                .computeIfAbsent(observation.candidate(), _ -> new Times());
        times.add(observation.launch(), observation.usec());
        return times.count == 1;
    }

    public Datatype type() {
        return type;
    }

    /** The launches that gave a time. */
    public Set<Integer> launches() {
        return Collections.unmodifiableSet(launches);
    }

    /** Returns the number of observations. Results that were computed from them stay valid until it changes. */
    public int count() {
        return count;
    }

    /** For each candidate and size, the logarithms of its times. */
    public Map<Candidate, NavigableMap<Long, Sample>> samples() {
        Map<Candidate, NavigableMap<Long, Sample>> samples = new LinkedHashMap<>();
        cells.forEach((size, cell) -> cell.forEach((candidate, times) ->
                samples.computeIfAbsent(candidate, _ -> new TreeMap<>()).put(size, times.sample())));
        return samples;
    }

    /** How a candidate failed at a size, if it did. */
    public Optional<Status> failure(long size, Candidate candidate) {
        return Optional.ofNullable(failures.getOrDefault(size, Map.of()).get(candidate));
    }
}
