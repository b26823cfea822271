package colltune.model;

import java.util.Locale;

/**
 * How a timing or a checked call ended, in colltune's ranks or in an imported benchmark. A time counts only with OK. A
 * wrong result, an error, a hang or a crash {@link #disqualifies}: the {@link Journal} then bars the algorithm that is
 * to blame, at all sizes and rank counts.
 */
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

    /**
     * There is no time for this size, and no algorithm is to blame. Either a benchmark gave no time, or the default had
     * already failed in the same call. This says nothing about other sizes.
     */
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
