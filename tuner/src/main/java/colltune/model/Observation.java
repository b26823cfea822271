package colltune.model;

import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Sizes;

/**
 * One entry of the {@link Journal}: the time or the failure of one candidate at one point in one launch. Each timing of
 * an experiment, such as the search or the judge, becomes an observation, and so does each row of a stored run that is
 * read again. Estimates and verdicts are computed from observations.
 *
 * @param purpose the name of the experiment that asked for the timing. It keeps the times that chose a rule apart from
 *     the times that judge the rule
 * @param usec the time of a call in microseconds, if the status is OK
 */
public record Observation(String purpose, Point point, Candidate candidate, int launch, Status status, double usec) {
    /** The purpose of the times that rules are fitted to. */
    public static final String SEARCH = "search";

    /** The purpose of the times that rules are judged by. */
    public static final String VERIFY = "verify";

    /**
     * The suffix of a purpose whose times come from a job of just the communicator's rank count. A run asks for such
     * times if timing the communicator inside a larger job proved misleading, and they replace the earlier times.
     * {@code check --live} takes all its times in this way.
     */
    public static final String AT_REAL_SIZE = "-at-real-size";

    /** Whether this observation belongs to the search, whose times rules are fitted to. */
    public boolean isSearch() {
        return purpose.equals(SEARCH) || purpose.equals(SEARCH + AT_REAL_SIZE);
    }

    /**
     * Whether fitting rules needs this observation. Besides the search, a fit reads the verification, in order to skip
     * the choices that lost there.
     */
    public boolean informsFits() {
        return isSearch() || purpose.equals(VERIFY) || purpose.equals(VERIFY + AT_REAL_SIZE);
    }

    /** Returns a copy with another launch number, for a journal that numbers its launches differently. */
    public Observation inLaunch(int number) {
        return new Observation(purpose, point, candidate, number, status, usec);
    }

    public Collective collective() {
        return point.series().collective();
    }

    /** What went wrong, in words. */
    public String fault() {
        return collective() + " " + Catalog.describe(collective(), candidate.forced()) + ", which " + status.pastTense()
                + " at " + Sizes.format(point.bytes()) + " on " + point.series().shape();
    }
}
