package colltune.site;

import colltune.decide.SetPlan;
import colltune.execute.SlowHosts;
import colltune.execute.Testbed;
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

/** A night's steps: make the release sound, time its rules and withdraw those that lose, tune what is due, publish, and prove it. */
record Night(
        Site site, Publisher publisher, Machine machine, Session session, Settings settings, Nightly.Options options) {
    /**
     * What became of the series that were due.
     *
     * @param outcome that of the run; empty if the night tuned nothing
     * @param run the name of its folder
     */
    private record Tuned(Optional<Session.Outcome> outcome, String run, Promotion.Decision decision) {
        static final Tuned NOTHING = new Tuned(Optional.empty(), "", Promotion.Decision.keep("", Set.of()));
    }

    private Testbed testbed() {
        return session.preflight().testbed();
    }

    Nightly.Result run(Progress progress) throws IOException {
        publisher.makeSound(settings.assumed());
        PastNights past = PastNights.of(site, session.installation(), session.describe(settings));

        SortedMap<String, Double> slowHosts = SlowHosts.find(
                testbed(),
                settings.shapes().getLast().ppn() > 0 ? machine.allocation().hosts() : 0,
                Budgets.LOOKING * settings.budget());
        List<Shape> jobs = jobsWithout(slowHosts.keySet());
        TuningQueue queue = new TuningQueue(series(jobs), past, options.retuneAfter());
        DeployedRuleCheck check = DeployedRuleCheck.run(
                testbed(),
                settings,
                layouts(settings, past).toCheck(jobs),
                publisher.deployed(),
                queue,
                options.seed(),
                progress.part(0, Budgets.LOOKING));
        publisher.withdraw(Withdrawal.ofLosers(publisher.deployed(), check.losing(), settings.grid(), past.measured()));

        TuningBatch batch = TuningBatch.of(queue, check, testbed(), settings, progress);
        Tuned tuned =
                batch.taken().isEmpty() ? Tuned.NOTHING : tune(batch.settings(), past, check.allTimed(), progress);

        Promotion.Decision decision = tuned.decision();
        NightFindings findings = findings(queue, check, batch, tuned, slowHosts);
        Event event = publisher.publish(
                decision.promoted().isPresent() ? Event.Kind.PROMOTED : Event.Kind.KEPT,
                queue.wanted().isEmpty()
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
                    event.reason());
        }

        progress.step("proving that jobs get the release", Budgets.NIGHT_JUDGED);
        // A rollback may have brought back a release that this night's settings did not write.
        if (site.currentId().equals(event.release()) && publisher.isUpToDate()) {
            new ReleaseProof(site, machine, testbed(), settings, publisher.partition())
                    .prove(event.release(), publisher.deployed(), event.number());
        }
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
                deploy(SetPlan.TOP),
                deployGuarded(),
                event.shortfall().outOfTime(),
                event.shortfall().unfinished());
    }

    /** Leaves the slow hosts out, and returns the shapes of the rank counts that still fit in all their layouts. */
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
        return new ServedLayouts(testbed(), timed, publisher.deployed(), past.measured());
    }

    /** A run with the deployed release as the set to beat. */
    private Tuned tune(Settings part, PastNights past, boolean allTimed, Progress progress) throws IOException {
        String run = site.runs().next();
        List<RolledBackRules> rolledBack = RolledBackRules.in(site, session.installation(), publisher.deployed());
        Session.Outcome outcome;
        try (RunFolder folder = RunFolder.open(site.runs().folder(run), false)) {
            outcome = session.tune(folder, part, publisher.deployed().toBeat(rolledBack, past.measured()));
        }
        note(outcome, run, false, "", "the night ended before its rules were judged");
        publisher.withdraw(
                Withdrawal.ofBarred(publisher.deployed(), outcome.sets().fit().journal()));

        ReleaseSets deployed = publisher.deployed();
        String incumbent = deployed.isEmpty() ? "the default" : "release " + site.currentId();
        Promotion promotion = new Promotion(part, outcome, deployed, incumbent, rolledBack);
        Promotion.Decision decision =
                deployed.top().transport().equals(outcome.sets().top().transport())
                        ? promotion.withTheSameTransport(layouts(part, past), allTimed)
                        : promotion.withAnotherTransport(
                                testbed(),
                                site.staging(),
                                Budgets.NIGHT_JUDGED * settings.budget(),
                                progress.part(Budgets.NIGHT_TUNED, Budgets.NIGHT_JUDGED));
        if (decision.promoted().isEmpty() && allTimed) {
            // The deployed rules have held in all of tonight's layouts, and tonight's own were no better.
            ReleaseSets wider = layouts(settings, past).widened(outcome.sets());
            if (!wider.equals(deployed)) {
                publisher.republish(
                        wider,
                        "the same rules, now for " + wider.audience(SetPlan.TOP).describe());
            }
        }
        return new Tuned(Optional.of(outcome), run, decision);
    }

    private NightFindings findings(
            TuningQueue queue, DeployedRuleCheck check, TuningBatch batch, Tuned tuned, Map<String, Double> slowHosts)
            throws IOException {
        Set<Integer> cutShort = tuned.decision().cutShort();
        Event.Shortfall shortfall =
                batch.shortfall(cutShort, testbed().executor().now(), check.allTimed());
        Map<String, Map<Long, Double>> ofTheRun = Drift.baseline(
                tuned.outcome().map(outcome -> outcome.sets().fit().profiles()).orElse(List.of()), settings.grid());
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
                shortfall);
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

    /** Tells a run's folder what the site made of it. */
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
                        deployGuarded()));
    }

    /** The line with which jobs get their rules. Without a partition, the site that was named cannot tell which jobs are this one's. */
    private String deploy(String family) {
        return Deployment.sourcing((publisher.partition().isEmpty() ? site.path() : options.root())
                .resolve(Site.CURRENT)
                .resolve(family));
    }

    private Optional<String> deployGuarded() throws IOException {
        return publisher.deployed().gainsFromTheGuard() ? Optional.of(deploy(SetPlan.GUARDED)) : Optional.empty();
    }
}
