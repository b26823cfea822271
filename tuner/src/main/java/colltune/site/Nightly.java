package colltune.site;

import colltune.model.Failure;
import colltune.model.JobMix;
import colltune.model.Progress;
import colltune.platform.Machine;
import colltune.rules.Hardware;
import colltune.rules.McaSet;
import colltune.stats.Budgets;
import colltune.store.Event;
import colltune.store.Summary;
import colltune.tune.Schedule;
import colltune.tune.Session;
import colltune.tune.Settings;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The entry point of {@code colltune nightly}. It finds and locks the site for the hardware, checks the command, runs
 * the {@link Night}, and deletes old runs. The outcome reaches the history and the gauges even after an error or a
 * signal, unless another night holds the lock or there is no site yet.
 *
 * <p>Until the command has passed every check that can refuse it, the site changes in only two ways: a failure is
 * recorded, and a lost {@code current} link is restored.
 */
public final class Nightly {
    /**
     * What the night did, for its log and its JSON output.
     *
     * @param decision {@code promoted}, {@code candidate} or {@code kept}. Rules may have been withdrawn with any of
     *     the three
     * @param problems why users' jobs may not get the release
     * @param site the folder that serves the night's hardware
     * @param run the folder of the night's run; empty if nothing was tuned
     * @param tonight the summary of the night's run. The JSON output leaves it out, because the run's folder has it
     * @param deployGuarded the shell line that loads the guarded set; absent if that set adds no rules
     * @param unfinished the series that are left for the next nights
     * @param changes how the current release differs from the one that the night found
     * @param rules the rules of the current top-level set
     * @param guardedRules the rules of the guarded set that the top-level set lacks
     * @param untimed the deployed rules for jobs that are too large for tonight's hosts
     * @param noisy the series in which the times were too noisy to decide on some sizes
     * @param coreHoursCovered the share of the core-hours in {@code --jobs} that gets a set; absent if no night had
     *     that option
     * @param largestUncovered the layouts with the most core-hours that get no set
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
            @JsonIgnore Optional<Summary> tonight,
            String deploy,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<String> deployGuarded,
            boolean outOfTime,
            List<String> unfinished,
            List<String> changes,
            List<Summary.Rule> rules,
            List<Summary.Rule> guardedRules,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Waiting> candidate,
            List<Event.Untimed> untimed,
            List<String> noisy,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Double> coreHoursCovered,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<List<JobMix.Use>> largestUncovered) {}

    /**
     * The candidate: the release that waits for approval.
     *
     * @param deploy the shell line with which a job tries the candidate
     * @param changes how the candidate differs from the current release
     * @param served how much of the cluster's work the candidate would serve
     */
    public record Waiting(
            String release,
            String deploy,
            List<String> changes,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<JobMix.Served> served) {}

    /**
     * The options that {@code nightly} has beyond those of {@code tune}.
     *
     * @param folder the folder given as {@code --site}
     * @param partition the scheduler's partition or queue that the night runs in; empty if there is none
     * @param keep how many of the newest run folders to keep
     * @param retuneAfter after how many nights a series is tuned again although nothing has changed
     * @param acceptedTransport the name of the one change of transport that the administrator accepts; empty for none
     * @param needsApproval whether new rules wait as a candidate until an administrator promotes them
     */
    public record Options(
            Path folder,
            String partition,
            int keep,
            int retuneAfter,
            long seed,
            String acceptedTransport,
            boolean needsApproval) {
        public Options(Path folder, String partition, int keep, int retuneAfter, long seed) {
            this(folder, partition, keep, retuneAfter, seed, "", false);
        }

        Path root() {
            return folder.toAbsolutePath().normalize();
        }
    }

    /**
     * Finds the installation and the hosts. The current release's MCA parameters are left out, so that they do not pass
     * for the cluster's own settings.
     */
    public interface Finder {
        Machine without(Optional<McaSet> release) throws IOException;
    }

    /** The command line's part of a night: it works out the settings for the machine, and passes them to the tuner. */
    public interface Work {
        Result on(Machine machine, Tuner night) throws IOException;
    }

    /** Checks the command against the cluster, then does the night's work. */
    public interface Tuner {
        Result tune(Machine machine, Settings settings, Progress progress) throws IOException;
    }

    /** Thrown when the night finds that its hardware belongs to another site than the one that it has locked. */
    private static final class Elsewhere extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Options options;
    private final Consumer<String> warnings;

    // The night fills in these two fields step by step. The shutdown hook may read them at any time, after a signal.
    private volatile HardwareKind kind;
    private volatile Map<String, String> installation = Map.of();

    private Nightly(Options options, Consumer<String> warnings) {
        this.options = options;
        this.warnings = warnings;
        kind = HardwareKind.in(options.partition());
    }

    public static Result run(Options options, Consumer<String> warnings, Finder finder, Work work) throws IOException {
        Nightly nightly = new Nightly(options, warnings);
        Thread stopped = new Thread(() -> nightly.failed("the night was stopped by a signal, as at a time limit"));
        Runtime.getRuntime().addShutdownHook(stopped);
        Optional<Result> result;
        try {
            result = nightly.runOnMatchingSite(finder, work);
        } catch (IOException | RuntimeException | Error e) {
            nightly.failed(FailedNight.describe(e));
            throw e;
        } finally {
            removeHook(stopped);
        }
        // This is not recorded as a failure, because the night that holds the lock reports its own outcome.
        if (result.isEmpty()) {
            throw Failure.machine("another colltune is already running on " + nightly.kind.siteIn(options.root())
                    + "; leaving it to that one");
        }
        return result.get();
    }

    private void failed(String reason) {
        FailedNight.record(options.root(), kind, installation, reason, warnings);
    }

    private static void removeHook(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException _) {
            // The JVM is shutting down, so the hook is running already.
        }
    }

    /**
     * Locks the site for the hardware and runs the night there. Returns empty if another night holds the lock.
     *
     * <p>Only a launch shows the hardware, and a launch needs a site's folder. So the first site is a guess, and the
     * night starts again on another site if the guess was wrong.
     */
    private Optional<Result> runOnMatchingSite(Finder finder, Work work) throws IOException {
        while (true) {
            Optional<Site> locked = Site.lock(kind.siteIn(options.root()));
            if (locked.isEmpty()) {
                return Optional.empty();
            }
            try (Site site = locked.get()) {
                return Optional.of(on(site, finder, work));
            } catch (Elsewhere _) {
                // More of the hardware is known by now, so the next guess is better.
            }
        }
    }

    private Result on(Site site, Finder finder, Work work) throws IOException {
        int firstEvent = site.nextEvent();
        SiteHealth.warnOfDamagedHistory(site, warnings);
        if (options.needsApproval()) {
            site.requireRoomForACandidate();
        }
        Optional<McaSet> release = Optional.empty();
        if (Site.exists(site.path())) {
            // Restore the link first: if the cluster uses the site's task prolog, the night's own launches need it.
            Rollback.restoreLink(site, warnings);
            // The night may itself run under the current release, which must not pass for the cluster's own settings.
            release = Optional.of(site.releases().parameters(site.currentId()));
        }
        Machine found = finder.without(release);
        learn(
                site,
                found.identity(),
                new HardwareKind(
                        Hardware.UNKNOWN, HardwareKind.span(found.allocation().hosts())));
        Result result =
                work.on(found, (machine, settings, progress) -> tune(site, firstEvent, machine, settings, progress));
        Overview.update(site, warnings);
        return result;
    }

    /**
     * Notes what the night has found out about its installation and hardware. Throws {@link Elsewhere} if the locked
     * site turns out to serve other hardware.
     */
    private void learn(Site site, Map<String, String> facts, HardwareKind more) throws IOException {
        installation = facts;
        kind = kind.completedBy(more);
        if (!kind.belongsIn(site.path())) {
            throw new Elsewhere();
        }
    }

    private Result tune(Site site, int firstEvent, Machine machine, Settings settings, Progress progress)
            throws IOException {
        try (Session session = new Session(
                machine,
                settings,
                site.staging(),
                file -> file.toAbsolutePath().normalize().startsWith(options.root()),
                options.seed(),
                progress)) {
            learn(
                    site,
                    session.installation(),
                    new HardwareKind(session.origin().hardware(), ""));
            Optional<Path> former = kind.existingSiteIn(options.root());
            if (former.isPresent()) {
                TransportChange.check(Site.read(former.get()), installation, kind, options.acceptedTransport());
            }
            // The constructor throws if the budget is too short to verify anything.
            var _ = new Schedule(session.preflight().testbed(), settings, Budgets.NIGHT_TUNED);
            try {
                return new Night(
                                site,
                                new Publisher(site, session, kind, firstEvent),
                                machine,
                                session,
                                settings,
                                options)
                        .run(progress);
            } catch (Failure e) {
                // The site may have changed by now, so the exit code must not say that the command was refused.
                throw e.exitCode() == Failure.USAGE ? Failure.machine(String.valueOf(e.getMessage())) : e;
            } finally {
                deleteOldRuns(site);
            }
        }
    }

    private void deleteOldRuns(Site site) {
        try {
            // Delete nothing while an event is damaged: it may be a promotion, whose run must be kept.
            if (site.damagedHistory().isEmpty()) {
                site.runs().prune(options.keep(), site.history());
            }
        } catch (IOException e) {
            warnings.accept("warning: could not delete the old runs: " + Failure.describe(e));
        }
    }
}
