package colltune.algorithms;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An Open MPI release, and the behaviour that depends on it. The release is that of the installation under test, of a
 * stored run, or of {@code --target}. It decides which format of rules file is written, how a rules file is read, and
 * which algorithms and known bugs exist.
 */
public record Version(int major, int minor, int patch) {
    /** Major, minor and patch number, as in "4.1.4", "v5.0.x" or "5.0.0rc2". A suffix such as rc2 is ignored. */
    private static final Pattern FORM =
            Pattern.compile("v?(\\d{1,3})(?:\\.(\\d{1,3}))?(?:\\.(?:x|(\\d{1,3})))?(?:[a-z][\\w.-]*)?");

    /** Reads {@code 4.1.4}, {@code 5.0.0rc2} or {@code 4.1}. A missing part counts as 0. */
    public static Version parse(String text) {
        Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not an Open MPI version such as 4.1.4");
        }
        Version version = new Version(part(parts, 1), part(parts, 2), part(parts, 3));
        if (version.major < 4 || version.major > 6) {
            throw new IllegalArgumentException("Open MPI " + text + " is not supported: colltune knows 4.0 to 6");
        }
        return version;
    }

    private static int part(Matcher parts, int group) {
        return parts.group(group) == null ? 0 : Integer.parseInt(parts.group(group));
    }

    public boolean atLeast(int otherMajor, int otherMinor) {
        return major != otherMajor ? major > otherMajor : minor >= otherMinor;
    }

    public boolean atLeast(int otherMajor, int otherMinor, int otherPatch) {
        return (major == otherMajor && minor == otherMinor) ? patch >= otherPatch : atLeast(otherMajor, otherMinor);
    }

    /** Whether tuned reads version 2 of the classic, plain-text rules file, in which a rule can set max_requests. */
    public boolean readsClassicVersion2() {
        return atLeast(5, 0) ? atLeast(5, 0, 7) : atLeast(4, 1, 8);
    }

    /** Whether this release has the functions of MPI 4 that take 64-bit counts, such as MPI_Allreduce_c. */
    public boolean hasLargeCounts() {
        return atLeast(6, 0);
    }

    public boolean readsJson() {
        return atLeast(6, 0);
    }

    /**
     * Whether tuned takes the rank count of a block in a classic rules file as the block's exclusive upper bound, as
     * Open MPI 6 does. Earlier releases take it as the block's start.
     */
    public boolean shiftsClassicBlocks() {
        return atLeast(6, 0);
    }

    /** Whether an algorithm that an MCA variable forces takes precedence over the rules file. */
    public boolean forcedBeatsRules() {
        return atLeast(5, 0);
    }

    /** Returns the built-in priority of coll/han. If it is above tuned's, han takes communicators that span hosts. */
    public int hanPriority() {
        return atLeast(5, 0) ? 35 : 0;
    }

    @Override
    public String toString() {
        return major + "." + minor + "." + patch;
    }
}
