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
 * The contents of guard.conf, which tells the guard what to load and in which jobs. The guard is a preloaded library
 * that makes every call fit algorithms which would otherwise break some legal calls.
 *
 * <p>A job starts with the rules of a "fallback" set, which is safe without the guard, such as the top-level set. Once
 * MPI has started, the guard switches to the wider rules of the guarded set. The fallback set has nothing to do with
 * the fallback of an algorithm.
 *
 * <p>guard.conf is written with each guarded set: for a run, a release or one of colltune's launches. It is read back
 * to learn which rules a job really runs, as in {@code check}, {@code explain}, {@code compare} and {@code export}.
 *
 * @param folder the folder of the guarded set
 * @param fallback the folder of the fallback set
 * @param fallbackHasHanRules whether the fallback set has a rules file for han
 * @param release the Open MPI release in which the guard acts. 5.0 stands for all of its patch releases
 * @param audience the jobs in which the guard acts
 * @param mapping the rank mapping that a job on several hosts must have; empty if any mapping will do
 * @param changes the MCA parameters that the guard sets, on top of the fallback set's parameters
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

    /**
     * The MCA parameter that holds the path of the guard's library. Open MPI ignores it; our scripts and launches
     * preload the library.
     */
    public static final String PARAMETER = "colltune_guard";

    /** The parameters whose values are paths. guard.conf holds them relative to its folder. */
    private static final List<String> FILES = List.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE);

    /** Whether a set's subfolder is guarded/ or lies below it, as guarded/ppn-8 does. */
    public static boolean isGuarded(String name) {
        return (name + "/").startsWith(FOLDER + "/");
    }

    /** The subfolder of a set's guarded counterpart: guarded/ppn-8 for ppn-8, and guarded for the top-level set. */
    public static String guarded(String name) {
        return name.isEmpty() ? FOLDER : FOLDER + "/" + name;
    }

    /**
     * The subfolder of the set whose rules a job has when MPI starts. For guarded/ppn-8 this is ppn-8 if {@code sets}
     * has it, and otherwise the top-level set. For a set without the guard, it is {@code name} itself.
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

    /**
     * Makes the guard that switches jobs from the set {@code safe}, which lies in {@code fallback}, to the set
     * {@code wide}, which lies in {@code folder}. Both paths are absolute. A parameter that only the rules of
     * {@code safe} need goes back to Open MPI's built-in value.
     */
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

    /** Reads the guard.conf in a set's folder. Returns empty for a set without the guard, which has no such file. */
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

    /**
     * Whether the guard loads its rules in a job that has this Open MPI release and layout, and starts with this rules
     * file. The guard's start.c makes the same decision inside the job.
     */
    public boolean actsIn(String openMpi, int hosts, int perHost, Path rules) throws IOException {
        return (openMpi + ".").startsWith(release + ".")
                && audience.fits(hosts, perHost)
                && Files.exists(rules)
                && Files.isSameFile(rules, fallback.resolve(Deployment.RULES));
    }

    /** Describes in words the jobs in which the guard acts. */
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

    /** The parameters that start a job under this guard: the fallback set's parameters, and {@link #PARAMETER}. */
    public McaSet loading(McaSet fallbackParameters) {
        return fallbackParameters.with(PARAMETER, preload().library().toString());
    }

    /**
     * The text of guard.conf and of the script that preloads the library, by file name. The paths in them are relative,
     * so that the folder can be moved.
     */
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
