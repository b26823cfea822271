package colltune.site;

import colltune.decide.Audit;
import colltune.decide.Contest;
import colltune.decide.Contest.Entrant;
import colltune.decide.Experiment;
import colltune.decide.PairedComparison;
import colltune.execute.Executor;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.stats.Verdict;
import colltune.store.Event;
import colltune.tune.Sets;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides what a site should publish after a night's run. It changes nothing itself. */
final class Promotion {
    /** So many rolled-back releases are remembered. */
    private static final int REJECTED = 3;

    /** The sets to publish, unless the release is kept, and the deployed rules that lost. */
    record Decision(Event.Kind kind, String reason, ReleaseSets sets, List<String> withdrawn) {}

    private final Site site;
    private final Testbed testbed;
    private final Settings settings;
    private final Map<String, String> identity;
    private final StagingArea staging;
    private final Journal journal = new Journal();
    private final Random random;
    private Set<Series> earlier = Set.of();
    private int realSizeUpTo;
    private boolean hurried;

    Promotion(
            Site site,
            Testbed testbed,
            Settings settings,
            Map<String, String> identity,
            StagingArea staging,
            long seed) {
        this.site = site;
        this.testbed = testbed;
        this.settings = settings;
        this.identity = identity;
        this.staging = staging;
        this.random = new Random(seed);
    }

    Decision decide(Sets sets, Path run, Progress progress) throws IOException {
        Release current = site.current();
        realSizeUpTo = sets.realSizeUpTo();
        earlier = Drift.measured(site.history().stream()
                .filter(event -> event.kind() == Event.Kind.PROMOTED
                        && event.installation().equals(identity))
                .toList());
        Entrant tonight = entrant("tonight", sets.top(), sets.top().parameters(run));
        ReleaseSets released = site.releases().sets(current);
        Entrant deployed = entrant(current, released);
        // Predicted rules are audited too, at the counts that stand for them.
        List<Shape> audited = sets.coverage().values().stream()
                .flatMap(own -> Stream.concat(own.measured().stream(), own.checked().stream()))
                .flatMap(ranks -> settings.layouts().of(ranks).stream())
                .toList();
        Audit audit = new Audit(
                conditions(Stream.concat(settings.shapes().stream(), audited.stream())
                        .distinct()
                        .sorted()
                        .toList()),
                deployed.comparison(),
                deployed.set(),
                random);
        run(audit, 0.5, progress.part(0, 0.4), "checking the deployed rules on");
        List<Audit.Finding> losing =
                audit.findings(journal).stream().filter(Audit.Finding::fails).toList();
        List<Merge.Range> judged = judged(sets);
        Merge.Result rest = without(released, losing);
        List<String> withdrawn = Stream.concat(losing.stream().map(Audit.Finding::loss), rest.removed().stream())
                .toList();
        ReleaseSets standing = rest.sets();
        Optional<Contest.Score> score = score(tonight, deployed, progress.part(0.4, 1));
        String reason = reason(score, released.isEmpty() ? "the default" : "release " + current.id());
        // Where the bare default wins because deployed rules lose, taking those out is all there is to do.
        boolean onlyWithdraws = !losing.isEmpty()
                && sets.top().table().isEmpty()
                && sets.top().transport().equals(standing.top().transport());
        if (!onlyWithdraws && score.filter(Promotion::wins).isPresent()) {
            Optional<String> rejected = rejected(tonight, progress.part(1, 1));
            if (rejected.isEmpty()) {
                return promote(sets, standing, judged, reason, withdrawn);
            }
            reason = "tonight's rules are no better than release " + rejected.get() + ", which was rolled back";
        }
        reason += hurried ? "; the time ran out before all rules were judged, so give the night more" : "";
        return losing.isEmpty()
                ? new Decision(Event.Kind.KEPT, reason, standing, withdrawn)
                : new Decision(
                        Event.Kind.WITHDRAWN, String.join("; ", withdrawn) + ". Also, " + reason, standing, withdrawn);
    }

    private Conditions conditions() {
        return conditions(settings.shapes());
    }

    private Conditions conditions(List<Shape> shapes) {
        return testbed.conditions(settings.grid(), shapes).withRealSizeUpTo(realSizeUpTo);
    }

    /** Runs an experiment in a share of the night's time that is left. */
    private void run(Experiment experiment, double share, Progress progress, String activity) {
        double now = testbed.runner().now();
        hurried |= !new Executor(testbed, journal)
                .run(experiment, now + share * (0.97 * settings.budget() - now), progress, activity);
    }

    private Optional<Contest.Score> score(Entrant tonight, Entrant other, Progress progress) {
        Contest contest = new Contest(conditions(), settings.collectives(), tonight, other, random);
        run(contest, 1, progress, "comparing with the release on");
        return contest.score(journal);
    }

    private static boolean wins(Contest.Score score) {
        return score.wins() && score.losesIn().isEmpty();
    }

    private static String reason(Optional<Contest.Score> score, String against) {
        if (score.isEmpty()) {
            return "tonight's rules showed no difference from " + against;
        }
        Contest.Score found = score.get();
        return found.losesIn()
                .map(series -> "tonight's rules are slower than " + against + " for " + series)
                .orElse("tonight's rules are "
                        + Texts.factor(
                                found.gain().speedup(),
                                found.gain().speedupLow(),
                                found.gain().speedupHigh()) + " as fast as " + against + " for " + found.best()
                        + (found.wins() ? "" : ", which is no significant gain"));
    }

    /** What the run measured, which a short budget makes less than it was asked to. */
    private static List<Merge.Range> judged(Sets sets) {
        return sets.fit().profiles().stream()
                .filter(profile -> !profile.sizes().isEmpty())
                .map(profile -> new Merge.Range(
                        profile.series(),
                        profile.sizes().getFirst(),
                        profile.sizes().getLast() + 1))
                .toList();
    }

    private Decision promote(
            Sets sets, ReleaseSets standing, List<Merge.Range> judged, String reason, List<String> withdrawn) {
        Merge.Result merged = Merge.promote(
                standing,
                new ReleaseSets(sets.top(), sets.optIn()),
                judged,
                earlier,
                sets.coverage().entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, own -> own.getValue().predicted())));
        Deployment top = merged.sets().top();
        if (!top.equals(sets.top())) {
            var _ = new Proof(testbed, settings.grid(), staging)
                    .prove(List.of(new Proof.Subject(
                            top,
                            staging.stage(top),
                            settings.shapes(),
                            settings.collectives().stream()
                                    .filter(each -> top.site().keepsOrder(each, top.target()))
                                    .toList())));
        }
        List<String> gone =
                Stream.concat(withdrawn.stream(), merged.removed().stream()).toList();
        return new Decision(
                Event.Kind.PROMOTED,
                reason + (gone.isEmpty() ? "" : ". Withdrawn: " + String.join("; ", gone)),
                merged.sets(),
                gone);
    }

    /** A slow rule goes from the sizes around its losses. An algorithm that broke goes everywhere. */
    private Merge.Result without(ReleaseSets released, List<Audit.Finding> losing) {
        Merge.Result sound = Merge.bar(
                released,
                (_, collective, choice) -> losing.stream()
                        .filter(audit -> audit.verdict() == Verdict.BROKEN
                                && audit.claim().series().collective() == collective
                                && audit.claim().rule().value().algorithm() == choice.algorithm())
                        .findFirst()
                        .map(_ -> "its algorithm broke"));
        List<Merge.Loss> losses = losing.stream()
                .flatMap(audit -> audit.losing().stream()
                        .map(range -> new Merge.Loss(
                                new Merge.Range(
                                        audit.claim().series(),
                                        Math.max(range.from(), settings.grid().min()),
                                        Math.min(range.to(), settings.grid().max() + 1)),
                                range.value())))
                .toList();
        Merge.Result rest = Merge.withdraw(sound.sets(), losses, earlier);
        return new Merge.Result(
                rest.sets(),
                Stream.concat(sound.removed().stream(), rest.removed().stream()).toList());
    }

    /** A release that was rolled back since the last promotion, and that tonight's rules do not beat. They count as the same. */
    private Optional<String> rejected(Entrant tonight, Progress progress) throws IOException {
        List<String> ids = site.history().reversed().stream()
                .takeWhile(event -> event.kind() != Event.Kind.PROMOTED)
                .filter(event -> event.kind() == Event.Kind.ROLLED_BACK)
                .map(Event::previous)
                .distinct()
                .limit(REJECTED)
                .toList();
        for (String id : ids) {
            Release release = site.releases().get(id);
            ReleaseSets sets = site.releases().sets(release);
            if (!sets.isEmpty()
                    && !id.equals(site.current().id())
                    && release.changesTo(identity).isEmpty()
                    && score(tonight, entrant(release, sets), progress)
                            .filter(Promotion::wins)
                            .isEmpty()) {
                return Optional.of(id);
            }
        }
        return Optional.empty();
    }

    private Entrant entrant(Release release, ReleaseSets sets) throws IOException {
        return entrant("release-" + release.id(), sets.top(), site.releases().parameters(release));
    }

    private Entrant entrant(String name, Deployment set, McaSet loading) {
        return new Entrant(set, new PairedComparison(name, conditions(), testbed.base(), loading));
    }
}
