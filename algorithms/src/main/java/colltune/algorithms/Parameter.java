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
    SEND_INTERVAL("max_requests", 0);

    private final String suffix;
    private final int builtIn;

    Parameter(String suffix, int builtIn) {
        this.suffix = suffix;
        this.builtIn = builtIn;
    }

    public String variable(Collective collective) {
        return Mca.forcedAlgorithm(collective) + "_" + suffix;
    }

    /** The value that a forced algorithm gets unless its variable is set. */
    public int builtIn() {
        return builtIn;
    }

    /** No rule can hold it: one variable serves the whole process, the built-in table included. */
    public boolean processWide() {
        return this == RADIX || this == SEND_INTERVAL;
    }

    public int of(Choice choice) {
        return switch (this) {
            case SEGSIZE -> choice.segsize();
            case FANOUT -> choice.fanout();
            case MAX_REQUESTS, SEND_INTERVAL -> choice.maxRequests();
            case RADIX -> choice.radix();
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
