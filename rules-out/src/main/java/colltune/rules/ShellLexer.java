package colltune.rules;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Cuts sh, csh or Tcl text into simple commands, for {@link ShellReader} and {@link JobScriptReader}. It removes quotes
 * and redirections, and expands nothing. A command substitution is listed before the command that holds it, and leaves
 * the placeholder {@code $(...)} in that command.
 *
 * <p>The text is a job script or a module for {@code colltune check}, a line of a benchmark log for {@code import}, or
 * a launch command for {@code explain}, {@code doctor} or {@code compare}. The commands are never run; they are only
 * searched for launches and MCA settings.
 */
final class ShellLexer {
    /** What a piece of the text is. */
    enum Kind {
        COMMAND,
        /** A command whose output goes into a file or a pipe. Such an echo may pass a setting on to a launch. */
        WRITING_COMMAND,
        /** A line that no shell runs: a line of a here-document, or a scheduler's directive. */
        TEXT,
        /** The name of a function, before its body. */
        FUNCTION,
        BLOCK_START,
        BLOCK_END,
        SUBSHELL_START,
        SUBSHELL_END
    }

    record Command(Kind kind, List<String> words, int line) {}

    /** Stands between the elements of an array, which may hold blanks. */
    static final String ELEMENT_END = "\037";

    /**
     * The mark that is appended to a word such as "$X", a single variable in quotes. Its value is not split at blanks.
     */
    static final String QUOTED = "\036";

    /** The commands that run shell text which they are given, such as {@code bash -c} and {@code sbatch --wrap}. */
    static final Pattern RUNS_SHELL_TEXT = Pattern.compile("sbatch|salloc|qsub|bsub|ssh|(.*/)?(ba|t?c|z)?sh");

    private static final int MAX_DEPTH = 40;
    private static final Pattern DIRECTIVE = Pattern.compile("#(SBATCH|PBS|BSUB)\\b.*");

    private final String text;
    private final boolean readsLog;
    private final int depth;
    private final List<Command> commands = new ArrayList<>();
    private final List<String> words = new ArrayList<>();
    private int at;
    private int line;

    /** The line on which the current command starts. */
    private int firstLine;

    /** Whether the current command's output goes into a file or a pipe. */
    private boolean writes;

    /** The here-document that begins on the next line, if any: its end word, and whether a shell will run its text. */
    private Optional<Map.Entry<String, Boolean>> document = Optional.empty();

    private ShellLexer(String text, int line, boolean readsLog, int depth) {
        if (depth > MAX_DEPTH) {
            throw new RulesException("line " + line + " is over the limit of " + MAX_DEPTH + " nested commands");
        }
        this.text = text;
        this.line = line;
        this.readsLog = readsLog;
        this.depth = depth;
    }

    /** Cuts the text of a script into commands. {@code line} is the number of the text's first line. */
    static List<Command> ofScript(String text, int line) {
        return new ShellLexer(text, line, false, 0).all();
    }

    /**
     * Cuts a line of a log into commands. There, {@code #} and {@code >} are more often a prompt than a comment or a
     * redirection, so they count as ordinary characters.
     */
    static List<Command> ofOutput(String text, int line) {
        return new ShellLexer(text, line, true, 0).all();
    }

    private List<Command> all() {
        while (at < text.length()) {
            char c = text.charAt(at);
            if (text.startsWith("\\\n", at)) {
                advance(2);
            } else if (c == '\n') {
                endCommand();
                advance(1);
                document.ifPresent(this::hereDocument);
            } else if (Character.isWhitespace(c)) {
                advance(1);
            } else if (c == '#' && !readsLog) {
                comment();
            } else if (!readsLog && (c == '<' || c == '>' || text.startsWith("&>", at))) {
                redirection();
            } else if (c == '(' || c == ')') {
                parenthesis(c);
            } else if (c == ';' || c == '&' || c == '|') {
                writes |= c == '|' && !text.startsWith("||", at);
                endCommand();
                advance(text.startsWith("||", at) ? 2 : 1);
            } else {
                firstLine = words.isEmpty() ? line : firstLine;
                add(word());
            }
        }
        endCommand();
        return commands;
    }

    private void advance(int count) {
        for (int end = Math.min(text.length(), at + count); at < end; at++) {
            line += text.charAt(at) == '\n' ? 1 : 0;
        }
    }

    private String restOfLine() {
        int end = text.indexOf('\n', at);
        return text.substring(at, end < 0 ? text.length() : end);
    }

    private void comment() {
        String comment = restOfLine();
        if (DIRECTIVE.matcher(comment).matches()) {
            commands.add(new Command(Kind.TEXT, List.of(comment), line));
        }
        advance(comment.length());
    }

    /**
     * Adds a word to the current command. A brace that starts a command marks a block instead. In a script, a leading
     * keyword such as {@code then} is dropped, and so is the 2 of {@code 2>file}.
     */
    private void add(String word) {
        boolean beforeRedirection = !readsLog && at < text.length() && "<>".indexOf(text.charAt(at)) >= 0;
        if (word.equals("{") && words.size() == 2 && words.getFirst().equals("function")) {
            endFunctionName();
        }
        if (words.isEmpty() && (word.equals("{") || word.equals("}"))) {
            mark(word.equals("{") ? Kind.BLOCK_START : Kind.BLOCK_END);
        } else if (words.isEmpty() && !readsLog && word.matches("then|do|else|if|elif|while|until|!|time")) {
            firstLine = line;
        } else if (!(beforeRedirection && word.matches("\\d"))) {
            words.add(word);
        }
    }

    private void mark(Kind kind) {
        commands.add(new Command(kind, List.of(), line));
    }

    private void endCommand() {
        if (!words.isEmpty()) {
            commands.add(new Command(writes ? Kind.WRITING_COMMAND : Kind.COMMAND, List.copyOf(words), firstLine));
        }
        words.clear();
        writes = false;
    }

    private void endFunctionName() {
        commands.add(new Command(Kind.FUNCTION, List.of(words.getLast()), firstLine));
        words.clear();
    }

    /**
     * Reads a parenthesis, which belongs to an array as in {@code A=(x y)}, to a function's name as in {@code f()}, or
     * else to a subshell. An array becomes one word, with {@link #ELEMENT_END} before each element.
     */
    private void parenthesis(char c) {
        int close = c == '(' ? closing(at, '(', ')') : -1;
        if (close > 0 && !words.isEmpty() && words.getLast().endsWith("=")) {
            // The commands of a substitution within the array are no elements, and are listed separately.
            StringBuilder array = new StringBuilder();
            int substitutions = 0;
            for (Command part : inner(at + 1, close)) {
                substitutions += part.kind() == Kind.SUBSHELL_START ? 1 : 0;
                if (substitutions > 0) {
                    commands.add(part);
                } else {
                    part.words().forEach(element -> array.append(ELEMENT_END).append(element));
                }
                substitutions -= part.kind() == Kind.SUBSHELL_END ? 1 : 0;
            }
            String elements = array.toString();
            words.add(words.getLast().equals("=") ? elements : words.removeLast() + elements);
            advance(close + 1 - at);
        } else if (close > 0
                && !readsLog
                && !words.isEmpty()
                && text.substring(at + 1, close).isBlank()) {
            endFunctionName();
            advance(close + 1 - at);
        } else {
            endCommand();
            mark(c == '(' ? Kind.SUBSHELL_START : Kind.SUBSHELL_END);
            advance(1);
        }
    }

    /** Consumes a redirection and its target. It notes whether the command writes a file or starts a here-document. */
    private void redirection() {
        int start = at;
        while (at < text.length() && "<>&!".indexOf(text.charAt(at)) >= 0) {
            advance(1);
        }
        String operator = text.substring(start, at);
        while (at < text.length() && " \t-".indexOf(text.charAt(at)) >= 0) {
            advance(1);
        }
        String target = word();
        writes |= operator.contains(">") && !target.matches("\\d?|/dev/.*");
        if (operator.equals("<<") && target.matches("[A-Za-z_]\\S*")) {
            document = Optional.of(Map.entry(target, words.stream().anyMatch(RUNS_SHELL_TEXT.asMatchPredicate())));
        }
    }

    /**
     * Reads a here-document. Its body counts as the commands of a subshell if a shell runs it or it starts with {@code
     * #!}. Otherwise each line that is no comment becomes {@link Kind#TEXT}.
     */
    private void hereDocument(Map.Entry<String, Boolean> end) {
        document = Optional.empty();
        int start = at;
        List<Command> lines = new ArrayList<>();
        int first = line;
        while (at < text.length() && !restOfLine().strip().equals(end.getKey())) {
            if (!restOfLine().strip().startsWith("#")) {
                lines.add(new Command(Kind.TEXT, List.of(restOfLine()), line));
            }
            advance(restOfLine().length() + 1);
        }
        String body = text.substring(start, at);
        if (end.getValue() || body.startsWith("#!")) {
            inSubshell(new ShellLexer(body, first, false, depth + 1).all());
        } else {
            commands.addAll(lines);
        }
        advance(restOfLine().length());
    }

    private void inSubshell(List<Command> inner) {
        mark(Kind.SUBSHELL_START);
        commands.addAll(inner);
        mark(Kind.SUBSHELL_END);
    }

    private List<Command> inner(int from, int to) {
        return new ShellLexer(text.substring(from, to), line, readsLog, depth + 1).all();
    }

    private String word() {
        StringBuilder word = new StringBuilder();
        boolean quotedVariable = text.startsWith("\"$", at);
        boolean quoted = false;
        while (at < text.length()) {
            char c = text.charAt(at);
            if (!quoted && (Character.isWhitespace(c) || (readsLog ? ";&|()" : ";&|()<>").indexOf(c) >= 0)) {
                break;
            }
            int end = (c == '\'' && !quoted) || c == '`'
                    ? text.indexOf(c, at + 1)
                    : text.startsWith("$(", at)
                            ? closing(at + 1, '(', ')')
                            : text.startsWith("${", at) ? closing(at + 1, '{', '}') : -1;
            if (end > 0) {
                word.append(enclosed(end));
                advance(end + 1 - at);
            } else if (c == '"' && (quoted || text.indexOf('"', at + 1) > 0)) {
                quoted = !quoted;
                advance(1);
            } else if (c == '\\' && at + 1 < text.length()) {
                word.append(text.charAt(at + 1) == '\n' ? "" : text.charAt(at + 1));
                advance(2);
            } else {
                word.append(c);
                advance(1);
            }
        }
        return word + (quotedVariable && ShellReader.REFERENCE.matcher(word).matches() ? QUOTED : "");
    }

    /**
     * The text that a word gets for the single quotes, the braces or the command substitution that runs from the
     * current position to {@code end}. The commands of a substitution are added to the result of the lexer.
     */
    private String enclosed(int end) {
        if (text.charAt(at) == '\'') {
            return text.substring(at + 1, end);
        }
        if (text.startsWith("${", at)) {
            // ${a[@]+"${a[@]}"} is how an array that may be empty is written under set -u.
            return text.substring(at, end + 1)
                    .replaceFirst("^\\$\\{(\\w+)\\[@]:?\\+\"?(\\$\\{\\1\\[@]})\"?}$", "$2" + QUOTED);
        }
        if (!text.startsWith("$((", at)) {
            inSubshell(inner(at + (text.charAt(at) == '`' ? 1 : 2), end));
        }
        return "$(...)";
    }

    /** The position of the bracket that closes the one at {@code from}, or -1 if none is near. */
    private int closing(int from, char open, char close) {
        int level = 0;
        for (int i = from; i < Math.min(text.length(), from + ShellReader.MAX_COMMAND) && level <= MAX_DEPTH; i++) {
            level += text.charAt(i) == open ? 1 : text.charAt(i) == close ? -1 : 0;
            if (level == 0) {
                return i;
            }
        }
        return -1;
    }
}
