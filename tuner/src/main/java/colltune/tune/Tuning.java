package colltune.tune;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Collective;
import colltune.decide.Audit;
import colltune.decide.Deployed;
import colltune.decide.Duel;
import colltune.decide.EvidenceCache;
import colltune.decide.FitData;
import colltune.decide.Lineup;
import colltune.decide.RivalContest;
import colltune.decide.Scope;
import colltune.decide.Search;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.execute.Crosstalk;
import colltune.execute.Executor;
import colltune.execute.LegalityCheck;
import colltune.execute.Proof;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Candidate;
import colltune.model.Conditions;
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
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Budgets;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeSet;
import java.util.function.ToIntFunction;

/**
 * Makes a run's measurements and finds its rules. {@link #run} calls the steps in order: try the legal calls, search,
 * verify, race any rival component, time the final rules, and prove that Open MPI obeys the files.
 *
 * <p>Every run that launches ranks passes through here, whether for {@code tune}, a night or a fix in
 * {@code investigate}. A {@link Session} has checked the cluster before, and afterwards writes the resulting
 * {@link Sets} to the run's folder. A shape is a rank count with the most ranks on one host.
 */
public final class Tuning {
    private final Settings settings;
    private final Schedule schedule;
    private final StagingArea staging;
    private final Deployed deployed;
    private final long seed;
    private final Progress progress;
    private final Executor executor;
    private final EvidenceCache cache;
    private final Communicators communicators;
    private final List<SetPlan> plans;
    private final RunNotes notes = new RunNotes();

    /** For each set whose files were written for a launch, the MCA parameters that load those files. */
    private final Map<Deployment, McaSet> staged = new HashMap<>();

    private Testbed testbed;
    private Conditions conditions;
    private boolean hadEnoughTime = true;

    /** Becomes false if the proof finds that the guard does not act here. The guarded sets then get no new rules. */
    private boolean guardActs = true;

    /**
     * Plans the run, and throws if the budget is too short. In a resumed run, the executor's journal already has times.
     */
    public Tuning(
            Testbed testbed, Settings settings, StagingArea staging, Deployed deployed, long seed, Progress progress) {
        this.testbed = testbed;
        this.settings = settings;
        this.staging = staging;
        this.deployed = deployed;
        this.seed = seed;
        this.progress = progress;
        executor = testbed.executor();
        cache = new EvidenceCache(executor.journal());
        schedule = new Schedule(testbed, settings);
        communicators = Communicators.of(testbed, settings, schedule.jobs(), deployed.measured());
        conditions = communicators.conditions(executor::fits, deployed.frozen());
        // A set such as ppn-8 can be faster than its parent only by ignoring the communicators that other layouts have.
        // So it is not planned if its jobs have all measured communicators, unless it is already deployed.
        plans = SetPlan.all(settings.assumed(), communicators.served(), conditions::layout).stream()
                .filter(plan -> plan.ppn() == 0
                        || deployed.sets().containsKey(plan.folder())
                        || !conditions.shapes().stream().allMatch(plan::uses))
                .toList();
    }

    /** What was verified, and what was left out. */
    public RunNotes notes() {
        return notes;
    }

    /** The rank counts for which the budget was too short, so that a longer one may find more rules. */
    public Set<Integer> unfinished() {
        return hadEnoughTime ? schedule.skipped() : settings.rankCounts();
    }

    /**
     * Runs all steps, and returns the proven sets. The testbed must already use {@code transport}, the settings that
     * {@code --explore} has found, and must give the rivals a lower priority than tuned.
     */
    public Sets run(McaSet transport, Optional<Rivals> rivals) {
        try {
            Crosstalk.Finding crosstalk =
                    Crosstalk.of(testbed, conditions.shapes(), settings.grid(), schedule.deadline(Budgets.LOOKING));
            testbed = testbed.withSideBySide(crosstalk == Crosstalk.Finding.HARMLESS);
            notes.crosstalk(crosstalk);
            tryLegalCalls();
            Selection selection = select(schedule.deadline(rivals.isPresent() ? Budgets.BEFORE_RIVALS : 1));
            Selection.Outcome outcome = selection.outcome();
            RuleTable verified = outcome.top();
            boolean guardedRules = outcome.tables().entrySet().stream()
                    .anyMatch(set ->
                            Guard.isGuarded(set.getKey()) && !set.getValue().equals(verified));
            Optional<RivalContest.Result> contest = rivals.map(own -> contest(verified, own));
            Testbed underTheFiles = testbed.with(loading(verified));
            hadEnoughTime &= new Rounds(underTheFiles, progress, "timing the final rules on")
                    .runAndStay(List.of(selection.closing()), schedule.closingDeadline(guardedRules));
            McaSet rivalsAsTheyAre = contest.filter(RivalContest.Result::rivalsStay)
                    .map(own -> own.rivals().originalPriorities())
                    .orElse(McaSet.EMPTY);
            Sets sets;
            do {
                sets = sets(selection, transport, contest);
            } while (!prove(
                    new FinalProof(testbed.with(rivalsAsTheyAre), settings, schedule.jobs(), selection.scope(), sets)));
            notes.rules(sets, selection.scope());
            notes.budget(schedule.skipped(), hadEnoughTime, sets.top().table().isEmpty());
            notes.faults(executor, schedule.jobs());
            return sets;
        } finally {
            executor.endLaunch();
        }
    }

    private void tryLegalCalls() {
        progress.step("trying each algorithm on awkward but legal calls");
        bar(LegalityCheck.run(testbed, schedule.jobs(), settings.collectives(), settings.assumed()));
    }

    /**
     * Keeps the algorithms that failed a legal call out of all rules. Each fault enters the journal, so that a later
     * fit of the measurements bars the algorithm too.
     */
    private void bar(List<LegalityCheck.Finding> findings) {
        notes.legalCalls(findings);
        Journal journal = executor.journal();
        for (LegalityCheck.Finding finding : findings) {
            if (!finding.choice().isDefault() && !journal.bars(finding.collective(), finding.choice())) {
                journal.add(
                        new Observation(
                                Observation.SEARCH,
                                Point.of(
                                        new Series(
                                                finding.collective(),
                                                schedule.jobs().getLast()),
                                        Style.PLAIN,
                                        0),
                                Candidate.of(finding.choice()),
                                journal.nextLaunch(),
                                finding.status(),
                                Double.NaN),
                        executor.type());
            }
        }
    }

    /**
     * Searches and verifies, and returns the verified rules. If the budget stops the search, only the top-level set
     * gets rules, and only at measured rank counts.
     *
     * <p>Both steps are repeated in two cases. One is that small jobs turn out to need launches of their own. The other
     * is that the search stopped to leave time for the verification, which then left enough time over.
     */
    private Selection select(double end) {
        Optional<Selection> earlier = Optional.empty();
        double searchEnd = share(Budgets.SEARCHING, end);
        while (true) {
            Lineup lineup = new Lineup(conditions, seed);
            FitData fit = new FitData(cache, conditions);
            int firstLaunch = executor.journal().nextLaunch();
            boolean searched = new Rounds(testbed, progress, "measuring")
                    .runAndStay(
                            Phase.of(conditions).stream()
                                    .map(phase -> new Search(lineup, fit, phase, plans, deployed))
                                    .toList(),
                            Math.min(searchEnd, end - schedule.leastToVerify()));
            executor.endLaunch();
            if (!searched && earlier.isPresent() && executor.journal().nextLaunch() == firstLaunch) {
                // The time that was left over is too short for the search's next step.
                return earlier.get();
            }
            double began = executor.now();
            Selection selection = new Selection(
                    lineup,
                    new Scope(
                            conditions,
                            ranks -> deployed.frozen().test(ranks) ? List.of() : communicators.of(ranks),
                            searched,
                            deployed.measured()),
                    cache,
                    searched ? plans : plans.subList(0, 1),
                    deployed);
            boolean verified = new Rounds(testbed, progress, "verifying")
                    .run(selection.verification(), share(Budgets.VERIFYING, end));
            selection = verified ? selection : earlier.orElse(selection);
            hadEnoughTime = searched && verified;
            boolean holds = holdsAtRealSize(selection.outcome().top(), end);
            double verifying = executor.now() - began;
            searchEnd = holds ? end - Budgets.ROOM_TO_VERIFY * verifying : share(Budgets.SEARCHING, end);
            if (holds
                    && (searched || !verified || searchEnd < executor.now() + verifying / Thresholds.LEAST_LAUNCHES)) {
                return selection;
            }
            earlier = holds ? Optional.of(selection) : Optional.empty();
        }
    }

    /** Returns the deadline of a step that may take this part of the time from now until {@code end}. */
    private double share(double part, double end) {
        return executor.now() + part * (end - executor.now());
    }

    /**
     * Whether the rules for small rank counts also hold in jobs of just that many ranks. So far, small jobs were timed
     * on a part of a large job's ranks, to save launches.
     *
     * <p>Of the rank counts with rules inside each large job, the smallest and the middle one get launches of their
     * own. If the rules for 8 ranks are slower there, all rank counts up to 8 are marked to be measured anew at their
     * real size.
     */
    private boolean holdsAtRealSize(RuleTable table, double deadline) {
        SortedMap<Shape, List<Shape>> jobs = testbed.jobs().of(conditions.shapes());
        List<Series> inside = conditions.series().stream()
                .filter(series -> !conditions.needsRealSize(series.shape()) && !jobs.containsKey(series.shape()))
                .filter(series -> !table.block(conditions.call(series, 0)).equals(RuleTable.FENCE))
                .toList();
        NavigableSet<Integer> counts = new TreeSet<>();
        for (List<Shape> held : jobs.values()) {
            List<Integer> own = inside.stream()
                    .map(Series::shape)
                    .filter(held::contains)
                    .map(Shape::ranks)
                    .distinct()
                    .sorted()
                    .toList();
            counts.addAll(own.isEmpty() ? own : List.of(own.getFirst(), own.get(own.size() / 2)));
        }
        Audit audit = new Audit(new Lineup(conditions.withRealSizeUpTo(Integer.MAX_VALUE), seed), cache, "check", 1);
        for (int ranks : counts) {
            audit.add(
                    SetPlan.TOP,
                    table,
                    inside.stream()
                            .filter(series -> series.shape().ranks() == ranks)
                            .toList(),
                    _ -> false);
        }
        hadEnoughTime &= new Rounds(testbed, progress, "checking small jobs on").run(audit, deadline);
        ToIntFunction<Audit.Finding> ranks = finding -> finding.series().shape().ranks();
        OptionalInt failed = audit.findings().stream()
                .filter(finding -> finding.verdict().showsHarm() || Verdict.isSlower(finding.atWorst()))
                .mapToInt(ranks)
                .max();
        failed.ifPresentOrElse(
                most -> {
                    notes.worseAtRealSize(most);
                    conditions = conditions.withRealSizeUpTo(most);
                },
                () -> notes.asGoodAtRealSize(audit.findings().stream()
                        .mapToInt(ranks)
                        .distinct()
                        .sorted()
                        .boxed()
                        .toList()));
        return failed.isEmpty();
    }

    /**
     * Writes a table's rules files, and returns the MCA parameters that load them. The transport is not among those.
     */
    private McaSet loading(RuleTable table) {
        return staged.computeIfAbsent(testbed.platform().unchanged().with(table), staging::stage);
    }

    /** Races tuned with these rules against the rival components. The rivals keep their priority unless tuned wins. */
    private RivalContest.Result contest(RuleTable table, Rivals rivals) {
        Duel duel = RivalContest.duel(
                testbed.conditions(settings.grid(), settings.collectives(), schedule.jobs()),
                executor.journal(),
                rivals,
                loading(table),
                loading(RuleTable.EMPTY),
                "rivals-" + Integer.toHexString(table.toString().hashCode()));
        hadEnoughTime &= new Rounds(testbed, progress, "racing " + rivals + " on").run(duel, schedule.deadline(1));
        return new RivalContest.Result(rivals, duel.outcome());
    }

    /**
     * Assembles the sets from the verified rules, without any algorithm that has been barred since. If the rivals stay,
     * their collectives get no rules.
     */
    private Sets sets(Selection selection, McaSet transport, Optional<RivalContest.Result> contest) {
        Selection.Outcome outcome = selection.outcome();
        List<Collective> steerable = Arrays.stream(Collective.values())
                .filter(collective -> contest.filter(own -> own.rivalsStay()
                                && own.rivals().affect(testbed.platform().version(), collective))
                        .isEmpty())
                .toList();
        Map<String, RuleTable> tables = new LinkedHashMap<>();
        for (SetPlan plan : plans) {
            RuleTable table = plan.isGuarded() && !guardActs
                    ? deployed.unproven(plan, tables)
                    : outcome.tables()
                            .getOrDefault(
                                    plan.folder(),
                                    deployed.unjudged(plan, tables.getOrDefault(plan.parent(), RuleTable.EMPTY)));
            tables.put(
                    plan.folder(),
                    selection.fit().policy(plan).withoutBarred(table).only(steerable));
        }
        Deployment top = testbed.platform()
                .unchanged()
                .with(requireNonNull(tables.get(SetPlan.TOP)))
                .with(transport.with(contest.filter(own -> !own.rivalsStay())
                        .map(own -> own.rivals().lowered())
                        .orElse(McaSet.EMPTY)));
        return new Sets(
                selection.fit(),
                plans,
                top,
                new Selection.Outcome(tables, outcome.failed(), outcome.decisions(), outcome.crossovers()),
                Sets.audiences(
                        tables.keySet(),
                        schedule.jobs(),
                        shape -> conditions.layout(shape).perHost()),
                selection.gains(),
                selection.worst(top.table()),
                Coverage.of(selection.fit(), executor::fits, selection.scope()::predicted),
                conditions.shapes().stream()
                        .filter(shape -> !schedule.jobs().contains(shape))
                        .collect(toSet()),
                contest,
                ProgramSavings.of(selection, tables),
                hadEnoughTime
                        && schedule.skipped().isEmpty()
                        && schedule.jobs().stream().allMatch(executor::fits));
    }

    /**
     * Proves the sets. Returns false if they must be assembled again, because the guard does not act or a guarded
     * algorithm has failed a legal call.
     *
     * <p>The last closing launch is still running. It serves the first proof, unless the rules have changed since it
     * began.
     */
    private boolean prove(FinalProof proof) {
        progress.step("proving that the rules are in effect");
        Deployment top = testbed.platform().unchanged().with(proof.sets().top().table());
        Proof.Result shown = proof.withoutTheGuard(loading(top.table()));
        if (guardActs && proof.hasGuardedRules()) {
            progress.step("trying the guarded set on awkward but legal calls");
            McaSet guarded = staging.stageGuarded(top.with(proof.sets().table(SetPlan.GUARDED)), top);
            guardActs = proof.guardActs(guarded);
            if (!guardActs) {
                notes.guardDoesNotAct();
                return false;
            }
            int faults = executor.journal().faults().size();
            bar(proof.legalCalls(guarded));
            if (executor.journal().faults().size() > faults) {
                return false;
            }
            notes.guard(proof.underTheGuard(guarded));
        }
        notes.proof(shown);
        return true;
    }
}
