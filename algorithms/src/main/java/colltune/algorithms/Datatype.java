package colltune.algorithms;

import java.util.Arrays;
import java.util.Locale;

/**
 * The datatype of a call's elements. Its width matters because fallbacks count elements, while rules count bytes. A run
 * times its plain calls in one datatype, which must be {@link #measurable}. The other types serve to describe calls,
 * such as those of an imported benchmark log.
 */
public enum Datatype {
    CHAR(1),
    SHORT(2),
    INT(4),
    FLOAT(4),
    LONG(8),
    DOUBLE(8),
    DOUBLE_COMPLEX(16);

    private final int bytes;

    Datatype(int bytes) {
        this.bytes = bytes;
    }

    public int bytes() {
        return bytes;
    }

    /**
     * Whether a run can time plain calls in this type. The ranks fill their buffers with known numbers in order to
     * check the results, and sums of these numbers must be exact in the type.
     */
    public boolean measurable() {
        return bytes == 4 || bytes == 8;
    }

    /** Rounds a size in bytes to the nearest whole number of elements, and to at least one. Returns bytes. */
    public long round(double size) {
        return Math.max(1, Math.round(size / bytes)) * bytes;
    }

    public static Datatype parse(String text) {
        String name =
                text.strip().toUpperCase(Locale.ROOT).replaceFirst("^MPI_", "").replace('-', '_');
        return switch (name) {
            case "BYTE", "SIGNED_CHAR", "UNSIGNED_CHAR" -> CHAR;
            case "INT32", "INT32_T", "INTEGER", "UNSIGNED" -> INT;
            case "INT64", "INT64_T", "LONG_LONG" -> LONG;
            default ->
                Arrays.stream(values())
                        .filter(type -> type.name().equals(name))
                        .findFirst()
                        .orElseThrow(() -> new IllegalArgumentException(
                                "unknown datatype '" + text + "': use one of " + Arrays.toString(values())));
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
