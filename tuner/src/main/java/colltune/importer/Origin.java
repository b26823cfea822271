package colltune.importer;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Sizes;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How a benchmark was run. 0 and the empty string mean not known. */
public record Origin(int ranks, int ppn, String algorithm, int segsize, int fanout) {
    static final Origin UNKNOWN = new Origin(0, 0, "", 0, 0);

    private static final int MAX_COMMAND = 4096;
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

    /** Whether a line of a job log starts a benchmark. */
    static boolean isCommand(String line) {
        return line.length() <= MAX_COMMAND && LAUNCHER.matcher(line).find();
    }

    /** What a launch line says about one collective. Any other line says nothing. */
    static Origin ofCommand(String line, Collective collective) {
        Matcher launcher = LAUNCHER.matcher(line);
        if (!launcher.find()) {
            return UNKNOWN;
        }
        String options = launcher.group(2);
        int ranks = number(options, " (?:--?np?|--ntasks)[ =]?");
        int ppn = number(options, " (?:--ntasks-per-node[ =]|--?npernode |-ppn |--map-by ppr:(?=\\d+:node))");
        // -N counts nodes for srun, and ranks on a node for mpirun.
        int capitalN = number(options, " (?:-N ?|--nodes[ =])");
        switch (launcher.group(1)) {
            case "jsrun" -> ranks *= Math.max(1, number(options, " -a ?"));
            case "srun" -> {
                ranks = ranks == 0 ? ppn * capitalN : ranks;
                ppn = ppn == 0 && capitalN > 0 ? Math.ceilDiv(ranks, capitalN) : ppn;
            }
            default -> ppn = ppn == 0 ? capitalN : ppn;
        }
        // Without dynamic rules a forced algorithm does nothing, and the line cannot show that they were on elsewhere.
        String algorithm = Mca.isTrue(value(line, Mca.USE_RULES)) ? value(line, Mca.forcedAlgorithm(collective)) : "";
        ToIntFunction<Parameter> parameter =
                each -> (int) Math.min(Integer.MAX_VALUE, Sizes.parse("0" + value(line, each.variable(collective))));
        return new Origin(
                ranks, ppn, algorithm, parameter.applyAsInt(Parameter.SEGSIZE), parameter.applyAsInt(Parameter.FANOUT));
    }

    private static String value(String line, String variable) {
        Matcher found = Pattern.compile(variable + "(?: +|=)[\"']?([\\w-]+)").matcher(line);
        return found.find() ? found.group(1) : "";
    }

    private static int number(String text, String before) {
        Matcher found = Pattern.compile(before + "(\\d{1,9})\\b").matcher(text);
        return found.find() ? Integer.parseInt(found.group(1)) : 0;
    }
}
