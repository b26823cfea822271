package colltune.testing;

import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.execute.Executor;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import colltune.launch.MpiCluster;
import colltune.launch.Programs;
import colltune.rules.McaSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The real installations that the tests run on. */
public enum Mpi {
    V4,
    /** 5.0, or Open MPI 6 if COLLTUNE_TEST_MPI6 names its prefix. */
    V5,
    /** 5.0.0, for the tests of faults that later patch releases have mended. */
    OLD;

    /** The installations that most tests cover. */
    public static final List<Mpi> CURRENT = List.of(V4, V5);

    /** Keeps all traffic in shared memory. */
    public static final List<String> LOCAL = List.of("--oversubscribe", "--mca", "btl", "self,vader");

    /** Long enough for 16 ranks to start while other tests use the cores. */
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static final Optional<String> SIX = Optional.ofNullable(System.getenv("COLLTUNE_TEST_MPI6"));

    private static final Map<Mpi, Installation> FOUND = new ConcurrentHashMap<>();

    public Installation installation() {
        String prefix =
                switch (this) {
                    case V4 -> "";
                    case V5 -> SIX.orElse(prefix("COLLTUNE_TEST_MPI5", "openmpi5"));
                    case OLD -> prefix("COLLTUNE_TEST_MPI_OLD", "openmpi-5.0.0");
                };
        Cli.need(
                this == V4
                        ? Programs.find("ompi_info", System.getenv()).isPresent()
                        : Files.exists(Path.of(prefix, "bin", "mpirun")),
                "Open MPI " + this);
        Installation installation = FOUND.computeIfAbsent(this, _ -> Installation.find(prefix, System.getenv()));
        Cli.need(
                installation.release().startsWith(this == V4 ? "4.1" : this == V5 && SIX.isPresent() ? "6." : "5.0"),
                "Open MPI 4.1 on PATH and 5.0 in COLLTUNE_TEST_MPI5 and COLLTUNE_TEST_MPI_OLD");
        return installation;
    }

    private static String prefix(String variable, String cached) {
        return System.getenv().getOrDefault(variable, System.getenv("HOME") + "/.cache/colltune/" + cached);
    }

    public Version version() {
        return installation().version();
    }

    public Path mpirun() {
        return installation().bin().resolve("mpirun");
    }

    /** colltune's option for it. */
    public String option() {
        return "--mpi=" + installation().bin().getParent();
    }

    /** Its options for runs on this machine. */
    public List<String> local() {
        return Stream.concat(Stream.of(option()), LOCAL.stream()).toList();
    }

    /** mpirun's options for a program with threads. On shared cores, Open MPI 6 can deadlock by itself while btl/sm uses its fast boxes. */
    public List<String> forThreads() {
        return version().atLeast(6, 0) ? List.of("--mca", "btl_sm_fbox_max", "0") : List.of();
    }

    /** For scripts and profile, which would take the Open MPI on PATH. */
    public String variable() {
        return "COLLTUNE_MPI=" + installation().bin().getParent();
    }

    /** Builds one of the tests' C programs. Another test that wants it at the same time waits. */
    public synchronized Path compile(String name, String... flags) throws IOException {
        Path program =
                Cli.ROOT.resolve("tuner/target/c/" + name + "-" + installation().release());
        Path source = Cli.ROOT.resolve("tuner/src/test/c/" + name + ".c");
        if (program.toFile().lastModified() < source.toFile().lastModified()) {
            Files.createDirectories(program.getParent());
            Cli.exec(
                            "env OMPI_CC=gcc %s -O1 -Wall -Werror %s -o %s %s",
                            installation().bin().resolve("mpicc"), source, program, List.of(flags))
                    .succeeded();
        }
        return program;
    }

    /** The options that make Allreduce's algorithms on 4.1 misbehave, as in {@code ring=hang}; see fault.c. */
    public static List<String> faulty(String faults) throws IOException {
        String preloaded = Optional.ofNullable(System.getenv("LD_PRELOAD"))
                .map(":"::concat)
                .orElse("");
        return Cli.words(
                "-x %s -x %s",
                "LD_PRELOAD=" + V4.compile("fault", "-shared", "-fPIC", "-ldl") + preloaded, "FAULTS=" + faults);
    }

    /** An executor for plans of the test's own. */
    public Executor executor(Datatype type) throws IOException {
        return executor(type, TIMEOUT);
    }

    /** The same for plans that are meant to hang. */
    public Executor executor(Datatype type, Duration timeout) throws IOException {
        return new Executor(
                new MpiCluster(
                        installation(),
                        options(LaunchOptions.RankBinding.NATIVE, timeout),
                        Map.of("localhost", 1),
                        0,
                        true,
                        System.nanoTime()),
                type,
                1);
    }

    public LaunchOptions options(LaunchOptions.RankBinding binding) {
        return options(binding, TIMEOUT);
    }

    private LaunchOptions options(LaunchOptions.RankBinding binding, Duration timeout) {
        return new LaunchOptions(
                installation().bin().getParent().toString(),
                Optional.of(binding),
                LaunchOptions.Launcher.MPIRUN,
                McaSet.EMPTY.with("btl", "self,vader").with("pml", "ob1"),
                List.of(),
                "",
                "",
                "",
                "",
                true,
                false,
                List.of(),
                timeout,
                System.getenv());
    }
}
