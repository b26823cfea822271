package colltune.model;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Program.Use;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Which calls a run must tune for the programs of {@code --profile}, and how much each size matters. The search takes
 * its sizes from the demand, and the fitting of rules weighs the gain at each size by it. A run without a profile has
 * the demand {@link #EVEN}.
 *
 * <p>For each collective and rank count it holds <em>anchors</em>, the sizes at which the programs spend their time,
 * and <em>bands</em>, the ranges of sizes around the anchors. Only the bands are measured and get rules. For example,
 * calls of 100 KiB give a band from about 83 to 120 KiB.
 *
 * <p>All layouts of a rank count share their anchors and bands, because Open MPI has one list of rules for each rank
 * count.
 */
public final class Demand {
    /** The demand without a profile: every size is measured, and each octave weighs the same. */
    public static final Demand EVEN = new Demand(List.of(), Datatype.INT, Map.of());

    /** Stands for any Open MPI version that colltune tunes. */
    private static final Version TUNABLE_VERSION = Version.parse("4.1");

    /** The narrowest datatype that a run can time has this many bytes. Smaller calls are ignored, except Barrier. */
    private static final long SMALLEST = 4;

    /** Below this a call's time is all latency. */
    private static final long SMALL = 1024;

    /**
     * If rules cannot tell a collective's sizes apart, one rule holds at every size. Such a rule is timed up to this
     * size, or up to a smaller size if a rank's buffer would exceed {@link #ANY_BUFFER}.
     */
    private static final long ANY_SIZE = 64 << 10;

    private static final long ANY_BUFFER = 128 << 20;

    private record Key(Collective collective, int ranks) {}

    /** The calls within half an octave, timed at one size: their share of all the work, and their calling style. */
    private record Anchor(double share, Style style) {}

    /** The anchors of one collective and rank count by their size, and for each size whether it lies in a band. */
    private record Wanted(NavigableMap<Long, Anchor> anchors, Steps<Boolean> bands) {}

    private final List<Program> programs;
    private final Datatype type;
    private final Map<Key, Wanted> wanted;

    private Demand(List<Program> programs, Datatype type, Map<Key, Wanted> wanted) {
        this.programs = programs;
        this.type = type;
        this.wanted = wanted;
    }

    /**
     * Works out the demand of some programs. Each program weighs as much as the time that its calls took. Unless a
     * datatype is {@code given}, the run gets the datatype in which the calls spent the most time.
     */
    public static Demand of(List<Program> programs, Optional<Datatype> given) {
        List<Use> all = programs.stream()
                .flatMap(program -> program.uses().stream())
                .filter(use -> use.bytes() >= SMALLEST || use.collective().has(Collective.Trait.NO_DATA))
                .toList();
        Collection<List<Use>> cells = all.stream()
                .collect(Collectors.groupingBy(
                        use -> List.of(use.collective(), use.ranks(), use.halfOctave()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values();
        // The time spent waiting for late ranks is only an estimate, so calls that take long are measured even if they
        // seem to be all waiting.
        Set<List<Use>> heavy = Stream.concat(heaviest(cells, Use::seconds), heaviest(cells, Use::work))
                .collect(Collectors.toSet());
        // libnbc's variable acts on all calls of its collective, so the calls that take little time are kept too.
        List<List<Use>> kept = cells.stream()
                .filter(cell -> heavy.contains(cell)
                        || (!cell.getFirst().collective().isBlocking()
                                && heavy.stream()
                                        .anyMatch(other -> other.getFirst().collective()
                                                == cell.getFirst().collective())))
                .toList();
        if (kept.isEmpty()) {
            throw Failure.usage("the profiles hold no time in a collective that can be tuned");
        }
        Datatype type = given.orElseGet(
                () -> commonestType(kept.stream().flatMap(List::stream).toList()));
        double work = Math.max(Double.MIN_NORMAL, sum(all, Use::work));
        Map<Key, Wanted> wanted = new HashMap<>();
        kept.stream()
                .collect(Collectors.groupingBy(cell ->
                        new Key(cell.getFirst().collective(), cell.getFirst().ranks())))
                .forEach((key, own) -> {
                    NavigableMap<Long, Anchor> anchors = new TreeMap<>();
                    for (List<Use> cell : own) {
                        Use most = Collections.max(cell, Comparator.comparingDouble(Use::work));
                        anchors.merge(
                                size(most, type),
                                new Anchor(sum(cell, Use::work) / work, most.style()),
                                (one, other) -> new Anchor(one.share() + other.share(), one.style()));
                    }
                    wanted.put(
                            key,
                            new Wanted(
                                    anchors,
                                    bands(
                                            key,
                                            (key.collective().isBlocking() ? own : kept)
                                                    .stream()
                                                            .flatMap(List::stream)
                                                            .filter(use -> use.collective() == key.collective())
                                                            .toList(),
                                            type)));
                });
        return new Demand(programs, type, wanted);
    }

    private static double sum(List<Use> uses, ToDoubleFunction<Use> time) {
        return uses.stream().mapToDouble(time).sum();
    }

    /**
     * Returns the fewest cells that together take {@link Thresholds#PROFILE_SHARE} of the time. A cell holds the calls
     * of one collective and rank count within half an octave.
     */
    private static Stream<List<Use>> heaviest(Collection<List<Use>> cells, ToDoubleFunction<Use> time) {
        double left = Thresholds.PROFILE_SHARE
                * cells.stream().mapToDouble(cell -> sum(cell, time)).sum();
        List<List<Use>> kept = new ArrayList<>();
        for (List<Use> cell : cells.stream()
                .sorted(Comparator.comparingDouble(each -> -sum(each, time)))
                .toList()) {
            if (left > 0) {
                kept.add(cell);
            }
            left -= sum(cell, time);
        }
        return kept.stream();
    }

    /**
     * Returns the run's one datatype: the type in which the calls spent the most time. If a small size is not a whole
     * number of its elements, returns a type of 4 bytes instead.
     */
    private static Datatype commonestType(List<Use> uses) {
        Map<Datatype, Double> seconds = new EnumMap<>(Map.of(Datatype.INT, 0.0));
        uses.stream()
                .filter(use -> use.bytes() > 0)
                .forEach(use -> seconds.merge(use.type(), use.seconds(), Double::sum));
        Datatype most = Collections.max(seconds.entrySet(), Map.Entry.comparingByValue())
                .getKey();
        boolean fits = uses.stream().allMatch(use -> use.bytes() >= SMALL || use.bytes() % most.bytes() == 0);
        return fits || most.bytes() == SMALLEST ? most : most == Datatype.DOUBLE ? Datatype.FLOAT : Datatype.INT;
    }

    /** The size at which a use is timed. */
    public static long size(Use use, Datatype type) {
        return use.collective().has(Collective.Trait.NO_DATA) ? 0 : type.round((double) use.bytes());
    }

    /**
     * Returns, for each size, whether it lies in a band around one of the uses. A band reaches a factor of
     * {@link Thresholds#PROFILE_MARGIN} to each side, or a factor of 2 for a use below 1 KiB. Bands that lie within an
     * octave of each other are joined. All bands of a non-blocking collective are joined, since its one variable acts
     * on every size.
     */
    private static Steps<Boolean> bands(Key key, List<Use> uses, Datatype type) {
        if (key.collective().has(Collective.Trait.NO_DATA)) {
            return Steps.of(false).with(0, 1, true);
        }
        Steps.Builder<Boolean> bands = new Steps.Builder<>(false);
        long end = 0;
        for (long bytes : uses.stream().map(Use::bytes).sorted().toList()) {
            double margin = bytes < SMALL ? 2 : Thresholds.PROFILE_MARGIN;
            long from = type.round(bytes / margin);
            // The first band reaches down to a modest rank count x size, because a choice is timed at a large size only
            // after a smaller size has shown that the call will end.
            from = end == 0
                    ? Math.min(from, type.round((double) Thresholds.FIRST_VOLUME / 2 / key.ranks()))
                    : from <= 2 * end || !key.collective().isBlocking() ? Math.min(from, end) : from;
            end = Math.max(end, type.round(bytes * margin) + 1);
            bands.set(from, end, true);
        }
        if (key.collective().isBlocking() && !key.collective().looksUpSize(TUNABLE_VERSION)) {
            long any = Math.min(
                    ANY_SIZE, Long.highestOneBit(ANY_BUFFER / key.collective().largestBuffer(key.ranks(), 1)));
            bands.set(type.bytes(), Math.max(end, any + 1), true);
        }
        return bands.build();
    }

    /**
     * Returns a demand that also has the series' anchors and bands at another rank count, unless the collective already
     * has anchors and bands there. This serves han's steps: an Allreduce on 4 hosts of 8 ranks also needs rules for its
     * 4 leaders.
     */
    public Demand alsoAt(Series series, int ranks) {
        Map<Key, Wanted> more = new HashMap<>(wanted);
        of(series).ifPresent(own -> more.putIfAbsent(new Key(series.collective(), ranks), own));
        return isEven() ? this : new Demand(programs, type, more);
    }

    /** Whether there is no profile, so that every size is wanted. */
    public boolean isEven() {
        return programs.isEmpty();
    }

    public List<Program> programs() {
        return programs;
    }

    private Optional<Wanted> of(Series series) {
        return Optional.ofNullable(
                wanted.get(new Key(series.collective(), series.shape().ranks())));
    }

    public boolean wants(Series series) {
        return isEven() || of(series).isPresent();
    }

    /** Returns, for each size, whether it is to be measured. */
    public Steps<Boolean> bands(Series series) {
        return of(series).map(Wanted::bands).orElse(Steps.of(isEven()));
    }

    /** The sizes that the programs use most. */
    public Set<Long> anchors(Series series) {
        return of(series).<Set<Long>>map(own -> own.anchors().keySet()).orElse(Set.of());
    }

    /** Returns the programs' calling style at an anchor, and the plain style at any other size. */
    public Style style(Series series, long bytes) {
        return of(series)
                .map(own -> own.anchors().get(bytes))
                .map(Anchor::style)
                .orElse(Style.PLAIN);
    }

    /**
     * Returns the weight, in octaves, of the sizes from {@code from} to below {@code to}. Without a profile, the weight
     * is just the {@code octaves} that the range spans. With profiles, it is mostly set by the range's share of the
     * work.
     */
    public double weight(Series series, long from, long to, double octaves) {
        return isEven()
                ? octaves
                : Thresholds.UNUSED_WEIGHT * octaves
                        + Thresholds.PROFILE_OCTAVES
                                * of(series).stream()
                                        .flatMap(own -> own.anchors().subMap(from, to).values().stream())
                                        .mapToDouble(Anchor::share)
                                        .sum();
    }

    public List<Collective> collectives() {
        return wanted.keySet().stream().map(Key::collective).distinct().sorted().toList();
    }

    public List<Integer> rankCounts() {
        return wanted.keySet().stream().map(Key::ranks).distinct().sorted().toList();
    }

    /** The uses that lie in the bands. */
    public Stream<Use> covered(Program program) {
        return program.uses().stream()
                .filter(use -> bands(new Series(use.collective(), new Shape(use.ranks(), 0)))
                        .at(use.bytes()));
    }

    /**
     * Returns the smallest grid that holds all bands of the chosen collectives. Empty if they have no band above size
     * 0, as with Barrier.
     */
    Optional<Grid> span(Predicate<Collective> chosen) {
        LongSummaryStatistics ends = wanted.entrySet().stream()
                .filter(each -> chosen.test(each.getKey().collective()))
                .flatMap(each -> each.getValue().bands().steps().stream())
                .filter(band -> band.value() && band.from() > 0)
                .flatMapToLong(band -> LongStream.of(band.from(), band.to() - 1))
                .summaryStatistics();
        return ends.getCount() == 0
                ? Optional.empty()
                : Optional.of(new Grid(ends.getMin(), ends.getMax(), type).with(this));
    }

    public Grid grid() {
        return span(_ -> true).orElse(new Grid(type.bytes(), type.bytes(), type).with(this));
    }

    /** Names the programs and gives a checksum of their profiles, so that a run is not resumed with other profiles. */
    @Override
    public String toString() {
        return isEven()
                ? ""
                : Texts.list(programs.stream().map(Program::name).toList()) + " (checksum "
                        + Integer.toHexString(programs.toString().hashCode()) + ")";
    }
}
