package colltune.site;

import colltune.model.JobMix;
import colltune.store.Event;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * Formats a site's state as gauges: the text of colltune.prom, which Prometheus's node exporter reads. The file is
 * written anew after each night, finished or failed, and after a rollback, approval or rejection. colltune never reads
 * the gauges; they are for an administrator's alerts.
 */
final class Metrics {
    private Metrics() {}

    /**
     * Returns the text of all gauges.
     *
     * @param failedNow whether a night has just failed, and could not add its failure to the history
     */
    static String of(Site site, boolean failedNow) throws IOException {
        List<Event> history = site.history();
        String labels = "{site=\"" + site.path().toString().replaceAll("[\\\\\"]", "\\\\$0") + "\"} ";
        Optional<Event> last = history.reversed().stream()
                .filter(event -> event.kind() == Event.Kind.FAILED || event.endsANight())
                .findFirst();
        Optional<Event> lastFinished =
                history.reversed().stream().filter(Event::endsANight).findFirst();
        Optional<Event> finished = last.filter(event -> event.endsANight() && !failedNow);
        StringBuilder text = new StringBuilder();
        BiConsumer<String, Object> gauge = (nameAndHelp, value) -> {
            String name = "colltune_" + nameAndHelp.split(" ", 2)[0];
            text.append(
                    "# HELP colltune_" + nameAndHelp + "\n# TYPE " + name + " gauge\n" + name + labels + value + "\n");
        };
        gauge.accept(
                "last_run_timestamp_seconds When the last night ended.",
                failedNow
                        ? Instant.now().getEpochSecond()
                        : last.map(Metrics::seconds).orElse(0L));
        gauge.accept("last_run_success Whether the last night finished.", finished.isPresent() ? 1 : 0);
        gauge.accept(
                "last_run_out_of_time Whether the last night that finished had too little time for its work.",
                lastFinished.filter(event -> event.shortfall().outOfTime()).isPresent() ? 1 : 0);
        gauge.accept(
                "unfinished_series The series that are left for the next nights to tune.",
                lastFinished.map(event -> event.shortfall().unfinished().size()).orElse(0));
        gauge.accept(
                "last_change_timestamp_seconds When the current release last changed.",
                history.reversed().stream()
                        .filter(Event::changedRelease)
                        .findFirst()
                        .map(Metrics::seconds)
                        .orElse(0L));
        gauge.accept("current_release The number of the current release.", Integer.parseInt(site.currentId()));
        gauge.accept(
                "current_rules The rules in the current release.",
                site.currentIfWhole().map(Release::rules).orElse(0));
        gauge.accept(
                "current_in_effect Whether the last night showed that any user's job gets the release.",
                finished.filter(event -> event.problems().isEmpty()).isPresent()
                                && SiteHealth.fault(site).isEmpty()
                        ? 1
                        : 0);
        gauge.accept(
                "slow_hosts The hosts that the last night left out as slow.",
                lastFinished.map(event -> event.slowHosts().size()).orElse(0));
        gauge.accept(
                "damaged_history_files The files that the history goes without.",
                site.damagedHistory().size());
        gauge.accept(
                "speedup_ratio The default's time over that of the last night's rules.",
                lastFinished.map(Event::speedup).orElse(1.0));
        gauge.accept(
                "drifted_series The series whose default times drifted in the last night.",
                lastFinished.map(event -> event.drift().size()).orElse(0));
        String candidate = site.candidateId();
        gauge.accept(
                "candidate_release The number of the release that waits for approval, or 0.",
                candidate.isEmpty() ? 0 : Integer.parseInt(candidate));
        gauge.accept(
                "doubtful_collectives The collectives whose rules for large jobs are older than a change that the nights have seen.",
                LargeJobRules.inEffect(site).stream()
                        .filter(Event.Untimed::inDoubt)
                        .count());
        JobMix jobs = site.jobMix();
        StoredRelease.setsIfWhole(site, site.currentId())
                .flatMap(sets -> sets.serving(jobs))
                .ifPresent(served -> gauge.accept(
                        "core_hours_covered_ratio The share of the core-hours in --jobs that gets a set.",
                        served.share()));
        return text.toString();
    }

    private static long seconds(Event event) {
        return Instant.parse(event.time()).getEpochSecond();
    }
}
