package colltune.rules;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Quotes words for a POSIX shell, and splits a command line into words. Quoting serves the scripts that colltune
 * writes, and the commands that it prints for a user to paste. Splitting serves options that hold several words, such
 * as {@code --launcher-args}. Users' scripts are read by {@link ShellLexer} instead.
 */
public final class Shell {
    /** Matches a word that needs no quotes. */
    private static final Pattern PLAIN = Pattern.compile("[A-Za-z0-9_@%+=:,./-]+");

    private Shell() {}

    public static String quote(String word) {
        return PLAIN.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    public static String join(List<String> words) {
        return words.stream().map(Shell::quote).collect(joining(" "));
    }

    /** Splits a command line at blanks, honouring quotes and backslashes. Nothing is expanded. */
    public static List<String> split(String line) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        boolean inWord = false;
        char quote = 0;
        for (int i = 0; i < line.length(); i++) {
            char c = line.charAt(i);
            char next = i + 1 < line.length() ? line.charAt(i + 1) : 0;
            if (c == '\\' && next != 0 && (quote == 0 || (quote == '"' && "\"\\$`\n".indexOf(next) >= 0))) {
                i++;
                if (next != '\n') {
                    word.append(next);
                    inWord = true;
                }
            } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
                quote = quote == 0 ? c : 0;
                inWord = true;
            } else if (quote != 0 || !Character.isWhitespace(c)) {
                word.append(c);
                inWord = true;
            } else if (inWord) {
                words.add(word.toString());
                word.setLength(0);
                inWord = false;
            }
        }
        if (quote != 0) {
            // The message does not show the line, since the line may hold a password.
            throw new RulesException(
                    "a " + quote + " quote is never closed in word " + (words.size() + 1) + " of a command line");
        }
        if (inWord) {
            words.add(word.toString());
        }
        return words;
    }
}
