package colltune.launch;

import colltune.algorithms.Mca;
import colltune.launch.LaunchOptions.Launcher;
import colltune.launch.LaunchOptions.RankBinding;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.rules.McaSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The cluster of real hosts: starts colltune's ranks through mpirun or srun. Every command that times or checks
 * collectives makes its launches here.
 *
 * <p>It also keeps the list of hosts that launches may use. A host leaves the list if it does not answer a
 * {@link RollCall} after launches have failed, or if a night finds it slow.
 */
public final class MpiCluster implements RankStarter {

    private static final String ANSWER = "colltune-answers";
    /**
     * A command that prints {@link #ANSWER}. Its own text does not contain that word, because a launcher may quote the
     * command in an error message, which would then count as an answer.
     */
    private static final List<String> ANSWERING = List.of("/bin/sh", "-c", "printf 'colltune-%s\\n' answers;");

    private final Installation installation;
    private final LaunchOptions options;
    private final LauncherCommand launcher;

    /** The hosts of the allocation that have not been lost or left out. */
    private final Set<String> hostsLeft;

    private final boolean local;
    private final RankCommand rankCommand;
    private final Scratch scratch;
    private final long start;

    /**
     * Checks that the launcher can work, and clears the scratch files of killed runs.
     *
     * @param slots the slots of each host that ranks may run on
     * @param wholeHost the ranks with which a plain mpirun fills each host, or 0 if that is unknown or differs
     * @param local whether all ranks run on this machine, outside any scheduler
     * @param start the {@link System#nanoTime} at which the command began
     */
    public MpiCluster(
            Installation installation,
            LaunchOptions options,
            Map<String, Integer> slots,
            int wholeHost,
            boolean local,
            long start)
            throws IOException {
        this.installation = installation;
        this.options = options;
        this.launcher = new LauncherCommand(installation, options, slots, wholeHost);
        this.hostsLeft = new LinkedHashSet<>(slots.keySet());
        this.local = local;
        this.start = start;
        this.rankCommand = new RankCommand(installation, options);
        Launchers.check(installation, options);
        Path shared = Path.of("/dev/shm");
        scratch = new Scratch(Files.isWritable(shared) ? shared : Path.of(System.getProperty("java.io.tmpdir")));
        scratch.clearStale();
    }

    @Override
    public RankBinding binding() {
        return rankCommand.binding();
    }

    @Override
    public double now() {
        return (System.nanoTime() - start) / 1e9;
    }

    @Override
    public LiveJob start(Launch launch) {
        // Only a local launch gets a scratch folder. Other hosts would not have it, and there the launcher's daemons
        // clean up.
        Optional<Path> folder = local ? Optional.of(scratch.newPath()) : Optional.empty();
        return withSpareFile(spare -> {
            List<String> words = hosts() == launcher.slots().size()
                    ? launcher.of(launch.shape(), launch.mca())
                    : launcher.on(hostsLeft, spare, launch.shape(), launch.mca());
            List<String> command = Stream.concat(words.stream(), rankCommand.of(launch).stream())
                    .toList();
            return new RunningRanks(
                    new Job(
                            command,
                            environment(launch.mca(), folder),
                            folder,
                            rankCommand.draft(),
                            scratch.newPath(),
                            spare),
                    launch.shape().ranks(),
                    this::now,
                    options.timeout().toMillis() / 1e3,
                    rankCommand::finished);
        });
    }

    private interface Start<T> {
        T run(Path spare) throws IOException, InterruptedException;
    }

    /**
     * Runs code that starts the launcher, giving it a free path for a host file. Turns its exceptions into failures.
     */
    private <T> T withSpareFile(Start<T> start) {
        try {
            return start.run(scratch.newPath());
        } catch (IOException e) {
            throw Failure.machine("cannot start " + options.launcher() + ": " + Failure.describe(e));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw Failure.machine("interrupted");
        }
    }

    /**
     * The launcher's command. srun takes MCA parameters from the environment, so its command starts with {@code env}.
     */
    @Override
    public List<String> launcherLine(Shape shape, McaSet mca) {
        Stream<String> exports = options.launcher() == Launcher.SRUN
                ? Stream.concat(Stream.of("env"), options.mca().with(mca).assignments().stream())
                : Stream.empty();
        return Stream.concat(exports, launcher.of(shape, mca).stream()).toList();
    }

    /**
     * The launcher's environment. A local launch puts Open MPI's files in the scratch folder, which is removed even if
     * mpirun is killed.
     */
    private Map<String, String> environment(McaSet mca, Optional<Path> folder) {
        Map<String, String> environment = new HashMap<>(
                options.launcher() == Launcher.SRUN ? options.rankEnvironment(mca) : options.environment());
        // A site's task prolog must not give its rules to what we measure.
        environment.put("COLLTUNE", "keep");
        // Ranks warm up on MPI_COMM_SELF, where a component whose priority the user has raised could crash.
        environment.put(Mca.ENVIRONMENT_PREFIX + "coll_self_priority", "1000");
        if (folder.isPresent()) {
            environment.put("TMPDIR", folder.get().toString());
            String backing = "btl_" + installation.sharedMemory() + "_backing_directory";
            if (installation.source(backing).equals("default")) {
                environment.put(Mca.ENVIRONMENT_PREFIX + backing, folder.get().toString());
            }
        }
        return environment;
    }

    @Override
    public int hosts() {
        return hostsLeft.size();
    }

    @Override
    public int slots() {
        return (int) Math.min(
                Integer.MAX_VALUE,
                launcher.slots().entrySet().stream()
                        .filter(host -> hostsLeft.contains(host.getKey()))
                        .mapToLong(Map.Entry::getValue)
                        .sum());
    }

    @Override
    public List<String> dropLostHosts() {
        if (hosts() < 2 || !launcher.canChooseHosts()) {
            return List.of();
        }
        List<String> lost = RollCall.lost(List.copyOf(hostsLeft), this::startOn);
        lost.forEach(hostsLeft::remove);
        return lost;
    }

    @Override
    public boolean leaveOut(Collection<String> hosts) {
        UnaryOperator<String> shortName = name -> name.split("\\.", 2)[0];
        List<String> known = hostsLeft.stream()
                .filter(host -> hosts.stream().map(shortName).anyMatch(shortName.apply(host)::equals))
                .toList();
        return known.size() == hosts.size() && launcher.canChooseHosts() && hostsLeft.removeAll(new HashSet<>(known));
    }

    /** Starts one process that needs no MPI on each of the hosts. */
    private RollCall.Answer startOn(List<String> hosts) {
        LauncherCommand unplaced = new LauncherCommand(installation, options.unplaced(), launcher.slots(), 0);
        return withSpareFile(spare -> {
            List<String> command =
                    new ArrayList<>(unplaced.on(new HashSet<>(hosts), spare, new Shape(hosts.size(), 1), McaSet.EMPTY));
            command.addAll(ANSWERING);
            double deadline = now() + options.timeout().toMillis() / 1e3;
            try (Job job = new Job(
                    command,
                    environment(McaSet.EMPTY, Optional.empty()),
                    Optional.empty(),
                    Optional.empty(),
                    scratch.newPath(),
                    spare)) {
                int answers = 0;
                while (true) {
                    double wait = deadline - now();
                    Optional<String> line = wait > 0 ? job.next(wait) : null;
                    if (line == null || line.isEmpty()) {
                        RollCall.Answer fault = line == null ? RollCall.Answer.TIMED_OUT : RollCall.Answer.FAILED;
                        return answers >= hosts.size() ? RollCall.Answer.ALL_STARTED : fault;
                    }
                    answers += line.get().contains(ANSWER) ? 1 : 0;
                }
            }
        });
    }
}
