package colltune.site;

import colltune.model.Failure;
import colltune.model.Progress;
import colltune.platform.Machine;
import colltune.rules.Hardware;
import colltune.rules.McaSet;
import colltune.store.Event;
import colltune.tune.Schedule;
import colltune.tune.Session;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Runs a night on the site for its kind of hardware, and sees to it that every ending reaches the history and the
 * gauges. Until the command has passed every check that can refuse it, nothing changes but the record of a failure,
 * and a lost {@code current}.
 */
public final class Nightly {
    /**
     * What the night did. {@code decision} is {@code promoted} or {@code kept}; withdrawals come on top of either.
     *
     * @param site the folder that serves the night's hardware
     * @param run empty if nothing was tuned
     * @param unfinished the series that are left for the next nights
     */
    public record Result(
            Event.Kind decision,
            String reason,
            String release,
            List<String> withdrawn,
            List<String> drift,
            List<String> slowHosts,
            List<String> problems,
            String site,
            String run,
            String deploy,
            boolean outOfTime,
            List<String> unfinished) {}

    /**
     * How a site is run.
     *
     * @param keep the recent runs to keep
     * @param retuneAfter the nights after which rules are stale
     * @param acceptedTransport the name of the one change of transport that the administrator accepts; empty for none
     */
    public record Options(
            Path folder, String partition, int keep, int retuneAfter, long seed, String acceptedTransport) {
        public Options(Path folder, String partition, int keep, int retuneAfter, long seed) {
            this(folder, partition, keep, retuneAfter, seed, "");
        }
    }

    /** Finds the installation and the hosts, leaving out the parameters of a release. */
    public interface Finder {
        Machine without(Optional<McaSet> release) throws IOException;
    }

    /** The part of a night that depends on the command line. */
    public interface Work {
        Result on(Machine machine, Nightly nightly) throws IOException;
    }

    /** The hardware has turned out to be another site's. */
    private static final class Elsewhere extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Options options;
    private final Site site;
    private final Consumer<String> warnings;
    private final int firstEvent;
    private volatile Map<String, String> identity = Map.of();
    private Kind kind;

    /** The first nights on new hardware have no site yet, so their failures go to this one. */
    private volatile Path standIn;

    private boolean accepted;

    private Nightly(Options options, Site site, Kind kind, Consumer<String> warnings) throws IOException {
        this.options = options;
        this.site = site;
        this.kind = kind;
        this.warnings = warnings;
        standIn = options.folder();
        firstEvent = site.nextEvent();
    }

    public static Result run(Options options, Consumer<String> warnings, Finder finder, Work work) throws IOException {
        Kind kind = Kind.in(options.partition());
        while (true) {
            try (Site site = lock(options, kind, warnings)) {
                Nightly nightly = new Nightly(options, site, kind, warnings);
                try {
                    return nightly.run(finder, work);
                } catch (Elsewhere _) {
                    kind = nightly.kind;
                }
            }
        }
    }

    private static Site lock(Options options, Kind kind, Consumer<String> warnings) throws IOException {
        try {
            return Site.lock(kind.siteIn(options.folder()));
        } catch (IOException e) {
            refused(options.folder(), options.partition(), Failure.describe(e), warnings);
            throw e;
        } catch (Failure e) {
            // Otherwise another night is at work, and reports for itself.
            if (e.exitCode() == Failure.USAGE) {
                refused(options.folder(), options.partition(), String.valueOf(e.getMessage()), warnings);
            }
            throw e;
        }
    }

    /** Records a night whose options, configuration or folder kept it from starting. It makes no site. */
    public static void refused(Path folder, String partition, String reason, Consumer<String> warnings) {
        if (!Site.exists(folder)) {
            return;
        }
        try {
            Kind kind = Kind.in(partition);
            Path own = kind.siteIn(folder);
            Options keepingAll = new Options(folder, partition, Integer.MAX_VALUE, Integer.MAX_VALUE, 0);
            new Nightly(keepingAll, Site.read(Site.exists(own) ? own : folder), kind, warnings).recordFailure(reason);
        } catch (IOException | Failure e) {
            warnings.accept("warning: could not add the failure to the history: "
                    + (e instanceof IOException file ? Failure.describe(file) : e.getMessage()));
        }
    }

    private Result run(Finder finder, Work work) throws IOException {
        Thread stopped = new Thread(() -> recordFailure("the night was stopped by a signal, as at a time limit"));
        Runtime.getRuntime().addShutdownHook(stopped);
        try {
            site.damaged().forEach(file -> warnings.accept("warning: " + file + " is damaged, and was passed over"));
            if (Site.exists(site.path())) {
                // This comes first: under the site's task prolog, the night's own launches need the link.
                Rollback.restoreLink(site, warnings);
            }
            // The night may itself run under the current release, which must not pass for the cluster's own settings.
            Machine machine = finder.without(
                    Site.exists(site.path())
                            ? Optional.of(site.releases().parameters(site.currentId()))
                            : Optional.empty());
            identity = machine.identity();
            learn(new Kind(Hardware.UNKNOWN, Kind.span(machine.allocation().hosts())));
            Result result = work.on(machine, this);
            tidy(site);
            return result;
        } catch (Elsewhere e) {
            throw e;
        } catch (IOException | RuntimeException | Error e) {
            recordFailure(
                    e instanceof Failure
                            ? String.valueOf(e.getMessage())
                            : e instanceof IOException file ? Failure.describe(file) : "internal error: " + e);
            throw e;
        } finally {
            forget(stopped);
        }
    }

    private static void forget(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException _) {
            // It is running.
        }
    }

    private void learn(Kind more) throws IOException {
        kind = kind.completedBy(more);
        if (site.described().filter(release -> !kind.goesWith(release.kind())).isPresent()) {
            throw new Elsewhere();
        }
    }

    private void recordFailure(String reason) {
        Site owner = !Site.exists(site.path()) && Site.exists(standIn) ? Site.read(standIn) : site;
        try {
            if (Site.exists(owner.path())) {
                var _ = owner.exclusively(() -> owner.record(
                        Event.Kind.FAILED,
                        reason.lines().findFirst().orElse(""),
                        owner.currentId(),
                        identity,
                        Site.Night.NONE));
            }
        } catch (IOException e) {
            warnings.accept("warning: could not add the failure to the history: " + Failure.describe(e));
            try {
                Overview.writeUnrecordedFailure(owner);
            } catch (IOException again) {
                warnings.accept("warning: could not update the metrics either: " + Failure.describe(again));
            }
            return;
        }
        tidy(owner);
    }

    /** What is published stays published, even if this fails. */
    private void tidy(Site changed) {
        try {
            if (Site.exists(changed.path())) {
                var _ = changed.exclusively(() -> {
                    Overview.write(changed);
                    return changed;
                });
                // A damaged event may have been the promotion that keeps a run.
                if (accepted && changed.damaged().isEmpty()) {
                    changed.runs().prune(options.keep(), changed.history());
                }
            }
        } catch (IOException e) {
            warnings.accept("warning: could not update the index, the metrics or the old runs: " + Failure.describe(e));
        }
    }

    /** Checks the command against the cluster, then does the night's work. */
    public Result tune(Machine machine, Settings settings, Progress progress) throws IOException {
        Path root = options.folder().toAbsolutePath().normalize();
        try (Session session = new Session(
                machine,
                settings,
                site.staging(),
                file -> file.toAbsolutePath().normalize().startsWith(root),
                options.seed(),
                progress.part(0.2, Night.TUNING))) {
            return tune(session, machine, settings, progress);
        }
    }

    private Result tune(Session session, Machine machine, Settings settings, Progress progress) throws IOException {
        identity = session.installation();
        learn(new Kind(session.origin().hardware(), ""));
        // Hosts that have lost their adapters look like new hardware, so they answer to the site that they had.
        Path former =
                Site.exists(site.path()) ? site.path() : kind.onAnyNetwork().siteIn(options.folder());
        if (Site.exists(former)) {
            standIn = former;
            TransportChange.check(Site.read(former), identity, kind, options.acceptedTransport());
        }
        // Refuses a hopeless budget.
        var _ = new Schedule(session.preflight().testbed(), settings, Night.TUNING);
        accepted = true;
        try {
            Night night = new Night(
                    site, new Publisher(site, session, kind, firstEvent), machine, session, settings, options);
            Event event = night.run(progress);
            return new Result(
                    event.kind() == Event.Kind.PROMOTED ? Event.Kind.PROMOTED : Event.Kind.KEPT,
                    event.reason(),
                    event.release(),
                    night.withdrawn(),
                    event.drift(),
                    event.slowHosts(),
                    event.problems(),
                    site.path().toString(),
                    event.run().isEmpty()
                            ? ""
                            : site.runs().path().resolve(event.run()).toString(),
                    night.deploy(),
                    event.shortfall().outOfTime(),
                    event.shortfall().unfinished());
        } catch (Failure e) {
            // The site may have changed by now, so the exit code must not say that the command was refused.
            throw e.exitCode() == Failure.USAGE ? Failure.machine(String.valueOf(e.getMessage())) : e;
        }
    }
}
