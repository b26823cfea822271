package colltune.site;

import colltune.algorithms.Collective;
import colltune.decide.Audit;
import colltune.decide.SetPlan;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.scheduler.Allocation;
import colltune.store.Event;
import colltune.tune.Settings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Protects the deployed rules for jobs on more hosts than tonight has. Such rules come from a larger night, as in a
 * maintenance window. Tonight cannot time the large jobs, so it tunes no rank count whose rules the large jobs use. It
 * still withdraws such a rule if the rule loses on tonight's hosts.
 *
 * <p>The class also says how old the rules are and whether there is reason to doubt them, for the night's log, the
 * site's page and a gauge. Doubtful rules stay in effect.
 *
 * @param series the series that an earlier night timed, and that tonight's hosts cannot hold
 * @param night tonight's settings
 */
record LargeJobRules(List<Series> series, Settings night) {
    /**
     * Finds the earlier series whose jobs need more hosts than tonight has, and get a deployed set. A job with a
     * {@code ppn} of 0 has no known host count, so it is large if it has more ranks than tonight's slots and than
     * tonight's largest rank count.
     */
    static LargeJobRules of(PastNights past, ReleaseSets deployed, Settings night) {
        Allocation allocation = night.layouts().allocation();
        return new LargeJobRules(
                past.measured().stream()
                        .filter(series -> {
                            Shape job = series.shape();
                            return job.ppn() == 0
                                    ? job.ranks() > night.rankCounts().last() && job.ranks() > allocation.total()
                                    : job.hosts() > allocation.hosts()
                                            && deployed.folderFor(SetPlan.TOP, job.stated())
                                                    .isPresent();
                        })
                        .sorted()
                        .toList(),
                night);
    }

    /**
     * Returns what the last finished night reported about the rules for large jobs. A collective is left out if the
     * current release has no rules for it, as after a rollback.
     */
    static List<Event.Untimed> inEffect(Site site) throws IOException {
        Optional<ReleaseSets> current = StoredRelease.setsIfWhole(site, site.currentId());
        return site.history().reversed().stream()
                .filter(Event::endsANight)
                .limit(1)
                .flatMap(night -> night.untimed().stream())
                .filter(rules -> current.filter(sets -> sets.steers(Collective.parse(rules.collective())))
                        .isPresent())
                .toList();
    }

    /**
     * Whether the large jobs use the rules of this rank count in a layout that tonight cannot time. If so, tonight must
     * not tune the rank count. For example, han's leaders in a job on 16 hosts obey the rules for 16 ranks, and 4 hosts
     * cannot show what a new rule would do to those leaders.
     *
     * <p>A large job does not count if tonight has no job with the same ranks per host, because the large job then
     * keeps its rules in a separate {@code ppn-N} set.
     */
    boolean cover(int ranks) {
        int hosts = night.layouts().allocation().hosts();
        return ranks > hosts
                && series.stream()
                        .map(Series::shape)
                        .filter(job -> job.ppn() > 0
                                && (ranks <= job.hosts() || (ranks > hosts * job.ppn() && ranks <= job.ranks())))
                        .anyMatch(job -> night.shapes().stream().anyMatch(shape -> shape.ppn() == job.ppn()));
    }

    /**
     * Returns, for each collective with rules for large jobs, when those jobs were last timed and what has changed
     * since.
     *
     * @param baseline the default's times tonight
     * @param losing the deployed rules that lost tonight
     */
    List<Event.Untimed> ages(
            PastNights past,
            ReleaseSets deployed,
            Map<String, Map<Long, Double>> baseline,
            List<Audit.Finding> losing) {
        List<Event.Untimed> ages = new ArrayList<>();
        for (Collective collective : Collective.BLOCKING) {
            List<Series> ofCollective = series.stream()
                    .filter(each -> each.collective() == collective)
                    .toList();
            if (ofCollective.isEmpty() || !deployed.steers(collective)) {
                continue;
            }
            Event lastLargeNight = past.all().reversed().stream()
                    .filter(earlier -> earlier.baseline()
                            .containsKey(ofCollective.getLast().toString()))
                    .findFirst()
                    .orElseThrow();
            Optional<Event.Untimed> before = past.all().getLast().untimed().stream()
                    .filter(each -> each.collective().equals(collective.toString())
                            && each.since().equals(lastLargeNight.time()))
                    .findFirst();
            List<String> timed = baseline.keySet().stream()
                    .filter(name -> Series.parse(name).collective() == collective)
                    .toList();
            String changed = timed.stream()
                    .flatMap(name -> Drift.since(lastLargeNight, name, baseline).stream()
                            .map(stretch -> "on " + Series.parse(name).shape() + ", " + stretch + " than then"))
                    .findFirst()
                    .orElse(timed.isEmpty() ? before.map(Event.Untimed::changed).orElse("") : "");
            // A rule that has lost is withdrawn, so later nights would not see the loss again.
            String lost = losing.stream()
                    .filter(finding -> finding.rule().collective() == collective)
                    .map(Audit.Finding::loss)
                    .findFirst()
                    .orElse(before.map(Event.Untimed::lost).orElse(""));
            ages.add(new Event.Untimed(
                    collective.toString(),
                    night.layouts().allocation().hosts(),
                    ofCollective.getLast().shape().ranks(),
                    lastLargeNight.time(),
                    changed,
                    lost));
        }
        return ages;
    }
}
