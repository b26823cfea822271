package colltune.rules;

import colltune.algorithms.Mca;
import colltune.rules.ShellLexer.Command;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Simulates a shell well enough to tell which MCA settings each launch gets. It follows assignments, exports and
 * launches, and runs nothing. It reads job scripts for {@code colltune check}, the commands that an imported benchmark
 * log echoes, and the launch commands that a user gives to colltune.
 *
 * <p>It also records which commands have "reached" a launch, meaning that their text ended up in the launch's options
 * or environment. {@link JobScriptReader} reports the commands that mention a setting and reached no launch.
 */
public final class ShellReader {
    /** The most characters to which a command is followed, so that a huge or endless command stays cheap. */
    static final int MAX_COMMAND = 1 << 16;

    private static final int MAX_VARIABLES = 2000;

    /** The variables that hold a function's arguments. */
    private static final Set<String> ARGUMENTS = Set.of("@", "*", "1", "2", "3", "4", "5", "6", "7", "8", "9");

    /** Matches a launcher's name or path. In a log, a prompt may come directly before it, as in "$mpirun". */
    private static final Pattern LAUNCHER =
            Pattern.compile("(?:[^=/]*[$>#%])?((?:[^=]*/)?(?:" + LaunchLine.LAUNCHERS + ")(?:\\.\\w+)?)");

    /** Matches a line of a log that may assign a variable or hold a launch. Other lines are not parsed. */
    private static final Pattern MAY_MATTER = Pattern.compile("[=$]|export|setenv|unset|" + LaunchLine.LAUNCHERS);

    /** Matches one word that holds a whole launch, as a log prints it in quotes: "mpirun -np 4 ./app". */
    private static final Pattern QUOTED_LAUNCH = Pattern.compile("(?s)(?!\\w+=)\\S*(" + LaunchLine.LAUNCHERS + ") -.*");

    private static final Pattern ASSIGNMENT = Pattern.compile("(?s)([A-Za-z_]\\w*)(\\+?)=(.*)");

    /** Matches a use of a variable: $NAME, ${NAME} or ${NAME[@]}. The name is group 1 with braces, and 2 without. */
    static final Pattern REFERENCE = Pattern.compile("\\$(?:\\{(\\w+|[@*])(?:\\[[@*]])?}|(\\w+|[@*]))");

    /** Matches a word that a log may show before a command: the + of a trace, a prompt, or a keyword. */
    private static final Pattern PROMPT = Pattern.compile("\\++|\\S*[$%>]|then|do|else");

    /** The commands that only print or search for their arguments, and so set and launch nothing. */
    static final Pattern HARMLESS = Pattern.compile(
            "echo|printf|puts|which|type|module|module-whatis|man|ls|ldd|e?grep|printenv|(.*/)?ompi_info");

    /** A shell variable. {@code sources} are the commands that contributed text to its value. */
    private record Variable(Setting setting, Set<Command> sources) {}

    /** The variables from before a subshell, which are restored when the subshell ends. */
    private record Scope(Map<String, Variable> variables, Set<String> exported) {}

    private final boolean readsLog;
    private final Deque<Scope> outer = new ArrayDeque<>();
    private Map<String, Variable> variables = new LinkedHashMap<>();
    private Set<String> exported = new HashSet<>();

    /** The variables that get their earlier values back when the current function returns. */
    private Set<String> locals = new HashSet<>();

    /** Whether {@code set -a} is in effect, which exports every variable that is assigned. */
    private boolean exportsAll;

    /** The assignments whose value has been read, as in {@code $NAME}. */
    private final Set<Setting> used = new HashSet<>();

    private final Set<Command> reached = new HashSet<>();

    /**
     * Assignments from a {@code set -x} trace that may belong to the next command. The trace prints {@code A=1 mpirun}
     * as two lines. If no launch follows, they become ordinary variables.
     */
    private final Map<String, Setting> traced = new LinkedHashMap<>();

    /** The text so far of a log's command whose lines end in a backslash. */
    private final StringBuilder continued = new StringBuilder();

    private int firstLine;

    ShellReader(boolean readsLog) {
        this.readsLog = readsLog;
    }

    /**
     * A reader for a job's output, in which most lines are not commands and a command may follow any text, even a #.
     */
    public static ShellReader ofLog() {
        return new ShellReader(true);
    }

    /** A placeholder for a launch that the log does not show. It has only the variables that are exported so far. */
    public LaunchLine unseenLaunch(int line) {
        keepTraced();
        return LaunchLine.of(List.of(""), environment(), line);
    }

    /** Takes the next line of a log, and returns the launches that it completes. */
    public List<LaunchLine> accept(String text, int line) {
        firstLine = continued.isEmpty() ? line : firstLine;
        String part = continued.isEmpty() ? text.strip() : text.strip().replaceFirst("^> ", "");
        if (part.endsWith("\\") && continued.length() < MAX_COMMAND) {
            continued.append(part, 0, part.length() - 1).append(' ');
            return List.of();
        }
        String whole = continued + part;
        continued.setLength(0);
        if (!MAY_MATTER.matcher(whole).find()) {
            keepTraced();
            return List.of();
        }
        List<Command> commands = ShellLexer.ofOutput(whole, firstLine);
        // A log may quote a whole command.
        if (commands.stream().flatMap(command -> command.words().stream()).anyMatch(QUOTED_LAUNCH.asMatchPredicate())) {
            commands = ShellLexer.ofOutput(whole.replaceAll("[\"']", ""), firstLine);
        }
        return commands.stream().flatMap(command -> run(command).stream()).toList();
    }

    void enterSubshell() {
        outer.push(new Scope(variables, exported));
        variables = new LinkedHashMap<>(variables);
        exported = new HashSet<>(exported);
    }

    /**
     * Restores the variables from before the subshell. Outside a subshell it does nothing, since a pattern of
     * {@code case} also ends with a closing parenthesis.
     */
    void leaveSubshell() {
        if (!outer.isEmpty()) {
            variables = outer.peek().variables();
            exported = outer.pop().exported();
        }
    }

    /**
     * Runs a function's body with the call's arguments as $1, $2 and $@. The arguments and the function's local
     * variables get their earlier values back afterwards.
     */
    void call(Command call, Runnable body) {
        Set<Command> sources = new HashSet<>(Set.of(call));
        List<String> arguments = expand(call.words().subList(1, call.words().size()), sources);
        Map<String, Variable> before = new HashMap<>(variables);
        Set<String> outerLocals = locals;
        locals = new HashSet<>(ARGUMENTS);
        setArguments(arguments, sources);
        body.run();
        for (String name : locals) {
            variables.compute(name, (_, _) -> before.get(name));
        }
        locals = outerLocals;
    }

    private void setArguments(List<String> arguments, Set<Command> sources) {
        variables.keySet().removeAll(ARGUMENTS);
        for (String name : ARGUMENTS) {
            int index = Character.isDigit(name.charAt(0)) ? Integer.parseInt(name) - 1 : -1;
            if (index < arguments.size()) {
                assign(
                        new Setting(
                                name,
                                index < 0 ? String.join(ShellLexer.ELEMENT_END, arguments) : arguments.get(index),
                                0),
                        sources);
            }
        }
    }

    /** Applies a command to the variables, and returns its launch if it starts an MPI job. */
    Optional<LaunchLine> run(Command command) {
        List<String> plain = command.words().stream()
                .dropWhile(word -> readsLog && PROMPT.matcher(word).matches())
                .toList();
        if (plain.isEmpty() || HARMLESS.matcher(plain.getFirst()).matches()) {
            return Optional.empty();
        }
        int line = command.line();
        Set<Command> sources = new HashSet<>(Set.of(command));
        List<String> words = expand(plain, sources);
        int launcher = launcher(words);
        List<Setting> assigned = words.stream()
                .limit(launcher < 0 ? words.size() : launcher)
                .flatMap(word -> appended(word, line, sources).stream())
                .toList();
        if (assigned.size() == words.size() && command.words().getFirst().startsWith("+")) {
            assigned.forEach(variable -> traced.put(variable.name(), variable));
            return Optional.empty();
        }
        if (launcher >= 0) {
            return Optional.of(launch(words, launcher, assigned, line, sources));
        }
        keepTraced();
        if (assigned.size() == words.size()) {
            assigned.forEach(variable -> assign(unknownIfConditional(variable), sources));
        } else {
            builtIn(
                    words.stream()
                            .dropWhile(word -> readsLog && !word.matches("export|unset|(un)?setenv"))
                            .toList(),
                    assigned,
                    command,
                    sources);
        }
        return Optional.empty();
    }

    /**
     * The index of the launcher among the words, or -1. A shell variable of unknown value counts as a launcher if a
     * launcher's options follow it, as in {@code $RUN -np 4 ./app}.
     */
    private int launcher(List<String> words) {
        if (words.isEmpty() || (!readsLog && words.getFirst().matches("set|setenv|alias"))) {
            return -1;
        }
        return IntStream.range(0, words.size() - 1)
                .filter(i -> LAUNCHER.matcher(words.get(i)).matches()
                        || (!readsLog
                                && i == 0
                                && words.get(i).startsWith("$")
                                && words.stream().anyMatch(LaunchLine::isOwnOption)))
                .findFirst()
                .orElse(-1);
    }

    /**
     * Makes a value unknown if it probably depends on a condition. In {@code if ...; then ALG=3; else ALG=4; fi} both
     * branches are read, so 4 replaces a plain value that was never used. ALG then gets the unknown value "$ALG". Any
     * other assignment is returned unchanged.
     */
    private Setting unknownIfConditional(Setting variable) {
        Variable earlier = variables.get(variable.name());
        return !readsLog
                        && earlier != null
                        && !used.contains(earlier.setting())
                        && !variable.name().startsWith(Mca.ENVIRONMENT_PREFIX)
                        && !earlier.setting().value().equals(variable.value())
                        && (earlier.setting().value() + variable.value()).matches("[\\w$^,.]+")
                ? new Setting(variable.name(), "$" + variable.name(), variable.line())
                : variable;
    }

    private LaunchLine launch(List<String> all, int launcher, List<Setting> assigned, int line, Set<Command> sources) {
        Map<String, Setting> environment = environment();
        List<String> words = all.subList(launcher, all.size());
        // As in "env -u NAME mpirun".
        IntStream.range(1, launcher)
                .filter(i -> all.get(i - 1).equals("-u"))
                .forEach(i -> environment.remove(all.get(i)));
        environment.putAll(traced);
        traced.clear();
        assigned.forEach(variable -> environment.put(variable.name(), variable));
        List<String> launch = new ArrayList<>(words);
        launch.set(0, LAUNCHER.matcher(words.getFirst()).replaceFirst("$1"));
        LaunchLine read = LaunchLine.of(launch, environment, line);
        if (!read.program().isEmpty()) {
            reached.addAll(sources);
            reach();
        }
        return read;
    }

    /** Applies a shell built-in such as export, set or unset. {@code assigned} are the assignments among its words. */
    private void builtIn(List<String> words, List<Setting> assigned, Command command, Set<Command> sources) {
        int line = command.line();
        List<String> arguments = words.stream().skip(1).toList();
        String name = arguments.isEmpty() ? "" : arguments.getFirst();
        switch (words.isEmpty() ? "" : words.getFirst()) {
            case "export", "declare", "typeset", "local", "readonly" -> {
                assigned.forEach(variable -> assign(variable, sources));
                if (words.getFirst().equals("local")) {
                    assigned.forEach(variable -> locals.add(variable.name()));
                }
                if (words.getFirst().equals("export") || name.matches("-\\w*x\\w*")) {
                    arguments.stream()
                            .map(word -> word.replaceFirst("(?s)\\+?=.*", ""))
                            .forEach(each -> export(each, command));
                }
            }
            case "setenv" -> {
                if (arguments.size() == 2) {
                    assign(new Setting(name, arguments.getLast().replaceFirst("^\\{(.*)}$", "$1"), line), sources);
                    exported.add(name);
                }
            }
            case "set" -> {
                // In sh, only "set -a" matters, which exports every variable. csh and Tcl assign variables with set.
                exportsAll = name.matches("-\\w*a\\w*") || (exportsAll && !name.matches("\\+\\w*a\\w*"));
                String text = String.join(" ", arguments).replaceFirst("^(\\w+)( ?= ?| )", "$1=");
                assignment(text, line).ifPresent(variable -> assign(variable, sources));
            }
            case "unset", "unsetenv" -> {
                arguments.forEach(variables::remove);
                arguments.forEach(exported::remove);
                reached.add(command);
            }
            case "shift" -> {
                List<String> rest = expand(List.of("$@" + ShellLexer.QUOTED), sources);
                if (variables.containsKey("@")) {
                    setArguments(
                            rest.stream()
                                    .skip(name.matches("\\d") ? Integer.parseInt(name) : 1)
                                    .toList(),
                            sources);
                }
            }
            case "for", "foreach", "read" -> variables.remove(words.getFirst().equals("read") ? words.getLast() : name);
            default -> {}
        }
    }

    private void export(String name, Command command) {
        exported.add(name);
        Variable known = variables.get(name);
        if (known != null) {
            Set<Command> sources = new HashSet<>(known.sources());
            sources.add(command);
            variables.put(name, new Variable(known.setting(), sources));
        }
    }

    /** Turns the {@link #traced} assignments into ordinary variables, because no launch followed them. */
    private void keepTraced() {
        traced.values().forEach(variable -> assign(variable, Set.of()));
        traced.clear();
    }

    private void assign(Setting variable, Set<Command> sources) {
        if (variables.size() < MAX_VARIABLES || variables.containsKey(variable.name())) {
            variables.put(variable.name(), new Variable(variable, sources));
        } else if (variable.name().startsWith(Mca.ENVIRONMENT_PREFIX)) {
            throw new RulesException(
                    "line " + variable.line() + " is over the limit of " + MAX_VARIABLES + " shell variables");
        }
        if (exportsAll) {
            exported.add(variable.name());
        }
    }

    /** The exported variables, which a command would get at this point. */
    Map<String, Setting> environment() {
        Map<String, Setting> environment = new LinkedHashMap<>();
        variables.forEach((name, variable) -> {
            if (exported.contains(name)) {
                environment.put(name, variable.setting());
            }
        });
        return environment;
    }

    /** Records that the commands which gave the exported MCA variables their values have reached Open MPI. */
    void reach() {
        variables.forEach((name, variable) -> {
            if (exported.contains(name) && name.startsWith(Mca.ENVIRONMENT_PREFIX)) {
                reached.addAll(variable.sources());
            }
        });
    }

    boolean hasReached(Command command) {
        return reached.contains(command);
    }

    /**
     * Replaces the variables whose values are known, and adds the commands that gave those values to {@code sources}.
     * An unquoted variable that is a whole word is split at blanks, since it may hold several options.
     */
    List<String> expand(List<String> words, Set<Command> sources) {
        List<String> expanded = new ArrayList<>();
        // The characters that variables may still add to this command. A value that does not fit is left unexpanded.
        int[] room = {MAX_COMMAND};
        for (String marked : words) {
            String word = marked.replace(ShellLexer.QUOTED, "");
            String text = REFERENCE.matcher(word).replaceAll(reference -> {
                Variable known = variables.get(reference.group(reference.group(1) == null ? 2 : 1));
                if (known == null || known.setting().value().length() > room[0]) {
                    return Matcher.quoteReplacement(reference.group());
                }
                used.add(known.setting());
                // Without this limit, a counter that a long script keeps adding to would gather every command as a
                // source.
                known.sources().stream().limit(MAX_VARIABLES).forEach(sources::add);
                room[0] -= known.setting().value().length();
                return Matcher.quoteReplacement(known.setting().value());
            });
            if (!REFERENCE.matcher(word).matches()) {
                expanded.add(text);
            } else {
                Arrays.stream(text.split(
                                marked.endsWith(ShellLexer.QUOTED)
                                        ? ShellLexer.ELEMENT_END
                                        : "[\\s" + ShellLexer.ELEMENT_END + "]+",
                                -1))
                        .filter(part -> !part.isEmpty())
                        .forEach(expanded::add);
            }
        }
        return expanded;
    }

    static Optional<Setting> assignment(String word, int line) {
        Matcher parts = ASSIGNMENT.matcher(word);
        return parts.matches() ? Optional.of(new Setting(parts.group(1), parts.group(3), line)) : Optional.empty();
    }

    /** Like {@link #assignment}, but {@code NAME+=text} appends the text to the variable's present value. */
    private Optional<Setting> appended(String word, int line, Set<Command> sources) {
        return assignment(word, line)
                .map(variable -> word.startsWith(variable.name() + "+")
                        ? new Setting(
                                variable.name(),
                                String.join(
                                                ShellLexer.ELEMENT_END,
                                                expand(List.of("$" + variable.name() + ShellLexer.QUOTED), sources))
                                        + variable.value(),
                                line)
                        : variable);
    }

    /**
     * Reports the variables that were meant for Open MPI and never reach it: they are not exported, or lack the prefix
     * {@code OMPI_MCA_}.
     */
    List<Finding> idle() {
        List<Finding> findings = new ArrayList<>();
        for (Setting variable :
                variables.values().stream().map(Variable::setting).toList()) {
            String name = variable.name();
            if (used.contains(variable)) {
                continue;
            }
            if (name.startsWith(Mca.ENVIRONMENT_PREFIX) && !exported.contains(name)) {
                findings.add(Finding.warning(variable.line(), name + " is not exported, so Open MPI does not see it"));
            } else if (!name.startsWith(Mca.ENVIRONMENT_PREFIX)
                    && name.matches("(?i)(ompi_|mca_){0,2}coll_(tuned|han)_\\w+")) {
                findings.add(Finding.error(
                        variable.line(),
                        name + " sets nothing: the name of an MCA variable in the environment starts with "
                                + Mca.ENVIRONMENT_PREFIX));
            }
        }
        return findings;
    }
}
