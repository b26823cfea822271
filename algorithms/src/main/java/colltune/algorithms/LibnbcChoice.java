package colltune.algorithms;

/**
 * Which algorithm coll/libnbc runs for a non-blocking collective. This is the same from Open MPI 4.1 to 6.
 *
 * <p>Only {@code colltune explain} uses this, to name the algorithm for the user. The numbers are those of
 * {@link Catalog}: for Iallreduce, 1 is ring, 2 is binomial and 3 is rabenseifner.
 */
public final class LibnbcChoice {
    /** The only threshold in bytes at which libnbc's built-in choice changes. */
    public static final long LARGE = 64 << 10;

    private LibnbcChoice() {}

    /**
     * Returns the number of the algorithm that libnbc runs for a call.
     *
     * @param variable the value of the collective's MCA variable; 0 asks for the built-in choice
     */
    public static int of(Call call, int variable, boolean inPlace) {
        int ranks = call.ranks();
        // rabenseifner halves the buffer again and again, which takes at least 8 elements on 8 to 15 ranks.
        boolean canHalve = call.commutative() && call.count() >= Integer.highestOneBit(ranks);
        boolean large = call.commutative() && call.bytes() >= LARGE;
        return switch (call.collective()) {
            case IALLGATHER -> variable == 2 && Integer.bitCount(ranks) == 1 ? 2 : 1;
            case IALLREDUCE -> {
                int named = variable > 0 ? variable : ranks < 4 || !large || inPlace ? 2 : 3;
                yield named == 3 && !canHalve ? 1 : named;
            }
            case IBCAST -> variable > 0 ? variable : ranks <= 4 ? 1 : 2;
            case IREDUCE -> {
                if ((variable == 0 || variable == 3) && canHalve && ranks > 2) {
                    yield 3;
                }
                yield variable == 2 || (variable == 0 && (ranks > 4 || !large)) ? 2 : 1;
            }
            default -> Math.max(1, variable);
        };
    }
}
