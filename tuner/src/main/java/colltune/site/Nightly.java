package colltune.site;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.diagnose.Machine;
import colltune.launch.LaunchOptions;
import colltune.measure.Failure;
import colltune.measure.Progress;
import colltune.measure.Testbed;
import colltune.measure.Texts;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.Shell;
import colltune.site.Contest.Entrant;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.store.RunFolder;
import colltune.store.Staging;
import colltune.tune.Session;
import colltune.tune.Settings;
import colltune.verify.Audit;
import colltune.verify.Proof;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** One night: withdraw what is void, tune, and promote only on a significant gain. */
public final class Nightly {
    /** The share of a budget that tuning may take; the contest gets the rest. */
    private static final double TUNING = 0.65;
    /** So many rolled-back releases are remembered. */
    private static final int REJECTED = 3;

    /** What the night did. {@code decision} is {@code promoted} or {@code kept}; withdrawals come on top of either. */
    public record Result(
            Event.Kind decision,
            String reason,
            String release,
            List<String> withdrawn,
            List<String> drift,
            String run,
            String deploy) {}

    private final Site site;
    private final Machine machine;
    private final Settings settings;
    private final Progress progress;
    private final List<String> withdrawn = new ArrayList<>();
    private Map<String, String> identity;

    public Nightly(Site site, Machine machine, Settings settings, Progress progress) {
        this.site = site;
        this.machine = machine;
        this.settings = settings;
        this.progress = progress;
        this.identity = machine.identity();
    }

    /** The night may itself run under the site's current release, which must not pass for the cluster's own settings. */
    public static LaunchOptions withoutDeployed(Site site, LaunchOptions options) throws IOException {
        return Site.exists(site.path()) ? options.without(site.parameters(site.current())) : options;
    }

    public Result run(long seed, int keep) throws IOException {
        try (Staging staging = site.staging()) {
            Result result = night(staging, seed);
            tidy(keep);
            return result;
        } catch (Failure | IOException | UncheckedIOException e) {
            if (Site.exists(site.path())) {
                try {
                    var _ = site.record(
                            Event.Kind.FAILED,
                            String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
                            site.current(),
                            identity,
                            Site.Night.NONE);
                    tidy(keep);
                } catch (IOException _) {
                    // The first failure is the one to report, and it may be a full disk.
                }
            }
            throw e;
        }
    }

    /** What is published stays published, even if this fails. */
    private void tidy(int keep) {
        try {
            site.prune(keep);
            site.present();
        } catch (IOException e) {
            progress.note("warning: could not update the index, the metrics or the old runs: " + Failure.describe(e));
        }
    }

    private Result night(Staging staging, long seed) throws IOException {
        withdrawIfChanged();
        Session session = new Session(machine, settings, staging, seed, progress.part(0, TUNING));
        identity = session.installation();
        if (!Site.exists(site.path())) {
            site.point(emptyRelease());
        }
        withdrawIfChanged();
        Disk.closedToOthers(site.path())
                .ifPresent(closed -> progress.note(
                        "warning: other users cannot enter " + closed + ", so their jobs cannot read this site"));

        Path run = site.nextRun();
        Session.Outcome outcome;
        try (RunFolder folder = RunFolder.open(run, false)) {
            outcome = session.tune(folder, TUNING * settings.budget());
        }
        Map<String, Map<Long, Double>> baseline = Drift.baseline(outcome.sets().fit(), settings.grid());
        List<Event> comparable = site.history().stream()
                .filter(event -> event.installation().equals(identity))
                .toList();
        Site.Night night = new Site.Night(
                String.valueOf(run.getFileName()),
                outcome.summary().speedup(),
                Drift.between(comparable, baseline),
                baseline);
        Event event = decide(session, outcome, run, night, staging);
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

    private void withdrawIfChanged() throws IOException {
        List<String> changes = Site.exists(site.path()) && !site.current().isEmpty()
                ? site.current().changesTo(identity)
                : List.of();
        if (!changes.isEmpty()) {
            String reason = "all rules, because the installation changed: " + String.join("; ", changes);
            var _ = site.record(Event.Kind.WITHDRAWN, reason, emptyRelease(), identity, Site.Night.NONE);
            withdrawn.add(reason);
        }
    }

    private Release emptyRelease() throws IOException {
        return site.prepare(
                new Deployment(RuleTable.EMPTY, machine.installation().version(), Set.of(), McaSet.EMPTY),
                Map.of(),
                machine.installation(),
                identity);
    }

    private Event decide(Session session, Session.Outcome outcome, Path run, Site.Night night, Staging staging)
            throws IOException {
        Deployment top = outcome.sets().top();
        Release current = site.current();
        Testbed testbed = session.preflight().testbed();
        Contest contest = new Contest(testbed, settings, settings.budget() - 1);
        Entrant tonight = new Entrant("tonight's rules", top, top.parameters(run));
        Entrant deployed = entrant(current, testbed);
        Progress part = progress.part(TUNING, 1);
        List<Audit> losing = contest.audit(deployed, part.part(0, 0.4)).stream()
                .filter(Audit::loses)
                .toList();
        Optional<Contest.Score> score = contest.score(tonight, deployed, part.part(0.4, 1));
        String against = current.isEmpty() ? "the default" : "release " + current.id();
        String reason = score.map(s -> s.losesSomewhere()
                        ? "tonight's rules are slower than " + against + " for " + s.worstSeries()
                        : "tonight's rules are " + Texts.factor(s.best().speedup()) + " as fast as " + against + " for "
                                + s.bestSeries() + (s.wins() ? "" : ", which is no significant gain"))
                .orElse("tonight's rules showed no difference from " + against);
        Optional<String> rejected = score.filter(Contest.Score::wins).isPresent()
                ? rejected(contest, tonight, testbed, part.part(1, 1))
                : Optional.empty();
        if (score.filter(Contest.Score::wins).isPresent() && rejected.isEmpty()) {
            Deployment whole = withUntuned(top, deployed, losing, testbed, staging);
            Map<String, Deployment> optIn = new TreeMap<>(outcome.sets().optIn());
            optIn.replaceAll((_, set) -> set.with(whole.table().overlay(set.table())));
            return site.record(
                    Event.Kind.PROMOTED,
                    reason,
                    site.prepare(whole, optIn, machine.installation(), identity),
                    identity,
                    night);
        }
        reason = rejected.map(id -> "tonight's rules are no better than release " + id + ", which was rolled back")
                .orElse(reason);
        if (losing.isEmpty()) {
            return site.record(Event.Kind.KEPT, reason, current, identity, night);
        }
        losing.forEach(audit -> withdrawn.add(audit.loss()));
        Deployment rest =
                deployed.deployment().with(without(deployed.deployment().table(), losing, testbed));
        return site.record(
                Event.Kind.WITHDRAWN,
                String.join("; ", losing.stream().map(Audit::loss).toList()) + ". Also, " + reason,
                site.prepare(rest, Map.of(), machine.installation(), identity),
                identity,
                night);
    }

    /** A night that tunes fewer collectives must not take away the rules of the others, unless they call each other. */
    private Deployment withUntuned(
            Deployment top, Entrant deployed, List<Audit> losing, Testbed testbed, Staging staging) {
        List<Collective> untouched = deployed.deployment().table().collectives().keySet().stream()
                .filter(other -> settings.collectives().stream()
                        .noneMatch(tuned -> tuned == other
                                || tuned.inner().contains(other)
                                || other.inner().contains(tuned)))
                .toList();
        boolean sameSetting = top.transport().equals(deployed.deployment().transport())
                && top.hanRanks().equals(deployed.deployment().hanRanks());
        RuleTable carried =
                without(deployed.deployment().table(), losing, testbed).only(sameSetting ? untouched : List.of());
        Deployment whole = top.with(carried.overlay(top.table()));
        if (!carried.isEmpty()) {
            var _ = new Proof(testbed, settings.grid(), staging)
                    .prove(whole, staging.stage(whole), settings.shapes(), settings.collectives());
        }
        return whole;
    }

    /** A losing rule also goes from the unmeasured rank counts next to it, which got it from the measured ones. */
    private RuleTable without(RuleTable table, List<Audit> losing, Testbed testbed) {
        RuleTable rest = table;
        NavigableSet<Integer> measured = settings.rankCounts();
        for (Audit audit : losing) {
            Call call = testbed.call(audit.series(), 0);
            long from = audit.rule().from() == 0
                    ? 0
                    : call.withBytes(audit.rule().from()).lookupSize();
            long to = audit.rule().to() == Steps.END
                    ? Steps.END
                    : call.withBytes(audit.rule().to()).lookupSize();
            int lowest = Objects.requireNonNullElse(measured.lower(call.ranks()), call.ranks() - 1) + 1;
            int beyond = Objects.requireNonNullElse(measured.higher(call.ranks()), call.ranks() + 1);
            for (Steps.Step<Steps<Choice>> block :
                    rest.blocks(call.collective()).steps()) {
                rest = rest.with(
                        call.collective(),
                        Math.max(block.from(), lowest),
                        Math.min(block.to(), beyond),
                        block.value().with(from, to, Choice.DEFAULT));
            }
        }
        return rest;
    }

    /** A release that was rolled back since the last promotion, and that tonight's rules do not beat. They count as the same. */
    private Optional<String> rejected(Contest contest, Entrant tonight, Testbed testbed, Progress part)
            throws IOException {
        List<String> ids = site.history().reversed().stream()
                .takeWhile(event -> event.kind() != Event.Kind.PROMOTED)
                .filter(event -> event.kind() == Event.Kind.ROLLED_BACK)
                .map(Event::previous)
                .distinct()
                .limit(REJECTED)
                .toList();
        for (String id : ids) {
            Release release = site.release(id);
            if (!release.isEmpty()
                    && !id.equals(site.current().id())
                    && release.changesTo(identity).isEmpty()
                    && contest.score(tonight, entrant(release, testbed), part)
                            .filter(Contest.Score::wins)
                            .isEmpty()) {
                return Optional.of(id);
            }
        }
        return Optional.empty();
    }

    private Entrant entrant(Release release, Testbed testbed) throws IOException {
        return new Entrant(
                "release " + release.id(), site.deployment(release, testbed.platform()), site.parameters(release));
    }
}
