package colltune.site;

import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.model.Progress;
import colltune.model.StagingArea;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.site.Contest.Entrant;
import colltune.store.Event;
import colltune.tune.Sets;
import colltune.tune.Settings;
import colltune.verify.Audit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    private final Contest contest;

    Promotion(Site site, Testbed testbed, Settings settings, Map<String, String> identity, StagingArea staging) {
        this.site = site;
        this.testbed = testbed;
        this.settings = settings;
        this.identity = identity;
        this.staging = staging;
        this.contest = new Contest(testbed, settings, 0.97 * settings.budget());
    }

    Decision decide(Sets sets, Path run, Progress progress) throws IOException {
        Release current = site.current();
        Entrant tonight = new Entrant("tonight's rules", sets.top(), sets.top().parameters(run));
        ReleaseSets released = site.releases().sets(current);
        Entrant deployed = entrant(current, released);
        List<Audit> losing = contest.audit(deployed, progress.part(0, 0.4)).stream()
                .filter(Audit::loses)
                .toList();
        List<Merge.Range> judged = judged(sets);
        Merge.Result rest = without(released, losing, judged);
        List<String> withdrawn = Stream.concat(losing.stream().map(Audit::loss), rest.removed().stream())
                .toList();
        ReleaseSets standing = rest.sets();
        Optional<Contest.Score> score = contest.score(tonight, deployed, progress.part(0.4, 1));
        String reason = reason(score, released.isEmpty() ? "the default" : "release " + current.id());
        // Where the bare default wins because deployed rules lose, taking those out is all there is to do.
        boolean onlyWithdraws = !losing.isEmpty()
                && sets.top().table().isEmpty()
                && sets.top().transport().equals(standing.top().transport());
        if (!onlyWithdraws && score.filter(Contest.Score::wins).isPresent()) {
            Optional<String> rejected = rejected(tonight, progress.part(1, 1));
            if (rejected.isEmpty()) {
                return promote(sets, standing, judged, reason, withdrawn);
            }
            reason = "tonight's rules are no better than release " + rejected.get() + ", which was rolled back";
        }
        reason += contest.hurried() ? "; the time ran out before all rules were judged, so give the night more" : "";
        return losing.isEmpty()
                ? new Decision(Event.Kind.KEPT, reason, standing, withdrawn)
                : new Decision(
                        Event.Kind.WITHDRAWN, String.join("; ", withdrawn) + ". Also, " + reason, standing, withdrawn);
    }

    private static String reason(Optional<Contest.Score> score, String against) {
        if (score.isEmpty()) {
            return "tonight's rules showed no difference from " + against;
        }
        Contest.Score found = score.get();
        return found.losesSomewhere()
                ? "tonight's rules are slower than " + against + " for " + found.worstSeries()
                : "tonight's rules are " + Texts.factor(found.best().speedup()) + " as fast as " + against + " for "
                        + found.bestSeries() + (found.wins() ? "" : ", which is no significant gain");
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
        Merge.Result merged = Merge.promote(standing, new ReleaseSets(sets.top(), sets.optIn()), judged);
        Deployment top = merged.sets().top();
        if (!top.equals(sets.top())) {
            var _ = new Proof(testbed, settings.grid(), staging)
                    .prove(top, staging.stage(top), settings.shapes(), settings.collectives());
        }
        List<String> gone =
                Stream.concat(withdrawn.stream(), merged.removed().stream()).toList();
        return new Decision(
                Event.Kind.PROMOTED,
                reason + (gone.isEmpty() ? "" : ". Withdrawn: " + String.join("; ", gone)),
                merged.sets(),
                gone);
    }

    /** A slow rule goes from the sizes that were timed. An algorithm that broke goes everywhere. */
    private Merge.Result without(ReleaseSets released, List<Audit> losing, List<Merge.Range> judged) {
        Merge.Result sound = Merge.bar(
                released,
                (_, collective, choice) -> losing.stream()
                        .filter(audit -> audit.broke()
                                && audit.series().collective() == collective
                                && audit.rule().value().algorithm() == choice.algorithm())
                        .findFirst()
                        .map(_ -> "its algorithm broke"));
        List<Merge.Loss> losses = losing.stream()
                .map(audit -> new Merge.Loss(
                        new Merge.Range(
                                audit.series(),
                                Math.max(audit.rule().from(), settings.grid().min()),
                                Math.min(audit.rule().to(), settings.grid().max() + 1)),
                        audit.rule().value()))
                .toList();
        Merge.Result rest = Merge.withdraw(sound.sets(), losses, judged);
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
                    && contest.score(tonight, entrant(release, sets), progress)
                            .filter(Contest.Score::wins)
                            .isEmpty()) {
                return Optional.of(id);
            }
        }
        return Optional.empty();
    }

    private Entrant entrant(Release release, ReleaseSets sets) throws IOException {
        return new Entrant(
                "release " + release.id(), sets.top(), site.releases().parameters(release));
    }
}
