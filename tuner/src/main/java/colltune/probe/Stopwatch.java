package colltune.probe;

import colltune.algorithms.Collective;
import colltune.model.Status;
import colltune.model.Style;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * Times collective calls in a rank. The search, the judge and every other step that times a collective get their times
 * from here, as one number for each {@link Contender} of a task. A contender is one way to run the collective, such as
 * a forced algorithm, and the first contender is the baseline.
 *
 * <p>A batch is a run of calls of one contender, about 0.3 ms long or a single longer call. A batch's time is the
 * slowest rank's mean for a call. In each round the contenders run one batch each, in shuffled order. A contender's
 * time is the median of its batches.
 */
final class Stopwatch {
    private static final double BATCH_NANOS = 3e5;
    private static final int ROUNDS = 3;
    /** Short calls get this many rounds if their median batch is more than {@link #DISTURBED} times their best. */
    private static final int MOST_ROUNDS = 5;

    private static final double DISTURBED = 1.3;

    /**
     * The untimed calls that a new communicator gets, because shared memory sets up a faster path to a peer after 16
     * messages. It gets fewer if they would take longer than {@link #FIRST_NANOS}.
     */
    private static final int FIRST_CALLS = 24;

    private static final double FIRST_NANOS = 5e6;

    private static final int MAX_CALLS = 400;
    /** A call this long gets no warm-up call before each batch. */
    private static final double LONG_CALL_NANOS = 2e6;
    /** A call this long gets no untimed batches, and so is timed from its second run on. */
    private static final double SETTLED_NANOS = 1e8;
    /** A contender that is this many times slower than the baseline gets no further rounds. */
    private static final double HOPELESS = 1.6;

    /**
     * In a calling style other than the plain one, the rounds end once all contenders are this many times faster than
     * the baseline. Those styles only look for losses, so they need no exact figure for a gain.
     */
    private static final double SAFE = 1.3;

    /** Two batches of short calls agree if the slower takes less than this many times as long as the faster. */
    private static final double STEADY_SHORT = 1.06;

    /** The same limit for calls that take longer than {@link #BATCH_NANOS}. */
    private static final double STEADY_LONG = 1.12;

    /** Each batch of a call this long is announced, so that colltune does not take the silence for a hang. */
    private static final double HEARTBEAT_NANOS = 2e8;

    private static final double TAIL_NANOS = 1e9;
    private static final int TAIL_CALLS = 2000;

    private final Plan plan;
    private final boolean sharesCores;
    private final TimedLoop loop;
    private final StyledCalls styled;
    private final Control control;
    private final CandidateCommunicators communicators;
    private final Payload payload;
    private final Heap heap;
    private final Random random;

    /** The communicators that have made their first calls, and so have set up their connections. */
    private final Set<CandidateCommunicators.Channel> connected = Collections.newSetFromMap(new IdentityHashMap<>());

    Stopwatch(
            Plan plan,
            boolean sharesCores,
            Heap heap,
            StyledCalls styled,
            TimedLoop loop,
            Control control,
            CandidateCommunicators communicators,
            Payload payload) {
        this.plan = plan;
        this.sharesCores = sharesCores;
        this.loop = loop;
        this.styled = styled;
        this.control = control;
        this.communicators = communicators;
        this.payload = payload;
        this.heap = heap;
        this.random = new Random(plan.seed());
    }

    /** A contender at one size, with the times of its batches in nanoseconds. */
    private static final class Entry {
        final int index;
        final CandidateCommunicators.Channel channel;
        final Operands operands;
        final Binding.Operation operation;

        /** How many MPI calls count as one call: 1, or 2 where two calls of half the size stand for one call. */
        final int repeats;

        final List<Double> samples = new ArrayList<>();
        /** The shortest wall time of a call so far, in nanoseconds, with its barrier if it has one. */
        double pace;

        Entry(
                int index,
                CandidateCommunicators.Channel channel,
                Operands operands,
                Binding.Operation operation,
                int repeats) {
            this.index = index;
            this.channel = channel;
            this.operands = operands;
            this.operation = operation;
            this.repeats = repeats;
        }

        int callsIn(double nanos) {
            return Math.clamp(Math.round(nanos / pace), 1, MAX_CALLS);
        }

        double median() {
            List<Double> sorted = new ArrayList<>(samples);
            Collections.sort(sorted);
            return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
        }
    }

    /**
     * Checks each contender's result, times the contenders that passed, and reports their microseconds for a call. If
     * the time limit runs out during the rounds, no time is reported.
     */
    void time(int task, Task.Timing timing) {
        long span = timing.style().span(plan.type(), timing.bytes());
        heap.prepare(timing.style() == Style.USED_HEAP, timing.collective().largestBuffer(timing.ranks(), span));
        List<Entry> entries = new ArrayList<>();
        for (int i = 0; i < timing.contenders().size() && !control.expired(); i++) {
            control.begin(task, i);
            Entry entry = entry(i, timing);
            Status status = check(entry, timing.style());
            if (status == Status.OK) {
                entries.add(entry);
            } else {
                control.report(new Report.Result(task, i, status, List.of()));
            }
        }
        control.begin(task, -1);
        List<Entry> order = new ArrayList<>(entries);
        for (int round = 0;
                round < MOST_ROUNDS
                        && (round == 0 || timing.style() == Style.PLAIN || !allClearlyBeatBaseline(entries));
                round++) {
            Collections.shuffle(order, random);
            for (Entry entry : order) {
                if (control.expired()) {
                    return;
                }
                if (round > 0 && !needsAnotherBatch(entry, entries.getFirst(), round)) {
                    continue;
                }
                if (plan.careful() || entry.pace > HEARTBEAT_NANOS) {
                    control.begin(task, entry.index);
                }
                entry.samples.add(batch(entry, entry.callsIn(BATCH_NANOS), entry.pace < LONG_CALL_NANOS));
            }
        }
        for (Entry entry : entries) {
            control.report(new Report.Result(task, entry.index, Status.OK, List.of(entry.median() / 1000)));
        }
    }

    private static boolean allClearlyBeatBaseline(List<Entry> entries) {
        for (int i = 1; i < entries.size(); i++) {
            if (SAFE * entries.get(i).median()
                    > Math.min(entries.getFirst().pace, entries.getFirst().median())) {
                return false;
            }
        }
        return entries.size() > 1;
    }

    /**
     * Whether a contender runs in a round after the first, counted from 0. A contender usually gets three batches. It
     * gets fewer if it is hopeless or its first two batches agree, and up to five if short calls were disturbed.
     */
    private static boolean needsAnotherBatch(Entry entry, Entry baseline, int round) {
        if (round >= ROUNDS) {
            return entry.samples.size() > ROUNDS
                    || (entry.pace < BATCH_NANOS && entry.median() > DISTURBED * Collections.min(entry.samples));
        }
        return !hopeless(entry, baseline) && !(round == ROUNDS - 1 && steady(entry));
    }

    /** Whether the batches agree so well that no third is needed. Short calls are cheap, so they must agree better. */
    private static boolean steady(Entry entry) {
        return Collections.max(entry.samples)
                < (entry.pace > BATCH_NANOS ? STEADY_LONG : STEADY_SHORT) * Collections.min(entry.samples);
    }

    /** Whether even the best batch is far slower than the baseline. Calls of another size are never hopeless. */
    private static boolean hopeless(Entry entry, Entry baseline) {
        return entry.repeats == 1
                && entry.operands.count() == baseline.operands.count()
                && entry.pace > HOPELESS * baseline.pace
                && Collections.min(entry.samples) > HOPELESS * baseline.median();
    }

    private Entry entry(int index, Task.Timing timing) {
        Collective collective = timing.collective();
        Contender contender = timing.contenders().get(index);
        loop.warmUp(collective);
        CandidateCommunicators.Channel channel = communicators.of(timing, contender);
        Contender.Resized calls =
                contender instanceof Contender.Resized resized ? resized : new Contender.Resized(timing.bytes(), 1);
        Operands operands = payload.operands(collective, channel.communicator(), calls.bytes(), timing.style());
        return new Entry(index, channel, operands, styled.prepare(operands, timing.style()), calls.calls());
    }

    /**
     * Makes a first call and checks its result. If the result is right, also finds the entry's pace. Calling styles
     * that send zeros instead of the test pattern are only checked for MPI errors.
     */
    private Status check(Entry entry, Style style) {
        boolean hasPattern = style.hasPattern() && entry.operands.communicator().member();
        if (hasPattern) {
            payload.clear(entry.operands);
        }
        control.barrier();
        long start = System.nanoTime();
        int code = communicators.runOnce(entry.channel, entry.operation);
        double nanos = (double) (System.nanoTime() - start) * entry.repeats;
        double verdict = control.max(code != 0 ? 2 : !hasPattern || payload.isRight(entry.operands) ? 0 : 1, nanos);
        if (verdict > 0) {
            return verdict == 1 ? Status.WRONG : Status.ERROR;
        }
        entry.pace = control.second();
        heap.plugHoles();
        boolean first = connected.add(entry.channel);
        if (entry.pace < (first || style != Style.USED_HEAP ? SETTLED_NANOS : LONG_CALL_NANOS)) {
            settle(entry, first);
        }
        return Status.OK;
    }

    /**
     * Runs untimed batches until the pace is known, because early calls are slow. A communicator's first calls set up
     * connections and fast paths. On a fresh heap the second call of a size still faults pages in, as its temporary
     * buffers have moved. A batch is repeated while it shows that over twice as many calls would have fitted.
     */
    private void settle(Entry entry, boolean first) {
        double share = first ? Math.clamp(FIRST_CALLS * entry.pace, BATCH_NANOS, FIRST_NANOS) : BATCH_NANOS / 5;

        int calls;
        do {
            calls = entry.callsIn(share);
            batch(entry, calls, false);
        } while (entry.callsIn(share) > 2 * calls
                && !(first && calls >= FIRST_CALLS && calls >= entry.callsIn(BATCH_NANOS)));
    }

    /** Runs one batch, and returns the nanoseconds for a call. */
    private double batch(Entry entry, int calls, boolean warmUp) {
        Map<String, Integer> old = communicators.enterAgain(entry.channel);
        boolean apart = entry.operands.collective().has(Collective.Trait.OVERLAPS);
        long nanos = loop.run(entry.operation, control.barrierOperation(), warmUp, calls * entry.repeats, apart);
        // Ranks that share a core leave a barrier one by one. The last rank finds its message waiting, and its clock
        // has missed the work of the others. So with shared cores the time runs from barrier to barrier, and one more
        // barrier keeps later work out of that time.
        boolean barrierToBarrier = apart && sharesCores;
        if (barrierToBarrier) {
            control.barrierOperation().run();
        }
        communicators.leave(old);
        double slowest = control.max((double) nanos, (double) loop.wallNanos());
        entry.pace = Math.min(entry.pace, control.second() / calls);
        return (barrierToBarrier ? control.second() : slowest) / calls;
    }

    /** Times up to 2000 single calls, for about a second, so that {@code investigate} can show how they vary. */
    void tail(int task, Task.Tail tail) {
        heap.prepare(false, tail.collective().largestBuffer(control.world().size(), tail.bytes()));
        Entry entry = entry(
                0,
                new Task.Timing(
                        tail.collective(),
                        control.world().size(),
                        tail.bytes(),
                        Style.PLAIN,
                        List.of(Contender.CONFIGURED)));
        Status status = check(entry, Style.PLAIN);
        double total = 0;
        List<Double> micros = new ArrayList<>();
        while (status == Status.OK && micros.size() < TAIL_CALLS && (total < TAIL_NANOS || micros.size() < ROUNDS)) {
            double nanos = batch(entry, 1, false);
            total += nanos;
            micros.add(nanos / 1000);
        }
        Collections.sort(micros);
        int n = micros.size();
        control.report(new Report.Result(
                task,
                0,
                status,
                n == 0
                        ? List.of()
                        : List.of(micros.get(n / 2), micros.get(n * 99 / 100), micros.getLast(), total / n / 1000)));
    }
}
