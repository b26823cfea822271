package colltune.tune;

import colltune.algorithms.Owner;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Collective;
import colltune.decide.Crossover;
import colltune.decide.Fit;
import colltune.decide.Gains;
import colltune.decide.Profile;
import colltune.decide.RivalContest;
import colltune.execute.Crosstalk;
import colltune.execute.LegalityCheck;
import colltune.execute.Proof;
import colltune.execute.Executor;
import colltune.execute.Testbed;
import colltune.model.Candidate;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Phase;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Rivals;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * A run's steps in order: legal calls; the stages, which find and verify rules; the proof; the figures. Each phase has a stage, on top of the rules of the earlier ones.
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
    private final List<Phase> phases;
    private final OptInRules optInRules;
    private final Set<Shape> checkedShapes = new TreeSet<>();
    private final List<String> checks = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private final Set<Integer> unfinished = new TreeSet<>();
    private List<Summary.Application> applications = List.of();
    private RuleTable harmful = RuleTable.EMPTY;

    private Tuning(RunState state, Schedule schedule, Progress progress) {
        this.state = state;
        this.settings = state.settings();
        this.schedule = schedule;
        this.progress = progress;
        phases = Phase.of(
                settings.collectives(),
                state.conditions().shapes(),
                state.testbed().han());
        optInRules = new OptInRules(state, Sets.layouts(schedule.shapes()));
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

    /** What the sets should save each profiled program. */
    public List<Summary.Application> applications() {
        return applications;
    }

    /** The rank counts for which the budget was too short, so that a longer one may find more rules. */
    public Set<Integer> unfinished() {
        return unfinished;
    }

    /** What was left out, and why. */
    public List<String> notes() {
        return notes;
    }

    /** The testbed already uses {@code transport}, the winner of a race of MCA sets, and has lowered any rivals. */
    public Sets run(McaSet transport, Optional<Rivals> rivals) {
        List<Integer> skipped = settings.rankCounts().stream()
                .filter(ranks -> schedule.shapes().stream().noneMatch(shape -> shape.ranks() == ranks))
                .toList();
        if (!skipped.isEmpty()) {
            notes.add("The budget was too short to measure and verify " + Texts.list(skipped) + " ranks.");
        }
        if (!state.conditions().shapes().containsAll(state.steps().shapes())) {
            notes.add("The budget was too short to tune the communicators of han's steps.");
        }
        checkLegality();
        Deployment found = state.testbed().unchanged().with(transport);
        found = found.with(state.withoutBarred(runStages(found, rivals.isPresent() ? 0.7 : 1)));
        Optional<RivalContest.Result> contest =
                rivals.isPresent() ? Optional.of(contest(found, rivals.get())) : Optional.empty();
        Optional<Rivals> staying =
                contest.filter(result -> result.objection().isPresent()).map(RivalContest.Result::rivals);
        Predicate<Collective> steerable =
                collective -> staying.filter(each -> each.affect(collective)).isEmpty();
        RuleTable table = found.table()
                .only(settings.collectives().stream().filter(steerable).toList());
        Deployment top = found.with(table)
                .with(transport.with(rivals.filter(_ -> staying.isEmpty())
                        .map(Rivals::lowered)
                        .orElse(McaSet.EMPTY)));
        SortedMap<String, Deployment> optIn =
                optInRules.sets(top, steerable, () -> schedule.deadline(0.7), progress.part(STAGES, STAGES));
        boolean complete = state.hadEnoughTime() && skipped.isEmpty();
        unfinished.addAll(state.hadEnoughTime() && !schedule.leavesOutSteps() ? skipped : settings.rankCounts());
        if (!state.hadEnoughTime()) {
            notes.add(
                    table.isEmpty()
                            ? "The budget was too short to verify any rule, so this does not show that the default is best."
                            : "The budget cut the measuring short, so the opt-in sets may add nothing. A longer one may find more rules.");
        }
        prove(state.testbed().with(staying.map(Rivals::asTheyAre).orElse(McaSet.EMPTY)), top, optIn);
        Fit fit = new Fit(
                state.journal(),
                state.testbed().platform(),
                state.testbed().han(),
                state.conditions().grid().demand());
        RuleTable withheld = Sets.withheld(
                        fit, settings.assumed(), state.steps().shared(table))
                .only(settings.collectives().stream().filter(steerable).toList());
        applications = new Outlook(state, top, optIn, withheld)
                .run(share -> schedule.lastDeadline(0.6 * share), progress.part(0.92, 0.92));
        Gains gains = assess(top, optIn, withheld);
        noteLostHosts();
        noteFaultsOfDefault();
        return new Sets(
                fit,
                settings.assumed(),
                top,
                optIn,
                Sets.audiences(
                        optIn.keySet(), schedule.shapes(), state.conditions().perHost()),
                state.steps().shared(table),
                withheld,
                harmful,
                crossovers,
                gains,
                coverage,
                Set.copyOf(schedule.stepShapes()),
                contest,
                state.conditions().realSizeUpTo(),
                complete && schedule.shapes().stream().allMatch(state.testbed().executor()::fits));
    }

    private RivalContest.Result contest(Deployment set, Rivals rivals) {
        RivalContest contest = new RivalContest(
                state.testbed().conditions(settings.grid(), schedule.shapes()),
                settings.collectives(),
                rivals,
                state.testbed().base(),
                state.loading(set),
                state.seed() + set.table().toString().hashCode());
        state.run(contest, schedule.deadline(0.9), progress.part(0.7 * STAGES, STAGES), "racing " + rivals + " on");
        return contest.result(state.journal());
    }

    private void checkLegality() {
        progress.step("trying each algorithm on awkward but legal calls", 0);
        List<LegalityCheck.Finding> findings = LegalityCheck.run(
                state.testbed(), state.staging(), schedule.shapes(), settings.collectives(), settings.assumed());
        for (LegalityCheck.Finding finding : findings) {
            if (finding.choice().isDefault()) {
                notes.add("The default itself " + finding.deed() + " in a legal " + finding.collective() + " with "
                        + finding.kind() + ". No algorithm got that call right, so none is left out for it.");
                continue;
            }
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
                "every algorithm in the sets is right on this installation for derived datatypes, calls in place, zero and uneven counts and changing roots"
                        + (findings.stream()
                                        .anyMatch(finding -> finding.choice().isDefault())
                                ? ", apart from the calls that the default fails too"
                                : ""));
    }

    /** Returns the top-level rules. The stages take a share of the time left, of which a phase under han gets a double part. */
    private RuleTable runStages(Deployment empty, double share) {
        RuleTable top = RuleTable.EMPTY;
        RuleTable tied = RuleTable.EMPTY;
        int proposed = 0;
        int points = 0;
        ToIntFunction<Phase> weight = phase -> phase.underHan() ? 2 : 1;
        double all = phases.stream().mapToInt(weight).sum() / share;
        int done = 0;
        for (Phase phase : phases) {
            int own = weight.applyAsInt(phase);
            Stage.Result result = new Stage(
                            state, phase, empty.with(top), optInRules, schedule.deadline(own / (all - done)))
                    .run(progress.part(STAGES * done / all, STAGES * (done + own) / all));
            done += own;
            top = state.withoutBarred(top.overlay(result.top()));
            tied = tied.overlay(result.tied());
            harmful = harmful.overlay(result.harmful());
            crossovers.putAll(result.crossovers());
            phase.collectives()
                    .forEach(collective -> coverage.merge(
                            collective,
                            result.coverage().of(collective, state.conditions().grid()),
                            Coverage::and));
            checkedShapes.addAll(state.layouts(phase, result.coverage().checked()));
            proposed += result.proposed();
            points += result.points();
        }
        RuleTable used = top.except(state.steps().unused(tied, top));
        optInRules.holdForSteps(top.except(used));
        top = used;
        if (proposed > 0) {
            checks.add(Texts.count(proposed, "fitted rule") + " ran against the default in fresh launches, at " + points
                    + " points in all calling styles; what did not win, or lost in any style, was taken out");
        }
        if (!state.passedAtRealSize().isEmpty()) {
            checks.add("the file did as well in jobs of just " + Texts.list(state.passedAtRealSize()) + " ranks");
        }
        List<Integer> checked = checkedShapes.stream()
                .map(Shape::ranks)
                .distinct()
                .filter(top::hasRules)
                .toList();
        if (!checked.isEmpty()) {
            checks.add("rules that were predicted for unmeasured rank counts won on " + Texts.list(checked) + " ranks");
        }
        int realSize = state.conditions().realSizeUpTo();
        if (realSize > 0) {
            notes.add(
                    "Some rules did worse from their file, in a job of just " + realSize
                            + " ranks, than in the verification, and were taken out. Any further measuring up to that size had launches of its own.");
        }
        return top;
    }

    private void prove(Testbed testbed, Deployment top, Map<String, Deployment> optIn) {
        progress.step("proving that the rules are in effect", STAGES);
        List<Shape> measured = state.conditions().shapes();
        Set<Collective> ordered = Arrays.stream(Collective.values())
                .filter(each -> settings.collectives().contains(each)
                        || !Collections.disjoint(each.inner(), settings.collectives()))
                .filter(each -> top.site().keepsOrder(each, top.target()))
                .collect(toCollection(TreeSet::new));
        List<Proof.Subject> subjects = new ArrayList<>(List.of(new Proof.Subject(
                top,
                state.staging().stage(top),
                Stream.concat(measured.stream(), checkedShapes.stream()).toList(),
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
                        set.getKey().equals(Sets.COMMUTATIVE)
                                ? List.of()
                                : settings.collectives().stream()
                                        .filter(ordered::contains)
                                        .toList()));
            } else {
                notes.add("The budget was too short to verify more rules for " + set.getKey()
                        + "/, so it equals the top-level set.");
                set.setValue(top);
                unfinished.addAll(settings.rankCounts());
            }
        }
        checks.addAll(new Proof(testbed, settings.grid(), state.staging())
                .prove(subjects)
                .describe());
    }

    private Gains assess(Deployment top, Map<String, Deployment> optIn, RuleTable withheld) {
        List<Profile> profiles = new ArrayList<>();

        RuleTable widest = top.table().overlay(withheld);
        for (int i = 0; i < phases.size(); i++) {
            Assessment assessment = new Assessment(
                    state.conditions(),
                    phases.get(i),
                    series -> Stream.concat(
                                    Stream.of(top.table(), widest),
                                    optIn.entrySet().stream()
                                            .filter(set -> Sets.serves(set.getKey(), series.shape()))
                                            .map(set -> set.getValue().table()))
                            .toList(),
                    state.loading(phases.get(i).below(top, state.testbed().platform())));
            state.run(
                    assessment,
                    schedule.lastDeadline(1.0 / (phases.size() - i)),
                    progress.part(0.92 + 0.08 * i / phases.size(), 0.92 + 0.08 * (i + 1) / phases.size()),
                    "timing the final rules on");
            profiles.addAll(assessment.profiles(state.journal()));
        }
        RuleTable forSteps = top.table().layer(Owner.TUNED);
        StepGains steps = new StepGains(
                state.conditions(),
                settings.collectives(),
                forSteps,
                state.testbed().base(),
                state.loading(top.with(forSteps)));
        state.run(steps, schedule.lastDeadline(1), progress.part(1, 1), "timing the final rules on");
        return new Gains(profiles, steps.terms(state.journal()));
    }

    /** These come first, as the terminal shows only a few notes. */
    private void noteFaultsOfDefault() {
        for (Observation fault : state.journal().faultsOfDefault()) {
            notes.addFirst("The default itself " + fault.status().deed() + " in " + fault.point()
                    + ". No algorithm is blamed or compared where the default fails.");
        }
    }

    private void noteLostHosts() {
        Executor executor = state.testbed().executor();
        List<Shape> unfit =
                schedule.shapes().stream().filter(shape -> !executor.fits(shape)).toList();
        if (!executor.lostHosts().isEmpty()) {
            notes.add("Nothing would start on " + Texts.list(executor.lostHosts()) + ", so the run went on without."
                    + (unfit.isEmpty()
                            ? ""
                            : " Only what was verified before that has rules for: "
                                    + unfit.stream().map(String::valueOf).collect(joining("; ")) + "."));
        }
    }
}
