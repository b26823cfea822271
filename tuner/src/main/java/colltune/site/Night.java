package colltune.site;

import colltune.decide.KeptReason;
import colltune.decide.SetPlan;
import colltune.execute.SlowHosts;
import colltune.execute.Testbed;
import colltune.model.Failure;
import colltune.model.JobMix;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.rules.Deployment;
import colltune.stats.Budgets;
import colltune.store.Event;
import colltune.store.Json;
import colltune.store.NightNote;
import colltune.store.RunFolder;
import colltune.tune.Session;
import colltune.tune.Settings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;

/**
 * The steps of one night, after {@link Nightly} has locked the site and checked the command. The night first replaces a
 * release that is damaged, unsafe or out of date, and leaves out slow hosts. It times the deployed rules, and withdraws
 * the rules that lose. It tunes the series that are due, if any, and publishes better rules. Last, it proves that jobs
 * get the release.
 *
 * <p>Each change is published as soon as it is known, so a withdrawal stays in effect even if a later step fails.
 */
record Night(
        Site site, Publisher publisher, Machine machine, Session session, Settings settings, Nightly.Options options) {
    /**
     * What became of the series that were due.
     *
     * @param outcome the outcome of the night's run; empty if the night tuned nothing
     * @param run the name of the run's folder
     */
    private record Tuned(Optional<Session.Outcome> outcome, String run, Promotion.Decision decision) {
        /** Returns the series in which some message sizes kept the default because their times were too noisy. */
        List<String> noisy() {
            return outcome.stream()
                    .flatMap(ended -> ended.summary().results().stream())
                    .filter(result -> result.ranges().stream()
                            .anyMatch(range -> range.reason().equals(KeptReason.TOO_NOISY.toString())))
                    .map(result -> result.series().toString())
                    .toList();
        }

        static final Tuned NOTHING = new Tuned(Optional.empty(), "", Promotion.Decision.keep("", Set.of()));
    }

    private Testbed testbed() {
        return session.preflight().testbed();
    }

    Nightly.Result run(Progress progress) throws IOException {
        Optional<ReleaseSets> found =
                Site.exists(site.path()) ? StoredRelease.setsIfWhole(site, site.currentId()) : Optional.empty();
        publisher.makeSound(settings.assumed(), options.needsApproval());
        site.storeJobMix(settings.jobMix());
        PastNights past = PastNights.of(site, session.installation(), session.describe(settings));

        SortedMap<String, Double> slowHosts = SlowHosts.find(
                testbed(),
                settings.shapes().getLast().ppn() > 0 ? machine.allocation().hosts() : 0,
                Budgets.LOOKING * settings.budget());
        List<Shape> jobs = jobsWithout(slowHosts.keySet());
        LargeJobRules large = LargeJobRules.of(past, publisher.newest(), settings);
        TuningQueue queue = new TuningQueue(
                series(jobs.stream().filter(job -> !large.cover(job.ranks())).toList()), past, options.retuneAfter());
        DeployedRuleCheck check = DeployedRuleCheck.run(
                testbed(),
                settings,
                layouts(settings, past).toCheck(jobs),
                publisher.deployed(),
                publisher.candidate(),
                queue,
                options.seed(),
                progress);
        publisher.withdraw(sets -> Withdrawal.ofLosers(sets, check.losing(), settings.grid(), past.measured()));

        TuningBatch batch = TuningBatch.of(queue, check, testbed(), settings, progress);
        Tuned tuned = batch.taken().isEmpty()
                ? Tuned.NOTHING
                : tune(
                        batch.settings(),
                        past,
                        large,
                        check.allTimed() && publisher.newest().hasTheTransportOf(publisher.deployed()),
                        progress);

        Promotion.Decision decision = tuned.decision();
        NightFindings findings = findings(queue, check, batch, tuned, slowHosts, large);
        Event event = publisher.publish(
                decision.promoted().isEmpty()
                        ? Event.Kind.KEPT
                        : options.needsApproval() ? Event.Kind.CANDIDATE : Event.Kind.PROMOTED,
                jobs.isEmpty()
                        ? "no rank count can be measured without the slow hosts"
                        : reason(decision, findings.shortfall(), check.allTimed()),
                decision.promoted(),
                decision.removed(),
                findings);
        if (tuned.outcome().isPresent()) {
            note(
                    tuned.outcome().get(),
                    tuned.run(),
                    event.kind() == Event.Kind.PROMOTED,
                    event.release(),
                    (event.kind() == Event.Kind.CANDIDATE
                                    ? "its rules went into candidate " + event.candidate() + ", because "
                                    : "")
                            + event.reason());
        }

        progress.step("proving that jobs get the release");
        // A rollback may have brought back a release that this night's settings did not write.
        if (site.currentId().equals(event.release()) && publisher.isUpToDate()) {
            new ReleaseProof(site, Site.CURRENT, machine, testbed(), settings, publisher.partition())
                    .prove(event.release(), publisher.deployed(), event.number());
        }
        if (!event.candidate().isEmpty() && site.candidateId().equals(event.candidate())) {
            proveCandidate(event);
        }
        return result(event, found, tuned);
    }

    /**
     * Proves that jobs can get the candidate, and drops a candidate that fails the proof. Any failure fails the night.
     */
    private void proveCandidate(Event event) throws IOException {
        try {
            new ReleaseProof(site, Site.CANDIDATE, machine, testbed(), settings, publisher.partition())
                    .prove(event.candidate(), publisher.newest(), event.number());
        } catch (Failure e) {
            // A launch that does not start says nothing against the candidate.
            if (e.exitCode() == Failure.CHECK) {
                publisher.dropCandidate("Open MPI did not obey it");
            }
            throw e;
        }
    }

    /** Collects what the night's log shows. {@code found} are the sets that were current when the night began. */
    private Nightly.Result result(Event event, Optional<ReleaseSets> found, Tuned tuned) throws IOException {
        ReleaseSets deployed = publisher.deployed();
        String candidate = site.candidateId();
        JobMix jobs = site.jobMix();
        Optional<JobMix.Served> served = deployed.serving(jobs);
        return new Nightly.Result(
                event.kind(),
                event.reason(),
                event.release(),
                publisher.withdrawn(),
                event.drift(),
                event.slowHosts(),
                event.problems(),
                site.path().toString(),
                event.run().isEmpty() ? "" : site.runs().folder(event.run()).toString(),
                tuned.outcome().map(Session.Outcome::summary),
                deploy(SetPlan.TOP),
                deployGuarded(),
                event.shortfall().outOfTime(),
                event.shortfall().unfinished(),
                Changes.between(found.orElse(deployed.withoutRules()), deployed),
                deployed.rules(SetPlan.TOP),
                deployed.addedByTheGuard(),
                publisher
                        .candidate()
                        .map(waiting -> new Nightly.Waiting(
                                candidate,
                                Deployment.sourcing(site.path()
                                        .resolve(Site.CANDIDATE)
                                        .resolve(waiting.gainsFromTheGuard() ? SetPlan.GUARDED : SetPlan.TOP)),
                                Changes.between(deployed, waiting),
                                waiting.serving(jobs))),
                event.untimed(),
                tuned.noisy(),
                served.map(JobMix.Served::share),
                served.map(JobMix.Served::largestUnserved));
    }

    /**
     * Leaves the slow hosts out, and returns the jobs that tonight can still measure. A rank count is kept only if all
     * its layouts fit on the remaining hosts.
     */
    private List<Shape> jobsWithout(Set<String> slowHosts) {
        boolean usable = slowHosts.isEmpty() || testbed().executor().leaveOut(slowHosts);
        return settings.shapes().stream()
                .filter(shape -> usable
                        && settings.layouts().of(shape.ranks()).stream()
                                .allMatch(testbed().executor()::fits))
                .toList();
    }

    private List<Series> series(List<Shape> jobs) {
        return settings.collectives().stream()
                .flatMap(collective -> jobs.stream().map(shape -> new Series(collective, shape)))
                .filter(settings.grid()::wants)
                .toList();
    }

    private ServedLayouts layouts(Settings timed, PastNights past) throws IOException {
        return new ServedLayouts(testbed(), timed, publisher.newest(), past.measured());
    }

    /**
     * Makes a run that starts from the current release or, if one waits, from the candidate, and decides whether to
     * promote the run's sets. Two other changes are published here at once: the withdrawal of algorithms that the run
     * barred, and offering unchanged rules to more jobs. With {@code --approve manual}, the wider offer waits for
     * approval too.
     *
     * @param part the night's settings, narrowed to the series that tonight tunes
     * @param allTimed whether tonight has timed all the rules that the run starts from
     */
    private Tuned tune(Settings part, PastNights past, LargeJobRules large, boolean allTimed, Progress progress)
            throws IOException {
        String run = site.runs().next();
        List<RolledBackRules> rolledBack = RolledBackRules.in(site, session.installation(), publisher.deployed());
        Session.Outcome outcome;
        try (RunFolder folder = RunFolder.open(site.runs().folder(run), false)) {
            outcome = session.tuneAside(
                    folder, part, publisher.newest().toBeat(rolledBack, past.measured(), large::cover));
        }
        // This note stays only if the night fails before it publishes its decision.
        note(outcome, run, false, "", "the night ended before its rules were judged");
        publisher.withdraw(
                sets -> Withdrawal.ofBarred(sets, outcome.sets().fit().journal()));

        ReleaseSets deployed = publisher.newest();
        String incumbent = !site.candidateId().isEmpty()
                ? "candidate " + site.candidateId()
                : deployed.isEmpty() ? "the default" : "release " + site.currentId();
        Promotion promotion = new Promotion(part, outcome, deployed, incumbent, rolledBack);
        Promotion.Decision decision =
                deployed.top().transport().equals(outcome.sets().top().transport())
                        ? promotion.withTheSameTransport(layouts(part, past), allTimed)
                        : promotion.withAnotherTransport(
                                testbed(), site.staging(), Budgets.NIGHT_JUDGED * settings.budget(), progress);
        if (decision.promoted().isEmpty() && allTimed) {
            // The deployed rules have held in all of tonight's layouts, and tonight's own were no better.
            ReleaseSets wider = layouts(settings, past).widened(outcome.sets());
            String reason =
                    "the same rules, now for " + wider.audience(SetPlan.TOP).describe();
            if (!wider.equals(deployed) && options.needsApproval()) {
                decision = decision.promoting(wider, reason);
            } else if (!wider.equals(deployed)) {
                publisher.republish(wider, reason);
            }
        }
        return new Tuned(Optional.of(outcome), run, decision);
    }

    private NightFindings findings(
            TuningQueue queue,
            DeployedRuleCheck check,
            TuningBatch batch,
            Tuned tuned,
            Map<String, Double> slowHosts,
            LargeJobRules large)
            throws IOException {
        Set<Integer> cutShort = tuned.decision().cutShort();
        Event.Shortfall shortfall =
                batch.shortfall(cutShort, testbed().executor().now(), check.allTimed());
        Map<String, Map<Long, Double>> ofTheRun = Drift.baseline(
                tuned.outcome().map(outcome -> outcome.sets().fit().allTimes()).orElse(List.of()), settings.grid());
        Map<String, Map<Long, Double>> baseline = new LinkedHashMap<>(check.baseline());
        baseline.putAll(ofTheRun);
        // A new layout stays due until the deployed rules have been timed in it, because its jobs get no set before
        // that.
        Set<Integer> unserved =
                check.allTimed() ? Set.of() : layouts(settings, queue.past()).newLayouts();
        return new NightFindings(
                tuned.run(),
                tuned.outcome().map(outcome -> outcome.summary().speedup()).orElse(check.speedup()),
                Drift.between(queue.past().all(), baseline),
                baseline,
                queue.past().settings(),
                batch.taken().stream()
                        .filter(series -> testbed().executor().fits(series.shape())
                                && !cutShort.contains(series.shape().ranks())
                                && !unserved.contains(series.shape().ppn()))
                        .map(String::valueOf)
                        .filter(ofTheRun::containsKey)
                        .toList(),
                queue.toSettle(tuned.decision().inDoubt(), shortfall),
                slowHosts.entrySet().stream()
                        .map(host -> host.getKey() + ", whose links take " + Texts.factor(host.getValue())
                                + " as long as the others'")
                        .toList(),
                SiteHealth.problems(site, options.root()),
                shortfall,
                large.ages(queue.past(), publisher.deployed(), baseline, check.losing()));
    }

    private static String reason(Promotion.Decision decision, Event.Shortfall shortfall, boolean allTimed) {
        List<String> parts = new ArrayList<>();
        if (!decision.reason().isEmpty()) {
            parts.add(decision.reason());
        }
        if (!shortfall.unfinished().isEmpty()) {
            parts.add("the time ran out before "
                    + Texts.list(shortfall.unfinished().stream()
                            .map(name -> Series.parse(name).collective())
                            .distinct()
                            .toList())
                    + " had been tuned to the end, so the next night goes on");
        }
        if (!allTimed) {
            parts.add("the time ran out before all deployed rules were timed, so give the night a larger --budget");
        }
        return (parts.isEmpty() ? "nothing has changed, and the deployed rules hold" : String.join("; ", parts))
                + (decision.removed().isEmpty() ? "" : ". Withdrawn: " + String.join("; ", decision.removed()));
    }

    /** Writes into a run's folder and report whether the site took the run's rules, and why. */
    private void note(Session.Outcome outcome, String run, boolean promoted, String release, String reason)
            throws IOException {
        outcome.note(
                site.runs().folder(run),
                new NightNote(
                        Json.FORMAT,
                        site.path().toString(),
                        run,
                        promoted,
                        release,
                        reason,
                        deploy(SetPlan.TOP),
                        deployGuarded(),
                        Optional.empty(),
                        Optional.empty()));
    }

    /**
     * Returns the shell line with which jobs get their rules. The line names the {@code --site} folder, whose script
     * leads each job to the site for the job's partition. A site without a partition cannot be found that way, so the
     * line names the site itself.
     */
    private String deploy(String family) {
        return Deployment.sourcing((publisher.partition().isEmpty() ? site.path() : options.root())
                .resolve(Site.CURRENT)
                .resolve(family));
    }

    private Optional<String> deployGuarded() throws IOException {
        return publisher.deployed().gainsFromTheGuard() ? Optional.of(deploy(SetPlan.GUARDED)) : Optional.empty();
    }
}
