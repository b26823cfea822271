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
 * Makes a {@link Trial} for the {@link Judge} of each rule that a set changes. It follows the route of every watched
 * call, so a rule is tried wherever Open MPI looks it up: for a communicator of its rank count in any layout, for one
 * of han's steps, or inside another collective's algorithm.
 *
 * <p>A rule's gain is taken against the same set without that rule, so the rule gets no credit for what other rules
 * gain. A rule for a step that the call makes anyway, such as the bcast in han's Allreduce, is tried without the set's
 * other new rules. Its times then still hold when one of those rules is shortened.
 *
 * <p>The trials serve a tuning run's verification and closing launches, the summary's worst point, and each
 * {@link Audit} of existing rules. In the last two, every rule of the set counts as changed. The <i>watched</i> series
 * are those that the caller wants covered.
 */
final class RuleTrials {
    /**
     * The versions of a set that are compared.
     *
     * @param ours the challenger: the set with its new rules
     * @param base the set before its own changes, but with the changes to its parent
     * @param toBeat what the set's own changes must win against: the base, with any rules that an administrator has
     *     rolled back
     * @param today what the set's jobs get now
     * @param inheritedToo whether the changes that the set inherits from its parent must be tried too. That is needed
     *     where today's set differs from today's parent, so that the parent's trials do not speak for it
     */
    record Match(Whole ours, Whole base, Whole toBeat, Whole today, boolean inheritedToo) {
        /** Returns the match of a set against no rules at all. */
        static Match against(Whole ours, Whole none) {
            return new Match(ours, none, none, none, false);
        }

        private List<RuleChange> changesIn(Call block) {
            return RuleChange.in(block, ours.table(), base.table(), today.table(), inheritedToo);
        }
    }

    /**
     * The curves of one series.
     *
     * @param gains for each rule, the curves that show its gain: plain calls, against the set without the rule
     * @param watched for each rule, all curves that it reaches, in every calling style and against every reference
     * @param ofVariables the curves that show what the changed process-wide variables do
     */
    private record Reach(
            Map<RuleChange, List<Curve>> gains, Map<RuleChange, List<Curve>> watched, List<Curve> ofVariables) {}

    private record Key(Series series, Match parts, List<Style> styles) {}

    /**
     * The key of a curve while its pairings are collected. {@code reference} numbers what the rule is compared with: 0
     * is the set without the rule, and the base, today's set and the default follow.
     */
    private record Line(RuleChange change, Style style, int reference) {}

    private final Lineup lineup;
    private final Conditions conditions;
    private final UnaryOperator<RuleTable> conform;
    private final Predicate<Style> styles;
    /**
     * Caches the curves that this pass over the journal has needed; {@code knownBefore} has those of the last pass.
     * Most sets stay the same from pass to pass.
     */
    private Map<Key, Reach> known = new HashMap<>();

    private Map<Key, Reach> knownBefore = new HashMap<>();

    /**
     * Prepares to make trials.
     *
     * @param conform turns a table into the table that a set's files will really hold
     * @param styles the calling styles to try besides plain calls
     */
    RuleTrials(Lineup lineup, UnaryOperator<RuleTable> conform, Predicate<Style> styles) {
        this.lineup = lineup;
        this.conditions = lineup.conditions();
        this.conform = conform;
        this.styles = styles;
    }

    /**
     * Begins a pass over the journal, and forgets the curves that the last pass did not need. They belong to rules that
     * have been shortened or replaced since.
     */
    void beginPass() {
        knownBefore = known;
        known = new HashMap<>();
    }

    /** Returns a trial for each changed rule that the calls of the watched series can reach. */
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

    /**
     * Builds the curves of one series. At each size it finds every rule that the call looks up, directly or in a step.
     * Each changed rule among them gets a pairing for each calling style and reference.
     */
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
            Call outerCall = conditions.call(series, cell.bytes());
            Set<Call> ourSteps = steps(series, outerCall, ours);
            Set<Call> usualSteps = steps(series, outerCall, unchanged);
            for (Call lookup : lookups(series, outerCall, List.of(ours, base))) {
                boolean triedAlone = ourSteps.contains(lookup) && usualSteps.contains(lookup);
                for (RuleChange change : changes.computeIfAbsent(lookup.withBytes(0), parts::changesIn)) {
                    // A rule that is tried alone skips the sizes that are only there because one of the set's new rules
                    // ends at them.
                    if (!change.range().contains(lookup.bytes())
                            || (triedAlone && !usualSizes.contains(cell.bytes()))) {
                        continue;
                    }
                    List<LoadedSet> sets = new ArrayList<>(
                            triedAlone
                                    ? alone.computeIfAbsent(change, _ -> withAndWithout(change, parts, parts.base()))
                                    : amongOurs.computeIfAbsent(
                                            change, _ -> withAndWithout(change, parts, parts.ours())));
                    // The rule that a call looks up first answers for the whole call. So it must also be no slower than
                    // the base, today's set and the default.
                    sets.addAll(lookup.equals(outerCall) ? List.of(base, today, lineup.standard()) : List.of());
                    for (Style style : styles(series, outerCall, lookup)) {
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

    /**
     * Returns the calling styles in which to try the rule that {@code lookup} finds. In the style groups, the
     * communicators spread over all hosts of their job, so han's steps have other rank counts than in a plain call.
     * That style is therefore tried only for a rule of the call's own rank count.
     */
    private List<Style> styles(Series series, Call outerCall, Call lookup) {
        return Stream.concat(
                        Stream.of(Style.PLAIN),
                        lineup.styles(series, outerCall.bytes()).stream().filter(styles))
                .filter(style -> style != Style.GROUPS || lookup.ranks() == outerCall.ranks())
                .toList();
    }

    /**
     * Pairs the first set with each of the other sets, which are the references. The key is the reference's index, from
     * 0. A reference is left out if it runs the same code as the first set or as an earlier reference.
     */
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

    /**
     * Returns the further calls that a call makes under a set: han's steps, and the collectives that its algorithm
     * calls.
     */
    private Set<Call> steps(Series series, Call call, LoadedSet set) {
        return lineup.route(set, series, call.bytes())
                .calls()
                .skip(1)
                .map(Route::call)
                .collect(toSet());
    }

    /**
     * Returns every call for which Open MPI looks up a rule when this call runs under any of the sets. han can pass a
     * call on to tuned, so each call is also listed as tuned looks it up.
     */
    private Set<Call> lookups(Series series, Call call, List<LoadedSet> sets) {
        Set<Call> lookups = new LinkedHashSet<>();
        sets.forEach(set -> lineup.route(set, series, call.bytes())
                .calls()
                .map(Route::call)
                .forEach(each -> lookups.addAll(List.of(each, each.inTuned()))));
        return lookups;
    }

    /**
     * Returns two versions of {@code setting}: first with the rule's block as the challenger has it, and then with that
     * block as it was before the change.
     */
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

    /**
     * Returns the sizes of a rule that a piece of a curve speaks for. They reach to just short of the pairings on both
     * sides of the piece, or to the rule's end where there is no such pairing. For example, if 4, 8 and 16 KiB were
     * timed, a piece at 8 KiB speaks for all sizes above 4 and below 16 KiB. A piece that times a process-wide variable
     * speaks for the whole rule.
     */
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
