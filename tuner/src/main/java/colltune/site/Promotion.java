package colltune.site;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.measure.Progress;
import colltune.measure.Testbed;
import colltune.measure.Texts;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.site.Contest.Entrant;
import colltune.store.Event;
import colltune.tune.Sets;
import colltune.tune.Settings;
import colltune.verify.Audit;
import colltune.verify.Proof;
import colltune.verify.Workbench;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

/** Decides what a site should publish after a night's run. It changes nothing itself. */
final class Promotion {
    /** So many rolled-back releases are remembered. */
    private static final int REJECTED = 3;

    /** The sets to publish, unless the release is kept, and the deployed rules that lost. */
    record Decision(
            Event.Kind kind, String reason, Deployment top, Map<String, Deployment> optIn, List<String> withdrawn) {}

    private final Site site;
    private final Testbed testbed;
    private final Settings settings;
    private final Map<String, String> identity;
    private final Workbench workbench;
    private final Contest contest;

    Promotion(Site site, Testbed testbed, Settings settings, Map<String, String> identity, Workbench workbench) {
        this.site = site;
        this.testbed = testbed;
        this.settings = settings;
        this.identity = identity;
        this.workbench = workbench;
        this.contest = new Contest(testbed, settings, 0.97 * settings.budget());
    }

    Decision decide(Sets sets, Path run, Progress progress) throws IOException {
        Release current = site.current();
        Entrant tonight = new Entrant("tonight's rules", sets.top(), sets.top().parameters(run));
        Entrant deployed = entrant(current);
        List<Audit> losing = contest.audit(deployed, progress.part(0, 0.4)).stream()
                .filter(Audit::loses)
                .toList();
        List<String> withdrawn = losing.stream().map(Audit::loss).toList();
        Deployment standing =
                deployed.deployment().with(without(deployed.deployment().table(), losing));
        Optional<Contest.Score> score = contest.score(tonight, deployed, progress.part(0.4, 1));
        String reason = reason(score, current.isEmpty() ? "the default" : "release " + current.id());
        // Where the bare default wins because deployed rules lose, taking those out is all there is to do.
        boolean onlyWithdraws = !losing.isEmpty()
                && sets.top().table().isEmpty()
                && sets.top().transport().equals(standing.transport());
        if (!onlyWithdraws && score.filter(Contest.Score::wins).isPresent()) {
            Optional<String> rejected = rejected(tonight, progress.part(1, 1));
            if (rejected.isEmpty()) {
                return promote(sets, standing, reason, withdrawn);
            }
            reason = "tonight's rules are no better than release " + rejected.get() + ", which was rolled back";
        }
        reason += contest.hurried() ? "; the time ran out before all rules were judged, so give the night more" : "";
        return losing.isEmpty()
                ? new Decision(Event.Kind.KEPT, reason, standing, Map.of(), withdrawn)
                : new Decision(
                        Event.Kind.WITHDRAWN,
                        String.join("; ", withdrawn) + ". Also, " + reason,
                        standing,
                        Map.of(),
                        withdrawn);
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

    /** A night that tunes less must not take away the deployed rules that it had no say on. */
    private Decision promote(Sets sets, Deployment standing, String reason, List<String> withdrawn) {
        Deployment top = sets.top();
        RuleTable untested = RuleTable.EMPTY;
        RuleTable carried = RuleTable.EMPTY;
        for (Collective collective : standing.table().collectives().keySet()) {
            RuleTable own = standing.table().only(List.of(collective));
            RuleTable outside = own.with(
                    collective,
                    settings.rankCounts().first(),
                    settings.rankCounts().last() + 1L,
                    RuleTable.FENCE);
            // Rules of collectives that call each other were verified together, and so were those that share a
            // variable.
            boolean related = settings.collectives().stream()
                    .anyMatch(tuned -> tuned == collective
                            || tuned.inner().contains(collective)
                            || collective.inner().contains(tuned));
            boolean fits = top.transport().equals(standing.transport())
                    && (!top.table().collectives().containsKey(collective)
                            || testbed.platform()
                                    .complete(own, top.parameters(Path.of("/")))
                                    .equals(own));
            untested = untested.overlay(settings.collectives().contains(collective) ? outside : own);
            carried = carried.overlay(!fits ? RuleTable.EMPTY : related ? outside : own);
        }
        Set<Integer> hanRanks = new TreeSet<>(top.hanRanks());
        standing.hanRanks().stream()
                .filter(ranks -> ranks < settings.rankCounts().first()
                        || ranks > settings.rankCounts().last())
                .forEach(hanRanks::add);
        RuleTable kept = carried;
        UnaryOperator<Deployment> widen =
                set -> new Deployment(kept.overlay(set.table()), set.target(), hanRanks, set.transport());
        if (!kept.isEmpty()) {
            var _ = new Proof(testbed, settings.grid(), workbench)
                    .prove(
                            widen.apply(top),
                            workbench.stage(widen.apply(top)),
                            settings.shapes(),
                            settings.collectives());
        }
        Map<String, Deployment> optIn = new TreeMap<>(sets.optIn());
        optIn.replaceAll((_, set) -> widen.apply(set));
        int dropped = untested.except(kept).ruleCount();
        return new Decision(
                Event.Kind.PROMOTED,
                reason
                        + (dropped == 0
                                ? ""
                                : "; this drops " + Texts.count(dropped, "deployed rule")
                                        + " that tonight did not tune and that cannot stay beside the new ones"),
                widen.apply(top),
                optIn,
                withdrawn);
    }

    /** A losing rule also goes from the unmeasured rank counts next to it, which got it from the measured ones. */
    private RuleTable without(RuleTable table, List<Audit> losing) {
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
    private Optional<String> rejected(Entrant tonight, Progress progress) throws IOException {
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
                    && contest.score(tonight, entrant(release), progress)
                            .filter(Contest.Score::wins)
                            .isEmpty()) {
                return Optional.of(id);
            }
        }
        return Optional.empty();
    }

    private Entrant entrant(Release release) throws IOException {
        return new Entrant(
                "release " + release.id(), site.deployment(release, testbed.platform()), site.parameters(release));
    }
}
