package colltune.model;

import java.util.Locale;

/** How a measurement ended. */
public enum Status {
    OK,
    /** The call succeeded with wrong data. */
    WRONG,
    /** The call returned an error code. */
    ERROR,
    HUNG,
    CRASHED,
    /** A launch crashed or hung here, but did not keep doing so. That blames no algorithm. */
    INTERRUPTED,

    /** A benchmark gave no time for this size, which says nothing about other sizes. */
    FAILED;

    /** Whether the choice must never be deployed. */
    public boolean disqualifies() {
        return this != OK && this != FAILED && this != INTERRUPTED;
    }

    /** What a candidate did, as the end of a sentence. */
    public String pastTense() {
        return switch (this) {
            case WRONG -> "gave a wrong result";
            case ERROR -> "returned an error";
            default -> toString();
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
