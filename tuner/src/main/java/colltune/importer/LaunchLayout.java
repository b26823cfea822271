package colltune.importer;

import colltune.rules.LaunchLine;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The rank count and the ranks per host that an mpirun, srun or jsrun command asks for, such as 64 and 16 for
 * {@code srun -N 4 -n 64}. A value is 0 if the command does not give it, or if the command has several parts separated
 * by ":".
 *
 * <p>It gives the layout to the times of an imported benchmark log, and to the call that {@code explain} explains for a
 * user's launch command.
 *
 * @param inBlocks whether each host is filled before the next. A communicator of the first ranks then fills its hosts
 *     as the whole job does
 */
public record LaunchLayout(int ranks, int ppn, boolean inBlocks) {
    private static final Pattern PER_NODE = Pattern.compile("(?i)ppr:(\\d{1,8}):node\\b.*");

    public static LaunchLayout of(LaunchLine line) {
        if (!line.laterParts().isEmpty()) {
            return new LaunchLayout(0, 0, false);
        }
        boolean srun = line.kind().equals("srun");
        String mapBy = line.option("map-by");
        boolean cyclic = mapBy.matches("(?i)node\\b.*")
                || line.options().containsKey("bynode")
                || (srun && line.option("m", "distribution").startsWith("cyclic"));
        int ranks = number(srun ? line.option("n", "ntasks") : line.option("np", "n", "c"));
        Matcher perNode = PER_NODE.matcher(mapBy);
        int ppn = perNode.matches()
                ? number(perNode.group(1))
                : line.options().containsKey("pernode") ? 1 : number(line.option("ntasks-per-node", "npernode", "ppn"));
        // -N counts nodes for srun, and ranks on a node for mpirun.
        int capitalN = number(line.option("N", "nodes"));
        Map<String, Integer> slots = slots(line.option("H", "host"));
        int hosts = srun ? capitalN : slots.size();
        if (line.kind().equals("jsrun")) {
            // For jsrun, -n counts resource sets, and -a the ranks in each set.
            ranks *= Math.clamp(number(line.option("a")), 1, Integer.MAX_VALUE / Math.max(1, ranks));
        } else if (!srun && ppn == 0) {
            ppn = capitalN;
        }
        int total = slots.values().stream().mapToInt(Integer::intValue).sum();
        if (ranks == 0) {
            ranks = ppn > 0 ? Math.clamp((long) ppn * hosts, 0, Integer.MAX_VALUE) : total > slots.size() ? total : 0;
        }
        if (ppn == 0 && hosts > 0 && ranks > 0) {
            if (srun || cyclic || hosts == 1) {
                ppn = Math.ceilDiv(ranks, hosts);
            } else if (ranks <= total
                    && !mapBy.startsWith("ppr")
                    && Set.copyOf(slots.values()).size() == 1) {
                ppn = Math.min(ranks, total / hosts);
            }
        }
        return new LaunchLayout(ranks, ppn, !cyclic);
    }

    /** The slots of each host in a list such as {@code a:4,b:4}. Empty if the list holds a shell variable. */
    private static Map<String, Integer> slots(String list) {
        Map<String, Integer> slots = new HashMap<>();
        if (!list.isEmpty() && !list.contains("$")) {
            for (String host : list.split(",", -1)) {
                String[] parts = host.split(":", 2);
                slots.merge(parts[0], parts.length > 1 ? Math.clamp(number(parts[1]), 1, 1 << 14) : 1, Integer::sum);
            }
        }
        return slots;
    }

    private static int number(String text) {
        return text.matches("\\d{1,8}") ? Integer.parseInt(text) : 0;
    }
}
