package colltune.rules;

import colltune.algorithms.Mca;
import colltune.rules.ShellLexer.Command;
import colltune.rules.ShellLexer.Kind;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the MPI launches in a job script or a module file, and the MCA settings that each launch gets, without running
 * anything. It reads from top to bottom and follows function calls. It reads a loop once, and every branch of a
 * condition.
 *
 * <p>It cannot follow every script, so it reports each line that mentions an MCA setting which it could not trace to a
 * launch.
 *
 * <p>{@code colltune check} reads a user's script with it, and then checks the settings of each launch. It also reads
 * single launch commands, through {@link LaunchLine#parse}, for {@code explain}, {@code doctor} and {@code compare}.
 */
public final class JobScriptReader {
    private static final int MAX_COMMANDS = 1_000_000;
    private static final int MAX_DEPTH = 20;

    /** Matches text that may set an MCA parameter. A mere reference, such as $OMPI_MCA_pml, does not match. */
    private static final Pattern MENTION = Pattern.compile(
            "(?<![\\w${])((\\w+ENV_)?OMPI_MCA_|coll_(tuned|han|libnbc)_)|(?<![\\w-])--?(g|o|go)?mca\\b");

    /**
     * Matches a sign of a script or a module: a first line with #! or #%, a scheduler's directive, an exported MCA
     * variable, setenv, or a launcher with an option or a program after it.
     */
    private static final Pattern SCRIPT_SYNTAX = Pattern.compile(
            "\\A#[!%]|^#(SBATCH|PBS)|^[ \\t]*+(export[ \\t]++OMPI_MCA_|setenv\\b)|^[^#\\n]{0,200}(?<![\\w-])("
                    + LaunchLine.LAUNCHERS + ")(\\.\\w+)?[ \\t]++[-\\\\./$]",
            Pattern.MULTILINE);

    /** Matches a word that holds a whole launch, such as "--wrap=mpirun ./app". Group 1 is the shell text. */
    private static final Pattern HOLDS_A_LAUNCH =
            Pattern.compile("(?s)(?:--wrap=)?(.*(?<![\\w-])(?:" + LaunchLine.LAUNCHERS + ")\\s.*)");

    /**
     * Matches an Lmod call such as {@code setenv("NAME", "value")}. Group 1 is the name. The value is group 2 if it is
     * a string, group 3 if it is a number, and in neither if Lua computes it.
     */
    private static final Pattern LUA_CALL = Pattern.compile(
            "\\s*(?:setenv|pushenv)\\s*\\(\\s*[\"'](\\w+)[\"']\\s*,\\s*(?:[\"']([^\"']*)[\"']|(\\d+)|.+)\\s*\\)\\s*");

    /**
     * The launches and settings that were found in a script.
     *
     * @param exported the settings that are exported when the script ends. For a script without a launch, such as a
     *     module, these are all its settings
     * @param unread the numbers of the lines that mention an MCA setting and were not understood
     * @param partial whether a launch may get unknown settings, from the unread lines or from a sourced file
     */
    public record Script(
            List<LaunchLine> launches,
            McaSettings exported,
            List<Finding> findings,
            List<Integer> unread,
            boolean partial) {
        /** The settings of the last launch, or the exported settings if the script has no launch. */
        public McaSettings last() {
            return launches.isEmpty() ? exported : launches.getLast().settings();
        }
    }

    private final ShellReader shell = new ShellReader(false);
    private final Map<String, List<Command>> functions = new LinkedHashMap<>();
    private final Set<String> called = new HashSet<>();
    private final List<LaunchLine> launches = new ArrayList<>();

    /** The commands that mention an MCA setting. Those that reach no launch are reported as unread. */
    private final Set<Command> mentions = new HashSet<>();

    /**
     * The lines of the launches whose settings cannot be followed: the launch passes a setting on to its program, such
     * as a container or another shell, or has one inside an expansion that was not understood.
     */
    private final Set<Integer> passedOn = new HashSet<>();

    private boolean sourcesAFile;
    private int commands;

    private JobScriptReader() {}

    /**
     * Whether a file is a script or a module, and not rules or MCA parameters. Its name, its first line and its
     * commands decide.
     */
    public static boolean recognises(Path file, String text) {
        return !file.toString().endsWith(".conf")
                && !RulesFile.isJson(text)
                && (file.toString().matches("(?s).*\\.((ba|t?c|z)?sh|lua|tcl|slurm|sbatch|pbs|py|ya?ml)")
                        || SCRIPT_SYNTAX.matcher(text).find()
                        || (text.contains(Mca.ENVIRONMENT_PREFIX)
                                && !McaFile.recognises(text)
                                && text.lines()
                                        .anyMatch(line -> line.split("#", 2)[0].contains(Mca.ENVIRONMENT_PREFIX))));
    }

    public static Script read(String given) {
        String text = given.replace("\ufeff", "").replace('\u00a0', ' ').replaceAll("\r\n?", "\n");
        boolean lua = Pattern.compile("(?m)^[ \\t]*+(setenv|pushenv|prepend_path|whatis|help)[ \\t]*+\\(")
                .matcher(text)
                .find();
        JobScriptReader reader = new JobScriptReader();
        reader.run(lua ? ofLua(text) : ShellLexer.ofScript(text, 1), 0);
        // Also read the functions that the script never calls, since whoever sources the script may call them.
        for (String name : List.copyOf(reader.functions.keySet())) {
            if (reader.called.add(name)) {
                reader.run(reader.functions.getOrDefault(name, List.of()), 1);
            }
        }
        return reader.script();
    }

    /**
     * Translates an Lmod module into commands. Only a setenv or pushenv call on a line of its own is understood, and a
     * value that Lua computes counts as unknown.
     */
    private static List<Command> ofLua(String text) {
        List<Command> commands = new ArrayList<>();
        String uncommented = Pattern.compile("(?s)--\\[\\[.*?(]]|\\z)")
                .matcher(text)
                .replaceAll(comment -> comment.group().replaceAll("[^\n]", ""));
        for (String line : uncommented.split("\n", -1)) {
            String code = line.replaceFirst("^((?:[^\"'-]|-(?!-)|\"[^\"]*+\"|'[^']*+')*+)--.*", "$1");
            Matcher call = LUA_CALL.matcher(code);
            commands.add(
                    call.matches()
                            ? new Command(
                                    Kind.COMMAND,
                                    List.of(
                                            "setenv",
                                            call.group(1),
                                            Stream.of(call.group(2), call.group(3))
                                                    .filter(Objects::nonNull)
                                                    .findFirst()
                                                    .orElse("$(...)")),
                                    commands.size() + 1)
                            : new Command(Kind.TEXT, List.of(code), commands.size() + 1));
        }
        return commands;
    }

    private void run(List<Command> script, int depth) {
        for (int next = 0; next < script.size(); next++) {
            Command command = script.get(next);
            if (++commands > MAX_COMMANDS) {
                throw new RulesException("the script is over the limit of " + MAX_COMMANDS + " commands");
            }
            switch (command.kind()) {
                case FUNCTION -> {
                    int end = endOfBody(script, next + 1);
                    functions.put(command.words().getFirst(), script.subList(next + 1, end));
                    next = end - 1;
                }
                case SUBSHELL_START -> shell.enterSubshell();
                case SUBSHELL_END -> shell.leaveSubshell();
                case TEXT -> noteMention(command);
                case COMMAND, WRITING_COMMAND -> run(command, depth);
                case BLOCK_START, BLOCK_END -> {}
            }
        }
    }

    /**
     * The index after the braces of the function body that begins at {@code start}. If there are no such braces, it
     * returns {@code start}: the body is then empty, and its commands are read as part of the script.
     */
    private static int endOfBody(List<Command> script, int start) {
        int level = 0;
        for (int i = start; i < script.size() && (level > 0 || script.get(i).kind() == Kind.BLOCK_START); i++) {
            level +=
                    script.get(i).kind() == Kind.BLOCK_START ? 1 : script.get(i).kind() == Kind.BLOCK_END ? -1 : 0;
            if (level == 0) {
                return i + 1;
            }
        }
        return start;
    }

    private void noteMention(Command command) {
        if (command.words().stream().anyMatch(MENTION.asPredicate())) {
            mentions.add(command);
        }
    }

    /**
     * Follows one command: into a function's body, into the text that it hands to another shell, or else into the
     * simulated shell, which may find a launch in it.
     */
    private void run(Command given, int depth) {
        String name = given.words().getFirst();
        // A second shell splits the text that it is given into words, even if the first shell had it in quotes.
        Command command =
                name.equals("eval") || ShellLexer.RUNS_SHELL_TEXT.matcher(name).matches()
                        ? new Command(
                                given.kind(),
                                given.words().stream()
                                        .map(word -> word.replace(ShellLexer.QUOTED, ""))
                                        .toList(),
                                given.line())
                        : given;
        Optional<String> quoted = quotedCommands(command);
        boolean harmless = command.kind() == Kind.WRITING_COMMAND
                ? name.matches("e?grep|(.*/)?ompi_info")
                : ShellReader.HARMLESS.matcher(name).matches();
        if (!harmless
                && (quoted.isEmpty()
                        || command.words().stream()
                                .filter(MENTION.asPredicate())
                                .anyMatch(word -> !word.contains(quoted.get()) && !name.equals("eval")))) {
            noteMention(command);
        }
        sourcesAFile |= name.equals("source") || name.equals(".");
        List<Command> body = functions.get(name);
        if (body != null && depth < MAX_DEPTH) {
            called.add(name);
            shell.call(command, () -> run(body, depth + 1));
        } else if (quoted.isPresent() && depth < MAX_DEPTH) {
            run(ShellLexer.ofScript(quoted.get().replace('\n', ';'), command.line()), depth + 1);
        } else {
            shell.run(command)
                    .filter(launch ->
                            !launch.program().isEmpty() || !launch.findings().isEmpty())
                    .ifPresent(this::add);
        }
    }

    /**
     * The shell text that a command hands to another shell, as {@code eval}, {@code bash -c} and {@code sbatch --wrap}
     * do. Except for {@code eval}, only text that holds a launch is returned.
     */
    private static Optional<String> quotedCommands(Command command) {
        List<String> words = command.words();
        if (words.getFirst().equals("eval")) {
            return Optional.of(String.join(" ", words.subList(1, words.size())));
        }
        return words.stream()
                .filter(_ ->
                        ShellLexer.RUNS_SHELL_TEXT.matcher(words.getFirst()).matches())
                .map(HOLDS_A_LAUNCH::matcher)
                .filter(Matcher::matches)
                .map(launch -> launch.group(1))
                .findFirst();
    }

    private void add(LaunchLine launch) {
        launches.add(launch);
        // An expansion that was not understood may hold options.
        boolean hidden = launch.written().stream()
                .anyMatch(word -> word.startsWith("$") && MENTION.matcher(word).find());
        if (hidden
                || (launch.findings().isEmpty()
                        && Stream.concat(
                                        Stream.of(
                                                launch.program(),
                                                launch.settings().value("mca_base_env_list")),
                                        launch.arguments().stream())
                                .anyMatch(MENTION.asPredicate()))) {
            passedOn.add(launch.line());
        }
    }

    private Script script() {
        if (launches.isEmpty()) {
            // In a script without a launch, such as a module, the exported settings count as followed.
            shell.reach();
        }
        List<Finding> findings = new ArrayList<>(shell.idle());
        Set<Integer> explained = findings.stream().map(Finding::line).collect(Collectors.toSet());
        List<Integer> unread = Stream.concat(
                        passedOn.stream(),
                        mentions.stream()
                                .filter(command -> !shell.hasReached(command))
                                .map(Command::line)
                                .filter(line -> !explained.contains(line)))
                .distinct()
                .sorted()
                .toList();
        unread.forEach(
                line -> findings.add(
                        Finding.warning(
                                line,
                                "unread: this line mentions an MCA setting, and colltune could not follow it to a launch, so it was not checked")));
        return new Script(
                launches,
                McaSettings.ofVariables(shell.environment().values()),
                findings,
                unread,
                sourcesAFile || !unread.isEmpty());
    }
}
