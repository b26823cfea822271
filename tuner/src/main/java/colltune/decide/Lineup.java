package colltune.decide;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Layout;
import colltune.model.LoadedSet;
import colltune.model.Platform;
import colltune.model.Point;
import colltune.model.Route;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out how sets of rules are timed against each other. It picks the message sizes and calling styles at which the
 * sets are compared, and makes an {@link Entrant} (one side of a timing) of each set at each size. An entrant is named
 * after the code that it runs, so sets that run the same code for a call share their times.
 *
 * <p>Every timing of rules is built from these parts: a tuning run's verification, check at real size and closing
 * launches, a night's check of the deployed rules, and {@code check --live}. The search takes only its entrants from
 * here ({@link #forcing}), and picks other sizes.
 */
public final class Lineup {
    /**
     * A set's rules, with the process-wide variables that they need. {@link Lineup#part} also uses it for the part of a
     * set that steers one series.
     */
    record Whole(RuleTable table, McaSet variables) {}

    /** What a set runs for one call. {@code code} and {@code ownCode} are as in {@link Route}. */
    private record Run(Route route, List<Choice> code, List<Choice> ownCode, Entrant entrant) {}

    private record RunKey(LoadedSet set, long bytes, boolean hasPattern) {}

    /** Caches the runs of {@code seriesOfRuns} only. The curves of one series ask about the same calls many times. */
    private final Map<RunKey, Run> runs = new HashMap<>();

    private @Nullable Series seriesOfRuns;
    private final Conditions conditions;
    /**
     * The lattice: the sizes at which all curves are timed, each with its index. They lie half an octave apart from
     * 1 KiB to 256 KiB, a factor of 4 apart below, and an octave apart above.
     */
    private final NavigableMap<Long, Integer> lattice = new TreeMap<>();

    /** Makes equal sets share one loaded object, for as long as any entrant holds that object. */
    private final Map<Whole, WeakReference<LoadedSet>> loaded = new HashMap<>();

    private final LoadedSet standard;

    /** Lays out the lattice. The seed shifts it, so that each night looks at other sizes. */
    public Lineup(Conditions conditions, long seed) {
        this.conditions = conditions;
        double start =
                Thresholds.LATENCY_BOUND * Math.pow(Thresholds.HALF_OCTAVE, new SplittableRandom(seed).nextDouble());
        for (double size = start / Math.pow(Thresholds.SPARSE, 3);
                size < conditions.grid().max(); ) {
            // Round to a size that holds whole elements in every calling style, so that the styles share it.
            lattice.put(
                    size < Style.COMMON_WIDTH
                            ? Datatype.DOUBLE_COMPLEX.round(size)
                            : Math.round(size / Style.COMMON_WIDTH) * Style.COMMON_WIDTH,
                    lattice.size());
            size *= size < Thresholds.LATENCY_BOUND
                    ? Thresholds.SPARSE
                    : size < Thresholds.BANDWIDTH_BOUND ? Thresholds.HALF_OCTAVE : 2;
        }
        standard = load(whole(RuleTable.EMPTY));
    }

    Conditions conditions() {
        return conditions;
    }

    /** What jobs run without any of our rules. */
    LoadedSet standard() {
        return standard;
    }

    Whole whole(RuleTable table) {
        return new Whole(table, conditions.platform().unchanged().with(table).variables());
    }

    /**
     * Returns the part of a set that can steer the calls of a series, with their steps and inner calls. The ranks load
     * only this part, which changes far less often than the whole set.
     */
    Whole part(Whole set, Series series) {
        Layout layout = conditions.layout(series.shape());
        List<Integer> counts = new ArrayList<>(List.of(layout.ranks(), layout.hosts(), layout.perHost()));
        // In the style groups, each communicator spreads over all hosts of the larger job, so han's steps have other
        // rank counts.
        conditions
                .job(new Workload(series, Style.GROUPS))
                .map(conditions::layout)
                .ifPresent(job ->
                        counts.addAll(List.of(job.hosts(), Math.ceilDiv(job.perHost(), job.ranks() / layout.ranks()))));
        Set<Collective> reached =
                series.collective().inner(conditions.platform().version());
        reached.add(series.collective());
        return new Whole(
                set.table().part(reached, counts),
                set.variables().isEmpty()
                        ? set.variables()
                        : set.variables()
                                .filter(name -> reached.stream().anyMatch(each -> name.contains("_" + each + "_"))));
    }

    LoadedSet load(Whole part) {
        WeakReference<LoadedSet> known = loaded.get(part);
        LoadedSet set = known == null ? null : known.get();
        if (set == null) {
            Platform platform = conditions.platform();
            set = new LoadedSet(platform, platform.unchanged().with(part.table()), part.variables());
            loaded.put(part, new WeakReference<>(set));
        }
        return set;
    }

    /**
     * Returns a function that makes the search's entrant for a size and a choice. The entrant forces the choice, while
     * the further calls that its algorithm makes obey the set.
     */
    BiFunction<Long, Choice, Entrant> forcing(Whole set, Series series) {
        Platform platform = conditions.platform();
        LoadedSet inner = new LoadedSet(
                platform,
                platform.unchanged()
                        .with(part(set, series).table())
                        .forForcing(
                                List.of(series.collective()),
                                conditions.owner(series),
                                platform.han().choosable()));
        return (size, choice) -> Entrant.under(
                Candidate.of(choice),
                inner,
                choice.isDefault() ? platform.today(conditions.call(series, size)) : choice);
    }

    /**
     * Returns the sizes at which sets are compared in a series. They are the lattice, both ends of the measured span,
     * the sizes that profiled programs use most, and both sides of each size at which one of the sets or the default
     * changes its choice.
     */
    List<Cell> cells(Series series, Collection<LoadedSet> sets) {
        Grid span = conditions.span(series);
        if (series.collective().has(Collective.Trait.NO_DATA)) {
            return Cell.of(new TreeSet<>(Set.of(0L)), span.type());
        }
        NavigableSet<Long> sizes = new TreeSet<>(span.demand().anchors(series));
        sizes.addAll(List.of(span.min(), span.max()));
        sizes.addAll(lattice.keySet());
        Call call = conditions.call(series, 0);
        Stream.concat(sets.stream(), Stream.of(standard))
                .flatMap(set -> Stream.concat(
                        set.table().bySize(call).switches().stream(), set.router().choices(call).switches().stream()))
                .forEach(at -> sizes.addAll(span.around(at)));
        return Cell.of(sizes.subSet(span.min(), true, span.max(), true), span.type());
    }

    /**
     * Returns the calling styles to time at a size. To save time, the styles alternate on the lattice above 1 KiB: each
     * size there gets every second style. Any other size is timed in all styles.
     */
    List<Style> styles(Series series, long bytes) {
        Integer place = bytes > Thresholds.LATENCY_BOUND ? lattice.get(bytes) : null;
        List<Style> all = List.of(Style.values());
        return conditions.styles(series, bytes).stream()
                .filter(style -> place == null || (place + all.indexOf(style)) % 2 == 0)
                .toList();
    }

    Route route(LoadedSet set, Series series, long bytes) {
        return run(set, series, bytes, Style.PLAIN).route();
    }

    private Run run(LoadedSet set, Series series, long bytes, Style style) {
        if (!series.equals(seriesOfRuns)) {
            seriesOfRuns = series;
            runs.clear();
        }
        RunKey key = new RunKey(set, bytes, style.hasPattern());
        Run run = runs.get(key);
        if (run == null) {
            Route route = style.hasPattern()
                    ? set.router()
                            .route(
                                    series.collective(),
                                    conditions.layout(series.shape()),
                                    bytes,
                                    conditions.grid().type())
                    : route(set, series, bytes);
            List<Choice> code = route.code(style);
            boolean isDefault = set.equals(standard)
                    || code.equals(run(standard, series, bytes, style).code());
            run = new Run(
                    route,
                    code,
                    route.ownCode(style),
                    isDefault
                            ? Entrant.under(Candidate.DEFAULT, standard, Choice.DEFAULT)
                            : entrant(set, route, route(standard, series, bytes)));
            runs.put(key, run);
        }
        return run;
    }

    /**
     * Returns the comparison of two sets at a cell, or empty if both run the same code there. The size is rounded up or
     * down to whole elements of the calling style. The result is also empty if both roundings change the size by over a
     * factor of 2, or lead to another algorithm in either set.
     */
    Optional<Pairing> pairing(Workload workload, Cell cell, LoadedSet ours, LoadedSet theirs) {
        Series series = workload.series();
        Style style = workload.style();
        long width = style.width(conditions.grid().type());
        Call call = conditions.call(series, cell.bytes());
        for (long size : List.of(Math.ceilDiv(cell.bytes(), width) * width, cell.bytes() / width * width)) {
            if (size <= 2 * cell.bytes()
                    && cell.bytes() <= 2 * size
                    && (size == cell.bytes()
                            || Stream.of(ours, theirs)
                                    .allMatch(set -> set.router()
                                            .choice(call.withBytes(size))
                                            .equals(set.router().choice(call))))) {
                Run our = run(ours, series, size, style);
                Run their = run(theirs, series, size, style);
                if (our.code().equals(their.code())) {
                    return Optional.empty();
                }
                List<Choice> code = new ArrayList<>(our.ownCode());
                code.addAll(their.ownCode());
                return Optional.of(new Pairing(new Point(workload, size), cell, our.entrant(), their.entrant(), code));
            }
        }
        return Optional.empty();
    }

    /**
     * Returns the entrant of a set whose call runs other code than the default's route, {@code usual}. The entrant's
     * name holds the call's choice, if that differs from the default's, and each step or inner call that a rule
     * changes, such as {@code bcast@4=binomial}.
     */
    private Entrant entrant(LoadedSet set, Route route, Route usual) {
        Choice named = set.table().lookup(route.call());
        Choice choice = named.equals(HanChoices.TABLE)
                ? named
                : route.choice().equals(usual.choice()) ? Choice.DEFAULT : route.choice();
        String steps = route.calls()
                .skip(1)
                .filter(step -> !step.choice().isDefault()
                        && !step.choice().equals(standard.router().choice(step.call())))
                .map(step -> step.call().collective() + "@" + step.call().ranks() + "="
                        + Catalog.describe(step.call().collective(), step.choice()))
                .collect(joining(" "));
        return Entrant.under(
                steps.isEmpty() ? Candidate.of(choice) : new Candidate.Loaded(choice, steps), set, Choice.DEFAULT);
    }

    /**
     * Returns the curve of our set against theirs, over the plain calls of a series in which they run different code.
     */
    Curve plain(Series series, Whole ours, Whole theirs) {
        LoadedSet our = load(part(ours, series));
        LoadedSet their = load(part(theirs, series));
        return new Curve(
                our.equals(their)
                        ? List.of()
                        : cells(series, List.of(our, their)).stream()
                                .flatMap(cell -> pairing(Workload.plain(series), cell, our, their).stream())
                                .toList());
    }
}
