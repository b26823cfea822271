package colltune.model;

import colltune.algorithms.Choice;

/**
 * A plain call's time as the public CSV format holds it: one choice at one size in one launch. It is a row of a run's
 * {@code measurements.csv}, and what benchmark logs and tables of times are read into. {@code import} and {@code fit}
 * put measurements into a {@link Journal}, while {@code compare} and {@code investigate} also read them from files
 * directly.
 *
 * <p>{@code usec} is the time of one call in microseconds, and counts only if the status is OK.
 */
public record Measurement(Series series, long bytes, Choice choice, int launch, Status status, double usec) {
    /** The key under which imported times record the Open MPI release that a log names, beside the MCA parameters. */
    public static final String RELEASE = "open_mpi";

    /** The key under which imported times record the MPI library of a log that is not from Open MPI. */
    public static final String LIBRARY = "other_mpi";

    /** Returns this time as an observation of the search, so that rules can be fitted to it. */
    public Observation observation() {
        return new Observation(
                Observation.SEARCH, Point.of(series, Style.PLAIN, bytes), Candidate.of(choice), launch, status, usec);
    }
}
