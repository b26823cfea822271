package colltune.report;

import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.Shell;
import colltune.store.Event;
import colltune.store.RunInfo;
import colltune.store.Summary;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A site's index.html, and the data that its template site.jte reads. The page shows an administrator the current
 * release, any alerts, trends over the nights, and the history. It is rewritten after each night, failed or not, and
 * after {@code promote} and {@code rollback}; {@code report} makes it on request. Jobs do not depend on the page.
 *
 * @param fault why jobs may not get the current release
 * @param partitions the names of the further sites within this one, each for other hardware
 * @param events the history, newest first
 * @param drift a sentence about each drift that still lasts
 * @param hasReport whether the run of this name has a page to link to
 */
public record SitePage(
        Path site,
        String release,
        Live live,
        Optional<String> fault,
        Optional<Candidate> candidate,
        List<String> partitions,
        List<Event> events,
        List<String> drift,
        Predicate<String> hasReport,
        List<Chart> charts) {
    /**
     * What the current release gives jobs.
     *
     * @param reach which jobs get it, in words
     * @param guardedRules the rules of guarded/ that the top-level set lacks
     * @param untimed the rules for jobs on more hosts than the nights have, which the nights cannot time
     */
    public record Live(
            boolean gainsFromTheGuard,
            List<String> reach,
            List<Summary.Rule> rules,
            List<Summary.Rule> guardedRules,
            List<Event.Untimed> untimed) {}

    /** The release that waits for approval, and how it differs from the current one. */
    public record Candidate(String release, boolean gainsFromTheGuard, List<String> changes) {}

    /** Renders the page from the {@code history}, which comes oldest first. */
    public static String html(
            Path site,
            String release,
            Live live,
            Optional<String> fault,
            Optional<Candidate> candidate,
            List<String> partitions,
            List<Event> history,
            List<String> drift,
            Predicate<String> hasReport) {
        List<Event> nights = history.stream().filter(Event::endsANight).toList();
        List<Long> x = LongStream.rangeClosed(1, nights.size()).boxed().toList();
        List<@Nullable Double> speedups = new ArrayList<>();
        List<@Nullable Double> defaults = new ArrayList<>();
        // The default's time for each call on the first night that timed the call. A night's point in the chart is the
        // geometric mean of its times over these.
        Map<String, Double> first = new HashMap<>();
        for (Event night : nights) {
            speedups.add(night.speedup());
            List<Double> logs = new ArrayList<>();
            night.baseline()
                    .forEach((series, times) -> times.forEach((size, usec) ->
                            logs.add(Math.log(usec / first.computeIfAbsent(series + " " + size, _ -> usec)))));
            OptionalDouble mean = logs.stream()
                    .filter(Double::isFinite)
                    .mapToDouble(Double::doubleValue)
                    .average();
            defaults.add(mean.isPresent() ? Chart.rounded(Math.exp(mean.getAsDouble())) : null);
        }
        List<Chart.Mark> changes = x.stream()
                .filter(night -> nights.get(night.intValue() - 1).changedRelease())
                .map(night -> new Chart.Mark(night, night, night))
                .toList();
        List<String> dates = nights.stream().map(Event::time).toList();
        List<Chart> charts = nights.isEmpty()
                ? List.of()
                : List.of(
                        Chart.trend(
                                "Speed-up of each night's top-level rules over the default",
                                dates,
                                Chart.Line.plain("speed-up", Html.colour(1), speedups),
                                changes),
                        Chart.trend(
                                "The default's time, relative to the first night",
                                dates,
                                Chart.Line.plain("default", Html.colour(0), defaults),
                                changes));
        return Html.render(
                "site.jte",
                new SitePage(
                        site,
                        release,
                        live,
                        fault,
                        candidate,
                        partitions,
                        history.reversed(),
                        drift,
                        hasReport,
                        charts));
    }

    /** A row of the history: an event, and how many quiet nights with the same reason came right before it. */
    public record Row(Event event, int alike) {}

    public List<Row> rows() {
        List<Row> rows = new ArrayList<>();
        for (Event event : events) {
            if (!rows.isEmpty()
                    && isQuiet(event)
                    && isQuiet(rows.getLast().event())
                    && rows.getLast().event().reason().equals(event.reason())) {
                Row later = rows.removeLast();
                rows.add(new Row(later.event(), later.alike() + 1));
            } else {
                rows.add(new Row(event, 0));
            }
        }
        return rows;
    }

    /** Whether a night kept the release, tuned nothing, and saw no drift and no slow host. */
    private static boolean isQuiet(Event event) {
        return event.kind() == Event.Kind.KEPT
                && event.run().isEmpty()
                && event.drift().isEmpty()
                && event.slowHosts().isEmpty();
    }

    private Optional<Event> lastFinishedNight() {
        return events.stream().filter(Event::endsANight).findFirst();
    }

    /** What an administrator should look at. Each finding stays until a night that finishes no longer has it. */
    public List<String> alerts() {
        List<String> alerts = new ArrayList<>();
        fault.ifPresent(why -> alerts.add("Jobs may not get it: " + why + "."));
        List<Event> since =
                events.stream().takeWhile(event -> !event.endsANight()).toList();
        since.stream()
                .filter(event -> event.kind() == Event.Kind.FAILED)
                .findFirst()
                .ifPresent(failed -> alerts.add("The last night failed: " + failed.reason()));
        since.stream()
                .filter(Event::changedRelease)
                .findFirst()
                .filter(event -> event.kind() == Event.Kind.ROLLED_BACK)
                .ifPresent(
                        last -> alerts.add("Release " + last.previous() + " was rolled back " + last.reason() + "."));
        if (!drift.isEmpty()) {
            alerts.add("Drift: " + drift.getFirst() + "."
                    + (drift.size() > 1 ? " The history has " + (drift.size() - 1) + " more." : ""));
        }
        lastFinishedNight().ifPresent(night -> {
            night.problems().forEach(problem -> alerts.add("Not in effect: " + problem + "."));
            night.slowHosts().forEach(host -> alerts.add("A slow host was left out: " + host + "."));
            if (night.shortfall().outOfTime()) {
                alerts.add("The last night ran out of time. If that keeps happening, give it a larger --budget.");
            }
        });
        alerts.addAll(ages(true));
        return alerts;
    }

    /**
     * Says how old the rules are that the nights cannot time. With {@code inDoubt} it covers the rules that there is a
     * reason to doubt, which are shown as alerts. Without, it covers the other rules.
     */
    public List<String> ages(boolean inDoubt) {
        return live.untimed().stream()
                .filter(rules -> rules.inDoubt() == inDoubt)
                .map(rules -> rules.describe(RunInfo.now()))
                .toList();
    }

    /** The line that loads the top-level or the guarded scripts behind one of the site's links. */
    public String deploy(String link, boolean guarded) {
        return Deployment.sourcing(site.resolve(link).resolve(guarded ? Guard.FOLDER : ""));
    }

    public String promote(Candidate waiting) {
        return "colltune promote --site " + Shell.quote(site.toString()) + " --release " + waiting.release();
    }

    /** The release that an event concerns, or the old and the new release. {@code colltune history} prints it too. */
    public static String change(Event event) {
        if (event.kind() == Event.Kind.CANDIDATE) {
            return event.candidate();
        }
        return event.changedRelease() ? event.previous() + " -> " + event.release() : event.release();
    }
}
