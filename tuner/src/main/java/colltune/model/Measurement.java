package colltune.model;

import colltune.algorithms.Choice;

/** A plain call's time as the public CSV format holds it: one choice at one size in one launch. */
public record Measurement(Series series, long bytes, Choice choice, int launch, Status status, double usec) {
    /** The key under which imported times record the Open MPI release that a log names, beside the MCA parameters. */
    public static final String RELEASE = "open_mpi";

    /** The key under which imported times record the MPI library of a log that is not from Open MPI. */
    public static final String LIBRARY = "other_mpi";

    public Observation observation() {
        return new Observation(
                Observation.SEARCH, Point.of(series, Style.PLAIN, bytes), Candidate.of(choice), launch, status, usec);
    }
}
