package colltune.site;

import colltune.diagnose.Machine;
import colltune.launch.LaunchOptions;
import colltune.measure.Failure;
import colltune.measure.Progress;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.store.RunFolder;
import colltune.store.Staging;
import colltune.tune.Session;
import colltune.tune.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** One night: withdraw what is void, tune, and promote only on a significant gain. */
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

    /** The part of a night that depends on the command line. */
    public interface Work {
        Result on(Machine machine) throws IOException;
    }

    private final Site site;
    private final Consumer<String> warnings;
    private final List<String> withdrawn = new ArrayList<>();
    private Map<String, String> identity = Map.of();

    public Nightly(Site site, Consumer<String> warnings) {
        this.site = site;
        this.warnings = warnings;
    }

    /** Finds the installation and does the work on it. However that ends, it enters the history and the metrics. */
    public Result run(LaunchOptions options, long start, int keep, Work work) throws IOException {
        try {
            // The night may itself run under the current release, which must not pass for the cluster's own settings.
            Machine machine = Machine.open(
                    Site.exists(site.path()) ? options.without(site.parameters(site.current())) : options, start);
            identity = machine.identity();
            withdrawIfChanged(machine);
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
                site.prune(keep);
                site.present();
            }
        } catch (IOException e) {
            warnings.accept("warning: could not update the index, the metrics or the old runs: " + Failure.describe(e));
        }
    }

    /** Tunes and decides. */
    public Result tune(Machine machine, Settings settings, long seed, Progress progress) throws IOException {
        try (Staging staging = site.staging()) {
            Session session = new Session(machine, settings, staging, seed, progress.part(0, TUNING));
            identity = session.installation();
            if (!Site.exists(site.path())) {
                site.point(emptyRelease(machine));
            }
            withdrawIfChanged(machine);
            Disk.closedToOthers(site.path())
                    .ifPresent(closed -> progress.note(
                            "warning: other users cannot enter " + closed + ", so their jobs cannot read this site"));

            Path run = site.nextRun();
            Session.Outcome outcome;
            try (RunFolder folder = RunFolder.open(run, false)) {
                outcome = session.tune(folder, TUNING * settings.budget());
            }
            Map<String, Map<Long, Double>> baseline =
                    Drift.baseline(outcome.sets().fit(), settings.grid());
            List<Event> comparable = site.history().stream()
                    .filter(event -> event.installation().equals(identity))
                    .toList();
            Site.Night night = new Site.Night(
                    String.valueOf(run.getFileName()),
                    outcome.summary().speedup(),
                    Drift.between(comparable, baseline),
                    baseline);
            Promotion.Decision decision = new Promotion(
                            site, session.preflight().testbed(), settings, identity, staging)
                    .decide(outcome.sets(), run, progress.part(TUNING, 1));
            withdrawn.addAll(decision.withdrawn());
            Release release = decision.kind() == Event.Kind.KEPT
                    ? site.current()
                    : site.prepare(decision.top(), decision.optIn(), machine.installation(), identity);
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
    }

    private void withdrawIfChanged(Machine machine) throws IOException {
        List<String> changes = Site.exists(site.path()) && !site.current().isEmpty()
                ? site.current().changesTo(identity)
                : List.of();
        if (!changes.isEmpty()) {
            String reason = "all rules, because the installation changed: " + String.join("; ", changes);
            var _ = site.record(Event.Kind.WITHDRAWN, reason, emptyRelease(machine), identity, Site.Night.NONE);
            withdrawn.add(reason);
        }
    }

    private Release emptyRelease(Machine machine) throws IOException {
        return site.prepare(
                new Deployment(RuleTable.EMPTY, machine.installation().version(), Set.of(), McaSet.EMPTY),
                Map.of(),
                machine.installation(),
                identity);
    }
}
