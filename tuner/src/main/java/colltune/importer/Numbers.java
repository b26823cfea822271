package colltune.importer;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the numbers of one CSV file as spreadsheets write them, and refuses those that could mean two things. */
final class Numbers {
    private static final Pattern GROUPED = Pattern.compile("[1-9]\\d{0,2}([., '\u00a0\u202f])\\d{3}(\\1\\d{3}){0,4}");
    private static final Pattern WHOLE = Pattern.compile("(\\d{1,16})[.,]0{1,2}");
    private static final Pattern DECIMAL = Pattern.compile("\\+?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?");
    private static final Pattern SPACERS = Pattern.compile("[ '\u00a0\u202f](?=\\d{3})");

    private final char separator;
    private char mark;

    Numbers(char separator) {
        this.separator = separator;
    }

    /** A whole number cannot have a fraction, so a mark before three digits groups thousands. */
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

    double decimal(String given) {
        if (mark == '.'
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
            if (grouping && (text.indexOf(found) < last || (mark != 0 && mark != found))) {
                return whole(text);
            }
            // "1,234" in a comma-separated file, or "1.234" in a semicolon-separated one, with nothing yet to tell by.
            if (grouping && mark == 0 && found != (separator == ';' ? ',' : '.')) {
                throw new IllegalArgumentException(
                        "'" + given
                                + "' is ambiguous: the mark may be a decimal point or may group thousands. Save the file without grouping, with decimal points and commas between columns");
            }
            if (mark != 0 && mark != found) {
                throw new IllegalArgumentException("'" + given + "' has another decimal mark than earlier rows");
            }
            mark = found;
            text = text.replace(found == '.' ? "," : ".", "").replace(',', '.');
        }
        if (!DECIMAL.matcher(text).matches()) {
            throw new IllegalArgumentException("'" + given + "' is not a time");
        }
        return Double.parseDouble(text);
    }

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
