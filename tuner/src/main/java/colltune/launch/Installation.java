package colltune.launch;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Fault;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.model.Failure;
import colltune.model.HanSetup;
import colltune.model.McaValues;
import colltune.model.Platform;
import colltune.rules.Guard;
import colltune.rules.McaEffect;
import colltune.rules.McaSet;
import colltune.rules.SiteRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An Open MPI on this machine, as its ompi_info describes it under the user's parameters: its paths, version,
 * components and MCA variables. Commands that launch take mpirun and libmpi from it, and {@code tune} and
 * {@code nightly} learn from it which algorithms they can try. Other commands, such as {@code explain} and
 * {@code doctor}, read from it which component and settings a job would get. {@link #assumed} stands in for a version
 * that is not installed.
 *
 * @param release the version as Open MPI prints it
 * @param variables the MCA variables, by name
 * @param components the components that are built, each as {@code framework:name}
 * @param algorithmIds the numbers that each collective's variable for forcing an algorithm accepts
 */
public record Installation(
        Path bin,
        Path prefix,
        Path libdir,
        String release,
        Map<String, Variable> variables,
        Set<String> components,
        Map<Collective, Set<Integer>> algorithmIds)
        implements McaValues {

    /** An MCA variable's value, and where it comes from in ompi_info's words. */
    public record Variable(String value, String source) {
        public boolean isSet() {
            return !source.equals("default");
        }
    }

    public static Installation find(LaunchOptions options) {
        return find(options.prefix(), options.rankEnvironment(McaSet.EMPTY));
    }

    /**
     * Finds Open MPI under a prefix, or on PATH if the prefix is empty. Looks for ompi_info, since an Open MPI that
     * srun launches may have no mpirun.
     */
    public static Installation find(String prefix, Map<String, String> environment) {
        Path info = program("ompi_info", prefix, environment).orElseThrow(() -> missing(prefix, environment));
        Programs.Output output = Programs.run(List.of(info.toString(), "--all", "--parsable"), environment);
        if (!output.text().contains("ompi:version:full:")) {
            throw Failure.machine(info + " failed: " + output.firstLine());
        }
        // ompi_info lists only the variables that Open MPI knows, so the guard's parameter is added here.
        String guard = environment.getOrDefault(Mca.ENVIRONMENT_PREFIX + Guard.PARAMETER, "");
        return parse(requireNonNull(info.getParent()), output.text())
                .with(guard.isEmpty() ? McaSet.EMPTY : McaSet.EMPTY.with(Guard.PARAMETER, guard), "environment");
    }

    /** The guard that the environment preloads. */
    public Optional<Guard> guard() throws IOException {
        return Guard.of(McaSet.EMPTY.with(Guard.PARAMETER, value(Guard.PARAMETER)));
    }

    /** A copy in which the given variables are set, with {@code source} as their origin. */
    public Installation with(McaSet set, String source) {
        Map<String, Variable> changed = new TreeMap<>(variables);
        set.values().forEach((name, value) -> changed.put(name, new Variable(value, source)));
        return new Installation(bin, prefix, libdir, release, changed, components, algorithmIds);
    }

    /** A program under a prefix, or on PATH if the prefix is empty. */
    static Optional<Path> program(String name, String prefix, Map<String, String> environment) {
        return prefix.isEmpty()
                ? Programs.find(name, environment)
                : Optional.of(Path.of(prefix, "bin", name).toAbsolutePath().normalize())
                        .filter(Files::isExecutable);
    }

    private static Failure missing(String prefix, Map<String, String> environment) {
        Optional<Path> mpirun = program("mpirun", prefix, environment);
        if (mpirun.isPresent()) {
            return Failure.machine(mpirun.get() + " has no ompi_info beside it, so it is another MPI, not Open MPI."
                    + " Give Open MPI's prefix with --mpi");
        }
        return prefix.isEmpty()
                ? Failure.machine(
                        "no Open MPI found: there is no ompi_info on PATH. Load its module, or give --mpi PREFIX")
                : Failure.usage("no Open MPI at --mpi " + prefix + ": it has no bin/ompi_info");
    }

    /**
     * A stock build of a version, with the parameters of an environment. It serves to explain choices, and cannot
     * launch.
     */
    public static Installation assumed(Version version, Map<String, String> environment) {
        Map<String, Variable> variables = new TreeMap<>();
        Map.of("tuned", Mca.TUNED_PRIORITY, "han", version.hanPriority(), "basic", 10, "sm", 0)
                .forEach((name, priority) ->
                        variables.put("coll_" + name + "_priority", new Variable(priority.toString(), "default")));
        environment.forEach((name, value) -> {
            if (name.startsWith(Mca.ENVIRONMENT_PREFIX)) {
                variables.put(name.substring(Mca.ENVIRONMENT_PREFIX.length()), new Variable(value, "environment"));
            }
        });
        Path none = Path.of("");
        return new Installation(
                none,
                none,
                none,
                version.toString(),
                variables,
                Set.of("coll:tuned", "coll:han", "coll:basic", "coll:sm"),
                Map.of());
    }

    /**
     * Reads the output of {@code ompi_info --all --parsable}. A variable has several lines, such as
     * {@code mca:coll:tuned:param:coll_tuned_priority:value:30}.
     */
    static Installation parse(Path bin, String text) {
        Map<String, String> facts = new HashMap<>();
        Map<String, Variable> variables = new TreeMap<>();
        Set<String> components = new TreeSet<>();
        Map<Collective, Set<Integer>> ids = new EnumMap<>(Collective.class);
        Map<String, Collective> forcing =
                Arrays.stream(Collective.values()).collect(Collectors.toMap(Mca::forcedAlgorithm, each -> each));
        for (String line : text.lines().toList()) {
            String[] f = line.split(":", line.startsWith("path:") ? 3 : 7);
            if (f.length == 3 && f[0].equals("path")) {
                facts.put(f[1], f[2]);
            } else if (line.startsWith("ompi:version:full:")) {
                facts.put("release", f[3]);
            } else if (f.length >= 6 && f[0].equals("mca") && f[3].equals("version")) {
                components.add(f[1] + ":" + f[2]);
            } else if (f.length == 7 && f[0].equals("mca") && f[3].equals("param")) {
                Collective forced = forcing.get(f[4]);
                String value = f[6].replaceAll("^\"(.*)\"$", "$1");
                if (f[5].equals("value")) {
                    variables.put(f[4], new Variable(value, "default"));
                } else if (f[5].equals("source")) {
                    variables.computeIfPresent(f[4], (_, known) -> new Variable(known.value(), value));
                } else if (f[5].equals("enumerator") && forced != null) {
                    ids.computeIfAbsent(forced, _ -> new TreeSet<>()).add(Integer.valueOf(value.split(":", -1)[1]));
                }
            }
        }
        Installation installation = new Installation(
                bin,
                Path.of(facts.getOrDefault("prefix", "")),
                Path.of(facts.getOrDefault("libdir", "")),
                facts.getOrDefault("release", ""),
                variables,
                components,
                ids);
        try {
            var _ = installation.version();
        } catch (IllegalArgumentException e) {
            throw Failure.machine(String.valueOf(e.getMessage()));
        }
        return installation;
    }

    /** The path of the installation's mpirun, which need not exist. */
    Path mpirun() {
        return bin.resolve("mpirun");
    }

    public boolean isMpirun(Path program) throws IOException {
        return Files.exists(mpirun()) && Files.isSameFile(program, mpirun());
    }

    /**
     * Throws if a parameter holds characters that a remote shell would expand. mpirun of Open MPI 4 lets that happen
     * when it passes parameters to other hosts.
     */
    public void refuseRemoteExpansion(McaSet parameters) {
        if (!version().atLeast(5, 0)) {
            parameters.expandedByRemoteShell().ifPresent(name -> {
                throw Failure.usage("mpirun of Open MPI 4 would let a remote shell expand " + parameters.get(name)
                        + ". Use a folder without $, `, \", \\ or ! in its path");
            });
        }
    }

    public Version version() {
        return Version.parse(release);
    }

    @Override
    public String value(String name) {
        Variable variable = variables.get(name);
        return variable == null ? "" : variable.value();
    }

    @Override
    public String source(String name) {
        Variable variable = variables.get(name);
        return variable == null ? "default" : variable.source();
    }

    public boolean has(String framework, String component) {
        return components.contains(framework + ":" + component);
    }

    /** Whether a component is built and not excluded. */
    @Override
    public boolean enables(String framework, String component) {
        return has(framework, component) && Mca.selects(value(framework), component);
    }

    /** What this version calls the shared-memory btl. */
    public String sharedMemory() {
        return version().atLeast(5, 0) ? "sm" : "vader";
    }

    /**
     * The enabled coll components that can take calls from tuned, highest priority first. These have a higher priority
     * than tuned and implement some of its collectives. Components that only wrap others do not count.
     */
    public List<String> outrankingTuned() {
        int tuned = enables("coll", "tuned") ? number("coll_tuned_priority", Mca.TUNED_PRIORITY) : Integer.MIN_VALUE;
        return Stream.of("hcoll", "ucc", "han", "adapt", "sm", "xhc", "acoll", "portals4", "fca", "basic")
                .filter(name ->
                        enables("coll", name) && !Set.of("0", "false").contains(value("coll_" + name + "_enable")))
                .filter(name -> priority(name) > Math.max(0, tuned))
                .sorted(Comparator.comparingInt(this::priority).reversed())
                .toList();
    }

    public int priority(String component) {
        return number("coll_" + component + "_priority", 0);
    }

    /**
     * What the installation offers to tune: its algorithms, their parameters' values, its known faults and han's setup.
     * An algorithm that the catalog does not know is left out, since nothing says that it is safe.
     */
    public Platform platform() {
        Map<Collective, List<Algorithm>> algorithms = new EnumMap<>(Collective.class);
        // The values that MCA variables have here when colltune sets nothing.
        Map<String, Integer> stock = new TreeMap<>();
        algorithmIds.forEach((collective, ids) -> {
            List<Algorithm> known = Catalog.in(version(), collective).stream()
                    .filter(algorithm -> ids.contains(algorithm.id()))
                    .toList();
            algorithms.put(collective, known);
            if (!collective.isBlocking()) {
                String variable = Mca.forcedAlgorithm(collective);
                McaEffect.named(value(variable), version(), collective)
                        .ifPresent(site -> stock.put(variable, site.id()));
            }
            known.stream()
                    .flatMap(algorithm -> algorithm.parameters().stream())
                    .filter(Parameter::processWide)
                    .forEach(parameter -> stock.put(
                            parameter.variable(collective),
                            number(parameter.variable(collective), parameter.builtIn())));
        });
        HanSetup han = hanSetup();
        for (Collective collective : han.choosable()) {
            HanChoices.own(collective).stream()
                    .flatMap(algorithm -> algorithm.parameters().stream())
                    .forEach(parameter -> {
                        // The variable holds a module's number, or the name of the component with that number in han's
                        // rules.
                        int named = Mca.HAN_COMPONENTS.indexOf(value(parameter.variable(collective)));
                        stock.put(
                                parameter.variable(collective),
                                number(parameter.variable(collective), named < 0 ? parameter.builtIn() : named));
                    });
        }
        return new Platform(version(), algorithms, Fault.in(version()), stock, han, SiteRules.NONE);
    }

    /**
     * What can be tuned in han. A collective's algorithm cannot be chosen if the user has set it, or has asked han for
     * reproducible reductions.
     */
    private HanSetup hanSetup() {
        Set<Collective> choosable = new TreeSet<>();

        for (Collective collective : HanSetup.assumed(version()).choosable()) {
            boolean fixed = !source(Mca.hanAlgorithm(collective)).equals("default")
                    || (collective.has(Collective.Trait.REDUCES) && Mca.isTrue(value("coll_han_reproducible")));
            if (!fixed) {
                choosable.add(collective);
            }
        }
        Map<Parameter, Integer> modules = new TreeMap<>();
        // han's alternative module among the hosts is adapt. Within a host it is sm, or xhc from Open MPI 6 on.
        if (version().atLeast(5, 0) && enables("coll", "adapt")) {
            modules.put(Parameter.HAN_UP_MODULE, 1);
        }
        if (version().atLeast(5, 0) && enables("coll", version().atLeast(6, 0) ? "xhc" : "sm")) {
            modules.put(Parameter.HAN_LOW_MODULE, version().atLeast(6, 0) ? 2 : 1);
        }
        Map<String, String> set = new TreeMap<>();
        variables.forEach((name, variable) -> {
            if (variable.isSet() && (name.startsWith("coll_han_") || name.equals("coll"))) {
                set.put(name, variable.value());
            }
        });
        return new HanSetup(outrankingTuned().contains("han"), choosable, modules, set);
    }

    /**
     * The shared library that ranks load. It is looked for in libdir, and then two folders higher, where Debian puts
     * it.
     */
    public Path libmpi() {
        return Stream.of("libmpi.so.40", "libmpi.so.80", "libmpi.so")
                .flatMap(name -> Stream.of(
                        libdir.resolve(name),
                        libdir.resolve("../..").normalize().resolve(name)))
                .filter(Files::exists)
                .min(Comparator.comparing(path -> !path.startsWith(libdir)))
                .orElseThrow(() -> Failure.machine("Open MPI " + release + " has no shared libmpi in " + libdir));
    }

    /** The jar of the Java bindings: the installation's mpi.jar, or else the jar that bin/quickstart made for it. */
    public Optional<Path> mpiJar(Path cache) {
        return Stream.of(libdir.resolve("mpi.jar"), cache.resolve("mpi-" + release + ".jar"))
                .filter(jar -> Files.isReadable(jar) && Files.exists(libdir.resolve("libmpi_java.so")))
                .findFirst();
    }

    @Override
    public String toString() {
        return "Open MPI " + release + " in " + prefix;
    }
}
