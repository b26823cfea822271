package colltune.tune;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.decide.Assessment;
import colltune.decide.Crossover;
import colltune.decide.Fit;
import colltune.decide.Gains;
import colltune.decide.Profile;
import colltune.execute.Crosstalk;
import colltune.execute.LegalityCheck;
import colltune.execute.Proof;
import colltune.execute.Runner;
import colltune.execute.Testbed;
import colltune.model.Candidate;
import colltune.model.Han;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A run's steps in order: legal calls; the stages, which find and verify rules; the proof; the figures. Collectives that
 * others call have the first stage, so the others are tuned on top of their rules.
 */
public final class Tuning {
    /** The share of the progress bar that the stages take. */
    private static final double STAGES = 0.85;

    private final Settings settings;
    private final Schedule schedule;
    private final RunState state;
    private final Progress progress;
    private final Map<Series, List<Crossover>> crossovers = new TreeMap<>();
    private final Map<Collective, Coverage> coverage = new EnumMap<>(Collective.class);
    private final SortedMap<String, RuleTable> optInRules = new TreeMap<>();
    private final List<String> checks = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    private Tuning(RunState state, Schedule schedule, Progress progress) {
        this.state = state;
        this.settings = state.settings();
        this.schedule = schedule;
        this.progress = progress;
    }

    /** Finds out whether teams may work side by side. The journal may hold what was measured before the run was resumed. */
    public static Tuning prepare(
            Testbed testbed, Settings settings, StagingArea staging, Journal journal, long seed, Progress progress) {
        Schedule schedule = new Schedule(testbed, settings);
        Crosstalk.Finding crosstalk = Crosstalk.of(testbed, schedule.shapes(), settings.grid(), schedule.deadline(0.2));
        Tuning tuning = new Tuning(
                new RunState(
                        testbed.withSideBySide(crosstalk == Crosstalk.Finding.HARMLESS),
                        settings,
                        schedule,
                        staging,
                        journal,
                        seed),
                schedule,
                progress);
        if (crosstalk == Crosstalk.Finding.DISTURBING) {
            tuning.notes.add(
                    "Small jobs on separate hosts may disturb each other here, so they were measured in turn.");
        }
        return tuning;
    }

    /** What the verification showed, in words. */
    public List<String> checks() {
        return checks;
    }

    /** What was left out, and why. */
    public List<String> notes() {
        return notes;
    }

    /** {@code transport} is the winner of a race of MCA sets, which the testbed already uses. */
    public Sets run(McaSet transport) {
        List<Integer> skipped = settings.rankCounts().stream()
                .filter(ranks -> schedule.shapes().stream().noneMatch(shape -> shape.ranks() == ranks))
                .toList();
        if (!skipped.isEmpty()) {
            notes.add("The budget was too short to measure and verify " + Texts.list(skipped) + " ranks.");
        }
        checkLegality();
        Han han = state.testbed().han();
        Set<Integer> hanRanks = IntStream.rangeClosed(
                        2, schedule.shapes().getLast().ranks())
                .filter(ranks -> state.layouts(ranks).stream().anyMatch(han::serves))
                .boxed()
                .collect(toCollection(TreeSet::new));
        Version version = state.testbed().platform().version();
        RuleTable table = state.withoutBarred(runStages(new Deployment(RuleTable.EMPTY, version, hanRanks, transport)));
        boolean complete = state.hadEnoughTime() && skipped.isEmpty();
        if (!state.hadEnoughTime()) {
            notes.add(
                    table.isEmpty()
                            ? "The budget was too short to verify any rule, so this does not show that the default is best."
                            : "The budget cut the measuring short, so the opt-in sets may add nothing. A longer one may find more rules.");
        }
        Set<Integer> measured = state.wholeCounts();
        Deployment top = new Deployment(
                table,
                version,
                hanRanks.stream()
                        .filter(ranks -> table.hasRules(ranks) || measured.contains(ranks))
                        .collect(toCollection(TreeSet::new)),
                transport);
        SortedMap<String, Deployment> optIn = new TreeMap<>();
        Stream.concat(
                        Stream.of(Sets.COMMUTATIVE),
                        Sets.layouts(schedule.shapes()).stream().map(Sets::folder))
                .forEach(name -> optIn.put(
                        name,
                        top.with(table.overlay(state.withoutBarred(optInRules.getOrDefault(name, RuleTable.EMPTY))
                                .withoutClashes(table)))));
        prove(top, optIn);
        Fit fit = new Fit(state.journal(), state.testbed().platform(), han);
        RuleTable withheld = Sets.withheld(fit, settings.assumed());
        Gains gains = assess(top, optIn, withheld);
        noteLostHosts();
        return new Sets(
                fit,
                settings.assumed(),
                top,
                optIn,
                withheld,
                crossovers,
                gains,
                coverage,
                state.conditions().realSizeUpTo(),
                complete && schedule.shapes().stream().allMatch(state.testbed().runner()::fits));
    }

    private void checkLegality() {
        progress.step("trying each algorithm on awkward but legal calls", 0);
        for (LegalityCheck.Finding finding :
                LegalityCheck.run(state.testbed(), schedule.shapes(), settings.collectives(), settings.assumed())) {
            if (finding.status().disqualifies()) {
                notes.add("Left out " + finding + ".");
            }
            state.bar(new Observation(
                    Observation.SEARCH,
                    Point.of(new Series(finding.collective(), schedule.shapes().getLast()), Style.PLAIN, 0),
                    Candidate.of(finding.choice()),
                    state.journal().nextLaunch(),
                    finding.status(),
                    Double.NaN));
        }
        checks.add(
                "every algorithm in the sets is right on this installation for derived datatypes, calls in place, zero and uneven counts and changing roots");
    }

    /** Returns the top-level rules. */
    private RuleTable runStages(Deployment empty) {
        RuleTable top = RuleTable.EMPTY;
        int proposed = 0;
        int points = 0;
        int done = 0;
        int all = settings.collectives().size();
        for (List<Collective> collectives : Collective.stages(settings.collectives())) {
            Progress part = progress.part(STAGES * done / all, STAGES * (done + collectives.size()) / all);
            done += collectives.size();
            Stage stage =
                    new Stage(state, collectives, empty.with(top), schedule.deadline(done == all ? 1 : 0.5), part);
            stage.run();
            top = state.withoutBarred(top.overlay(stage.top()));
            stage.optIn().forEach((name, rules) -> optInRules.merge(name, rules, RuleTable::overlay));
            crossovers.putAll(stage.crossovers());
            collectives.forEach(collective -> coverage.put(collective, stage.coverage()));
            proposed += stage.proposed();
            points += stage.points();
        }
        if (proposed > 0) {
            checks.add(Texts.count(proposed, "fitted rule") + " ran against the default in fresh launches, at " + points
                    + " points in all calling styles; what did not win, or lost in any style, was taken out");
        }
        if (!state.passedAtRealSize().isEmpty()) {
            checks.add("the file did as well in jobs of just " + Texts.list(state.passedAtRealSize()) + " ranks");
        }
        List<Integer> checked = checkedCounts().filter(top::hasRules).toList();
        if (!checked.isEmpty()) {
            checks.add("rules that were predicted for unmeasured rank counts won on " + Texts.list(checked) + " ranks");
        }
        int realSize = state.conditions().realSizeUpTo();
        if (realSize > 0) {
            notes.add(
                    "Rules did worse in a job of just " + realSize
                            + " ranks than inside a larger one, and were taken out. Any further measuring up to that size had launches of its own.");
        }
        return top;
    }

    private Stream<Integer> checkedCounts() {
        return coverage.values().stream()
                .flatMap(own -> own.checked().stream())
                .distinct()
                .sorted();
    }

    private void prove(Deployment top, Map<String, Deployment> optIn) {
        progress.step("proving that the rules are in effect", STAGES);
        List<Shape> measured = state.conditions().shapes();
        Set<Collective> ordered = Arrays.stream(Collective.values())
                .filter(each -> settings.collectives().contains(each)
                        || !Collections.disjoint(each.inner(), settings.collectives()))
                .collect(toCollection(TreeSet::new));
        List<Proof.Subject> subjects = new ArrayList<>(List.of(new Proof.Subject(
                top,
                state.staging().stage(top),
                Stream.concat(measured.stream(), checkedCounts().flatMap(ranks -> state.layouts(ranks).stream()))
                        .toList(),
                ordered)));
        for (Map.Entry<String, Deployment> set : optIn.entrySet()) {
            RuleTable own = set.getValue().table().except(top.table());
            List<Shape> touched = measured.stream()
                    .filter(shape -> Sets.serves(set.getKey(), shape) && own.hasRules(shape.ranks()))
                    .toList();
            if (touched.isEmpty()) {
                continue;
            }
            if (schedule.affordsProofs(subjects.size() + 1)) {
                subjects.add(new Proof.Subject(
                        set.getValue(),
                        state.staging().stage(set.getValue()),
                        touched,
                        set.getKey().equals(Sets.COMMUTATIVE) ? List.of() : settings.collectives()));
            } else {
                notes.add("The budget was too short to verify more rules for " + set.getKey()
                        + "/, so it equals the top-level set.");
                set.setValue(top);
            }
        }
        checks.addAll(new Proof(state.testbed(), settings.grid(), state.staging())
                .prove(subjects)
                .describe());
    }

    private Gains assess(Deployment top, Map<String, Deployment> optIn, RuleTable withheld) {
        List<Profile> profiles = new ArrayList<>();
        List<List<Collective>> stages = Collective.stages(settings.collectives());
        RuleTable widest = top.table().overlay(withheld);
        for (int i = 0; i < stages.size(); i++) {
            List<Collective> earlier =
                    stages.subList(0, i).stream().flatMap(List::stream).toList();
            Assessment assessment = new Assessment(
                    state.conditions(),
                    stages.get(i),
                    series -> Stream.concat(
                                    Stream.of(top.table(), widest),
                                    optIn.entrySet().stream()
                                            .filter(set -> Sets.serves(set.getKey(), series.shape()))
                                            .map(set -> set.getValue().table()))
                            .toList(),
                    state.staging().stage(top.with(top.table().only(earlier))));
            state.run(
                    assessment,
                    schedule.lastDeadline(1.0 / (stages.size() - i)),
                    progress.part(0.92 + 0.08 * i / stages.size(), 0.92 + 0.08 * (i + 1) / stages.size()),
                    "timing the final rules on");
            profiles.addAll(assessment.profiles(state.journal()));
        }
        return new Gains(profiles);
    }

    private void noteLostHosts() {
        Runner runner = state.testbed().runner();
        List<Shape> unfit =
                schedule.shapes().stream().filter(shape -> !runner.fits(shape)).toList();
        if (!runner.lostHosts().isEmpty()) {
            notes.add("Nothing would start on " + Texts.list(runner.lostHosts()) + ", so the run went on without."
                    + (unfit.isEmpty()
                            ? ""
                            : " Only what was verified before that has rules for: "
                                    + unfit.stream().map(String::valueOf).collect(joining("; ")) + "."));
        }
    }
}
