package colltune.rules;

/** One assignment to an MCA parameter. Line 0 means that it comes from no file. */
public record Setting(String name, String value, int line) {
    /** Whether a shell would first have put a variable's value here, so that ours is not the real one. */
    public boolean isUnexpanded() {
        return value.contains("$") || value.contains("`");
    }
}
