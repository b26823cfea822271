package colltune.importer;

import colltune.algorithms.Mca;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How a benchmark was run. 0 and the empty string mean not known. */
public record Origin(int ranks, int ppn, String algorithm, int segsize, int fanout) {
    static final Origin UNKNOWN = new Origin(0, 0, "", 0, 0);

    private static final Pattern LAUNCHER =
            Pattern.compile("\\b(mpirun|mpiexec|srun|jsrun|aprun|orterun)\\b(.*?)(osu_|IMB-)");

    /** This, completed from another. */
    Origin or(Origin other) {
        return new Origin(
                ranks > 0 ? ranks : other.ranks,
                ppn > 0 ? ppn : other.ppn,
                algorithm.isEmpty() ? other.algorithm : algorithm,
                segsize > 0 ? segsize : other.segsize,
                fanout > 0 ? fanout : other.fanout);
    }

    /** What a launch line in a job log says, if this is one. */
    static Optional<Origin> ofCommand(String line) {
        Matcher launcher = LAUNCHER.matcher(line);
        if (line.length() > 4096 || !launcher.find()) {
            return Optional.empty();
        }
        String options = launcher.group(2);
        int ranks = number(options, " (?:--?np?|--ntasks)[ =]?");
        int ppn = number(options, " (?:--ntasks-per-node[ =]|--?npernode |-ppn |--map-by ppr:(?=\\d+:node))");
        if (launcher.group(1).equals("jsrun")) {
            ranks *= Math.max(1, number(options, " -a ?"));
        } else if (launcher.group(1).equals("srun") && ranks == 0) {
            ranks = ppn * number(options, " (?:-N ?|--nodes[ =])");
        }
        // Without dynamic rules a forced algorithm does nothing, and the line cannot show that they were on elsewhere.
        Matcher forced =
                Pattern.compile("coll_tuned_\\w+_algorithm[ =]([\\w-]+)").matcher(line);
        String algorithm =
                forced.find() && line.matches(".*" + Mca.USE_RULES + "[ =](1|true).*") ? forced.group(1) : "";
        return Optional.of(new Origin(
                ranks,
                ppn,
                algorithm,
                number(line, "_algorithm_segmentsize[ =]"),
                number(line, "_algorithm_chain_fanout[ =]")));
    }

    private static int number(String text, String before) {
        Matcher found = Pattern.compile(before + "(\\d{1,9})\\b").matcher(text);
        return found.find() ? Integer.parseInt(found.group(1)) : 0;
    }
}
