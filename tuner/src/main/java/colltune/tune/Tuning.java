package colltune.tune;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.decide.Assessment;
import colltune.decide.Coverage;
import colltune.decide.Crossover;
import colltune.decide.Fit;
import colltune.decide.Gains;
import colltune.decide.Profile;
import colltune.decide.Search;
import colltune.decide.Verification;
import colltune.execute.Executor;
import colltune.execute.LegalityCheck;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.model.Candidate;
import colltune.model.Conditions;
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
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A run's steps in order: legal calls; then search, fit and verification; the opt-in sets; the proof; the figures.
 * Collectives that others call go through the middle part first, so the others are tuned on top of their rules.
 */
public final class Tuning {
    /** The share of a stage's time that the search may take; the verification gets the rest. */
    private static final double SEARCHING = 0.58;

    /** The share of the progress bar that the top-level set takes. */
    private static final double MAIN_PART = 0.8;

    private final Testbed testbed;
    private final Settings settings;
    private final StagingArea staging;
    private final Journal journal;
    private final Executor executor;
    private final Schedule schedule;
    private final long seed;
    private final Progress progress;
    private final Map<Series, List<Crossover>> crossovers = new TreeMap<>();
    private final List<String> checks = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private boolean enough = true;

    /** The journal may hold what was measured before the run was resumed. */
    public Tuning(
            Testbed testbed, Settings settings, StagingArea staging, Journal journal, long seed, Progress progress) {
        this.testbed = testbed;
        this.settings = settings;
        this.staging = staging;
        this.journal = journal;
        this.executor = new Executor(testbed, journal);
        this.schedule = new Schedule(testbed, settings);
        this.seed = seed;
        this.progress = progress;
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
        List<Shape> shapes = schedule.shapes();
        List<Integer> skipped = settings.rankCounts().stream()
                .filter(ranks -> shapes.stream().noneMatch(shape -> shape.ranks() == ranks))
                .toList();
        if (!skipped.isEmpty()) {
            notes.add("The budget was too short to measure and verify " + Texts.list(skipped)
                    + " ranks, so they keep the default.");
        }
        checkLegality();
        Set<Integer> hanRanks =
                shapes.stream().filter(testbed.han()::serves).map(Shape::ranks).collect(toCollection(TreeSet::new));
        Deployment measured =
                tuneStages(new Deployment(RuleTable.EMPTY, testbed.platform().version(), hanRanks, transport));
        if (!enough) {
            notes.add(
                    measured.table().isEmpty()
                            ? "The budget was too short to verify any rule, so this does not show that the default is best."
                            : "The budget cut the measuring short. A longer one may find more rules.");
        }
        Fit fit = fit();
        Deployment top = measured.with(measured.table().overlay(coverGaps(measured)));
        SortedMap<String, Deployment> optIn = optIn(fit, measured, top);
        optIn.replaceAll((_, set) -> withoutBarred(set));
        top = withoutBarred(top);

        progress.step("proving that the rules are in effect", 0.9);
        Set<Collective> ordered = Arrays.stream(Collective.values())
                .filter(each -> settings.collectives().contains(each)
                        || !Collections.disjoint(each.inner(), settings.collectives()))
                .collect(toCollection(TreeSet::new));
        checks.addAll(prove(top, conditions().shapes(), ordered).describe());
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
                enough && skipped.isEmpty() && conditions().shapes().equals(shapes));
    }

    private Conditions conditions() {
        return testbed.conditions(settings.grid(), schedule.shapes());
    }

    private Fit fit() {
        return new Fit(journal, testbed.platform(), testbed.han());
    }

    /** A failure enters the journal, so that a later fit of the measurements bars the algorithm too. */
    private void checkLegality() {
        progress.step("trying each algorithm on awkward but legal calls", 0);
        for (LegalityCheck.Finding finding :
                LegalityCheck.run(testbed, schedule.shapes(), settings.collectives(), settings.assumed())) {
            if (finding.status().disqualifies()) {
                notes.add("Left out " + finding + ".");
            }
            bar(new Observation(
                    Observation.SEARCH,
                    Point.of(new Series(finding.collective(), schedule.shapes().getLast()), Style.PLAIN, 0),
                    Candidate.of(finding.choice()),
                    journal.nextLaunch(),
                    finding.status(),
                    Double.NaN));
        }
        checks.add(
                "every algorithm in the sets is right on this installation for derived datatypes, calls in place, zero and uneven counts and changing roots");
    }

    private void bar(Observation fault) {
        if (!journal.bars(fault.collective(), fault.candidate().forced())) {
            journal.add(fault, settings.grid().type());
        }
    }

    private Deployment withoutBarred(Deployment set) {
        return set.with(
                set.table().map((collective, choice) -> journal.bars(collective, choice) ? Choice.DEFAULT : choice));
    }

    /** The top-level set, for the measured rank counts. */
    private Deployment tuneStages(Deployment empty) {
        Deployment top = empty;
        int proposed = 0;
        int points = 0;
        int done = 0;
        int all = settings.collectives().size();
        for (List<Collective> stage : Collective.stages(settings.collectives())) {
            Progress part = progress.part(MAIN_PART * done / all, MAIN_PART * (done + stage.size()) / all);
            done += stage.size();
            boolean last = done == all;
            enough &= executor.run(
                    new Search(conditions(), stage, settings.assumed(), staging.stage(top)),
                    schedule.deadline((last ? 1 : 0.5) * SEARCHING),
                    part.part(0, 0.7),
                    "measuring");
            List<Shape> shapes = conditions().shapes();
            // A block serves all layouts of its rank count, so one that has lost a layout with a host gets no rules.
            Set<Integer> whole = shapes.stream().map(Shape::ranks).collect(toSet());
            schedule.shapes().stream()
                    .filter(shape -> !shapes.contains(shape))
                    .forEach(shape -> whole.remove(shape.ranks()));
            Fit.Result fitted = fit().rules(
                            settings.assumed(),
                            series -> stage.contains(series.collective())
                                    && shapes.contains(series.shape())
                                    && whole.contains(series.shape().ranks()));
            Verification.Result verified =
                    verify(top, fitted.table(), shapes, schedule.deadline(last ? 1 : 0.3), part.part(0.7, 1));
            top = withoutBarred(top.with(top.table().overlay(verified.kept())));
            crossovers.putAll(fitted.crossovers());
            proposed += fitted.table().ruleCount();
            points += verified.points();
        }
        if (proposed > 0) {
            checks.add(Texts.count(proposed, "fitted rule") + " ran against the default in fresh launches, at " + points
                    + " points in all calling styles; what did not win, or lost in any style, was taken out");
        }
        return top;
    }

    private Verification.Result verify(
            Deployment trusted, RuleTable proposed, List<Shape> shapes, double deadline, Progress part) {
        Verification verification =
                new Verification(conditions(), testbed.base(), trusted, proposed, shapes, staging::stage, seed);
        enough &= executor.run(verification, deadline, part, "verifying");
        Verification.Result result = verification.result(journal);
        result.faults().forEach(this::bar);
        return result;
    }

    private Proof.Result prove(Deployment set, List<Shape> shapes, Collection<Collective> ordered) {
        return new Proof(testbed, settings.grid(), staging).prove(set, staging.stage(set), shapes, ordered);
    }

    /** Rules for unmeasured rank counts. One such count is verified, and only what held there is kept. */
    private RuleTable coverGaps(Deployment top) {
        RuleTable gaps = Coverage.between(
                top.table(),
                schedule.shapes().stream().map(Shape::ranks).collect(toCollection(TreeSet::new)),
                top.target());
        Optional<Integer> sample = Coverage.sample(
                gaps,
                ranks -> settings.layouts().of(ranks).stream()
                        .anyMatch(shape -> !testbed.han().serves(shape)));
        List<Shape> tried = sample.map(settings.layouts()::of).orElse(List.of());
        if (tried.isEmpty() || !schedule.affords(tried)) {
            return RuleTable.EMPTY;
        }
        RuleTable covered = Coverage.asHeld(
                gaps,
                verify(top, gaps, tried, schedule.deadline(0.5), progress.part(MAIN_PART, 0.85))
                        .kept(),
                sample.orElseThrow());
        if (!covered.isEmpty()) {
            checks.add("rules for the rank counts between the measured ones also won on " + sample.orElseThrow()
                    + " ranks");
        }
        return covered;
    }

    /** Each opt-in set is the top-level one, plus what holds under its condition. */
    private SortedMap<String, Deployment> optIn(Fit fit, Deployment measured, Deployment top) {
        SortedMap<String, Deployment> sets = new TreeMap<>();
        List<Shape> shapes = schedule.shapes();
        sets.put(
                Sets.COMMUTATIVE,
                extend(
                        Sets.COMMUTATIVE,
                        top,
                        fit.needing(Assumption.COMMUTATIVE, settings.assumed()),
                        shapes,
                        List.of()));
        for (int ppn : Sets.layouts(shapes)) {
            List<Shape> layout =
                    shapes.stream().filter(shape -> shape.ppn() == ppn).toList();
            // Where a rank count has just this layout, the top-level set has already had its try.
            RuleTable own = fit.rules(
                            settings.assumed(),
                            series -> layout.contains(series.shape())
                                    && shapes.stream()
                                                    .filter(shape -> shape.ranks()
                                                            == series.shape().ranks())
                                                    .count()
                                            > 1)
                    .table();
            // One variable serves all rules of a set, so a layout's rules must make do with the top-level set's values.
            RuleTable fitting = own.except(own.except(testbed.platform().complete(own, top.variables())));
            sets.put(
                    Sets.folder(ppn),
                    extend(Sets.folder(ppn), top, fitting.except(measured.table()), layout, settings.collectives()));
        }
        return sets;
    }

    private Deployment extend(
            String name, Deployment top, RuleTable more, List<Shape> shapes, List<Collective> ordered) {
        List<Shape> touched = shapes.stream()
                .filter(shape -> more.collectives().keySet().stream()
                        .anyMatch(collective ->
                                !more.block(collective, shape.ranks()).equals(RuleTable.FENCE)))
                .toList();
        if (touched.isEmpty()) {
            return top;
        }
        if (!schedule.affords(touched)) {
            notes.add(
                    "The budget was too short to verify more rules for " + name + "/, so it equals the top-level set.");
            return top;
        }
        RuleTable held = verify(
                        top, more, touched, schedule.deadline(1) - schedule.reserve(touched), progress.part(0.85, 0.9))
                .kept();
        Deployment extended = withoutBarred(top.with(top.table().overlay(held)));
        if (!held.isEmpty()) {
            var _ = prove(extended, touched, ordered);
        }
        return extended;
    }

    private Gains assess(Deployment top, Map<String, Deployment> optIn, RuleTable withheld) {
        List<Profile> profiles = new ArrayList<>();
        List<List<Collective>> stages = Collective.stages(settings.collectives());
        for (int i = 0; i < stages.size(); i++) {
            List<Collective> earlier =
                    stages.subList(0, i).stream().flatMap(List::stream).toList();
            Assessment assessment = new Assessment(
                    conditions(),
                    stages.get(i),
                    series -> Stream.concat(
                                    Stream.of(top.table(), top.table().overlay(withheld)),
                                    optIn.entrySet().stream()
                                            .filter(set -> Sets.serves(set.getKey(), series.shape()))
                                            .map(set -> set.getValue().table()))
                            .toList(),
                    staging.stage(top.with(top.table().only(earlier))));
            var _ = executor.run(
                    assessment,
                    schedule.lastDeadline(1.0 / (stages.size() - i)),
                    progress.part(0.92 + 0.08 * i / stages.size(), 0.92 + 0.08 * (i + 1) / stages.size()),
                    "timing the final rules on");
            profiles.addAll(assessment.profiles(journal));
        }
        return new Gains(profiles);
    }

    private void noteLostHosts() {
        List<Shape> unfit = schedule.shapes().stream()
                .filter(shape -> !testbed.runner().fits(shape))
                .toList();
        if (!testbed.runner().lostHosts().isEmpty()) {
            notes.add("Nothing would start on " + Texts.list(testbed.runner().lostHosts())
                    + ", so the run went on without."
                    + (unfit.isEmpty()
                            ? ""
                            : " Only what was verified before that has rules for: "
                                    + unfit.stream().map(String::valueOf).collect(joining("; ")) + "."));
        }
    }
}
