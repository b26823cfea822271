package colltune.model;

import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Sizes;

/**
 * What one candidate did at one point in one launch.
 *
 * @param purpose the experiment that asked for it. Times that chose a rule are never mixed with those that judge it
 * @param usec the time of a call, if the status is OK
 */
public record Observation(String purpose, Point point, Candidate candidate, int launch, Status status, double usec) {
    /** The purpose of the times that rules are fitted to. */
    public static final String SEARCH = "search";

    /** The same where times inside a larger job proved misleading. They replace those of the first search. */
    public static final String REAL_SIZE_SEARCH = "search-at-real-size";

    /** Whether rules are fitted to it. */
    public boolean isSearch() {
        return purpose.equals(SEARCH) || purpose.equals(REAL_SIZE_SEARCH);
    }

    public Collective collective() {
        return point.series().collective();
    }

    /** What went wrong, in words. */
    public String fault() {
        return collective() + " " + Catalog.describe(collective(), candidate.forced()) + ", which " + status.deed()
                + " at " + Sizes.format(point.bytes()) + " on " + point.series().shape();
    }
}
