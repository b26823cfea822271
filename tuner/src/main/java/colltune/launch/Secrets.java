package colltune.launch;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Mca;
import colltune.rules.Guard;
import colltune.rules.Preload;
import colltune.rules.Shell;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Decides which of the words that a user passes to a launcher may be stored or shown. It is applied to the launch
 * options, MCA values and commands that go into run folders, reports, imported CSV and error messages.
 *
 * <p>Any word can be a password, and every user may read a run folder or a ticket. So a value is hidden unless one of
 * the lists here allows it: {@code -x TOKEN=abc} is shown as {@code -x TOKEN=...}. A word that may be shown is called
 * open.
 *
 * <p>An instance holds the hidden values, so that it can remove them from other text, such as a failed launch's output.
 */
public final class Secrets {
    /** Is shown in place of a hidden value. */
    public static final String HIDDEN = "...";

    /** Stands for the user's program in a command line. */
    public static final String PROGRAM = "./your_program";

    /**
     * The MCA parameters whose values may be shown: a choice of components, or a known kind of tuning or transport
     * setting.
     */
    private static final Pattern KNOWN_PARAMETER = Pattern.compile("pml|btl|mtl|coll|smsc|osc|" + Guard.PARAMETER
            + "|(pml|btl|mtl|coll|smsc|oob|opal_common_ucx)_(\\w+_)?"
            + "(priority|enable|verbose|include|exclude|tls|devices|mechanism|backing_directory|flags|exclusivity"
            + "|latency|bandwidth|links|sndbuf|rcvbuf|queues|limit|size|length|threshold|depth|num|max|min|inc"
            + "|algorithm|segmentsize|segsize|fanout|radix|requests|msg|module|rules|rules_filename"
            + "|allow_ib|progress_thread|barrier_before|barrier_after)"
            + "|hwloc_base_(binding_policy|cpu_list|cpu_set)|rmaps_base_(mapping_policy|oversubscribe)"
            + "|mpi_(yield_when_idle|leave_pinned|leave_pinned_pipeline|oversubscribe)");

    /**
     * The parameters that name the program that reaches other hosts, such as ssh. Its arguments could hold a password.
     */
    private static final Pattern AGENT = Pattern.compile("(plm_rsh|plm_ssh|orte_rsh)_agent");

    /** The options of mpirun and srun whose value only places ranks or names a file. */
    private static final Pattern KNOWN_OPTION = Pattern.compile(
            "--?([cnNHm]|np|host|hostfile|machinefile|map-by|bind-to|rank-by|rankfile|rf|npernode|npersocket|cpu-set"
                    + "|cpu-list|cpus-per-proc|cpus-per-rank|prefix|tune|mpi|nodes|nodelist|exclude|ntasks"
                    + "|ntasks-per-(node|socket|core)|cpus-per-task|threads-per-core|distribution|cpu-bind|mem-bind|hint"
                    + "|mem|mem-per-cpu|partition|constraint|time)");

    /** The options of mpirun and srun that are known to take no value, so that the next word may be the program. */
    private static final Pattern KNOWN_SWITCH = Pattern.compile(
            "--?((no-?)?oversubscribe|allow-run-as-root|report-bindings|display-(map|allocation)|use-hwthread-cpus"
                    + "|(tag|timestamp)-output|pernode|nolocal|verbose|quiet|label|unbuffered|exclusive|exact|overlap"
                    + "|overcommit|kill-on-bad-exit)|-[cnN]\\d+");

    /** The options whose value is shown only if it is a number. A shell has a -c too, whose value is a whole script. */
    private static final Pattern COUNT_OPTION = Pattern.compile("--?([cnN]|np)");

    private static final Pattern LAUNCHER =
            Pattern.compile("([^=]*/)?(mpirun|mpiexec|orterun|prterun|srun)(\\.openmpi)?");

    private static final Pattern MCA_OPTION = Pattern.compile("--?[a-z]*mca");
    /** srun takes any unique abbreviation of --export. */
    private static final Pattern EXPORT_OPTION = Pattern.compile("--?x|--exp(o|or|ort)?");

    /** An export with its list in the same word, such as {@code --export=ALL,A=1} or {@code -xA=1}. */
    private static final Pattern ATTACHED_EXPORT = Pattern.compile("(?s)(--?x=|--exp(?:o|or|ort)?=|-x)(.+)");

    /** A word that looks like an option's name, and so may be shown even if the option is unknown. */
    private static final Pattern OPTION = Pattern.compile("--?[a-z][a-z_-]*|-[A-Z]|-[cnN]\\d+");

    /** The programs that may be shown: the ones in the commands that colltune suggests. */
    private static final Pattern COMMAND =
            Pattern.compile("([^=]*/)?(mpirun|srun|env|" + Preload.AGENT + ")|" + Pattern.quote(PROGRAM));

    /** An assignment, perhaps after other names, as in ALL,TOKEN=abc. The groups are "ALL,TOKEN=", TOKEN and abc. */
    private static final Pattern ASSIGNMENT = Pattern.compile("(?s)((?:\\w+,)*(\\w+)=)(.*)");

    /**
     * The shortest value that is removed from a text wherever it occurs. A shorter value, such as 1, cannot be told
     * from the rest of a message, so it is removed only after its name.
     */
    private static final int SHORTEST_ALONE = 4;

    /** A word of a command line. */
    private sealed interface Word {
        /** A word that may be shown. */
        record Open(String text) implements Word {}

        /**
         * A hidden value of a variable or parameter. {@code start} is the part of the word before it, which may be
         * shown.
         */
        record Value(String start, String name, String value) implements Word {}

        /** A word that is hidden because nothing is known about it, apart from a {@code start} that may be shown. */
        record Unknown(String start) implements Word {}
    }

    private final List<Word.Value> values;

    private Secrets(List<Word.Value> values) {
        this.values = values;
    }

    /** Collects the values to hide among a launcher's or colltune's arguments. */
    public static Secrets in(List<String> arguments) {
        List<Word.Value> values = new ArrayList<>();
        for (Word word : read(arguments)) {
            if (word instanceof Word.Value value) {
                values.add(value);
            }
        }
        return new Secrets(values);
    }

    /**
     * Collects the values to hide that a launch gets: as arguments, as MCA variables in the environment, and as
     * variables that are exported by name.
     */
    public static Secrets of(LaunchOptions options) {
        List<String> arguments = new ArrayList<>(options.mca().arguments());
        options.exports().forEach(export -> arguments.addAll(List.of("-x", export)));
        arguments.addAll(options.extra());
        List<String> mentioned = Stream.concat(
                        arguments.stream(),
                        Stream.of(options.environment().getOrDefault(Mca.ENVIRONMENT_PREFIX + "mca_base_env_list", "")))
                .flatMap(word -> Arrays.stream(word.split("^-x|\\W", -1)))
                .toList();
        options.environment().forEach((name, value) -> {
            if (name.matches("(OMPI|PRTE|PMIX)_MCA_.*") || mentioned.contains(name)) {
                arguments.addAll(List.of("-x", name + "=" + value));
            }
        });
        return in(arguments);
    }

    /**
     * Collects everything in a user's command that {@link #command} hides, and the values to hide in further launcher
     * arguments.
     */
    public static Secrets inCommand(List<String> command, List<String> arguments) {
        List<Word.Value> values = new ArrayList<>(in(command).values);
        values.addAll(in(arguments).values);
        for (String word : command.subList(Math.max(1, knownStart(command)), command.size())) {
            values.add(new Word.Value("", "VALUE", word.replaceAll("['\"]", " ")));
        }
        return new Secrets(values);
    }

    /**
     * A user's command as it may be shown: a known launcher with its known options, such as {@code mpirun -np 8 ...}.
     * Nothing is known of any other program's words. Its {@code -H} or {@code -c} may well be followed by a password.
     */
    public static String command(List<String> command) {
        int known = knownStart(command);
        return known == 0
                ? HIDDEN
                : (command.getFirst().replaceFirst(".*/", "") + " " + arguments(command.subList(1, known))).strip()
                        + (known < command.size() ? " " + HIDDEN : "");
    }

    /**
     * Counts the leading words that are the launcher and its known options. The count stops at the first word that may
     * be the program or an unknown option's value, and is 0 if the command starts with no known launcher.
     */
    private static int knownStart(List<String> command) {
        if (command.isEmpty() || !LAUNCHER.matcher(command.getFirst()).matches()) {
            return 0;
        }
        int next = 1;
        while (next < command.size()) {
            String word = command.get(next);
            // To srun, -H means --hold.
            int length = word.equals("-H") && command.getFirst().endsWith("srun") ? 1 : knownLength(word);
            if (length == 0 || next + length > command.size()) {
                break;
            }
            next += length;
        }
        return next;
    }

    /** How many words an option takes up, with its values; 0 if it is not known. */
    private static int knownLength(String word) {
        String option = word.split("=", 2)[0];
        if (MCA_OPTION.matcher(word).matches()) {
            return 3;
        } else if (KNOWN_OPTION.matcher(option).matches()
                || EXPORT_OPTION.matcher(option).matches()) {
            return option.equals(word) ? 2 : 1;
        }
        return KNOWN_SWITCH.matcher(option).matches() ? 1 : 0;
    }

    /**
     * Removes the hidden values from a text, such as a launcher's output. If a value is a list, each item is removed
     * too.
     */
    public String removeFrom(String text) {
        String rest = text;
        for (String secret : values.stream()
                .flatMap(each -> Stream.concat(
                        Stream.of(each.value()), Arrays.stream(each.value().split("[\\s,;=]", -1))))
                .filter(secret -> secret.length() >= SHORTEST_ALONE)
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList()) {
            rest = rest.replace(secret, HIDDEN);
        }
        for (Word.Value each : values) {
            if (!each.value().isEmpty()) {
                rest = rest.replaceAll(
                        "(" + Pattern.quote(each.name()) + "[=:'\", ]+)" + Pattern.quote(each.value()) + "(?!\\w)",
                        "$1" + HIDDEN);
            }
        }
        return rest;
    }

    /** An MCA parameter's value, as it may be shown. */
    public static String parameter(String name, String value) {
        return isOpen(name, value) ? value : HIDDEN;
    }

    private static boolean isOpen(String name, String value) {
        return KNOWN_PARAMETER.matcher(name).matches()
                || (AGENT.matcher(name).matches() && value.matches("[\\w./+-]+"));
    }

    /** A launcher's arguments, as they may be shown. */
    public static String arguments(List<String> arguments) {
        return Shell.join(read(arguments).stream()
                .map(word -> switch (word) {
                    case Word.Open open -> open.text();
                    case Word.Value value -> value.start() + HIDDEN;
                    case Word.Unknown unknown -> unknown.start() + HIDDEN;
                })
                .toList());
    }

    /**
     * A command that may be shown and can still be run. It takes each hidden value from a shell variable, and stops if
     * that variable is unset.
     */
    public static String commandLine(List<String> command) {
        List<String> line = new ArrayList<>();
        int unknowns = 0;
        for (Word word : read(command)) {
            line.add(
                    switch (word) {
                        case Word.Open open -> Shell.quote(open.text());
                        case Word.Value value
                        when line.getLast().equals("-x") && value.start().equals(value.name() + "=") -> value.name();
                        case Word.Value value -> value.start() + variable(value.name());
                        case Word.Unknown unknown -> unknown.start() + variable("VALUE_" + ++unknowns);
                    });
        }
        return String.join(" ", line);
    }

    private static String variable(String name) {
        return "\"${" + name.replaceAll("\\W", "_").replaceFirst("^(?![A-Za-z_])", "_") + ":?}\"";
    }

    /** The settings of a run.json, as they may be shown. Older files hold every value unhidden. */
    public static Map<String, String> settings(Map<String, String> stored) {
        Map<String, String> shown = new LinkedHashMap<>(stored);
        shown.computeIfPresent("launcher-args", (_, text) -> arguments(Shell.split(text)));
        // An entry with an unknown name may be the rest of a value with a blank in it, so the whole entry is dropped.
        shown.computeIfPresent("mca", (_, text) -> parameters(text, true));
        return shown;
    }

    /**
     * Keeps only the entries whose values may be shown, of a run's parameters in the form {@code name=value
     * name=value}.
     */
    public static String openParameters(String text) {
        return parameters(text, false);
    }

    private static String parameters(String text, boolean withHidden) {
        return Arrays.stream(text.split(" (?=\\w+=)", -1))
                .filter(entry -> {
                    String[] parts = entry.split("=", 2);
                    return parts.length == 2 && (parts[1].equals(HIDDEN) ? withHidden : isOpen(parts[0], parts[1]));
                })
                .collect(joining(" "));
    }

    /**
     * Classifies each word of a launcher's arguments as open or hidden. The first unknown word that can be neither an
     * option nor an option's value is taken for the program.
     */
    private static List<Word> read(List<String> arguments) {
        List<Word> words = new ArrayList<>();
        int program = Integer.MAX_VALUE;
        boolean mayBeValue = false;
        for (Iterator<String> rest = arguments.iterator(); rest.hasNext(); ) {
            String word = rest.next();
            words.add(alone(word));
            if (!mayBeValue && !word.startsWith("-") && words.getLast() instanceof Word.Unknown) {
                program = Math.min(program, words.size());
            }
            mayBeValue = word.startsWith("-") && !word.contains("=") && knownLength(word) == 0;
            if (MCA_OPTION.matcher(word).matches() && rest.hasNext()) {
                String name = rest.next();
                boolean proper = name.matches("\\w+");
                words.add(proper ? new Word.Open(name) : alone(name));
                if (rest.hasNext()) {
                    String value = rest.next();
                    words.add(
                            isOpen(name, value)
                                    ? new Word.Open(value)
                                    : new Word.Value("", proper ? name : "VALUE", value));
                }
            } else if (EXPORT_OPTION.matcher(word).matches() && rest.hasNext()) {
                words.add(export("", rest.next()));
            } else if (KNOWN_OPTION.matcher(word).matches() && rest.hasNext()) {
                String value = rest.next();
                words.add(valueOfKnown(word, value));
            }
        }
        // The words after a program are that program's arguments, and are hidden even if they look like known options.
        words.subList(Math.min(program, words.size()), words.size())
                .replaceAll(word -> word instanceof Word.Value value
                        ? new Word.Value("", value.name(), value.value())
                        : new Word.Unknown(""));
        return words;
    }

    private static Word valueOfKnown(String option, String value) {
        if (value.startsWith("-") || value.matches("(?s)\\w+=.*")) {
            return alone(value);
        }
        return COUNT_OPTION.matcher(option).matches() && !value.matches("[\\d-]+")
                ? new Word.Unknown("")
                : new Word.Open(value);
    }

    /** Classifies a word by itself, without regard to the option before it. */
    private static Word alone(String word) {
        Matcher export = ATTACHED_EXPORT.matcher(word);
        String option = word.split("=", 2)[0];
        if (OPTION.matcher(word).matches()
                || COMMAND.matcher(word).matches()
                || KNOWN_OPTION.matcher(option).matches()
                || KNOWN_SWITCH.matcher(option).matches()) {
            return new Word.Open(word);
        } else if (export.matches()) {
            return export(export.group(1), export.group(2));
        } else if (OPTION.matcher(option).matches()) {
            String value = word.substring(option.length() + 1);
            return value.contains("=") ? export(option + "=", value) : new Word.Unknown(option + "=");
        }
        return ASSIGNMENT.matcher(word).matches() ? export("", word) : new Word.Unknown("");
    }

    /**
     * Classifies a list of exported variables. Everything after the first = is hidden, because a value can hold commas.
     * The exception is a single MCA parameter whose value may be shown.
     */
    private static Word export(String start, String list) {
        Matcher assignment = ASSIGNMENT.matcher(list);
        if (!assignment.matches()) {
            return list.matches("[\\w,*]+") ? new Word.Open(start + list) : new Word.Value(start, "VALUE", list);
        }
        String name = assignment.group(2);
        String value = assignment.group(3);
        return name.startsWith(Mca.ENVIRONMENT_PREFIX)
                        && !value.contains("=")
                        && isOpen(name.substring(Mca.ENVIRONMENT_PREFIX.length()), value)
                ? new Word.Open(start + list)
                : new Word.Value(start + assignment.group(1), name, value);
    }
}
