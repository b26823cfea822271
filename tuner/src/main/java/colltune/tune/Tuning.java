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

/** A run's steps in order: try the legal calls, search, judge and trim, take the figures, and prove the files. */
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
    private final Map<Deployment, McaSet> staged = new HashMap<>();
    private Testbed testbed;
    private Conditions conditions;
    private boolean hadEnoughTime = true;
    private boolean guardActs = true;

    /** The executor's journal may hold what was measured before the run was resumed. */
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
        // A layout whose jobs have every communicator that is measured can gain nothing from a set of its own.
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

    /** The testbed already uses {@code transport}, the winner of a race of MCA sets, and has lowered any rivals. */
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

    /** A fault enters the journal, so that a later fit of the measurements bars the algorithm too. */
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
     * Searches and verifies. It does so again if small jobs turn out to need launches of their own, or if the search had to stop for
     * a verification that then left time over. After a search that had to stop, only the top-level set gets rules, at measured counts.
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

    private double share(double part, double end) {
        return executor.now() + part * (end - executor.now());
    }

    /**
     * Small jobs are timed inside the largest one. In each such job, this takes the smallest count with rules and the
     * middle one, and times them in launches of their own. If the rules of one are slower there, all counts up to it are
     * measured anew, each at its real size.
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

    /** The parameters that load a table's files. The transport is in the base of every launch already. */
    private McaSet loading(RuleTable table) {
        return staged.computeIfAbsent(testbed.platform().unchanged().with(table), staging::stage);
    }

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

    /** Rivals that stay keep their collectives, which then get no rules. */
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
     * Returns false if the sets must be worked out again, because of what a job with the guard has shown. The last closing
     * launch is still running, and serves the first proof if the closing launches have changed nothing.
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
