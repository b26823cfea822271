package colltune.rules;

import colltune.algorithms.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A command that starts an MPI job, such as {@code mpirun -np 8 --mca coll ^han ./app}, parsed from a script, a log or
 * the user's input. It is never run.
 *
 * <p>{@code check} judges the settings and options of each launch in a script, and {@code explain} and {@code doctor}
 * those of a command that the user gives. {@code import} learns from a log's launch how a benchmark was run.
 * {@code compare} looks in a running job's launcher for settings that would spoil the comparison.
 *
 * @param options the launcher's options, by their names without dashes. An option without a value maps to the empty
 *     string
 * @param laterParts the part of the command after each {@code :}, which starts further ranks of the same job
 * @param variables the ranks' environment variables, from earlier lines, from assignments and from {@code -x}
 * @param settings the MCA settings from the variables and from the {@code --mca} options, which win
 * @param program the program that the ranks run; empty if the line names none
 * @param written the launcher's options as they are written, including shell variables of unknown value that stand
 *     among them
 * @param findings the faults of options that Open MPI refuses or never sees
 */
public record LaunchLine(
        String launcher,
        Map<String, String> options,
        List<LaunchLine> laterParts,
        Map<String, Setting> variables,
        McaSettings settings,
        String program,
        List<String> arguments,
        List<String> written,
        List<Finding> findings,
        int line) {
    static final String LAUNCHERS = "mpirun|mpiexec|orterun|prterun|srun|jsrun|aprun|ibrun";

    /** Matches --mca and its relatives, such as -gmca and --prtemca. Each takes a name and a value. */
    private static final Pattern MCA = Pattern.compile("--?(g|o|go|prte|pmix|gpmix)?mca");

    /** Matches an option and its value in one word: --map-by=node in groups 1 and 2, or -np8 in groups 3 and 4. */
    private static final Pattern ATTACHED = Pattern.compile("(?s)--?([\\w-]+)=(.*)|-([nNca]|np)(\\d+)");

    /**
     * Matches the commas between the variables of srun's --export. A value may hold commas too: in
     * {@code UCX_TLS=rc,sm,PATH}, only the comma before PATH matches.
     */
    private static final Pattern NEXT_VARIABLE = Pattern.compile(",(?=\\w+=|[A-Z]\\w*(,|$))");

    /** The options of srun and other launchers that take no value. {@link MpirunOptions} has those of mpirun. */
    private static final Pattern TAKES_NOTHING = Pattern.compile(
            "no-oversubscribe|v+|l|label|u|unbuffered|exclusive|exact|overlap|overcommit|pty|K|kill-on-bad-exit|genvall");

    /** The options of srun and other launchers that take a value. */
    private static final Pattern TAKES_ONE = Pattern.compile(
            "[a-zA-Z]|ppn|hosts|cpus-per-\\w+|error|nodes|ntasks[\\w-]*|export|mpi|cpu[-_]bind|distribution|partition|nodelist|time");

    /** Matches a word that cannot be the program: it starts with a dash, or is an assignment. */
    private static final Pattern OPTION = Pattern.compile("(?s)(-|[\\w,]+=).*");

    /** The options that only a launcher takes, so that they are a mistake among the program's arguments. */
    private static final Pattern OWN_OPTION = Pattern.compile(MCA + "|--(tune|map-by|bind-to)");

    /** Parses a command whose first word is the launcher. {@code exported} is the launcher's own environment. */
    static LaunchLine of(List<String> words, Map<String, Setting> exported, int line) {
        Map<String, String> options = new LinkedHashMap<>();
        Map<String, Setting> variables = new LinkedHashMap<>(exported);
        Map<String, Setting> mca = new LinkedHashMap<>();
        List<Finding> findings = new ArrayList<>();
        List<String> written = new ArrayList<>();
        int next = 1;
        int lastLauncherOption = IntStream.range(0, words.size())
                .filter(i -> isOwnOption(words.get(i)))
                .max()
                .orElse(0);
        while (next < words.size() && isOption(words.get(next), next < lastLauncherOption)) {
            String word = words.get(next++);
            written.add(word);
            if (word.matches("-g?env")
                    && next + 1 < words.size()
                    && !words.get(next).contains("=")) {
                // The mpirun of Intel MPI and MPICH takes the name and the value as two words.
                variables.put(words.get(next), new Setting(words.get(next), words.get(next + 1), line));
                next += 2;
                continue;
            }
            Matcher attached = ATTACHED.matcher(word);
            if (MCA.matcher(word).matches()) {
                if (next + 1 < words.size()) {
                    Setting setting = new Setting(words.get(next), words.get(next + 1), line);
                    Setting earlier = mca.put(setting.name(), setting);
                    if (earlier != null && !earlier.equals(setting)) {
                        findings.add(Finding.error(
                                line,
                                shownName(setting.name())
                                        + " is given twice with different values, which aborts mpirun"));
                    }
                }
                next += 2;
                continue;
            }
            boolean joined = attached.matches();
            int group = joined && attached.group(1) == null ? 3 : 1;
            String name = joined ? attached.group(group) : word.replaceFirst("^--?", "");
            String value = joined ? attached.group(group + 1) : takesValue(word, words, next) ? words.get(next++) : "";
            if (name.matches("x|export|g?env")) {
                List<String> items = name.equals("export") ? List.of(NEXT_VARIABLE.split(value, -1)) : List.of(value);
                List<String> names = List.of(value.split(",", -1));
                // A shell variable of unknown value may stand for ALL.
                if (name.equals("export") && names.stream().noneMatch(each -> each.matches("(?is)ALL|\\$.*"))) {
                    variables.keySet().retainAll(Set.copyOf(names));
                }
                for (String item : items) {
                    ShellReader.assignment(item, line).ifPresent(variable -> variables.put(variable.name(), variable));
                }
            } else if (word.startsWith("-")) {
                options.put(name, value);
            }
        }
        String program = next < words.size() ? words.get(next) : "";
        List<String> arguments = words.stream()
                .skip(next + 1L)
                .takeWhile(word -> !word.equals(":"))
                .toList();
        findings.addAll(misplaced(program, arguments, line));
        McaSettings settings =
                McaSettings.ofVariables(variables.values()).under(new McaSettings(List.copyOf(mca.values())));
        List<LaunchLine> laterParts = laterParts(words, line);
        laterParts.stream()
                .flatMap(part -> part.settings().all().stream())
                .filter(later -> !later.value().equals(settings.value(later.name())))
                .forEach(later -> findings.add(Finding.warning(
                        line,
                        shownName(later.name())
                                + " is set after a ':'. Open MPI 4.1 ignores --mca there while 5.0 gives it to all ranks,"
                                + " and -x reaches only that part. Set it with --mca before the first program")));
        return new LaunchLine(
                words.getFirst(),
                options,
                laterParts,
                variables,
                settings,
                program,
                arguments,
                written,
                findings,
                line);
    }

    private static List<LaunchLine> laterParts(List<String> words, int line) {
        List<LaunchLine> parts = new ArrayList<>();
        for (int i = 1; i < words.size(); i++) {
            if (words.get(i).equals(":")) {
                Stream<String> part =
                        words.subList(i + 1, words.size()).stream().takeWhile(word -> !word.equals(":"));
                parts.add(of(Stream.concat(Stream.of(words.getFirst()), part).toList(), Map.of(), line));
            }
        }
        return parts;
    }

    /** Whether a word is an option that only a launcher would be given. */
    static boolean isOwnOption(String word) {
        return OWN_OPTION.matcher(word).matches() || word.equals("-np");
    }

    /**
     * Whether a word comes before the program. That is true of an option and of an assignment. It is also true of a
     * shell variable of unknown value, if more of the launcher's options follow.
     */
    private static boolean isOption(String word, boolean optionsFollow) {
        return OPTION.matcher(word).matches()
                || (word.startsWith("$") && !word.matches("(?s)\\$\\{?\\w+}?/.*") && optionsFollow);
    }

    /**
     * Whether the word at {@code next} is the option's value. An option that we do not know is taken to have a value,
     * unless that word looks like the program.
     */
    private static boolean takesValue(String option, List<String> words, int next) {
        if (next >= words.size() || !option.startsWith("-") || words.get(next).startsWith("-")) {
            return false;
        }
        String name = option.replaceFirst("^--?", "");
        return !TAKES_NOTHING.matcher(name).matches()
                && MpirunOptions.takesValue(name)
                        .filter(_ -> name.length() > 1 || !words.getFirst().endsWith("srun"))
                        .orElseGet(() -> TAKES_ONE.matcher(name).matches()
                                || (next + 1 < words.size() && !words.get(next).matches("(?s).*(/|osu_|IMB-).*")));
    }

    /** The {@link #findings()}, and an error for each option that the target's mpirun rejects. */
    public List<Finding> findings(Version target) {
        Stream<Finding> rejected = Stream.concat(Stream.of(this), laterParts.stream())
                .filter(_ -> kind().matches("mpirun|mpiexec|orterun") && !launcher.endsWith(".hydra"))
                .flatMap(part -> part.written.stream())
                .filter(word -> word.startsWith("-"))
                .flatMap(word -> MpirunOptions.objection(word, target).stream())
                .map(objection -> Finding.error(line, objection.replaceFirst("\\.$", "")));
        return Stream.concat(findings.stream(), rejected).toList();
    }

    /** Whether the launcher's name or an option shows that the line is for Hydra, the mpirun of Intel MPI and MPICH. */
    public boolean isMpichLauncher() {
        return launcher.endsWith(".hydra")
                || (kind().matches("mpirun|mpiexec")
                        && written.stream()
                                .anyMatch(word -> MpirunOptions.OF_HYDRA
                                        .matcher(word.replaceFirst("^--?", ""))
                                        .matches()));
    }

    /** Reports the launcher's options that stand after the program, as in {@code mpirun ./app --mca coll ^han}. */
    private static List<Finding> misplaced(String program, List<String> arguments, int line) {
        List<Finding> findings = new ArrayList<>();
        for (int i = 0; i < arguments.size(); i++) {
            String word = arguments.get(i);
            boolean mca = MCA.matcher(word).matches();
            if (OWN_OPTION.matcher(word).matches()) {
                List<String> rest = arguments.subList(i + 1, Math.min(arguments.size(), i + (mca ? 3 : 2)));
                // Show the value only for settings of collectives and transports. Any other value may be a password.
                String shown =
                        !mca || (rest.size() == 2 && rest.getFirst().matches("pml|btl|mtl|coll|coll_(tuned|han)_\\w+"))
                                ? String.join(" ", rest)
                                : shownName(rest.isEmpty() ? "" : rest.getFirst()) + " ...";
                findings.add(Finding.error(
                        line,
                        "'" + word + " " + shown + "' comes after the program, so " + program
                                + " gets it as arguments and Open MPI never sees it. Move it before " + program));
            }
        }
        return findings;
    }

    /** Cuts a parameter's name at the first character that no name has, since the rest may be a password. */
    private static String shownName(String name) {
        return name.replaceFirst("(?s)\\W.*", "");
    }

    /** Parses the first launch in a text, which may export variables first and continue over several lines. */
    public static Optional<LaunchLine> parse(String text) {
        return JobScriptReader.read(text).launches().stream().findFirst();
    }

    /** The launcher without its folder and suffix, such as {@code mpirun}. */
    public String kind() {
        return launcher.replaceFirst(".*/", "").replaceFirst("\\..*", "");
    }

    /** The value of the first of these options that is given, or an empty text. */
    public String option(String... names) {
        return Stream.of(names)
                .filter(options::containsKey)
                .map(name -> options.getOrDefault(name, ""))
                .findFirst()
                .orElse("");
    }

    /**
     * The line's settings on top of the settings in its {@code --tune} files.
     *
     * @param strict whether the files must pass the stricter parser of Open MPI 5
     * @param faults receives what is wrong with the files
     */
    public McaSettings withTuneFiles(boolean strict, List<Finding> faults) throws IOException {
        McaSettings all = settings;
        for (String name : option("tune").split(",", -1)) {
            Setting named = new Setting("--tune", name, line);
            if (name.isEmpty() || named.isUnexpanded()) {
                continue;
            }
            if (name.contains("\0") || !Files.isRegularFile(Path.of(name))) {
                faults.add(Finding.warning(
                        line, "the --tune file " + name + " is not here, so its settings were not read"));
                continue;
            }
            McaFile file = McaFile.parse(RulesFile.text(Path.of(name)), strict);
            faults.addAll(NamedFile.quote(named, file.findings()));
            all = new McaSettings(file.settings().stream()
                            .map(setting -> new Setting(setting.name(), setting.value(), line))
                            .toList())
                    .under(all);
        }
        return all;
    }
}
