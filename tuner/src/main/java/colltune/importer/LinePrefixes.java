package colltune.importer;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Gives the lines of a log as the program printed them: without colours, and without what a launcher, a CI system or a
 * mail program put before each. Beside the common tags and time stamps, whatever stands before a benchmark's header is
 * taken off the rows below it, wherever they start with text of the same form.
 */
final class LinePrefixes {
    static final Pattern COLOUR = Pattern.compile("\u001b\\[[\\d;?]*+[A-Za-z]|[\u200b\ufeff]");
    private static final Pattern BLANKS = Pattern.compile("\\h++");
    private static final Pattern COMMON = Pattern.compile("^(?:.{0,100}?<std(?:out|err)>:"
            + "|\\[?(?:\\d{4}-\\d\\d-\\d\\d[T ]|[A-Z][a-z]{2} \\d\\d? )?\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d++)?(?:Z|[+-][\\d:]++)?]?:? )?"
            + " ?(?:\\d++: )?");
    private static final Pattern HEADER = Pattern.compile("(?:# ?)?(?:OSU MPI|Size Avg Latency|Datatype: MPI_)"
            + "|# ?(?:Avg Latency|Benchmarking |#processes|bytes|repetitions|MPI_Datatype|Intel)");
    private static final Pattern PART = Pattern.compile("[\\p{L}\\d]++|.");
    private static final int LONGEST = 200;

    private String last = "";
    private Pattern learnt = Pattern.compile("");

    /** With single blanks, and none at its ends. */
    String strip(String raw) {
        String plain = BLANKS.matcher(COLOUR.matcher(raw).replaceAll(""))
                .replaceAll(" ")
                .strip();
        String line = COMMON.matcher(plain).replaceFirst("");
        Matcher header = HEADER.matcher(line);
        if (header.find() && header.start() <= LONGEST) {
            learn(line.substring(0, header.start()).strip());
            String rest = line.substring(header.start());
            return rest.startsWith("#") ? rest : "# " + rest;
        }
        Matcher prefix = learnt.matcher(line);
        return prefix.lookingAt() ? line.substring(prefix.end()).strip() : line;
    }

    private void learn(String prefix) {
        if (!prefix.equals(last)) {
            last = prefix;
            learnt = Pattern.compile(PART.matcher(prefix)
                    .results()
                    .map(part -> Character.isLetterOrDigit(part.group().codePointAt(0))
                            ? "[\\p{L}\\d]++"
                            : part.group().equals(" ") ? " ?+" : Pattern.quote(part.group()) + " ?+")
                    .collect(Collectors.joining()));
        }
    }
}
