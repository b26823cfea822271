package colltune.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.model.Texts;
import colltune.store.JobProfile;
import colltune.store.JobProfile.Calls;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Where a job's collective time goes, for the terminal. */
public final class ProfileText {
    private static final int ROWS = 12;

    /** Calls of one collective and layout, whose sizes lie within a factor of four. */
    private record Row(String collective, int ranks, int hosts, boolean tunable, int band) {
        static Row of(Calls calls) {
            return new Row(
                    calls.collective(),
                    calls.ranks(),
                    calls.hosts(),
                    calls.tunable(),
                    (Long.SIZE + 1 - Long.numberOfLeadingZeros(calls.bytes())) / 2);
        }
    }

    private ProfileText() {}

    public static String of(JobProfile profile) {
        String job = "The job ran for " + time(profile.seconds()) + " on " + Texts.count(profile.ranks(), "rank")
                + " of " + Texts.count(profile.hosts(), "host");
        if (profile.calls().isEmpty()) {
            return job + " and called no collective, so there is nothing to tune.\n";
        }
        List<Calls> tunable = profile.calls().stream().filter(Calls::tunable).toList();
        return job + ". A rank spent " + share(seconds(profile.calls()), profile) + " in collectives:\n"
                + table(profile)
                + "Waiting for late ranks took " + share(waiting(profile.calls()), profile)
                + ". No algorithm can mend that.\n"
                + uncovered(profile)
                + "That leaves " + share(seconds(tunable) - waiting(tunable), profile) + " that rules can shorten.\n"
                + (profile.unrecordedSeconds() > 0
                        ? "The recorder's table was full, so calls that took "
                                + share(profile.unrecordedSeconds(), profile) + " are missing.\n"
                        : "")
                + (profile.conditionsMet().isEmpty()
                        ? ""
                        : "With this input, the calls met the conditions of: " + Texts.list(profile.conditionsMet())
                                + ".\n");
    }

    private static String table(JobProfile profile) {
        List<List<Calls>> rows = profile.calls().stream().collect(groupingBy(Row::of)).values().stream()
                .sorted(Comparator.comparingDouble(ProfileText::seconds).reversed())
                .toList();
        Table table = new Table().add("collective", "ranks", "hosts", "size", "calls", "time", "waiting", "datatypes");
        for (List<Calls> row : rows.subList(0, Math.min(ROWS, rows.size()))) {
            long min = row.stream().mapToLong(Calls::minBytes).min().orElseThrow();
            long max = row.stream().mapToLong(Calls::maxBytes).max().orElseThrow();
            table.add(
                    row.getFirst().collective(),
                    row.getFirst().ranks(),
                    row.getFirst().hosts(),
                    max == 0 ? "" : Texts.size(min) + (min == max ? "" : " - " + Texts.size(max)),
                    count(row),
                    time(seconds(row)),
                    Texts.percent(waiting(row), seconds(row)),
                    Stream.concat(
                                    row.stream()
                                            .flatMap(calls -> calls.datatypes().stream())
                                            .distinct(),
                                    Stream.of("in place")
                                            .filter(_ -> row.stream().anyMatch(Calls::inPlace)))
                            .collect(joining(", ")));
        }
        List<Calls> rest = rows.stream().skip(ROWS).flatMap(List::stream).toList();
        if (!rest.isEmpty()) {
            table.add(
                    "others",
                    "",
                    "",
                    "",
                    count(rest),
                    time(seconds(rest)),
                    Texts.percent(waiting(rest), seconds(rest)));
        }
        return table.toString();
    }

    private static String uncovered(JobProfile profile) {
        List<Calls> calls =
                profile.calls().stream().filter(each -> !each.tunable()).toList();
        List<String> names = calls.stream()
                .map(each -> Collective.named(each.collective()).isEmpty()
                        ? each.collective()
                        : each.ranks() == 1
                                ? "calls on one rank"
                                : each.maxBytes() == 0 ? "calls without data" : each.collective() + " in place")
                .distinct()
                .toList();
        return calls.isEmpty()
                ? ""
                : "coll/tuned does not cover " + Texts.list(names) + ": " + share(seconds(calls), profile) + "."
                        + (names.stream().anyMatch(name -> name.startsWith("i"))
                                ? " Of a non-blocking call, only the start is timed.\n"
                                : "\n");
    }

    private static long count(List<Calls> calls) {
        return calls.stream().mapToLong(Calls::count).sum();
    }

    private static double seconds(List<Calls> calls) {
        return calls.stream().mapToDouble(Calls::seconds).sum();
    }

    private static double waiting(List<Calls> calls) {
        return calls.stream().mapToDouble(Calls::waitingSeconds).sum();
    }

    private static String time(double seconds) {
        return Texts.time(seconds * 1e6);
    }

    private static String share(double seconds, JobProfile profile) {
        return time(seconds) + " (" + Texts.percent(seconds, profile.seconds()) + ")";
    }
}
