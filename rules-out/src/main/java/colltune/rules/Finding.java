package colltune.rules;

import java.util.List;
import java.util.Locale;

/**
 * An error or a warning that a check found in a file or an installation. Line 0 means that it has no line.
 *
 * <p>{@code check} and {@code doctor} list their findings, and fail if one is an error. Other commands, such as
 * {@code explain}, {@code import} and {@code tune}, show findings as notes or stop on them.
 */
public record Finding(Severity severity, int line, String message) {

    /** An error makes a check fail. */
    public enum Severity {
        ERROR,
        WARNING;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public static Finding error(int line, String message) {
        return new Finding(Severity.ERROR, line, message);
    }

    public static Finding warning(int line, String message) {
        return new Finding(Severity.WARNING, line, message);
    }

    public static boolean anyError(List<Finding> findings) {
        return findings.stream().anyMatch(finding -> finding.severity == Severity.ERROR);
    }
}
