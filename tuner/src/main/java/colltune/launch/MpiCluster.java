package colltune.launch;

import colltune.algorithms.Mca;
import colltune.execute.Cluster;
import colltune.launch.LaunchOptions.Launcher;
import colltune.launch.LaunchOptions.RankBinding;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.probe.Report;
import colltune.probe.Wire;
import colltune.rules.McaSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Real launches, through mpirun or srun. */
public final class MpiCluster implements Cluster {
    private static final int MAX_LOG_LINES = 20_000;
    private static final double LEAST_PATIENCE = 8;

    private final Installation installation;
    private final LaunchOptions options;
    private final boolean local;
    private final RankCommand rank;
    private final Scratch scratch;
    private final long start;

    /**
     * @param local whether all ranks run on this machine, outside any scheduler
     * @param start the {@link System#nanoTime} at which the command began
     */
    public MpiCluster(Installation installation, LaunchOptions options, boolean local, long start) throws IOException {
        this.installation = installation;
        this.options = options;
        this.local = local;
        this.start = start;
        this.rank = new RankCommand(installation, options);
        Launchers.check(installation, options);
        Path shared = Path.of("/dev/shm");
        scratch = new Scratch(Files.isWritable(shared) ? shared : Path.of(System.getProperty("java.io.tmpdir")));
        scratch.clearStale();
    }

    public RankBinding binding() {
        return rank.binding();
    }

    @Override
    public double now() {
        return (System.nanoTime() - start) / 1e9;
    }

    @Override
    public Outcome run(Launch launch, Consumer<Report> reports) {
        // Other hosts would not have the folder, and the launcher's daemons clean up there.
        Optional<Path> folder = local ? Optional.of(scratch.newPath()) : Optional.empty();
        try (Job job = new Job(command(launch), environment(launch, folder), folder, rank.draft())) {
            Outcome outcome = watch(job, launch.deadline(), reports);
            rank.finished(outcome.ending() == Ending.FINISHED);
            return outcome;
        } catch (IOException e) {
            throw Failure.machine("cannot start " + options.launcher() + ": " + Failure.describe(e));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw Failure.machine("interrupted");
        }
    }

    private Outcome watch(Job job, double deadline, Consumer<Report> reports) throws InterruptedException {
        List<String> log = new ArrayList<>();
        double patience = options.timeout().toMillis() / 1e3;
        // Under a budget, a hang must show before it has taken all the time.
        double hurried = Math.max(LEAST_PATIENCE, (deadline - now()) / 4);
        double lastReport = now();
        boolean ended = false;
        while (true) {
            double wait = Math.min(lastReport + patience, deadline) - now();
            Optional<String> line = wait > 0 ? job.next(wait) : null;
            if (line == null || line.isEmpty()) {
                Ending fault = line != null
                        ? Ending.CRASHED
                        : deadline < lastReport + patience ? Ending.OUT_OF_TIME : Ending.HUNG;
                return new Outcome(ended ? Ending.FINISHED : fault, log);
            }
            Optional<Report> report = Wire.report(line.get());
            if (report.isPresent()) {
                lastReport = now();
                patience = Math.min(patience, hurried);
                ended |= report.get() instanceof Report.End;
                reports.accept(report.get());
            } else if (log.size() < MAX_LOG_LINES) {
                log.add(line.get());
            }
        }
    }

    private List<String> command(Launch launch) {
        return Stream.concat(launcher(launch.shape(), launch.mca()).stream(), rank.of(launch).stream())
                .toList();
    }

    /** What a user would type before a program to launch it like this. srun takes parameters from the environment. */
    public List<String> launcherLine(Shape shape, McaSet mca) {
        Stream<String> exports = options.launcher() == Launcher.SRUN
                ? Stream.concat(
                        Stream.of("env"),
                        options.mca().with(mca).values().entrySet().stream()
                                .map(entry -> Mca.ENVIRONMENT_PREFIX + entry))
                : Stream.empty();
        return Stream.concat(exports, launcher(shape, mca).stream()).toList();
    }

    private List<String> launcher(Shape shape, McaSet mca) {
        if (options.launcher() == Launcher.SRUN) {
            return srun(shape);
        }
        // By its full path, mpirun also finds its own daemons on other hosts.
        List<String> command =
                new ArrayList<>(List.of(installation.mpirun().toString(), "-np", Integer.toString(shape.ranks())));
        if (shape.ppn() > 0) {
            command.addAll(List.of("--map-by", "ppr:" + shape.ppn() + ":node"));
        }
        Optional<Path> nodes = PbsNodes.forMpirun(options);
        nodes.ifPresent(file -> command.addAll(List.of("--hostfile", file.toString())));
        // In a node file each line is one slot, but mpirun 4 would give all its cores to a host that is named once.
        boolean countLines = nodes.isPresent() && !installation.version().atLeast(5, 0);
        command.addAll(options.mpirunArguments(countLines ? mca.with("orte_set_default_slots", "1") : mca));
        return command;
    }

    private List<String> srun(Shape shape) {
        List<String> command = new ArrayList<>(List.of(
                "srun",
                "--mpi=pmix",
                "--kill-on-bad-exit=1",
                "--export=ALL",
                "--unbuffered",
                "--ntasks=" + shape.ranks()));
        if (shape.ppn() > 0) {
            command.addAll(List.of(
                    "--nodes=" + Math.ceilDiv(shape.ranks(), shape.ppn()),
                    "--ntasks-per-node=" + Math.min(shape.ranks(), shape.ppn()),
                    "--distribution=block"));
        }
        if (options.oversubscribe()) {
            command.add("--overcommit");
        }
        command.addAll(options.extra());
        return command;
    }

    /** On this machine, a launch's files go to the scratch folder, which is removed even if mpirun is killed. */
    private Map<String, String> environment(Launch launch, Optional<Path> folder) {
        Map<String, String> environment = new HashMap<>(
                options.launcher() == Launcher.SRUN ? options.rankEnvironment(launch.mca()) : options.environment());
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
        return Integer.MAX_VALUE;
    }

    @Override
    public List<String> dropLostHosts() {
        return List.of();
    }
}
