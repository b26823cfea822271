package colltune.site;

import colltune.model.Failure;
import colltune.model.Journal;
import colltune.model.Progress;
import colltune.platform.Machine;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.Shell;
import colltune.rules.SiteRules;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.store.RunFolder;
import colltune.tune.Schedule;
import colltune.tune.Session;
import colltune.tune.Sets;
import colltune.tune.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * One night: withdraw what is void or unsafe, tune, and promote only on a significant gain. Until the command has passed every
 * check that can refuse it, nothing changes but the record of a failure.
 */
public final class Nightly {
    /** The share of a budget that tuning may take; the contest gets the rest. */
    private static final double TUNING = 0.65;

    /** What the night did. {@code decision} is {@code promoted} or {@code kept}; withdrawals come on top of either. */
    public record Result(
            Event.Kind decision,
            String reason,
            String release,
            List<String> withdrawn,
            List<String> drift,
            String run,
            String deploy) {}

    /** Finds the installation and the hosts, leaving out the parameters of a release. */
    public interface Finder {
        Machine without(Optional<McaSet> release) throws IOException;
    }

    /** The part of a night that depends on the command line. */
    public interface Work {
        Result on(Machine machine) throws IOException;
    }

    private final Site site;
    private final Consumer<String> warnings;
    private final List<String> withdrawn = new ArrayList<>();
    private Map<String, String> identity = Map.of();
    private SiteRules siteRules = SiteRules.NONE;
    private boolean accepted;

    public Nightly(Site site, Consumer<String> warnings) {
        this.site = site;
        this.warnings = warnings;
    }

    /** Finds the installation and does the work on it. However that ends, it enters the history and the metrics. */
    public Result run(Finder finder, int keep, Work work) throws IOException {
        try {
            // The night may itself run under the current release, which must not pass for the cluster's own settings.
            Machine machine = finder.without(
                    Site.exists(site.path())
                            ? Optional.of(site.releases().parameters(site.current()))
                            : Optional.empty());
            identity = machine.identity();
            return work.on(machine);
        } catch (Failure | IOException | UncheckedIOException e) {
            recordFailure(e);
            throw e;
        } finally {
            tidy(keep);
        }
    }

    private void recordFailure(Exception failure) {
        try {
            if (Site.exists(site.path())) {
                var _ = site.record(
                        Event.Kind.FAILED,
                        String.valueOf(failure.getMessage()).lines().findFirst().orElse(""),
                        site.current(),
                        identity,
                        Site.Night.NONE);
            }
        } catch (IOException e) {
            warnings.accept("warning: could not add the failure to the history: " + Failure.describe(e));
        }
    }

    /** What is published stays published, even if this fails. */
    private void tidy(int keep) {
        try {
            if (Site.exists(site.path())) {
                if (accepted) {
                    site.runs().prune(keep, site.history());
                }
                Overview.write(site);
            }
        } catch (IOException e) {
            warnings.accept("warning: could not update the index, the metrics or the old runs: " + Failure.describe(e));
        }
    }

    /** Checks the command against the cluster, then tunes and decides. */
    public Result tune(Machine machine, Settings settings, long seed, Progress progress) throws IOException {
        Session session = new Session(
                machine,
                settings,
                site.staging(),
                file -> file.toAbsolutePath().normalize().startsWith(site.path()),
                seed,
                progress.part(0, TUNING));
        identity = session.installation();
        siteRules = session.preflight().testbed().platform().site();
        // Refuses a hopeless budget.
        var _ = new Schedule(session.preflight().testbed(), settings, TUNING);
        accepted = true;
        try {
            return night(machine, settings, session, seed, progress);
        } catch (Failure e) {
            // The site may have changed by now, so the exit code must not say that the command was refused.
            throw e.exitCode() == Failure.USAGE ? Failure.machine(String.valueOf(e.getMessage())) : e;
        }
    }

    private Result night(Machine machine, Settings settings, Session session, long seed, Progress progress)
            throws IOException {
        if (!Site.exists(site.path())) {
            Deployment none = noRules(machine);
            site.point(site.releases()
                    .add(
                            new ReleaseSets(none, new TreeMap<>(Map.of(Sets.COMMUTATIVE, none))),
                            machine.installation(),
                            identity));
        }
        withdrawIfChanged(machine);
        withdraw(machine, new Unsafe(machine.installation().version(), settings.assumed()));
        Disk.closedToOthers(site.path())
                .ifPresent(closed -> progress.note(
                        "warning: other users cannot enter " + closed + ", so their jobs cannot read this site"));

        Path run = site.runs().next();
        Session.Outcome outcome;
        try (RunFolder folder = RunFolder.open(run, false)) {
            outcome = session.tune(folder, TUNING * settings.budget());
        }
        Journal journal = outcome.sets().fit().journal();
        withdraw(
                machine,
                (_, collective, choice) -> journal.bars(collective, choice)
                        ? Optional.of("tonight's run barred its algorithm, which hung, crashed or was wrong")
                        : Optional.empty());
        Map<String, Map<Long, Double>> baseline = Drift.baseline(outcome.sets().fit(), settings.grid());
        List<Event> comparable = site.history().stream()
                .filter(event -> event.installation().equals(identity))
                .toList();
        Site.Night night = new Site.Night(
                Numbering.name(run), outcome.summary().speedup(), Drift.between(comparable, baseline), baseline);
        Promotion.Decision decision = new Promotion(
                        site, session.preflight().testbed(), settings, identity, site.staging(), seed)
                .decide(outcome.sets(), run, progress.part(TUNING, 1));
        withdrawn.addAll(decision.withdrawn());
        Release release = decision.kind() == Event.Kind.KEPT ? site.current() : release(machine, decision.sets());
        Event event = site.record(decision.kind(), decision.reason(), release, identity, night);
        return new Result(
                event.kind() == Event.Kind.PROMOTED ? Event.Kind.PROMOTED : Event.Kind.KEPT,
                event.reason(),
                event.release(),
                withdrawn,
                night.drift(),
                run.toString(),
                ". "
                        + Shell.quote(site.path()
                                .resolve(Site.CURRENT)
                                .resolve(Deployment.SCRIPT)
                                .toString()));
    }

    private void withdrawIfChanged(Machine machine) throws IOException {
        ReleaseSets deployed = site.releases().sets(site.current());
        List<String> changes = site.current().changesTo(identity);
        if (!deployed.isEmpty() && !changes.isEmpty()) {
            // Job scripts may name an opt-in set, so its folder stays.
            publishWithdrawal(
                    machine,
                    deployed.map((_, _) -> noRules(machine)),
                    List.of("all rules of every set, because the installation changed: " + String.join("; ", changes)));
        }
    }

    private void withdraw(Machine machine, Merge.Objection objection) throws IOException {
        Merge.Result rest = Merge.bar(site.releases().sets(site.current()), objection);
        if (!rest.removed().isEmpty()) {
            publishWithdrawal(machine, rest.sets(), rest.removed());
        }
    }

    private void publishWithdrawal(Machine machine, ReleaseSets rest, List<String> reasons) throws IOException {
        var _ = site.record(
                Event.Kind.WITHDRAWN, String.join("; ", reasons), release(machine, rest), identity, Site.Night.NONE);
        withdrawn.addAll(reasons);
    }

    private Release release(Machine machine, ReleaseSets sets) throws IOException {
        return site.releases()
                .add(
                        sets.map((_, set) -> new Deployment(set.table(), set.target(), siteRules, set.transport())),
                        machine.installation(),
                        site.current().continuedOn(identity));
    }

    private Deployment noRules(Machine machine) {
        return new Deployment(RuleTable.EMPTY, machine.installation().version(), siteRules, McaSet.EMPTY);
    }
}
