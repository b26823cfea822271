package colltune.rules;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the numbers of a classic rules file for {@link ClassicParser}, in the way that Open MPI does: it tries
 * {@code fscanf("%li")}, and skips one byte whenever that fails. Words and punctuation are therefore ignored, and only
 * # starts a comment. The scanner returns what Open MPI would get, and adds a finding where the author must have meant
 * something else.
 */
final class NumberScanner {
    private static final String HEADER = "rule-file-version-";

    /** A number, its line, and whether it is the first on that line. */
    record Token(long value, int line, boolean startsLine) {}

    private final String text;
    private final List<Finding> findings;
    private int position;
    private int line = 1;
    private int lastNumberLine;

    /** The last line with a report of a misread number. A line gets only one such report. */
    private int lastMisreadLine;

    /** The last line that was examined for a false comment. A line is examined only once. */
    private int lastSkippedLine;

    NumberScanner(String text, List<Finding> findings) {
        this.text = text;
        this.findings = findings;
    }

    /** Consumes as much of the version header as matches, like {@code fscanf}, and returns the version. */
    long header() {
        while (position < HEADER.length() && peek() == HEADER.charAt(position)) {
            position++;
        }
        if (position < HEADER.length() || Character.digit(peek(), 10) < 0) {
            return 1;
        }
        return digits(10);
    }

    /** The next number, or null at the end of the file. */
    @Nullable
    Token next() {
        while (position < text.length()) {
            int start = position;
            boolean negative = peek() == '-';
            if (negative || peek() == '+') {
                position++;
            }
            if (isDigit(peek())) {
                return number(start, negative);
            }
            skip();
        }
        return null;
    }

    /** Whether a digit follows on this line, after blanks only: the optional fifth number of version 2. */
    boolean digitFollows() {
        while (peek() == ' ' || peek() == '\t') {
            position++;
        }
        return isDigit(peek());
    }

    int line() {
        return Math.max(1, lastNumberLine);
    }

    private Token number(int start, boolean negative) {
        int base = 10;
        if (peek() == '0') {
            position++;
            base = Character.toLowerCase(peek()) == 'x' ? 16 : 8;
            position += base == 16 ? 1 : 0;
        }
        long magnitude = digits(base);
        long value = negative ? -magnitude : magnitude;
        reportMisreading(start, base, value);
        Token token = new Token(value, line, line != lastNumberLine);
        lastNumberLine = line;
        return token;
    }

    private long digits(int base) {
        long value = 0;
        for (; peek() < 128 && Character.digit(peek(), base) >= 0; position++) {
            int digit = Character.digit(peek(), base);
            value = value > (Long.MAX_VALUE - digit) / base ? Long.MAX_VALUE : value * base + digit;
        }
        return value;
    }

    /**
     * Reports a number that is read differently than its author must have meant, such as 010 (read as 8) or 64k (read
     * as 64). Each line gets at most one such report.
     */
    private void reportMisreading(int start, int base, long value) {
        int end = position;
        while (end < text.length() && end < start + 24 && isWordPart(text.charAt(end))) {
            end++;
        }
        String written = text.substring(start, Math.min(end, start + 24));
        String cause = null;
        if (base == 8 && (value > 7 || isDigit(peek()))) {
            cause = "a leading 0 makes it octal";
        } else if (peek() == '@') {
            cause = "the @ suffix belongs to a fork of Open MPI and is skipped, so the rule applies to every layout";
        } else if (end > position) {
            cause = "suffixes, fractions and exponents are not understood; write the whole number";
        }
        if (cause != null && lastMisreadLine != line) {
            lastMisreadLine = line;
            findings.add(Finding.error(line, "'" + written + "' is read as " + value + ": " + cause));
        }
    }

    /**
     * Skips one character, or a whole comment. It reports a false comment such as "// for 8 ranks", whose digits Open
     * MPI reads as data.
     */
    private void skip() {
        char skipped = peek();
        position++;
        if (skipped == '#') {
            int end = text.indexOf('\n', position);
            position = end < 0 ? text.length() : end;
        } else if (skipped == '\n') {
            line++;
        } else if ((skipped == '/' || skipped == ';' || skipped == '%') && lastSkippedLine != line) {
            lastSkippedLine = line;
            int end = text.indexOf('\n', position);
            String rest =
                    text.substring(position, end < 0 ? text.length() : end).split("#", 2)[0];
            if (rest.chars().anyMatch(Character::isLetter) && rest.chars().anyMatch(Character::isDigit)) {
                findings.add(Finding.error(
                        line, "only # starts a comment: the digits after '" + skipped + "' are read as data"));
            }
        }
    }

    private char peek() {
        return position < text.length() ? text.charAt(position) : '\uffff';
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    private static boolean isWordPart(char c) {
        return (c < 128 && Character.isLetterOrDigit(c)) || c == '.' || c == '@';
    }
}
