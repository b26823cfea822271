package colltune.importer;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the numbers of one table of times as spreadsheets write them, such as "1.234,5" or "1,234.5". It serves both
 * users' tables and colltune's CSV. It learns the file's decimal mark from the first time that shows it. A number that
 * could mean two things makes the command fail, since a wrong guess would be off by a factor of 1000.
 */
final class Numbers {
    /** A whole number with its thousands grouped, such as 1,048,576 or 1'048'576. */
    private static final Pattern GROUPED = Pattern.compile("[1-9]\\d{0,2}([., '\u00a0\u202f])\\d{3}(\\1\\d{3}){0,4}");

    /** A whole number with a fraction of zero, such as 8.0 or 8,00. With three zeros, 8.000 is read as 8000. */
    private static final Pattern WHOLE = Pattern.compile("(\\d{1,16})[.,]0{1,2}");

    private static final Pattern DECIMAL = Pattern.compile("\\+?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?");

    /** Blanks and apostrophes between groups of thousands. They can never be a decimal mark. */
    private static final Pattern SPACERS = Pattern.compile("[ '\u00a0\u202f](?=\\d{3})");

    /** The separator of the file's columns. Where it is a semicolon, a comma is the likely decimal mark. */
    private final char separator;

    /** The file's decimal mark, or 0 until a number has shown it. */
    private char decimalMark;

    Numbers(char separator) {
        this.separator = separator;
    }

    /** Reads a whole number. It cannot have a fraction, so both "1,024" and "1.024" mean 1024. */
    static long whole(String text) {
        if (!text.isEmpty() && text.length() <= 16 && plain(text, ' ')) {
            return Long.parseLong(text);
        }
        Matcher whole = WHOLE.matcher(text);
        if (whole.matches()) {
            return Long.parseLong(whole.group(1));
        }
        if (GROUPED.matcher(text).matches()) {
            return Long.parseLong(text.replaceAll("\\D", ""));
        }
        throw new IllegalArgumentException("'" + text + "' is not a whole number of 0 or more"
                + (text.matches(".*\\d[eE]\\+?\\d+")
                        ? "; a spreadsheet has rounded it, so format the column as plain numbers"
                        : ""));
    }

    /** Reads a time. Give the cells in order, since an earlier cell can settle the decimal mark for later ones. */
    double decimal(String given) {
        if (decimalMark == '.'
                && !given.isEmpty()
                && plain(given, '.')
                && given.length() > 1
                && given.indexOf('.') == given.lastIndexOf('.')) {
            return Double.parseDouble(given);
        }
        String text = SPACERS.matcher(given).replaceAll("");
        int last = Math.max(text.lastIndexOf('.'), text.lastIndexOf(','));
        if (last >= 0) {
            char found = text.charAt(last);
            boolean grouping = GROUPED.matcher(text).matches();
            if (grouping && (text.indexOf(found) < last || (decimalMark != 0 && decimalMark != found))) {
                return whole(text);
            }
            // "1,234" in a comma-separated file, or "1.234" in a semicolon-separated one, with nothing yet to tell by.
            if (grouping && decimalMark == 0 && found != (separator == ';' ? ',' : '.')) {
                throw new IllegalArgumentException(
                        "'" + given
                                + "' is ambiguous: the mark may be a decimal point or may group thousands. Save the file without grouping, with decimal points and commas between columns");
            }
            if (decimalMark != 0 && decimalMark != found) {
                throw new IllegalArgumentException("'" + given + "' has another decimal mark than earlier rows");
            }
            decimalMark = found;
            text = text.replace(found == '.' ? "," : ".", "").replace(',', '.');
        }
        if (!DECIMAL.matcher(text).matches()) {
            throw new IllegalArgumentException("'" + given + "' is not a time");
        }
        return Double.parseDouble(text);
    }

    /** Whether the text holds only digits and the character {@code alsoAllowed}. Give a blank to allow only digits. */
    private static boolean plain(String text, char alsoAllowed) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if ((c < '0' || c > '9') && (c != alsoAllowed || c == ' ')) {
                return false;
            }
        }
        return true;
    }
}
