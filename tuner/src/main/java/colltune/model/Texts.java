package colltune.model;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Sizes;
import colltune.rules.Finding;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/**
 * Formats numbers, sizes, times and lists for people to read, the same in every locale. Terminal text, error messages
 * and HTML pages share these formats.
 */
public final class Texts {
    private Texts() {}

    public static String decimal(double value, int places) {
        return String.format(Locale.ROOT, "%." + places + "f", value);
    }

    /** Rounds to three decimal places, for a figure that is stored. */
    public static double rounded(double value) {
        return Math.round(value * 1000) / 1000.0;
    }

    /** Formats a ratio such as "1.55x", or from 10 on such as "12.3x". */
    public static String factor(double ratio) {
        return decimal(ratio, ratio < 9.995 ? 2 : 1) + "x";
    }

    /** Formats a speed-up with its interval, such as "1.55x (1.45-1.67)". An interval of no width is left out. */
    public static String factor(double ratio, double low, double high) {
        return factor(ratio) + (low == high ? "" : " (" + decimal(low, 2) + "-" + decimal(high, 2) + ")");
    }

    /** Formats a part of a whole as a percentage. A whole of 0 gives 0%. */
    public static String percent(double part, double whole) {
        double percent = whole == 0 ? 0 : 100 * part / whole;
        return decimal(percent, Math.abs(percent) < 9.95 ? 1 : 0) + "%";
    }

    /** Formats microseconds with about three digits, such as "7.42 us", "46.5 ms" or "1.20 s". */
    public static String time(double usec) {
        return usec >= 1e6
                ? digits(usec / 1e6) + " s"
                : usec >= 1e3 ? digits(usec / 1e3) + " ms" : digits(usec) + " us";
    }

    /** Formats a size exactly, so that the end of one range never reads like the start of the next. */
    public static String size(long bytes) {
        return Sizes.format(bytes);
    }

    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : noun.endsWith("ch") ? "es" : "s");
    }

    /** Such as "3 hosts with 7 ranks each". */
    public static String layout(int hosts, int perHost) {
        return count(hosts, "host") + " with " + count(perHost, "rank") + (hosts > 1 ? " each" : "");
    }

    /** Such as "1 error, 2 warnings". */
    public static String findings(List<Finding> findings) {
        long errors = findings.stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .count();
        return count(errors, "error") + ", " + count(findings.size() - errors, "warning");
    }

    public static String list(Collection<?> items) {
        return items.stream().map(String::valueOf).collect(joining(", "));
    }

    /**
     * Breaks a long reason into lines that fit a terminal. Each clause, up to a semicolon, begins a new line, and a
     * clause's further lines are indented.
     */
    public static List<String> clauses(String reason) {
        // The pattern takes as many whole words as fit into 100 characters.
        return Arrays.stream(reason.split("; ", -1))
                .flatMap(clause -> clause.replaceAll("(.{1,100})(?: +|$)", "$1\n  ")
                        .strip()
                        .lines())
                .toList();
    }

    private static String digits(double value) {
        return decimal(value, value < 10 ? 2 : value < 100 ? 1 : 0);
    }
}
