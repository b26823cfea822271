package colltune.rules;

import colltune.Mapping;
import colltune.algorithms.Mca;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * What guard.conf tells the guard, the preloaded library under which a set may hold algorithms that break some legal calls.
 * A job starts with the rules of a set that is right without the guard, and only the guard switches to the wider ones.
 *
 * @param folder that of the guarded set
 * @param fallback the folder of the set that jobs start with
 * @param fallbackHasHanRules whether that set has a rules file for han
 * @param release of Open MPI. 5.0 stands for all of its patch releases
 * @param mapping the one that a job on several hosts must have, if any
 * @param changes the parameters that the guard sets, on top of those of the fallback
 */
public record Guard(
        Path folder,
        Path fallback,
        boolean fallbackHasHanRules,
        String release,
        Audience audience,
        Optional<Mapping> mapping,
        McaSet changes) {
    public static final String FOLDER = "guarded";
    public static final String LIBRARY = "guard.so";
    public static final String SETTINGS = "guard.conf";

    /** Names the library among a set's parameters. Open MPI ignores it; our scripts and launches preload what it names. */
    public static final String PARAMETER = "colltune_guard";

    private static final List<String> FILES = List.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE);

    /** Whether a subfolder is guarded/ or one of its layouts' sets. */
    public static boolean isGuarded(String name) {
        return (name + "/").startsWith(FOLDER + "/");
    }

    /** The guarded set for the same jobs as the top-level set or a layout's set: guarded/ppn-8 for ppn-8. */
    public static String guarded(String name) {
        return name.isEmpty() ? FOLDER : FOLDER + "/" + name;
    }

    /**
     * The subfolder of the set whose rules a job has when MPI starts. For guarded/ppn-8 that is ppn-8 if there is one, and
     * else the top-level set. A set without the guard is its own.
     */
    public static String fallback(String name, Set<String> sets) {
        if (!isGuarded(name)) {
            return name;
        }
        return SetIndex.layout(name)
                .map(ppn -> SetIndex.forLayout("", ppn))
                .filter(sets::contains)
                .orElse("");
    }

    /** Whether a job with these parameters is to preload a guard. */
    public static boolean isNamedIn(McaSet parameters) {
        return !parameters.get(PARAMETER).isEmpty();
    }

    /** For a set that lies in {@code folder}, whose jobs start with the set in {@code fallback}. Both paths are absolute. */
    public static Guard of(
            Deployment wide,
            Path folder,
            Deployment safe,
            Path fallback,
            String release,
            Audience audience,
            Optional<Mapping> mapping) {
        McaSet before = safe.parameters(fallback);
        boolean hanRules = !before.get(Mca.HAN_RULES_FILE).isEmpty();
        McaSet after = safe.variables((parameter, _) -> parameter.builtIn(), _ -> 0)
                .with(hanRules ? McaSet.EMPTY.with(Mca.USE_HAN_RULES, "0") : McaSet.EMPTY)
                .with(wide.parameters(folder));
        return new Guard(
                folder,
                fallback,
                hanRules,
                release,
                audience,
                mapping,
                after.filter(name -> !after.get(name).equals(before.get(name))));
    }

    /** Reads the guard.conf in a set's folder. A set without the guard has none. */
    public static Optional<Guard> in(Path folder) throws IOException {
        Path file = folder.resolve(SETTINGS);
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        McaSet lines = McaFile.read(file);
        String[] numbers = lines.get("jobs").split(" ");
        if (numbers.length != 4
                || !Arrays.stream(numbers)
                        .allMatch(number -> number.matches("\\d{1,10}") && Long.parseLong(number) <= Integer.MAX_VALUE)
                || lines.get("replaces").isEmpty()) {
            throw new RulesException(file + " is damaged: it does not say which jobs and rules the guard is for");
        }
        int[] jobs = Arrays.stream(numbers).mapToInt(Integer::parseInt).toArray();
        Path here = folder.toRealPath();
        return Optional.of(new Guard(
                here,
                here.resolve(lines.get("replaces")).resolveSibling("").normalize(),
                !lines.get("replaces_han").isEmpty(),
                lines.get("release"),
                new Audience(jobs[0], jobs[1], jobs[2], jobs[3]),
                Mapping.in(lines.values()),
                withFiles(lines.filter(name -> name.startsWith("coll_")), here::resolve)));
    }

    /** Reads the guard.conf beside the library that these parameters name, if they name one. */
    public static Optional<Guard> of(McaSet parameters) throws IOException {
        String library = parameters.get(PARAMETER);
        return library.isEmpty()
                ? Optional.empty()
                : in(Path.of(library).toAbsolutePath().resolveSibling(""));
    }

    /** The parameters that hold in a job once its guard has acted. */
    public static McaSet applied(McaSet parameters) throws IOException {
        return parameters.with(of(parameters).map(Guard::changes).orElse(McaSet.EMPTY));
    }

    /** Whether it loads its rules in a job that starts with this rules file. start.c decides the same in the job. */
    public boolean actsIn(String openMpi, int hosts, int perHost, Path rules) throws IOException {
        return (openMpi + ".").startsWith(release + ".")
                && audience.fits(hosts, perHost)
                && Files.exists(rules)
                && Files.isSameFile(rules, fallback.resolve(Deployment.RULES));
    }

    /** The jobs in which it acts, in words. */
    public String describe() {
        return audience.describe()
                + mapping.map(each -> ", in " + each + " mapping").orElse("") + ", under Open MPI " + release;
    }

    private static McaSet withFiles(McaSet parameters, UnaryOperator<Path> change) {
        Map<String, String> values = new LinkedHashMap<>(parameters.values());
        FILES.forEach(name -> values.computeIfPresent(
                name, (_, file) -> change.apply(Path.of(file)).toString()));
        return new McaSet(values);
    }

    public Preload preload() {
        return new Preload(folder.resolve(LIBRARY));
    }

    /** The parameters that start a job under this guard, given those of its fallback. */
    public McaSet loading(McaSet fallbackParameters) {
        return fallbackParameters.with(PARAMETER, preload().library().toString());
    }

    /** Its files apart from the library, by name. Paths are relative, so that they hold in a folder that has moved. */
    public Map<String, String> files() {
        Path relative = folder.relativize(fallback);
        McaSet lines = McaSet.EMPTY
                .with("release", release)
                .with("jobs", audience.numbers())
                .with(Mapping.KEY, mapping.map(String::valueOf).orElse(""))
                .with("replaces", relative.resolve(Deployment.RULES).toString())
                .with(
                        "replaces_han",
                        fallbackHasHanRules
                                ? relative.resolve(Deployment.HAN_RULES).toString()
                                : "")
                .with(withFiles(changes, folder::relativize));
        return new TreeMap<>(Map.of(
                SETTINGS,
                "# What " + LIBRARY + " loads when MPI has started, if every rank has it, and for which jobs.\n"
                        + lines.lines() + "\n",
                Preload.AGENT,
                preload().script()));
    }
}
