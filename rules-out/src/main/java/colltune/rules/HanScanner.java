package colltune.rules;

import java.math.BigInteger;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the words and numbers of a coll/han rules file for {@link HanParser}, in the way that han does. Like han, it
 * skips all other text when it looks for a number. The aim is to get the same values as han, even from a faulty file,
 * so that colltune can tell what a job would really run.
 */
final class HanScanner {
    /** A number as {@code fscanf("%li")} reads it: 0x10 is hexadecimal, and 010 is octal. */
    private static final Pattern COUNT = Pattern.compile("[+-]?+(?:0[xX]\\p{XDigit}++|0[0-7]*+|\\d++)");

    private static final Pattern SIZE = Pattern.compile("[+-]?+\\d++");
    private static final Pattern WORD = Pattern.compile("\\S{1,32}");

    /** A number with more digits counts as the largest long without being parsed, which would be slow. */
    private static final int LONGEST_NUMBER = 64;

    private final String text;
    private final List<Finding> findings;
    private int position;
    private int line = 1;
    private int tokenLine = 1;

    HanScanner(String text, List<Finding> findings) {
        this.text = text;
        this.findings = findings;
    }

    /** The line of the last word or number that was read. */
    int line() {
        return tokenLine;
    }

    /** The line of the current position, which may lie after the last word or number. */
    int upcomingLine() {
        return line;
    }

    /** The next word, or null at the end. A comment begins only where a word would. */
    @Nullable
    String word() {
        while (position < text.length()) {
            String word = text.charAt(position) == '#' ? null : take(WORD);
            if (word != null) {
                return word;
            }
            skip();
        }
        return null;
    }

    /** The next number, which may be octal or hexadecimal, or null at the end. */
    @Nullable
    Long count() {
        String written = find(COUNT);
        if (written == null) {
            return null;
        }
        String digits = written.replaceFirst("^[+-]?(0[xX])?", "");
        int base = written.matches("[+-]?0[xX].*") ? 16 : digits.startsWith("0") ? 8 : 10;
        long value = value(written.startsWith("-"), digits, base);
        if (base == 8 && Math.abs(value) > 7) {
            findings.add(Finding.error(line, "'" + written + "' is read as " + value + ": a leading 0 makes it octal"));
        }
        return value;
    }

    /** The next number, which is always decimal, or null at the end. */
    @Nullable
    Long size() {
        String written = find(SIZE);
        return written == null ? null : value(written.startsWith("-"), written.replaceFirst("^[+-]", ""), 10);
    }

    /** Consumes this character if it comes next, after blanks and comments. */
    boolean accept(char expected) {
        while (position < text.length() && " \t\n#".indexOf(text.charAt(position)) >= 0) {
            skip();
        }
        boolean found = position < text.length() && text.charAt(position) == expected;
        position += found ? 1 : 0;
        return found;
    }

    boolean atEnd() {
        return position >= text.length();
    }

    /** Whether this character comes next on the line. Consumes nothing. */
    boolean sees(char expected) {
        int next = position;
        while (next < text.length() && (text.charAt(next) == ' ' || text.charAt(next) == '\t')) {
            next++;
        }
        return next < text.length() && text.charAt(next) == expected;
    }

    private static long value(boolean negative, String digits, int base) {
        long magnitude = digits.length() > LONGEST_NUMBER
                ? Long.MAX_VALUE
                : new BigInteger(digits, base)
                        .min(BigInteger.valueOf(Long.MAX_VALUE))
                        .longValue();
        return negative ? -magnitude : magnitude;
    }

    private @Nullable String find(Pattern number) {
        while (position < text.length()) {
            String found = take(number);
            if (found != null) {
                return found;
            }
            // fscanf swallows a sign that no digit follows, and han then skips one more byte.
            position += "+-".indexOf(text.charAt(position)) >= 0 ? 1 : 0;
            if (position < text.length()) {
                skip();
            }
        }
        return null;
    }

    private @Nullable String take(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(position, text.length());
        if (!matcher.lookingAt()) {
            return null;
        }
        position = matcher.end();
        tokenLine = line;
        return matcher.group();
    }

    private void skip() {
        char skipped = text.charAt(position++);
        if (skipped == '#') {
            int end = text.indexOf('\n', position);
            position = end < 0 ? text.length() : end;
        } else if (skipped == '\n') {
            line++;
        }
    }
}
