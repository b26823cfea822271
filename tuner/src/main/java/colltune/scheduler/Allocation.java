package colltune.scheduler;

import colltune.launch.LaunchOptions;
import colltune.launch.PbsNodes;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.rules.RulesFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The hosts that ranks may run on, with their slots. A slot is room for one rank. Every command that launches finds its
 * allocation at the start, and chooses from it the rank counts and layouts that fit. {@code colltune job} makes up an
 * allocation to forecast how long a run would take.
 *
 * @param local whether the only host is this machine, with no scheduler or host list
 * @param stated whether mpirun is told exactly these slots. If not, the slots are a guess at the hosts' cores
 */
public record Allocation(Map<String, Integer> slots, boolean local, boolean stated) {
    public Allocation(Map<String, Integer> slots, boolean local) {
        this(slots, local, false);
    }

    private static final int MAX_HOSTS = 100_000;

    /** The slots on a line of a host file, as in "slots=4". "max_slots=8" does not match. */
    private static final Pattern HOSTFILE_SLOTS = Pattern.compile("(?i)(?<![\\w-])(?:slots|cpu|count)\\s*=\\s*(\\S*)");

    /** One entry of Slurm's list of counts for each node, such as 16, or 16(x4) for four nodes with 16. */
    private static final Pattern REPEATED = Pattern.compile("(\\d{1,6})(?:\\(x(\\d{1,6})\\))?");

    /**
     * Finds the hosts from {@code --host}, {@code --hostfile}, a Slurm job or a PBS job, in this order. Without any of
     * them, the only host is this machine.
     */
    public static Allocation find(LaunchOptions options) throws IOException {
        Map<String, String> environment = options.environment();
        if (!options.host().isEmpty()) {
            return new Allocation(hostList(options.host()), false, true);
        }
        if (!options.hostfile().isEmpty()) {
            Path file = Path.of(options.hostfile());
            return new Allocation(
                    hostfile(file, Cores.usable()), false, !hostfile(file, 0).containsValue(0));
        }
        String nodes = environment.get("SLURM_JOB_NODELIST");
        if (nodes != null) {
            Map<String, Integer> slots = slurm(nodes, environment, Cores.ofNodes(nodes, environment)::within);
            return new Allocation(slots, false, slots.equals(slurm(nodes, environment, threads -> threads)));
        }
        if (options.launcher() == LaunchOptions.Launcher.SRUN) {
            throw Failure.usage(
                    "--launcher srun needs a Slurm allocation: run under sbatch or salloc, or use 'colltune job'");
        }
        Optional<Path> nodefile = PbsNodes.file(options);
        return nodefile.isPresent()
                ? new Allocation(hostfile(nodefile.get(), 1), false, true)
                : new Allocation(Map.of("localhost", Cores.usable()), true);
    }

    /** The partition or queue of the batch job around this command; empty outside one. */
    public static String partition(Map<String, String> environment) {
        return environment.getOrDefault("SLURM_JOB_PARTITION", environment.getOrDefault("PBS_QUEUE", ""));
    }

    public static boolean isScheduled(Map<String, String> environment) {
        return environment.containsKey("SLURM_JOB_NODELIST") || environment.containsKey("PBS_NODEFILE");
    }

    public int total() {
        return (int) Math.min(
                Integer.MAX_VALUE,
                slots.values().stream().mapToLong(Integer::longValue).sum());
    }

    public int hosts() {
        return slots.size();
    }

    /** The fewest slots that any host has. */
    public int perHost() {
        return Collections.min(slots.values());
    }

    /**
     * The ranks that a plain mpirun puts on each host before it goes on to the next host; 0 if that number is not
     * known, or differs between hosts.
     */
    public int wholeHost() {
        return stated && perHost() == Collections.max(slots.values()) ? perHost() : 0;
    }

    /** The most ranks that a job of this shape has on one host. */
    public int ranksOnAHost(Shape shape) {
        return Math.min(
                shape.ranks(),
                shape.ppn() > 0 ? shape.ppn() : Math.max(perHost(), Math.ceilDiv(shape.ranks(), hosts())));
    }

    private static Map<String, Integer> hostList(String list) {
        Map<String, Integer> slots = new LinkedHashMap<>();
        for (String entry : list.split(",", -1)) {
            String[] parts = entry.strip().split(":", -1);
            if (parts[0].isEmpty() || parts.length > 2) {
                throw Failure.usage("--host takes NAME[:SLOTS],..., not '" + entry + "'");
            }
            slots.merge(parts[0], parts.length == 1 ? 1 : slotCount(parts[1], "--host " + entry), Integer::sum);
        }
        return slots;
    }

    /**
     * Reads the slots of each host from a host file. A line that states no slots counts as one slot, except that a host
     * whose only line states none gets {@code unstated} slots.
     */
    private static Map<String, Integer> hostfile(Path file, int unstated) throws IOException {
        Map<String, Integer> slots = new LinkedHashMap<>();
        Set<String> bare = new HashSet<>();
        int number = 0;
        for (String raw : RulesFile.text(file).lines().toList()) {
            number++;
            String line = raw.replaceFirst("#.*", "").strip();
            if (!line.isEmpty()) {
                String host = line.split("\\s+", 2)[0];
                Matcher stated = HOSTFILE_SLOTS.matcher(line);
                boolean given = stated.find();
                if (given || slots.containsKey(host)) {
                    bare.remove(host);
                } else {
                    bare.add(host);
                }
                slots.merge(host, given ? slotCount(stated.group(1), file + ":" + number) : 1, Integer::sum);
            }
        }
        if (slots.isEmpty()) {
            throw Failure.usage(file + " names no host");
        }
        bare.forEach(host -> slots.put(host, unstated));
        return slots;
    }

    private static int slotCount(String text, String where) {
        if (!text.matches("0*[1-9]\\d{0,5}")) {
            throw Failure.usage(where + ": '" + text + "' is not a number of slots");
        }
        return Integer.parseInt(text);
    }

    /**
     * The slots of each node of a Slurm job. mpirun takes them from the job's tasks: {@code 2(x3),1} means three nodes
     * with 2 tasks and one node with 1. A job that asked for no number of tasks gets a task for each hardware thread,
     * and {@code coresOfThreads} then reduces the slots to the cores.
     */
    static Map<String, Integer> slurm(String nodes, Map<String, String> environment, IntUnaryOperator coresOfThreads) {
        boolean threads = !environment.containsKey("SLURM_NTASKS") && !environment.containsKey("SLURM_NTASKS_PER_NODE");
        String tasks = environment.getOrDefault(
                "SLURM_TASKS_PER_NODE", environment.getOrDefault("SLURM_JOB_CPUS_PER_NODE", "1"));
        List<Integer> counts = new ArrayList<>();
        for (Matcher part = REPEATED.matcher(tasks); part.find(); ) {
            counts.addAll(Collections.nCopies(
                    part.group(2) == null ? 1 : Integer.parseInt(part.group(2)),
                    threads
                            ? coresOfThreads.applyAsInt(Integer.parseInt(part.group(1)))
                            : Integer.parseInt(part.group(1))));
        }
        Map<String, Integer> slots = new LinkedHashMap<>();
        // A comma inside brackets, as in n[1,3], does not end a name.
        for (String pattern : nodes.split(",(?![^\\[]*\\])", -1)) {
            for (String host : expand(pattern)) {
                slots.put(host, counts.isEmpty() ? 1 : counts.get(Math.min(slots.size(), counts.size() - 1)));
            }
        }
        return slots;
    }

    /** Expands one name of a Slurm node list, such as {@code rack[1-2]n[08-10,15]}. */
    private static List<String> expand(String pattern) {
        int open = pattern.indexOf('[');
        if (open < 0) {
            return List.of(pattern);
        }
        int close = pattern.indexOf(']', open);
        if (close < 0 || !pattern.substring(open + 1, close).matches("\\d{1,9}+(?:[-,]\\d{1,9}+)*+")) {
            throw Failure.machine("SLURM_JOB_NODELIST holds '" + pattern + "', which is no node list");
        }
        List<String> hosts = new ArrayList<>();
        List<String> endings = expand(pattern.substring(close + 1));
        for (String range : pattern.substring(open + 1, close).split(",", -1)) {
            String[] ends = range.split("-", -1);
            for (int i = Integer.parseInt(ends[0]); i <= Integer.parseInt(ends[ends.length - 1]); i++) {
                String stem = pattern.substring(0, open) + String.format(Locale.ROOT, "%0" + ends[0].length() + "d", i);
                endings.forEach(ending -> hosts.add(stem + ending));
                if (hosts.size() > MAX_HOSTS) {
                    throw Failure.usage("the allocation is over the limit of " + MAX_HOSTS + " hosts");
                }
            }
        }
        return hosts;
    }
}
