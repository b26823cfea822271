package colltune.decide;

import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fallback;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Style;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out what the {@link Search} of a tuning run should time next in one series (a collective at one rank count and
 * layout). A race is made anew from the journal for each request, and collects the choices to time in {@link #wanted}.
 * It keeps the search short, and picks no rule. It has three stages:
 *
 * <p>{@link #open} times every algorithm at every other octave. {@link #contend} then times each octave in two
 * launches, but only the choices that could be the fastest there. Last, {@link #refine} closes in on the boundaries
 * between the winners.
 */
final class Race {
    private final Conditions conditions;
    private final SearchTimes times;
    private final Journal journal;

    /** The undisturbed launches that timed this series before the current round of launches began. */
    private final int launchesBefore;

    /** Whether the current round has timed this series already. */
    private final boolean running;

    /** The sizes of the second stage: the run's sizes, and both sides of each change of the default's algorithm. */
    private final NavigableSet<Long> grid;

    /**
     * The sizes of the first stage: the powers of 4, both ends of the grid, and the sizes that profiled programs use
     * most.
     */
    private final List<Long> opening;

    private final Map<Point, Set<Choice>> wanted = new LinkedHashMap<>();

    Race(Conditions conditions, SearchTimes times, Journal journal, int since) {
        this.conditions = conditions;
        this.times = times;
        this.journal = journal;
        launchesBefore = times.plain().launchesBefore(since);
        running = times.plain().hasLaunchFrom(since);
        Grid span = conditions.grid().of(series().collective());
        Steps<Boolean> bands = span.demand().bands(series());
        grid = new TreeSet<>(span.sizes(series()));
        if (grid.first() > 0) {
            times.switches().forEach(at -> grid.addAll(span.around(at)));
            bands.switches().forEach(at -> grid.add(bands.at(at) ? at : at - 1));
            grid.removeIf(size -> size < span.min() || size > span.max() || !bands.at(size));
        }
        opening = grid.stream()
                .filter(size -> size.equals(grid.first())
                        || size.equals(grid.last())
                        || span.demand().anchors(series()).contains(size)
                        || (Long.bitCount(size) == 1 && Long.numberOfTrailingZeros(size) % 2 == 0))
                .toList();
    }

    Series series() {
        return times.series();
    }

    /** Returns the choices to time at each point. The default comes first at each point. */
    Map<Point, Set<Choice>> wanted() {
        return wanted;
    }

    boolean hasHadALaunch() {
        return launchesBefore > 0;
    }

    /**
     * Whether the series may be timed further. It is done once it has had its usual launches and those have reached all
     * of its sizes, which a short budget can prevent.
     */
    boolean goesOn() {
        return launchesBefore < Thresholds.FEW_LAUNCHES
                || running
                || grid.stream().anyMatch(size -> lacks(size, Choice.DEFAULT, launchesOfTheDefault(size)));
    }

    private int launchesOfTheDefault(long size) {
        return opening.contains(size) ? Thresholds.FEW_LAUNCHES : 1;
    }

    /**
     * Asks for the times that the opening still lacks, and returns whether there are any. Large sizes are asked for one
     * by one, so that the last size can predict the next. An algorithm that falls back or equals the default at all
     * opening sizes is still timed at one size.
     */
    boolean open() {
        List<Choice> starting = Candidates.starting(conditions.platform(), call(0));
        Set<Integer> neverDistinct = starting.stream()
                .filter(HanChoices::isNumbered)
                .map(Choice::algorithm)
                .collect(toSet());
        starting.stream()
                .filter(choice -> opening.stream().anyMatch(size -> isDistinct(size, choice)))
                .forEach(choice -> neverDistinct.remove(choice.algorithm()));
        for (long size : opening) {
            if (!wanted.isEmpty() && size * series().shape().ranks() > Thresholds.QUICK_VOLUME) {
                break;
            }
            want(size, Choice.DEFAULT, 1);
            for (Choice choice : starting) {
                if (isDistinct(size, choice)
                        ? !isHopeless(size, choice)
                        : size == opening.get(opening.size() / 3) && neverDistinct.remove(choice.algorithm())) {
                    want(size, choice, 1);
                }
            }
        }
        return !wanted.isEmpty();
    }

    /**
     * Asks for the choices that could be the fastest among those that a set allows, and for other parameter values of
     * the fastest choice.
     */
    void contend(Policy policy, RuleTable toBeat) {
        List<Choice> allowed = times.choices().stream()
                .filter(choice -> policy.allows(call(0), choice))
                .toList();
        List<Choice> proposable = allowed.stream()
                .filter(choice -> policy.proposes(call(0), choice))
                .toList();
        NavigableMap<Long, Choice> fastestBySize = new TreeMap<>();
        for (long size : grid) {
            fastestBySize.put(
                    size,
                    Stream.concat(
                                    Stream.of(Choice.DEFAULT),
                                    allowed.stream()
                                            .filter(choice -> canBeARule(size, choice)
                                                    && times.estimate(size, choice)
                                                            .isKnown()))
                            .min(Comparator.comparingDouble(
                                    choice -> times.estimate(size, choice).value()))
                            .orElseThrow());
        }
        Steps<Boolean> tieIsEnough = policy.avoidsSlowSubstitute(call(0));
        double surcharge = Thresholds.LEAST_GAIN + (policy.plan().isTop() ? 0 : Thresholds.WORTH_A_CHANGE);
        fastestBySize.forEach((size, fastest) -> {
            want(size, Choice.DEFAULT, launchesOfTheDefault(size));
            Choice held = toBeat.lookup(call(size));
            if (isDistinct(size, held)) {
                want(size, held, Thresholds.FEW_LAUNCHES);
            }
            double best = times.estimate(size, fastest).value();
            double toBeatHere = Math.min(best, -surcharge) + (tieIsEnough.at(size) ? Thresholds.HARM : 0);
            Set<Choice> fastestAtNeighbours = new HashSet<>();
            Stream.of(fastestBySize.lowerEntry(size), fastestBySize.higherEntry(size))
                    .filter(Objects::nonNull)
                    .forEach(next -> fastestAtNeighbours.add(next.getValue()));
            for (Choice choice : proposable) {
                Estimate own = times.estimate(size, choice).doubted();
                if ((fastestAtNeighbours.contains(choice) || (own.isKnown() && own.bound(-1) < toBeatHere))
                        && canBeARule(size, choice)) {
                    want(size, choice, Thresholds.FEW_LAUNCHES);
                }
            }
            if (best < -surcharge && opening.contains(size) && proposable.contains(fastest)) {
                Candidates.neighbours(conditions.platform(), call(0), fastest).stream()
                        .filter(choice -> isDistinct(size, choice) && policy.allows(call(0), choice))
                        .forEach(choice -> want(size, choice, 1));
                if (HanChoices.isOwn(fastest)
                        && !conditions.platform().keepsVariables(series().collective(), fastest)) {
                    ProcessWideValues.sizesToShow(times, fastest).forEach(each -> want(each, fastest, 1));
                }
            }
        });
    }

    /**
     * Asks for sizes on both sides of a boundary, so that a line through their time ratios shows where the two choices
     * cross. If the ratios make a step instead of a line, as at an eager limit, it closes in on the step.
     */
    void refine(BlockFit.Boundary boundary) {
        long left = boundary.left();
        long right = boundary.right();
        // Next to the default, a rule just ends where its gain fades, so the exact crossing matters little and gets
        // fewer sizes.
        int parts = Thresholds.PARTS;
        int reach = boundary.below().isDefault() || boundary.above().isDefault() ? 1 : parts;
        double centre = Math.rint(parts * Math.log((double) left * right) / Math.log(4));
        boolean lacking = want(
                boundary,
                IntStream.rangeClosed(-reach, reach).mapToDouble(step -> Math.pow(2, (centre + step) / parts)));
        Estimate rise = times.gap(right, boundary.below(), boundary.above())
                .minus(times.gap(left, boundary.below(), boundary.above()));
        if (!rise.isKnown()) {
            want(boundary, DoubleStream.of((double) left, (double) right));
        } else if (!lacking
                && rise.value() > Math.max(Thresholds.HARM, Math.sqrt(2 * Thresholds.STEP_PRICE) * rise.error())
                && Crossing.locate(times, boundary).kind() == Crossover.Kind.STEP) {
            // Cut the gap into parts, and also time one element beside a power of two. Protocol limits lie at a power
            // of two, just above it, or a header's length below it.
            int width = times.type().bytes();
            want(
                    boundary,
                    DoubleStream.concat(
                            IntStream.range(1, parts)
                                    .mapToDouble(part -> left + (double) (right - left) * part / parts),
                            DoubleStream.of((double) (left + width), (double) (right - width))
                                    .filter(size -> Long.bitCount(size < right - width ? left : right) == 1)));
        }
    }

    /** Asks for both choices of a boundary at some sizes. Returns whether any of that is still to be timed. */
    private boolean want(BlockFit.Boundary boundary, DoubleStream sizes) {
        boolean lacking = false;
        for (long size : sizes.mapToLong(times.type()::round).toArray()) {
            for (Choice choice : List.of(boundary.below(), boundary.above())) {
                if (size >= grid.first() && size <= grid.last() && isDistinct(size, choice)) {
                    lacking |= want(size, choice, 1);
                }
            }
        }
        return lacking;
    }

    private Call call(long size) {
        return conditions.call(series(), size);
    }

    /**
     * Whether a choice is worth timing by itself at this size: it does not fall back to another algorithm, and is not
     * what the default runs anyway.
     */
    private boolean isDistinct(long size, Choice choice) {
        return Fallback.effective(call(size), choice).equals(choice) && !times.isDefaultAt(size, choice);
    }

    /** Whether a rule could name this choice at this size, and would make Open MPI run other code than the default. */
    private boolean canBeARule(long size, Choice choice) {
        return isDistinct(size, choice)
                && !(choice.equals(HanChoices.TABLE)
                        && HanChoices.unsafeInTable(call(0)).at(size))
                && BlockFit.runsAsItself(times, size, choice);
    }

    /**
     * Whether smaller sizes predict a choice to take over {@link Thresholds#HOPELESS} times as long as the default. The
     * prediction favours the choice: its time only goes on growing as it did between its last two opening sizes, while
     * the default's time grows in proportion to the size.
     */
    private boolean isHopeless(long size, Choice choice) {
        List<Long> known = opening.reversed().stream()
                .filter(each -> each < size && times.at(each, choice).count() > 0)
                .limit(2)
                .toList();
        if (known.isEmpty()) {
            return false;
        }
        double last = usec(known.getFirst(), choice);
        double steps = Math.log((double) size / known.getFirst()) / Math.log(Thresholds.SPARSE);
        return last * Math.pow(Math.clamp(last / usec(known.getLast(), choice), 1, Thresholds.SPARSE), steps)
                > Thresholds.HOPELESS * longest(size, Choice.DEFAULT).orElse(Double.POSITIVE_INFINITY);
    }

    private double usec(long size, Choice choice) {
        return Math.exp(times.at(size, choice).median());
    }

    /**
     * Returns an upper bound on a choice's time in microseconds, or empty if no smaller size was timed. No time grows
     * faster than the size, so 10 us at 1 KiB means at most 40 us at 4 KiB.
     */
    private OptionalDouble longest(long size, Choice choice) {
        Long known = times.plain().sizes(Candidate.of(choice)).lower(size);
        return known == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(usec(known, choice) * size / Math.max(1, known));
    }

    /**
     * Whether a choice has had fewer than {@code launches} launches at a size, and may be timed there. It may not if it
     * has failed or is barred, or if the call could take very long.
     */
    private boolean lacks(long size, Choice choice, int launches) {
        Demand demand = conditions.grid().demand();
        Collective collective = series().collective();
        return times.at(size, choice).count() < launches
                && !times.plain().failed(size, Candidate.of(choice))
                && !times.plain().failed(size, Candidate.DEFAULT)
                && !journal.bars(collective, choice)
                && size < Catalog.firstSizeTooLarge(call(size), choice)
                && longest(size, choice).orElse(0)
                        <= Math.max(
                                Thresholds.SLOW_CALL_USEC,
                                2 * longest(size, Choice.DEFAULT).orElse(0))
                // A process-wide parameter acts at every size, so a run that measures only the sizes of profiled
                // programs leaves it alone. Non-blocking collectives are exempt, since libnbc has no other kind of
                // parameter.
                && (demand.isEven()
                        || (demand.bands(series()).at(size)
                                && (!collective.isBlocking()
                                        || conditions.platform().keepsVariables(collective, choice))));
    }

    /** Asks for a choice beside the default if it lacks launches, and returns whether it does. */
    private boolean want(long size, Choice choice, int launches) {
        boolean lacking = lacks(size, choice, launches);
        if (lacking) {
            Stream.of(Style.PLAIN, conditions.usedStyle(series(), size))
                    .forEach(style -> wanted.computeIfAbsent(
                                    Point.of(series(), style, size), _ -> new TreeSet<>(Set.of(Choice.DEFAULT)))
                            .add(choice));
        }
        return lacking;
    }
}
