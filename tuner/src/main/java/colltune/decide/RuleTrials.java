package colltune.decide;

import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.decide.Curve.Piece;
import colltune.decide.Lineup.Whole;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.LoadedSet;
import colltune.model.Route;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Makes a trial of each rule that a set changes. It follows the route of every watched call, so a rule is tried wherever it is
 * looked up: by a communicator of its rank count in any layout, by one of han's steps, or by another collective's algorithm.
 *
 * <p>A rule's gain is taken against the same set without that rule. So it gets no credit for what other rules gain. A step that
 * the call makes anyway is tried without the set's other new rules. Its times then still hold when one of those is shortened.
 */
final class RuleTrials {
    /**
     * The sets of a comparison.
     *
     * @param base the challenger before its own changes
     * @param toBeat what those changes must win against: the base, with any rules that an administrator has rolled back
     * @param today what the set's jobs get now
     * @param inheritedToo whether what the base changes in today's set must be tried too, as the parent's trials do not speak for it
     */
    record Match(Whole ours, Whole base, Whole toBeat, Whole today, boolean inheritedToo) {
        /** A set against no rules at all. */
        static Match against(Whole ours, Whole none) {
            return new Match(ours, none, none, none, false);
        }

        private List<RuleChange> changesIn(Call block) {
            return RuleChange.in(block, ours.table(), base.table(), today.table(), inheritedToo);
        }
    }

    /** The curves of one series: those that show each rule's gain, all that it reaches, and those that a process-wide variable reaches. */
    private record Reach(
            Map<RuleChange, List<Curve>> gains, Map<RuleChange, List<Curve>> watched, List<Curve> ofVariables) {}

    private record Key(Series series, Match parts, List<Style> styles) {}

    /** A curve in the making. Reference 0 is the set without the rule. */
    private record Line(RuleChange change, Style style, int reference) {}

    private final Lineup lineup;
    private final Conditions conditions;
    private final UnaryOperator<RuleTable> conform;
    private final Predicate<Style> styles;
    /** What this pass over the journal has asked for, and what the last pass did. Most sets stay the same from pass to pass. */
    private Map<Key, Reach> known = new HashMap<>();

    private Map<Key, Reach> knownBefore = new HashMap<>();

    /** {@code conform} gives the table that a set's files will really hold. */
    RuleTrials(Lineup lineup, UnaryOperator<RuleTable> conform, Predicate<Style> styles) {
        this.lineup = lineup;
        this.conditions = lineup.conditions();
        this.conform = conform;
        this.styles = styles;
    }

    /** Forgets the curves that the last pass did not need. They are of rules that have been trimmed or replaced since. */
    void beginPass() {
        knownBefore = known;
        known = new HashMap<>();
    }

    /** For the changes that some of these series reach. */
    Map<RuleChange, Trial> of(Match match, List<Series> watched, boolean mustWin) {
        Map<RuleChange, Trial> trials = new LinkedHashMap<>();
        Map<Collective, List<Curve>> ofVariables = new EnumMap<>(Collective.class);
        for (Series series : watched) {
            Whole ours = lineup.part(match.ours(), series);
            Whole today = lineup.part(match.today(), series);
            Whole base = lineup.part(match.base(), series);
            if (ours.equals(base) && (!match.inheritedToo() || ours.equals(today))) {
                continue;
            }
            Match parts = new Match(ours, base, lineup.part(match.toBeat(), series), today, match.inheritedToo());
            Reach reach = known.computeIfAbsent(
                    new Key(series, parts, conditions.styles(series, 0)),
                    key -> Objects.requireNonNullElseGet(knownBefore.remove(key), () -> reach(series, parts)));
            ofVariables
                    .computeIfAbsent(series.collective(), _ -> new ArrayList<>())
                    .addAll(reach.ofVariables());
            reach.watched().forEach((change, curves) -> {
                Trial trial = trials.computeIfAbsent(
                        change, _ -> new Trial(new ArrayList<>(), new ArrayList<>(), mustWin && change.own()));
                trial.curves().addAll(curves);
                reach.gains()
                        .getOrDefault(change, List.of())
                        .forEach(curve -> trial.uses().add(curve.pairings()));
            });
        }
        trials.forEach((change, trial) -> {
            if (!conditions.platform().keepsVariables(change.collective(), change.choice())) {
                trial.curves().addAll(ofVariables.getOrDefault(change.collective(), List.of()));
            }
        });
        return trials;
    }

    private LoadedSet load(RuleTable table, McaSet variables) {
        return lineup.load(new Whole(conform.apply(table), variables));
    }

    private LoadedSet load(Whole part) {
        return load(part.table(), part.variables());
    }

    private Reach reach(Series series, Match parts) {
        LoadedSet ours = load(parts.ours());
        LoadedSet base = load(parts.base());
        LoadedSet today = load(parts.today());
        Map<Line, Map<Long, Pairing>> lines = new LinkedHashMap<>();
        Map<Call, List<RuleChange>> changes = new HashMap<>();
        Map<RuleChange, List<LoadedSet>> amongOurs = new HashMap<>();
        Map<RuleChange, List<LoadedSet>> alone = new HashMap<>();
        LoadedSet unchanged = load(parts.base().table(), parts.ours().variables());
        Set<Long> usualSizes = lineup.cells(series, List.of(base, today)).stream()
                .map(Cell::bytes)
                .collect(toSet());
        List<Pairing> ofVariables = new ArrayList<>();
        for (Cell cell : lineup.cells(series, List.of(ours, base, today))) {
            Call own = conditions.call(series, cell.bytes());
            Set<Call> ourSteps = steps(series, own, ours);
            Set<Call> usualSteps = steps(series, own, unchanged);
            for (Call lookup : lookups(series, own, List.of(ours, base))) {
                boolean triedAlone = ourSteps.contains(lookup) && usualSteps.contains(lookup);
                for (RuleChange change : changes.computeIfAbsent(lookup.withBytes(0), parts::changesIn)) {
                    // The ends of the set's other rules mean nothing to a rule that is tried without them.
                    if (!change.range().contains(lookup.bytes())
                            || (triedAlone && !usualSizes.contains(cell.bytes()))) {
                        continue;
                    }
                    List<LoadedSet> sets = new ArrayList<>(
                            triedAlone
                                    ? alone.computeIfAbsent(change, _ -> withAndWithout(change, parts, parts.base()))
                                    : amongOurs.computeIfAbsent(
                                            change, _ -> withAndWithout(change, parts, parts.ours())));
                    // The rule that a call meets first answers for the whole call.
                    sets.addAll(lookup.equals(own) ? List.of(base, today, lineup.standard()) : List.of());
                    for (Style style : styles(series, own, lookup)) {
                        pairings(new Workload(series, style), cell, sets)
                                .forEach((reference, pairing) -> lines.computeIfAbsent(
                                                new Line(change, style, reference), _ -> new TreeMap<>())
                                        .putIfAbsent(pairing.bytes(), pairing.lookedUpAt(lookup.bytes())));
                    }
                }
            }
            if (!parts.ours().variables().equals(parts.base().variables())) {
                lineup.pairing(
                                Workload.plain(series),
                                cell,
                                ours,
                                load(parts.ours().table(), parts.base().variables()))
                        .ifPresent(ofVariables::add);
            }
        }
        Reach reach = new Reach(
                new HashMap<>(),
                new LinkedHashMap<>(),
                ofVariables.isEmpty() ? List.of() : List.of(new Curve(ofVariables)));
        lines.forEach((line, pairings) -> {
            Curve curve = new Curve(List.copyOf(pairings.values()));
            reach.watched()
                    .computeIfAbsent(line.change(), _ -> new ArrayList<>())
                    .add(curve);
            if (line.style() == Style.PLAIN && line.reference() == 0) {
                reach.gains()
                        .computeIfAbsent(line.change(), _ -> new ArrayList<>())
                        .add(curve);
            }
        });
        return reach;
    }

    /** Groups spread over all hosts of their job, so han's steps have other rank counts there than in the route of a plain call. */
    private List<Style> styles(Series series, Call own, Call lookup) {
        return Stream.concat(
                        Stream.of(Style.PLAIN),
                        lineup.styles(series, own.bytes()).stream().filter(styles))
                .filter(style -> style != Style.GROUPS || lookup.ranks() == own.ranks())
                .toList();
    }

    /** The first set against each of the others that runs other code, by the place of that reference among them. */
    private Map<Integer, Pairing> pairings(Workload workload, Cell cell, List<LoadedSet> sets) {
        List<LoadedSet> references = sets.subList(1, sets.size());
        Map<Integer, Pairing> pairings = new TreeMap<>();
        Set<Candidate> names = new HashSet<>();
        for (LoadedSet reference : new LinkedHashSet<>(references)) {
            lineup.pairing(workload, cell, sets.getFirst(), reference)
                    .filter(pairing -> names.add(pairing.theirs().name()))
                    .ifPresent(pairing -> pairings.put(references.indexOf(reference), pairing));
        }
        return pairings;
    }

    /** The further calls that a call makes under a set. */
    private Set<Call> steps(Series series, Call call, LoadedSet set) {
        return lineup.route(set, series, call.bytes())
                .calls()
                .skip(1)
                .map(Route::call)
                .collect(toSet());
    }

    /** All that is looked up for a call under any of these sets. han can pass a call on, so tuned's block counts too. */
    private Set<Call> lookups(Series series, Call call, List<LoadedSet> sets) {
        Set<Call> lookups = new LinkedHashSet<>();
        sets.forEach(set -> lineup.route(set, series, call.bytes())
                .calls()
                .map(Route::call)
                .forEach(each -> lookups.addAll(List.of(each, each.inTuned()))));
        return lookups;
    }

    /** A set with a rule's block as the challenger has it, and the same set with that block as it was before. */
    private List<LoadedSet> withAndWithout(RuleChange change, Match parts, Whole setting) {
        Whole before = change.own() ? parts.toBeat() : parts.today();
        Call block = change.block();
        Whole ours = parts.ours();
        return List.of(
                load(setting.table().withBySize(block, ours.table().bySize(block)), ours.variables()),
                load(
                        setting.table().withBySize(block, before.table().bySize(block)),
                        (conditions.platform().keepsVariables(change.collective(), change.choice()) ? ours : before)
                                .variables()));
    }

    /** The sizes of a rule that a piece speaks for: up to the pairings beside it, or to the rule's end. A variable acts in all sizes. */
    static Steps.Step<Choice> sizes(RuleChange change, Piece piece) {
        long first = piece.pairings().getFirst().ruleBytes();
        long last = piece.pairings().getLast().ruleBytes();
        if (first == Pairing.ALL_SIZES) {
            return change.range();
        }
        return new Steps.Step<>(
                piece.before()
                        .map(Pairing::ruleBytes)
                        .map(size -> Math.min(size + 1, first))
                        .orElse(change.range().from()),
                piece.after()
                        .map(Pairing::ruleBytes)
                        .map(size -> Math.max(size, last + 1))
                        .orElse(change.range().to()),
                change.choice());
    }
}
