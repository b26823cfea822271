package colltune.application;

/**
 * One call of a profiled job as all its ranks saw it, which tells the call's work from waiting for late ranks.
 * {@code colltune profile} estimates from a sample of such calls how much of a collective's time is waiting, which no
 * algorithm can save.
 *
 * <p>If all ranks were in the call at one moment, the work is the time after the last rank arrived. With arrivals at 0
 * and 90 us and both ranks leaving at 100 us, the work is 10 us.
 *
 * <p>There may be no such moment, as when a root leaves early or the hosts' clocks disagree. The work is then the time
 * of the quickest rank, which needs no common clock.
 */
final class SampledCall {
    private long lastBegin = Long.MIN_VALUE;
    private long firstEnd = Long.MAX_VALUE;
    private long shortest = Long.MAX_VALUE;
    private int ranks;

    /**
     * The end time of the first rank that was added. End times are summed relative to it, since a double cannot hold
     * whole wall-clock times to the nanosecond.
     */
    private long origin;

    private double sumOfEnds;

    void add(RankFile.Stay stay) {
        origin = ranks++ == 0 ? stay.end() : origin;
        sumOfEnds += (double) (stay.end() - origin);
        lastBegin = Math.max(lastBegin, stay.begin());
        firstEnd = Math.min(firstEnd, stay.end());
        shortest = Math.min(shortest, stay.end() - stay.begin());
    }

    /** The call's time without waiting, in nanoseconds, as the mean over the ranks. */
    double work() {
        return lastBegin <= firstEnd ? (double) (origin - lastBegin) + sumOfEnds / ranks : (double) shortest;
    }
}
