package colltune.algorithms;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses and formats sizes in bytes as people write them, such as 512, 8K or 4 MiB. K, M and G are powers of 1024. It
 * serves options, imported tables and logs, and the sizes in messages and reports.
 */
public final class Sizes {
    /** A number and an optional unit, in lower case: "512", "512b", "8k" or "1.5 mib". Group 2 is k, m or g. */
    private static final Pattern FORM = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,6})?) ?(?:([kmg])(?:i?b)?|b)?");

    private static final List<String> UNITS = List.of("B", "KiB", "MiB", "GiB");

    private Sizes() {}

    public static long parse(String text) {
        Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (parts.matches()) {
            int shift = parts.group(2) == null ? 0 : 10 * (1 + "kmg".indexOf(parts.group(2)));
            double bytes = Double.parseDouble(parts.group(1)) * (1L << shift);
            if (bytes == Math.rint(bytes) && bytes <= 1L << 50 && (shift > 0 || !text.contains("."))) {
                return (long) bytes;
            }
        }
        throw new IllegalArgumentException("'" + text + "' is not a size in whole bytes, such as 512, 8K or 4M");
    }

    /** Formats a size exactly, in the largest unit that divides it: 2048 is "2 KiB", and 1536 is "1536 B". */
    public static String format(long bytes) {
        int unit = bytes == 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, UNITS.size() - 1);
        return (bytes >> (10 * unit)) + " " + UNITS.get(unit);
    }
}
