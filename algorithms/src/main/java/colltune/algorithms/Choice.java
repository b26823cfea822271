package colltune.algorithms;

/**
 * An algorithm's number with the values of its parameters, such as segmented_ring with segments of 64 KiB. The search
 * times choices, and a rule names one choice. The number means something only together with a collective; see
 * {@link Catalog}. Algorithm 0 leaves the decision to Open MPI, and numbers from 100 are the {@link HanChoices}.
 *
 * <p>A parameter that the algorithm lacks is 0. han's parameters reuse the same four fields; see
 * {@link Parameter#field}.
 */
public record Choice(int algorithm, int fanout, int segsize, int maxRequests, int radix) implements Comparable<Choice> {
    public static final Choice DEFAULT = of(0);

    /**
     * A choice that shows whether Open MPI obeys a rule or a variable. No collective has algorithm 99, so a call that
     * reaches this choice returns MPI_ERR_ARG.
     */
    public static final Choice CANARY = of(99);

    public static Choice of(int algorithm) {
        return new Choice(algorithm, 0, 0, 0, 0);
    }

    public boolean isDefault() {
        return algorithm == 0;
    }

    public Choice with(Parameter parameter, int value) {
        return switch (parameter) {
            case SEGSIZE, HAN_SEGSIZE -> new Choice(algorithm, fanout, value, maxRequests, radix);
            case FANOUT, HAN_UP_MODULE -> new Choice(algorithm, value, segsize, maxRequests, radix);
            case MAX_REQUESTS, SEND_INTERVAL -> new Choice(algorithm, fanout, segsize, value, radix);
            case RADIX, HAN_LOW_MODULE -> new Choice(algorithm, fanout, segsize, maxRequests, value);
        };
    }

    @Override
    public int compareTo(Choice other) {
        int order = Integer.compare(algorithm, other.algorithm);
        order = order != 0 ? order : Integer.compare(segsize, other.segsize);
        order = order != 0 ? order : Integer.compare(fanout, other.fanout);
        order = order != 0 ? order : Integer.compare(maxRequests, other.maxRequests);
        return order != 0 ? order : Integer.compare(radix, other.radix);
    }
}
