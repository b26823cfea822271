package colltune.rules;

import colltune.algorithms.Mca;
import java.nio.file.Path;
import java.util.ArrayList;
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
 * Follows a job script, or the commands that a log echoes, line by line: assignments, {@code export}, {@code unset},
 * continued lines and launches. Nothing is run, and loops and conditions are read straight through.
 */
public final class ShellReader {
    private static final int MAX_COMMAND = 1 << 16;
    private static final int MAX_VARIABLES = 2000;

    /** A prompt may stick to the launcher. */
    private static final Pattern LAUNCHER =
            Pattern.compile("(?:[^=/]*[$>#%])?((?:[^=]*/)?(?:" + LaunchLine.LAUNCHERS + ")(?:\\.\\w+)?)");

    private static final Pattern NAMES_LAUNCHER = Pattern.compile(LaunchLine.LAUNCHERS);
    private static final Pattern ASSIGNMENT = Pattern.compile("(?s)([A-Za-z_]\\w*)=(.*)");
    private static final Pattern REFERENCE = Pattern.compile("\\$(?:\\{(\\w+)}|(\\w+))");
    private static final Pattern PROMPT = Pattern.compile("\\++|\\S*[$%>]|then|do|else");
    private static final Pattern SIGN = Pattern.compile(
            "\\A#!|^[ \\t]*+export[ \\t]++OMPI_MCA_|^[^#\\n]{0,200}(?<![\\w-])(" + LaunchLine.LAUNCHERS
                    + ")(\\.\\w+)?[ \\t]++[-\\\\./$]",
            Pattern.MULTILINE);

    /** What a script read to its end starts, and what it leaves exported. */
    public record Script(List<LaunchLine> launches, McaSettings exported, List<Finding> findings) {
        /** The settings of the last launch, or else those that are exported. */
        public McaSettings last() {
            return launches.isEmpty() ? exported : launches.getLast().settings();
        }
    }

    private final boolean log;
    private final Map<String, Setting> variables = new HashMap<>();
    private final Map<String, Setting> exported = new LinkedHashMap<>();
    private final Set<Setting> used = new HashSet<>();
    /** {@code set -x} prints the assignments before a command on lines of their own. */
    private final Map<String, Setting> traced = new LinkedHashMap<>();

    private final StringBuilder continued = new StringBuilder();
    private int firstLine;

    private ShellReader(boolean log) {
        this.log = log;
    }

    /** For output, in which most lines are no commands and a command may follow any text, even a #. */
    public static ShellReader ofLog() {
        return new ShellReader(true);
    }

    /** Whether a file has a #! line, starts a job, or exports MCA variables and is not named as a parameter file. */
    public static boolean recognises(Path file, String text) {
        return !file.toString().endsWith(".conf")
                && !RulesFile.isJson(text)
                && SIGN.matcher(text).find();
    }

    public static Script ofScript(String text) {
        ShellReader reader = new ShellReader(false);
        List<LaunchLine> launches = new ArrayList<>();
        int line = 0;
        for (String each : (text.replace("\ufeff", "").replace('\u00a0', ' ') + "\n\n")
                .lines()
                .toList()) {
            launches.addAll(reader.accept(each, ++line));
        }
        return new Script(launches, McaSettings.ofVariables(reader.exported.values()), reader.idle());
    }

    /** Stands for a launch that a log does not show: it has only what is exported by now. */
    public LaunchLine unseenLaunch(int line) {
        keepTraced();
        return LaunchLine.of(List.of(""), exported, line);
    }

    /** Takes the next line, and returns the launches that it completes. */
    public List<LaunchLine> accept(String text, int line) {
        String part = text.strip();
        if (continued.isEmpty()) {
            firstLine = line;
            if (!log && part.startsWith("#")) {
                return List.of();
            }
        } else if (log) {
            part = part.replaceFirst("^> ", "");
        }
        if (part.endsWith("\\") && continued.length() < MAX_COMMAND) {
            continued.append(part, 0, part.length() - 1).append(' ');
            return List.of();
        }
        String whole = continued + part;
        continued.setLength(0);
        if (whole.indexOf('=') < 0
                && whole.indexOf('$') < 0
                && !whole.contains("export")
                && !whole.contains("unset")
                && !NAMES_LAUNCHER.matcher(whole).find()) {
            keepTraced();
            return List.of();
        }
        List<LaunchLine> launches = new ArrayList<>();
        List<String> command = new ArrayList<>();
        for (String word : words(whole)) {
            if (!log && word.startsWith("#")) {
                break;
            }
            boolean separator = word.matches(";|&&?|\\|[|&]?");
            if (!separator) {
                command.add(word.endsWith(";") ? word.substring(0, word.length() - 1) : word);
            }
            if (separator || word.endsWith(";")) {
                command(command).ifPresent(launches::add);
                command.clear();
            }
        }
        command(command).ifPresent(launches::add);
        return launches;
    }

    /** Prose and long strings have quotes that never close, and a log may quote a whole command. */
    private List<String> words(String line) {
        try {
            List<String> words = Shell.split(line);
            if (!log
                    || words.stream()
                            .noneMatch(word -> word.matches("(?s)\\S*(" + LaunchLine.LAUNCHERS + ") -.*")
                                    && !word.matches("(?s)\\w+=.*"))) {
                return words;
            }
        } catch (RulesException _) {
            // Split at blanks instead.
        }
        return List.of(line.replaceAll("[\"']", "").split("\\s+", -1));
    }

    private Optional<LaunchLine> command(List<String> given) {
        List<String> plain = given.stream().dropWhile(PROMPT.asMatchPredicate()).toList();
        if (plain.isEmpty() || plain.getFirst().matches("echo|printf|which|type|module|man")) {
            return Optional.empty();
        }
        List<String> words = expand(plain);
        List<Setting> assigned = words.stream()
                .takeWhile(LAUNCHER.asMatchPredicate().negate())
                .flatMap(word -> assignment(word, firstLine).stream())
                .toList();
        if (assigned.size() == words.size() && given.getFirst().startsWith("+")) {
            assigned.forEach(variable -> put(traced, variable));
            return Optional.empty();
        }
        int launcher = IntStream.range(0, words.size() - 1)
                .filter(i -> LAUNCHER.matcher(words.get(i)).matches())
                .findFirst()
                .orElse(-1);
        if (launcher >= 0) {
            return Optional.of(launch(words.subList(launcher, words.size()), assigned));
        }
        keepTraced();
        if (assigned.size() == words.size()) {
            assigned.forEach(this::assign);
        } else {
            builtIn(words.stream()
                    .dropWhile(word -> !word.matches("export|unset"))
                    .toList());
        }
        return Optional.empty();
    }

    private LaunchLine launch(List<String> words, List<Setting> assigned) {
        Map<String, Setting> environment = new LinkedHashMap<>(exported);
        environment.putAll(traced);
        traced.clear();
        assigned.forEach(variable -> environment.put(variable.name(), variable));
        List<String> line = new ArrayList<>(words);
        line.set(0, LAUNCHER.matcher(words.getFirst()).replaceFirst("$1"));
        return LaunchLine.of(line, environment, firstLine);
    }

    private void builtIn(List<String> words) {
        for (String word : words.stream().skip(1).toList()) {
            if (words.getFirst().equals("unset")) {
                variables.remove(word);
                exported.remove(word);
            } else {
                assignment(word, firstLine)
                        .or(() -> Optional.ofNullable(variables.get(word)))
                        .ifPresent(variable -> {
                            put(exported, variable);
                            assign(variable);
                        });
            }
        }
    }

    private void keepTraced() {
        traced.values().forEach(this::assign);
        traced.clear();
    }

    private void assign(Setting variable) {
        put(variables, variable);
        exported.replace(variable.name(), variable);
    }

    private static void put(Map<String, Setting> map, Setting variable) {
        if (map.size() < MAX_VARIABLES || map.containsKey(variable.name())) {
            map.put(variable.name(), variable);
        } else if (variable.name().startsWith(Mca.ENVIRONMENT_PREFIX)) {
            throw new RulesException(
                    "line " + variable.line() + " is over the limit of " + MAX_VARIABLES + " shell variables");
        }
    }

    /** Puts in the variables whose values are known. One that stands alone may hold several options. */
    private List<String> expand(List<String> words) {
        List<String> expanded = new ArrayList<>();
        int[] room = {MAX_COMMAND};
        for (String word : words) {
            String text = REFERENCE.matcher(word).replaceAll(reference -> {
                Setting known = variables.get(reference.group(reference.group(1) == null ? 2 : 1));
                if (known == null || known.value().length() > room[0]) {
                    return Matcher.quoteReplacement(reference.group());
                }
                used.add(known);
                room[0] -= known.value().length();
                return Matcher.quoteReplacement(known.value());
            });
            if (!REFERENCE.matcher(word).matches()) {
                expanded.add(text);
            } else if (!text.isBlank()) {
                expanded.addAll(List.of(text.strip().split("\\s+", -1)));
            }
        }
        return expanded;
    }

    static Optional<Setting> assignment(String word, int line) {
        Matcher parts = ASSIGNMENT.matcher(word);
        return parts.matches() ? Optional.of(new Setting(parts.group(1), parts.group(2), line)) : Optional.empty();
    }

    /** Variables that were meant for Open MPI and never reach it. */
    private List<Finding> idle() {
        List<Finding> findings = new ArrayList<>();
        for (Setting variable : variables.values()) {
            String name = variable.name();
            if (used.contains(variable)) {
                continue;
            }
            if (name.startsWith(Mca.ENVIRONMENT_PREFIX) && !exported.containsKey(name)) {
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
