package colltune.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.algorithms.Mca;
import colltune.launch.Installation;
import colltune.model.Failure;
import colltune.rules.LaunchLine;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.RulesException;
import colltune.rules.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Finds the settings of collectives that a user's job gives itself, which would spoil {@code colltune compare A B --
 * COMMAND}. A job script that loads env.sh, or passes {@code --tune}, would run the same rules under both setups.
 *
 * <p>A script can do that in too many ways to tell from its text. So this class reads the environment and the arguments
 * of the job's processes on this host, during the first run, whose time does not count. If the job would override a
 * setup, the comparison ends there with a usage error.
 */
final class OwnSettings implements AutoCloseable {
    /** The parameters that load rules. */
    static final List<String> RULES = List.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE, Mca.USE_HAN_RULES);

    /** The variable that colltune's scripts and modules export when they load a set. */
    private static final String LOADED_SET = "COLLTUNE_SET";

    /** The MCA parameters that name further files of parameters. */
    private static final List<String> FILE_LISTS = List.of(McaSet.WATCHED_FILES, "mca_base_param_files");

    /**
     * How often the job's processes are read. A launcher lives far longer than this, even for a job that does nothing.
     */
    private static final int LOOK_EVERY_MILLISECONDS = 10;

    private record Setting(String name, String value) {}

    /**
     * A process that has been read. A process keeps its pid when it execs another program, so a hash of its arguments
     * and environment is part of the key.
     */
    private record Seen(long pid, int hash) {}

    private final Map<String, String> given;
    private final ScheduledExecutorService looks = Executors.newSingleThreadScheduledExecutor();
    private final Set<Seen> seen = new HashSet<>();
    private final Set<Setting> found = new HashSet<>();
    private boolean loadsASet;

    /** {@code given} is the environment that the job starts with. */
    OwnSettings(Map<String, String> given) {
        this.given = given;
    }

    /** Looks at the job until this is closed. */
    void watch(ProcessHandle job) {
        var _ = looks.scheduleWithFixedDelay(
                () -> Stream.concat(Stream.of(job), job.descendants()).forEach(this::lookAt),
                0,
                LOOK_EVERY_MILLISECONDS,
                TimeUnit.MILLISECONDS);
    }

    /**
     * Notes what a process sets in three places: the variables that differ from the job's starting environment, a
     * launcher's options, and the parameter files that either names.
     */
    private void lookAt(ProcessHandle process) {
        Path folder = Path.of("/proc/" + process.pid());
        try {
            List<String> words = entries(folder.resolve("cmdline"));
            List<String> environment = entries(folder.resolve("environ"));
            if (!seen.add(new Seen(process.pid(), Objects.hash(words, environment)))) {
                return;
            }
            Map<String, String> parameters = new HashMap<>();
            for (String entry : environment) {
                String[] parts = entry.split("=", 2);
                if (parts.length == 2 && !parts[1].equals(given.getOrDefault(parts[0], ""))) {
                    loadsASet |= parts[0].equals(LOADED_SET);
                    if (parts[0].startsWith(Mca.ENVIRONMENT_PREFIX)) {
                        parameters.put(parts[0].substring(Mca.ENVIRONMENT_PREFIX.length()), parts[1]);
                    }
                }
            }
            List<String> files = new ArrayList<>();
            LaunchLine.parse(Shell.join(words)).ifPresent(line -> {
                line.settings().all().forEach(setting -> parameters.put(setting.name(), setting.value()));
                files.add(line.option("tune", "am"));
            });
            FILE_LISTS.forEach(list -> files.add(parameters.getOrDefault(list, "")));
            note(parameters);
            for (String name : String.join(",", files).split(",", -1)) {
                Path file = folder.resolve("cwd").resolve(name);
                if (Files.isRegularFile(file)) {
                    note(McaFile.read(file).values());
                }
            }
        } catch (IOException | IllegalArgumentException | RulesException _) {
            // The process has ended or is another user's, or it names a file that Open MPI cannot use either.
        }
    }

    private static List<String> entries(Path file) throws IOException {
        return List.of(new String(Files.readAllBytes(file), UTF_8).split("\0", -1));
    }

    /**
     * Remembers the {@code coll_} parameters. It leaves out the switch that turns dynamic rules on, because that switch
     * does nothing by itself and many scripts set it.
     */
    private void note(Map<String, String> parameters) {
        parameters.forEach((name, value) -> {
            if (name.startsWith("coll_") && !(name.equals(Mca.USE_RULES) && Mca.isTrue(value))) {
                found.add(new Setting(name, value));
            }
        });
    }

    /**
     * Throws if the job sets something that would override a setup. Call it after {@link #close}. A job may keep its
     * rules where the setups differ in something else, such as the installation.
     */
    void refuseConflicts(List<Setup> setups) {
        for (Setup setup : setups) {
            Set<String> names = setup.parameters().values().keySet();
            if (loadsASet && !names.isEmpty()) {
                throw conflict(LOADED_SET, "It loads a set with env.sh or a module");
            }
            boolean steers = names.stream().anyMatch(name -> name.startsWith("coll_"));
            for (Setting setting : found) {
                if ((names.contains(setting.name()) || (steers && RULES.contains(setting.name())))
                        && !isUsual(setting)) {
                    throw conflict(setting.name(), "It does so with export, --mca or a --tune file");
                }
            }
        }
    }

    /**
     * Whether the job would have this value anyway. mpirun copies the site's parameter files into its ranks'
     * environment.
     */
    private boolean isUsual(Setting setting) {
        try {
            return Installation.find("", given).value(setting.name()).equals(setting.value());
        } catch (Failure _) {
            return false;
        }
    }

    private static Failure conflict(String name, String how) {
        return Failure.usage("the job sets " + name + " by itself, so it would not run under the two setups. " + how
                + ". Take that out of the job: compare gives each side its settings");
    }

    @Override
    public void close() {
        looks.close();
    }
}
