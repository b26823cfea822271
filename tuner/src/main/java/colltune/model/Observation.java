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

    /** The purpose of the times that rules are judged by. */
    public static final String VERIFY = "verify";

    /** Ends a purpose where times inside a larger job proved misleading. Such times replace the earlier ones. */
    public static final String AT_REAL_SIZE = "-at-real-size";

    /** Whether rules are fitted to it. */
    public boolean isSearch() {
        return purpose.equals(SEARCH) || purpose.equals(SEARCH + AT_REAL_SIZE);
    }

    /** Whether a fit has a use for it. A fit passes over the choices that lost when they were judged. */
    public boolean informsFits() {
        return isSearch() || purpose.equals(VERIFY) || purpose.equals(VERIFY + AT_REAL_SIZE);
    }

    /** For a journal that numbers its launches otherwise. */
    public Observation inLaunch(int number) {
        return new Observation(purpose, point, candidate, number, status, usec);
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
