package colltune.report;

import colltune.rules.Deployment;
import colltune.store.Event;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** index.html of a site: its current release, trends over the nights, and its history, newest first. */
public record SitePage(
        Path site,
        String release,
        boolean gainsFromTheGuard,

        List<String> reach,
        List<String> partitions,
        List<Event> events,
        Predicate<String> hasReport,
        List<Chart> charts) {

    public static String html(
            Path site,
            String release,
            boolean gainsFromTheGuard,
            List<String> reach,
            List<String> partitions,
            List<Event> history,
            Predicate<String> hasReport) {
        List<Event> nights = history.stream().filter(Event::endsANight).toList();
        List<Long> x = LongStream.rangeClosed(1, nights.size()).boxed().toList();
        List<@Nullable Double> speedups = new ArrayList<>();
        List<@Nullable Double> defaults = new ArrayList<>();
        Map<String, Double> first = new HashMap<>();
        for (Event night : nights) {
            speedups.add(night.speedup());
            List<Double> logs = new ArrayList<>();
            night.baseline()
                    .forEach((series, times) -> times.forEach((size, usec) ->
                            logs.add(Math.log(usec / first.computeIfAbsent(series + " " + size, _ -> usec)))));
            defaults.add(Chart.rounded(Math.exp(logs.stream()
                    .filter(Double::isFinite)
                    .mapToDouble(Double::doubleValue)
                    .average()
                    .orElse(0))));
        }
        List<Chart.Mark> changes = x.stream()
                .filter(night -> nights.get(night.intValue() - 1).changedRelease())
                .map(night -> new Chart.Mark(night, night, night))
                .toList();
        List<Chart> charts = nights.isEmpty()
                ? List.of()
                : List.of(
                        new Chart(
                                "Speed-up of each night's top-level rules over the default",
                                "trend",
                                x,
                                List.of(Chart.Line.plain("speed-up", Html.colour(1), speedups)),
                                changes),
                        new Chart(
                                "The default's time, relative to the first night",
                                "trend",
                                x,
                                List.of(Chart.Line.plain("default", Html.colour(0), defaults)),
                                changes));
        return Html.render(
                "site.jte",
                new SitePage(
                        site, release, gainsFromTheGuard, reach, partitions, history.reversed(), hasReport, charts));
    }

    /** An event, and how many quiet nights just like it came before. */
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

    private static boolean isQuiet(Event event) {
        return event.kind() == Event.Kind.KEPT
                && event.run().isEmpty()
                && event.drift().isEmpty()
                && event.slowHosts().isEmpty();
    }

    /** What the newest event asks an administrator to look at. */
    public List<String> alerts() {
        return events.stream()
                .limit(1)
                .flatMap(last -> switch (last.kind()) {
                    case FAILED -> Stream.of("The last night failed: " + last.reason());
                    case ROLLED_BACK ->
                        Stream.of("Release " + last.previous() + " was rolled back " + last.reason() + ".");
                    default ->
                        Stream.concat(
                                last.problems().stream().map(problem -> "Not in effect: " + problem + "."),
                                Stream.of(
                                                "The last night ran out of time. If that keeps happening, give it a larger --budget.")
                                        .filter(_ -> last.shortfall().outOfTime()));
                })
                .toList();
    }

    /** The line that loads the scripts of a subfolder of the current release. */
    public String deploy(String folder) {
        return Deployment.sourcing(site.resolve("current").resolve(folder));
    }

    public static String change(Event event) {
        return event.changedRelease() ? event.previous() + " -> " + event.release() : event.release();
    }
}
