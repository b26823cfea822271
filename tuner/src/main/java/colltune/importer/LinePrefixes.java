package colltune.importer;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Restores the lines of an OSU or IMB benchmark's log to what the benchmark printed, before {@code import},
 * {@code compare} or {@code investigate} parses them. It removes colours, and the prefix that a launcher, a CI system
 * or a mail program put before each line.
 *
 * <p>Common tags and time stamps are known in advance. Any other prefix is learnt from the text before a benchmark's
 * header. After "node1| # OSU MPI ...", a prefix of the same form, such as "node2|", is removed from the rows below.
 */
final class LinePrefixes {
    /** A terminal's escape sequence, a zero-width space or a byte-order mark. */
    static final Pattern COLOUR = Pattern.compile("\u001b\\[[\\d;?]*+[A-Za-z]|[\u200b\ufeff]");

    private static final Pattern BLANKS = Pattern.compile("\\h++");

    /**
     * The prefixes that are known in advance: mpirun's tag, as in {@code [1,0]<stdout>:}, or a time stamp, and then
     * srun's rank label, as in {@code 0:}. Each part may be missing.
     */
    private static final Pattern COMMON = Pattern.compile("^(?:.{0,100}?<std(?:out|err)>:"
            + "|\\[?(?:\\d{4}-\\d\\d-\\d\\d[T ]|[A-Z][a-z]{2} \\d\\d? )?\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d++)?(?:Z|[+-][\\d:]++)?]?:? )?"
            + " ?(?:\\d++: )?");

    /** The start of a header line of OSU or IMB. Any text before it on the line is a prefix. */
    private static final Pattern HEADER = Pattern.compile("(?:# ?)?(?:OSU MPI|Size Avg Latency|Datatype: MPI_)"
            + "|# ?(?:Avg Latency|Benchmarking |#processes|bytes|repetitions|MPI_Datatype|Intel)");

    private static final Pattern PART = Pattern.compile("[\\p{L}\\d]++|.");
    private static final int MAX_PREFIX_LENGTH = 200;

    private String lastPrefix = "";
    private Pattern learnt = Pattern.compile("");

    /**
     * The line without its prefix, with single blanks between words and none at the ends. A header that has lost its
     * leading # gets it back. Give the lines in order, since a header sets the prefix for the lines below.
     */
    String strip(String raw) {
        String plain = BLANKS.matcher(COLOUR.matcher(raw).replaceAll(""))
                .replaceAll(" ")
                .strip();
        String line = COMMON.matcher(plain).replaceFirst("");
        Matcher header = HEADER.matcher(line);
        if (header.find() && header.start() <= MAX_PREFIX_LENGTH) {
            learn(line.substring(0, header.start()).strip());
            String rest = line.substring(header.start());
            return rest.startsWith("#") ? rest : "# " + rest;
        }
        Matcher prefix = learnt.matcher(line);
        return prefix.lookingAt() ? line.substring(prefix.end()).strip() : line;
    }

    /**
     * Makes the pattern for prefixes of this form. Any run of letters and digits may differ, the punctuation must be
     * the same, and blanks are optional.
     */
    private void learn(String prefix) {
        if (!prefix.equals(lastPrefix)) {
            lastPrefix = prefix;
            learnt = Pattern.compile(PART.matcher(prefix)
                    .results()
                    .map(part -> Character.isLetterOrDigit(part.group().codePointAt(0))
                            ? "[\\p{L}\\d]++"
                            : part.group().equals(" ") ? " ?+" : Pattern.quote(part.group()) + " ?+")
                    .collect(Collectors.joining()));
        }
    }
}
