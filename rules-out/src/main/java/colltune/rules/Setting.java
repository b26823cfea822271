package colltune.rules;

/**
 * One assignment to an MCA parameter or a shell variable. Line 0 means that it comes from no file. The readers of
 * scripts, logs, launch commands and parameter files make these, so that a finding can name the line that set a value.
 */
public record Setting(String name, String value, int line) {
    /** Whether the value still holds a shell variable or a command substitution, so that the real value is unknown. */
    public boolean isUnexpanded() {
        return value.contains("$") || value.contains("`");
    }
}
