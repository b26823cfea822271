package colltune.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.model.Texts;
import colltune.stats.Thresholds;
import colltune.store.JobProfile;
import colltune.store.JobProfile.Calls;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Says where a profiled job spends its time in collectives, and whether tuning can help. {@code colltune profile}
 * prints the text when the job has ended, and the profile's page shows the same parts.
 *
 * <p>Rules can shorten neither the waiting for late ranks nor the calls that have no choice of algorithm. If the
 * remaining time is under 2% of the job's wall time, the user is told that tuning will not help. That is only advice.
 */
public final class ProfileText {
    /** The most rows of calls that the terminal shows. */
    private static final int ROWS = 12;

    /**
     * The calls that share a row of the table: those of one collective and layout in one band of message sizes. A band
     * runs from one power of four to the next, such as from 1 KiB to just under 4 KiB.
     */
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
        if (profile.calls().isEmpty()) {
            return job(profile) + " and called no collective, so there is nothing to tune.\n";
        }
        return job(profile) + ". A rank spent " + share(seconds(profile.calls()), profile) + " in collectives:\n"
                + table(profile, ROWS) + findings(profile);
    }

    public static String job(JobProfile profile) {
        return "The job ran for " + time(profile.seconds()) + " on " + Texts.count(profile.ranks(), "rank") + " of "
                + Texts.count(profile.hosts(), "host");
    }

    /** The seconds that rules can shorten: the time in tunable calls, without the waiting for late ranks. */
    static double reachable(JobProfile profile) {
        List<Calls> tunable = profile.calls().stream().filter(Calls::tunable).toList();
        return seconds(tunable) - waiting(tunable);
    }

    public static boolean isWorthTuning(JobProfile profile) {
        return reachable(profile) > 0 && reachable(profile) >= Thresholds.WORTH_TUNING * profile.seconds();
    }

    /**
     * Splits the time in collectives into three parts, with a line for each: the waiting for late ranks, the calls that
     * cannot be tuned, and the rest, which rules can shorten.
     */
    static String findings(JobProfile profile) {
        return "Waiting for late ranks took " + share(waiting(profile.calls()), profile)
                + ". No algorithm can mend that.\n"
                + uncovered(profile)
                + "That leaves " + share(reachable(profile), profile) + " that rules can shorten"
                + (isWorthTuning(profile) ? ".\n" : ", so tuning will not help this job.\n")
                + (profile.unrecordedSeconds() > 0
                        ? "The recorder's table was full, so calls that took "
                                + share(profile.unrecordedSeconds(), profile) + " are missing.\n"
                        : "")
                + (profile.conditionsMet().isEmpty()
                        ? ""
                        : "With this input, the calls met the conditions of: " + Texts.list(profile.conditionsMet())
                                + ".\n");
    }

    /** The {@code most} rows that took the most time, and one row for all other calls. */
    static Table table(JobProfile profile, int most) {
        List<List<Calls>> rows = profile.calls().stream().collect(groupingBy(Row::of)).values().stream()
                .sorted(Comparator.comparingDouble(ProfileText::seconds).reversed())
                .toList();
        Table table = new Table().add("collective", "ranks", "hosts", "size", "calls", "time", "waiting", "datatypes");
        for (List<Calls> row : rows.subList(0, Math.min(most, rows.size()))) {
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
        List<Calls> rest = rows.stream().skip(most).flatMap(List::stream).toList();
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
        return table;
    }

    /**
     * The line about the calls that no rule can steer, or nothing if there are none. If colltune can tune other calls
     * of the same collective, the line says what is special: one rank, no data, or in place.
     */
    private static String uncovered(JobProfile profile) {
        List<Calls> calls =
                profile.calls().stream().filter(each -> !each.tunable()).toList();
        List<String> names = calls.stream()
                .map(each -> Collective.anyNamed(each.collective()).isEmpty()
                        ? each.collective()
                        : each.ranks() == 1
                                ? "calls on one rank"
                                : each.maxBytes() == 0 ? "calls without data" : each.collective() + " in place")
                .distinct()
                .toList();
        return calls.isEmpty()
                ? ""
                : "Open MPI offers no choice of algorithm for " + Texts.list(names) + ": "
                        + share(seconds(calls) - waiting(calls), profile) + " beyond that waiting.\n";
    }

    private static long count(List<Calls> calls) {
        return calls.stream().mapToLong(Calls::count).sum();
    }

    static double seconds(List<Calls> calls) {
        return calls.stream().mapToDouble(Calls::seconds).sum();
    }

    static double waiting(List<Calls> calls) {
        return calls.stream().mapToDouble(Calls::waitingSeconds).sum();
    }

    private static String time(double seconds) {
        return Texts.time(seconds * 1e6);
    }

    static String share(double seconds, JobProfile profile) {
        return time(seconds) + " (" + Texts.percent(seconds, profile.seconds()) + ")";
    }
}
