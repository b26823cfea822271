package colltune.algorithms;

import java.util.Locale;

/**
 * A numeric parameter of an algorithm, such as its segment size. A {@link Choice} holds the values. A value reaches
 * Open MPI either in a rule, for one range of sizes, or in an MCA variable, for all calls; see {@link #processWide}.
 */
public enum Parameter {
    SEGSIZE("segmentsize", 0),
    FANOUT("chain_fanout", 4),
    MAX_REQUESTS("max_requests", 0),
    /** The radix of the k-nomial broadcast. */
    RADIX("knomial_radix", 4),
    /** How often Scatter's linear_nb makes a blocking send. A choice stores it in {@code maxRequests}. */
    SEND_INTERVAL("max_requests", 0),
    /** The segment size of han's pipeline. A choice stores it in {@code segsize}. */
    HAN_SEGSIZE("segsize", 64 << 10),
    /** The component for han's step between hosts: 0 for libnbc, 1 for adapt. A choice stores it in {@code fanout}. */
    HAN_UP_MODULE("up_module", 0),
    /**
     * The component for han's step within a host: 0 for tuned, 1 for sm, and in Open MPI 6, 2 for xhc. A choice stores
     * it in {@code radix}.
     */
    HAN_LOW_MODULE("low_module", 0);

    private final String suffix;
    private final int builtIn;

    Parameter(String suffix, int builtIn) {
        this.suffix = suffix;
        this.builtIn = builtIn;
    }

    /** Returns the MCA variable that sets this parameter, such as {@code coll_tuned_bcast_algorithm_segmentsize}. */
    public String variable(Collective collective) {
        return (ofHan() ? "coll_han_" + collective : Mca.forcedAlgorithm(collective)) + "_" + suffix;
    }

    public boolean ofHan() {
        return this == HAN_SEGSIZE || this == HAN_UP_MODULE || this == HAN_LOW_MODULE;
    }

    /** The value that a forced algorithm gets unless its variable is set. */
    public int builtIn() {
        return builtIn;
    }

    /**
     * Whether only an MCA variable can set this parameter, and no rule. The variable then applies to the whole process,
     * including the calls that the built-in table decides.
     */
    public boolean processWide() {
        return this == RADIX || this == SEND_INTERVAL || ofHan();
    }

    /** Returns the parameter whose field of {@link Choice} stores this one, such as FANOUT for HAN_UP_MODULE. */
    public Parameter field() {
        return switch (this) {
            case SEGSIZE, HAN_SEGSIZE -> SEGSIZE;
            case FANOUT, HAN_UP_MODULE -> FANOUT;
            case MAX_REQUESTS, SEND_INTERVAL -> MAX_REQUESTS;
            case RADIX, HAN_LOW_MODULE -> RADIX;
        };
    }

    public int of(Choice choice) {
        return switch (this) {
            case SEGSIZE, HAN_SEGSIZE -> choice.segsize();
            case FANOUT, HAN_UP_MODULE -> choice.fanout();
            case MAX_REQUESTS, SEND_INTERVAL -> choice.maxRequests();
            case RADIX, HAN_LOW_MODULE -> choice.radix();
        };
    }

    @Override
    public String toString() {
        return ofHan() ? suffix : name().toLowerCase(Locale.ROOT);
    }
}
