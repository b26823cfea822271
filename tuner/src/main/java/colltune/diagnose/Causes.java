package colltune.diagnose;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Sizes;
import colltune.diagnose.Scan.Edge;
import colltune.execute.Placement;
import colltune.execute.Reading;
import colltune.execute.Transport;
import colltune.launch.Installation;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.store.Spike.Cause;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The tests with which a live {@link Investigation} names the cause of a spike. It tries them in this order, and the
 * first verdict becomes the headline of its report: ranks that share cores, a jump near the reported size, a much
 * faster algorithm, and noise.
 *
 * <p>The tests run after the remedies, which are other algorithms and components, have been timed. A test may time a
 * further remedy, which can then become the fix, and may add sentences to the report's evidence. An edge is a pair of
 * sizes, one element apart, between which the time jumps.
 */
record Causes(Installation installation, Explainer explainer, Remedies remedies, Consumer<String> evidence) {
    /** A call that is not near a jump counts as a spike only if some algorithm is this many times faster. */
    private static final double FAR_GAIN = 1.5;

    /** Shared cores are the cause if yielding the core makes the call this many times faster. */
    private static final double PLACEMENT_GAIN = 2.5;
    /** Noise is the cause only if the 99th percentile of single calls is this many times their median. */
    private static final double LONG_TAIL = 5;
    /** Noise is the cause only if the mean of single calls is also this many times their median. */
    private static final double TAIL_COST = 1.5;
    /**
     * A message's header counts towards a transport's limit, so a jump comes up to this many bytes before the limit.
     */
    private static final int HEADER_BYTES = 128;

    record Verdict(Cause cause, String headline) {}

    /** Blames the placement if ranks share cores, and the call is much faster when waiting ranks yield their core. */
    Optional<Verdict> byPlacement(Placement placement) {
        Optional<String> shared = placement.sharedCores();
        shared.ifPresent(text -> evidence.accept("Placement: " + text + "."));
        // mpirun makes ranks yield by itself when it knows that they share cores.
        if (shared.isEmpty() || Mca.isTrue(installation.value("mpi_yield_when_idle"))) {
            return Optional.empty();
        }
        double gain =
                remedies.gain(remedies.setting("yielding the core", McaSet.EMPTY.with("mpi_yield_when_idle", "1")));
        return gain < PLACEMENT_GAIN
                ? Optional.empty()
                : Optional.of(new Verdict(
                        Cause.PLACEMENT,
                        "Reproduced. The cause is process placement: " + shared.get()
                                + " and spin while they wait; letting them yield is " + Texts.factor(gain)
                                + " faster. The real cure is a core for each rank."));
    }

    /** Names the cause of a jump between two neighbouring sizes: another component, algorithm or protocol. */
    Verdict atEdge(Edge edge, Transport transport) throws IOException {
        Collective collective = explainer.call().collective();
        String at = Sizes.format(edge.above());
        Choice below = explainer.effective(edge.below());
        Choice above = explainer.effective(edge.above());
        String component = explainer.component(edge.below());
        if (!component.equals(explainer.component(edge.above()))) {
            return new Verdict(
                    Cause.ALGORITHM,
                    "Reproduced. At " + at + " the call passes from coll/" + component + " to coll/"
                            + explainer.component(edge.above()) + ".");
        }
        if (component.equals("tuned") && below.algorithm() != above.algorithm()) {
            boolean fallback = explainer
                    .decision(edge.below())
                    .choice()
                    .equals(explainer.decision(edge.above()).choice());
            return new Verdict(
                    Cause.ALGORITHM,
                    "Reproduced. The cause is " + (fallback ? "the end of a silent fallback" : "a switch of algorithm")
                            + " at " + at + ": from " + Catalog.describe(collective, below) + " to "
                            + Catalog.describe(collective, above) + ", by "
                            + explainer.decision(edge.slowSide()).source() + ".");
        }
        // A jump that stays under a forced algorithm is no switch of algorithm. A 4x jump counts as staying from 2x on.
        List<String> alsoJump = remedies.all().stream()
                .filter(Remedies.Remedy::forced)
                .filter(remedy -> {
                    double ratio = remedy.usec().getOrDefault(edge.above(), 1.0)
                            / remedy.usec().getOrDefault(edge.below(), 1.0);
                    return (edge.rises() ? ratio : 1 / ratio) >= Math.sqrt(edge.jump());
                })
                .map(Remedies.Remedy::name)
                .toList();
        Optional<String> limit = limit(edge, transport);
        if (!alsoJump.isEmpty()) {
            evidence.accept("Forced algorithms jump there too: " + Texts.list(alsoJump) + ".");
        }
        if (limit.isPresent() && (!alsoJump.isEmpty() || !component.equals("tuned"))) {
            String name = limit.get();
            int value = installation.number(name, 0);
            if (name.endsWith("eager_limit")) {
                int raised = Math.max(
                        4 * value,
                        Math.min(
                                1 << 20,
                                Integer.highestOneBit(
                                                (int) Math.min(explainer.call().bytes(), 1 << 20))
                                        * 4));
                String fragment = name.replace("eager_limit", "max_send_size");
                var _ = remedies.setting(
                        "a higher eager limit",
                        McaSet.EMPTY
                                .with(name, Integer.toString(raised))
                                .with(fragment, Integer.toString(Math.max(raised, installation.number(fragment, 0)))));
            }
            return new Verdict(
                    Cause.TRANSPORT,
                    "Reproduced. The cause is a protocol limit of the transport: at " + at
                            + " the messages, with their headers, pass " + name + "=" + value + ".");
        }
        if (!alsoJump.isEmpty() && component.equals("tuned")) {
            return new Verdict(
                    Cause.TRANSPORT,
                    "Reproduced. The jump at " + at
                            + " stays when the algorithm is forced, so it lies in the transport (" + transport
                            + "), at no limit that its variables name.");
        }
        return !component.equals("tuned")
                ? new Verdict(
                        Cause.ALGORITHM,
                        "Reproduced. No forced algorithm jumps at " + at + ", so coll/" + component
                                + " changes its own choice there.")
                : new Verdict(
                        Cause.UNKNOWN,
                        "Reproduced: the time jumps at " + at
                                + ", but no switch of algorithm and no limit of the transport lies there.");
    }

    /**
     * Returns the name of a btl limit that the messages pass at this edge. A message may be one rank's block, a share
     * of the block, or several blocks together.
     */
    private Optional<String> limit(Edge edge, Transport transport) {
        int ranks = explainer.call().ranks();
        double[] scales = DoubleStream.concat(
                        DoubleStream.of(1, ranks, 1.0 / ranks),
                        IntStream.iterate(2, parts -> parts <= ranks, parts -> parts * 2)
                                .mapToDouble(parts -> parts)
                                .flatMap(parts -> DoubleStream.of(1 / parts, parts)))
                .toArray();
        return transport.btls().stream()
                .flatMap(btl -> Stream.of("eager_limit", "max_send_size", "max_inline_send")
                        .map(limit -> "btl_" + btl + "_" + limit))
                .filter(name -> Arrays.stream(scales).anyMatch(scale -> {
                    double slack = installation.number(name, -HEADER_BYTES) - edge.above() * scale;
                    return slack >= -explainer.call().type().bytes() * Math.max(1, scale) && slack <= HEADER_BYTES;
                }))
                .findFirst();
    }

    /** Blames the choice of algorithm for a slow call that is not near a jump, if a forced algorithm is much faster. */
    Optional<Verdict> onPlateau() throws IOException {
        Explanation now = explainer.explain();
        return remedies.all().stream()
                .filter(Remedies.Remedy::forced)
                .max(Comparator.comparingDouble(remedies::gain))
                .filter(best -> remedies.gain(best) >= FAR_GAIN)
                .map(best -> new Verdict(
                        Cause.ALGORITHM,
                        "Reproduced. The cause is the choice of algorithm: " + now.effectiveAlgorithm() + ", by "
                                + now.source() + ", takes " + Texts.factor(remedies.gain(best)) + " as long as "
                                + best.name() + " here."));
    }

    /**
     * Blames noise if a few calls take far longer than the rest. Each reading holds the median, the 99th percentile,
     * the maximum and the mean of single calls.
     */
    static Optional<Verdict> byNoise(List<Reading> tail) {
        return tail.stream()
                .filter(Reading::ok)
                .map(Reading::values)
                .filter(v -> v.get(1) >= LONG_TAIL * v.get(0) && v.get(3) >= TAIL_COST * v.get(0))
                .findFirst()
                .map(v -> new Verdict(
                        Cause.NOISE,
                        "Reproduced. The cause is noise: most calls take " + Texts.time(v.get(0))
                                + ", but one in a hundred takes " + Texts.time(v.get(1))
                                + " or more. Look for other work on these cores or links."));
    }
}
