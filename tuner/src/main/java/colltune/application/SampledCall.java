package colltune.application;

/**
 * One call as all its ranks saw it, to tell its work from waiting for late ranks. If all were in the call at one moment,
 * the work is what came after the last one arrived. Otherwise, as when a root leaves early or the hosts' clocks
 * disagree, it is the time of the quickest rank, which needs no common clock.
 */
final class SampledCall {
    private long lastBegin = Long.MIN_VALUE;
    private long firstEnd = Long.MAX_VALUE;
    private long shortest = Long.MAX_VALUE;
    private int ranks;

    /** Ends are summed relative to the first that was added, to keep their digits. */
    private long origin;

    private double ends;

    void add(RankFile.Stay stay) {
        origin = ranks++ == 0 ? stay.end() : origin;
        ends += (double) (stay.end() - origin);
        lastBegin = Math.max(lastBegin, stay.begin());
        firstEnd = Math.min(firstEnd, stay.end());
        shortest = Math.min(shortest, stay.end() - stay.begin());
    }

    /** In nanoseconds, as the mean over the ranks. */
    double work() {
        return lastBegin <= firstEnd ? (double) (origin - lastBegin) + ends / ranks : (double) shortest;
    }
}
