package colltune.algorithms;

import java.util.Locale;

/** A number that shapes an algorithm. */
public enum Parameter {
    SEGSIZE("segmentsize", 0),
    FANOUT("chain_fanout", 4),
    MAX_REQUESTS("max_requests", 0),
    /** The radix of the k-nomial broadcast. */
    RADIX("knomial_radix", 4),
    /** How often the non-blocking scatter makes a blocking send. It travels in the request field of a choice. */
    SEND_INTERVAL("max_requests", 0),
    /** The pieces of han's pipeline. */
    HAN_SEGSIZE("segsize", 64 << 10),
    /** Who runs han's step between hosts: 0 for libnbc, 1 for adapt. It travels in the fan-out field. */
    HAN_UP_MODULE("up_module", 0),
    /** Who runs han's step within a host: 0 for tuned, 1 for sm. It travels in the radix field. */
    HAN_LOW_MODULE("low_module", 0);

    private final String suffix;
    private final int builtIn;

    Parameter(String suffix, int builtIn) {
        this.suffix = suffix;
        this.builtIn = builtIn;
    }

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

    /** No rule can hold it: one variable serves the whole process, the built-in table included. */
    public boolean processWide() {
        return this == RADIX || this == SEND_INTERVAL || ofHan();
    }

    /** The parameter in whose field of a choice it travels. */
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
