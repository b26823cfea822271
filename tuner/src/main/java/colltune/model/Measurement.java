package colltune.model;

import colltune.algorithms.Choice;

/** A plain call's time as the public CSV format holds it: one choice at one size in one launch. */
public record Measurement(Series series, long bytes, Choice choice, int launch, Status status, double usec) {
    /** In the MCA set of imported times: the release of Open MPI that a log names, and the library of a log that is not Open MPI's. */
    public static final String RELEASE = "open_mpi";

    public static final String LIBRARY = "other_mpi";

    public Observation observation() {
        return new Observation(
                Observation.SEARCH, Point.of(series, Style.PLAIN, bytes), Candidate.of(choice), launch, status, usec);
    }
}
