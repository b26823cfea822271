package colltune.importer;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The heading of one column of a user's table, and what the heading alone says about the column. "Avg Latency(us)" has
 * the name {@code avglatency} and the unit {@code us}.
 *
 * <p>When {@code import}, {@code compare} or {@code investigate} reads a table of times, the recognised headings show
 * which line is the header, and which columns hold the rank count, size, algorithm and time.
 *
 * @param text the heading as written
 * @param name the heading without its unit, in lower case, with nothing but letters and digits
 * @param unit the unit in brackets or at the end, such as {@code ms} or {@code kb}; empty if there is none
 */
record Heading(String text, String name, String unit) {
    private static final String UNITS = "[mnu]?s|[mnu]?secs?|(?:milli|micro|nano)?seconds?|[kmg]i?b|[kmg]?bytes|b";

    /** Splits a heading into its name and a unit, which is in brackets ("time (ms)") or at the end ("time_ms"). */
    private static final Pattern UNIT =
            Pattern.compile("(?s)(.*?)(?:[ _]*[(\\[](?:in )?(" + UNITS + ")[)\\]]|[ _/.-]+(?:in[ _])?(" + UNITS + "))");

    private static final String STATISTICS = "avg|average|mean|median|min|max";

    /** The names of columns of times, such as "latency", "avgtime", "tmax" or just "median". */
    private static final Pattern TIME = Pattern.compile("(" + STATISTICS + ")?"
            + "(time|latency|lat|t|duration|elapsed|runtime|elapsedtime|executiontime|walltime|usecs?)?(" + STATISTICS
            + ")?");

    /** The names that users give to each column of colltune's CSV. */
    private static final Map<String, Pattern> ROLES = Map.of(
            "collective", Pattern.compile("coll|collective(type|name)?|operation|benchmark|function|primitive"),
            "ranks",
                    Pattern.compile(
                            "(n|num|no|numberof|total)?(mpi)?(ranks|procs?|process(es|ors)|tasks|cores)|np|p|(comm|world)size"),
            "nodes", Pattern.compile("(n|num|numberof)?(nodes|hosts)"),
            "ppn", Pattern.compile("ppn|n?(tasks|ranks|procs|processes)?pernode"),
            "bytes", Pattern.compile("(message|msg|buffer|data)(size|length|len|bytes)|m?size|n?bytes|length"),
            "algorithm", Pattern.compile("alg(o|orithm)?(id|name|number)?"));

    static Heading of(String text) {
        String lower = text.toLowerCase(Locale.ROOT)
                .replaceAll("[\u00b5\u03bc]", "u")
                .replaceAll("[#\"\ufeff]", "")
                .strip();
        Matcher parts = UNIT.matcher(lower.length() > 100 ? "" : lower);
        boolean split = parts.matches();
        String name = (split ? parts.group(1) : lower).replaceAll("[^\\p{L}\\d]", "");
        String unit = split ? parts.group(parts.group(2) == null ? 3 : 2) : "";
        return new Heading(text, name, unit.isEmpty() && name.matches("usecs?") ? "us" : unit);
    }

    /**
     * The column of colltune's CSV that this heading stands for, such as "ranks" for "Procs". Empty for a column of
     * times and for an unknown heading.
     */
    Optional<String> role() {
        String ours = CsvReader.columnName(text);
        if (CsvReader.known(ours) && !isTime()) {
            return Optional.of(ours);
        }
        return ROLES.entrySet().stream()
                .filter(role -> role.getValue().matcher(name).matches()
                        || (role.getKey().equals("bytes")
                                && name.matches("message|msg")
                                && !sizeSuffix().isEmpty()))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    boolean isTime() {
        return !name.isEmpty() && TIME.matcher(name).matches();
    }

    /** Whether the column is one of several that each hold a repeat of the time, such as run2. */
    boolean isRepeat() {
        return name.matches("(run|rep|repeat|trial|t|time)\\d{1,3}");
    }

    /** Whether the column holds the slowest rank's time, such as OSU's "Max Latency" or IMB's "t_max". */
    boolean isSlowest() {
        return name.matches("tmax|maxlatency|maxtime");
    }

    /** Whether the column holds the average over ranks, such as OSU's "Avg Latency" or IMB's "t_avg". */
    boolean isAverage() {
        return name.matches("tavg|(avg|average)latency");
    }

    /** Whether the column holds a minimum or maximum, over ranks or over repeats. */
    boolean isExtreme() {
        return name.matches("(min|max).*|.*(min|max)");
    }

    /**
     * Whether the column can be ignored because it says nothing about what ran: counters, spreads, rates and remarks.
     */
    boolean canBeIgnored() {
        return name.matches(
                "|index|unnamed\\d*|id|run|runid|n?rep|repeat|trial|(n|num)?(iter|repet|reps|samples)\\w*|warmup\\w*"
                        + "|(sd|sdev|var|variance|variation|ci)(\\d|lo|low|lower|hi|high|upper|width|pct|percent|time|latency|lat|"
                        + STATISTICS + "|" + UNITS + "){0,6}"
                        + "|(std|err|p\\d\\d)\\w*|\\w*(std|stddev|bandwidth|throughput)\\w*|date\\w*|timestamp"
                        + "|job\\w*|host|hostname|nodelist|comments?|notes?|remarks?|file\\w*|user|operator");
    }

    /** The microseconds in the column's unit, such as 1000 for ms. Empty if the column has no unit of time. */
    OptionalDouble scale() {
        return scale(unit);
    }

    static OptionalDouble scale(String unit) {
        return unit.isEmpty() || unit.contains("b")
                ? OptionalDouble.empty()
                : OptionalDouble.of(
                        unit.startsWith("u") || unit.startsWith("micro")
                                ? 1
                                : unit.startsWith("m") ? 1e3 : unit.startsWith("n") ? 1e-3 : 1e6);
    }

    /** "k", "m" or "g" if the column's unit is KB, MB or GB, "b" if it is bytes, and otherwise an empty string. */
    String sizeSuffix() {
        return unit.matches("[kmg]i?b.*") ? unit.substring(0, 1) : unit.startsWith("b") ? "b" : "";
    }
}
