package colltune.diagnose;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Sizes;
import colltune.algorithms.Version;
import colltune.decide.Jumps.Jump;
import colltune.launch.Installation;
import colltune.model.Series;
import colltune.rules.McaSet;
import colltune.rules.McaSettings;
import colltune.rules.Setting;
import colltune.store.Spike.Cause;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Matches a jump in imported benchmark times with what changes in Open MPI at that size or rank count. Nothing is
 * measured, so a suspect is only a possible cause.
 *
 * <p>{@code investigate} reports the suspect for each spike that it finds in files. {@code compare} uses only
 * {@link #runs(long)}, to name the algorithm behind each side's times. Both go by a stock build of the files' Open MPI
 * version, with the MCA parameters that the files record.
 */
public final class Suspects {
    /**
     * The stock eager limits in bytes, by btl. A message's header counts, so a payload of exactly this size is already
     * beyond the limit.
     */
    private static final Map<String, Integer> EAGER_LIMITS = new TreeMap<>(Map.of("vader", 4096, "tcp", 65536));

    /** A possible cause, as one or more sentences. {@code likely} is for a known change that lies exactly there. */
    record Suspect(Cause cause, boolean likely, String text) {}

    private final Version version;
    private final FileCurve curve;
    private final Installation installation;

    /** Models the Open MPI that ran a curve. {@code given} holds the {@code --mca} options that the user has added. */
    public Suspects(Version version, FileCurve curve, McaSet given) {
        this.version = version;
        this.curve = curve;
        this.installation = AssumedBuild.of(
                version,
                new McaSettings(curve.parameters(version).with(given).values().entrySet().stream()
                        .map(entry -> new Setting(entry.getKey(), entry.getValue(), 0))
                        .toList()));
    }

    /**
     * Returns what should run at a size of the curve. Empty if another MPI library ran, or if the run loaded a rules
     * file that is not on this machine.
     */
    public Optional<Explanation> runs(long bytes) throws IOException {
        Explanation explanation =
                explainer(curve.series().shape().ranks(), bytes).explain();
        return Optional.of(explanation)
                .filter(_ -> curve.otherLibrary().isEmpty() && missingFile().isEmpty());
    }

    private Explainer explainer(long ranks, long bytes) throws IOException {
        return explainer(ranks, bytes, curve.type());
    }

    private Explainer explainer(long ranks, long bytes, Datatype type) throws IOException {
        return new Explainer(
                installation,
                new Call(version, curve.series().collective(), (int) ranks, bytes, type, true),
                curve.series().shape().ppn());
    }

    /**
     * Explains a jump between two sizes: by a change of algorithm, by a fallback under another datatype, or else by an
     * eager limit.
     */
    Suspect overSizes(Jump jump) throws IOException {
        int ranks = curve.series().shape().ranks();
        Explanation below = explainer(ranks, jump.below()).explain();
        Explanation above = explainer(ranks, jump.above()).explain();
        Optional<Suspect> unknown = unknowable(above);
        if (unknown.isPresent()) {
            return unknown.get();
        }
        Optional<Suspect> change = change(below, above, where(jump, curve.type()));
        if (change.isPresent()) {
            return change.get();
        }
        // Fallbacks go by the number of elements, so a datatype that was only assumed may hide one.
        for (Datatype other : List.of(Datatype.CHAR, Datatype.INT, Datatype.DOUBLE)) {
            Optional<Suspect> with = curve.typeIsStated() || jump.below() % other.bytes() != 0
                    ? Optional.empty()
                    : change(
                            explainer(ranks, jump.below(), other).explain(),
                            explainer(ranks, jump.above(), other).explain(),
                            where(jump, other));
            if (with.isPresent()) {
                return new Suspect(
                        Cause.ALGORITHM,
                        false,
                        "With " + curve.type() + ", no switch point explains it. But the datatype may be " + other
                                + ". " + with.get().text());
            }
        }
        String same = "No switch point explains it: " + above.effectiveAlgorithm() + " runs on both sides, by "
                + above.source() + ".";
        return eagerLimit(jump, above)
                .map(limit -> new Suspect(Cause.TRANSPORT, false, same + " " + limit))
                .orElse(
                        new Suspect(
                                Cause.UNKNOWN,
                                false,
                                same
                                        + " No stock eager limit fits either, so suspect the transport, a cache, or another component."));
    }

    /**
     * Says where within a jump the algorithm changes, such as "at 8 KiB". Returns "between these sizes" if no such size
     * is known.
     */
    private String where(Jump jump, Datatype type) throws IOException {
        return explainer(curve.series().shape().ranks(), jump.below(), type).ranges().stream()
                .map(Explanation.Range::from)
                .filter(bytes -> bytes > jump.below() && bytes <= jump.above())
                .map(bytes -> "at " + Sizes.format(bytes))
                .findFirst()
                .orElse("between these sizes");
    }

    /**
     * Explains a jump between two rank counts: by a change of algorithm, by one more host, or else by a count that is
     * no power of two.
     */
    Suspect overRanks(Jump jump, long bytes) throws IOException {
        Explanation below = explainer(jump.below(), bytes).explain();
        Explanation above = explainer(jump.above(), bytes).explain();
        Optional<Suspect> change = unknowable(above).or(() -> change(below, above, "between these rank counts"));
        if (change.isPresent()) {
            return change.get();
        }
        String same = "No switch point explains it: " + above.effectiveAlgorithm() + " runs on both counts.";
        int ppn = curve.series().shape().ppn();
        if (jump.rises() && ppn > 1 && Math.ceilDiv(jump.below(), ppn) < Math.ceilDiv(jump.above(), ppn)) {
            return new Suspect(Cause.PLACEMENT, jump.below() <= ppn, same + " The larger count needs one more host.");
        }
        long fast = jump.rises() ? jump.below() : jump.above();
        return Long.bitCount(fast) == 1 && above.effectiveAlgorithm().matches("recursive_.*|rabenseifner|butterfly")
                ? new Suspect(
                        Cause.ALGORITHM, false, same + " It takes extra steps where the count is no power of two.")
                : new Suspect(Cause.UNKNOWN, false, same + " Suspect the placement: a further socket or host.");
    }

    /** The variable that names a rules file which is not on this machine. */
    private Optional<String> missingFile() {
        return Stream.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE)
                .filter(variable ->
                        !installation.value(variable).isEmpty() && !Files.exists(Path.of(installation.value(variable))))
                .findFirst();
    }

    /** Returns the reason if colltune cannot know where the library that ran changes its algorithm. */
    private Optional<Suspect> unknowable(Explanation explanation) {
        Optional<String> reason = curve.otherLibrary()
                .map(library -> library + " ran, and colltune knows only the switch points of Open MPI 4 to 6.")
                .or(() -> missingFile()
                        .map(variable -> "The run loaded " + installation.value(variable)
                                + ", which is not here, so its switch points are not known. Give it with --mca "
                                + variable + " FILE."));
        if (reason.isPresent()) {
            return Optional.of(new Suspect(Cause.UNKNOWN, false, reason.get()));
        }
        return Set.of("tuned", "han", "basic").contains(explanation.component())
                ? Optional.empty()
                : Optional.of(new Suspect(
                        Cause.UNKNOWN,
                        false,
                        "coll/" + explanation.component() + " ran, and its switch points are not known."));
    }

    /** Returns a suspect if the two sides run different algorithms, for the whole call or for one of han's steps. */
    private static Optional<Suspect> change(Explanation below, Explanation above, String where) {
        if (!below.effectiveAlgorithm().equals(above.effectiveAlgorithm())) {
            return Optional.of(new Suspect(
                    Cause.ALGORITHM,
                    true,
                    below.algorithm().equals(above.algorithm())
                            ? "A silent fallback explains it: " + below.algorithm() + " falls back "
                                    + String.join(
                                            ", then ",
                                            (below.fallbacks().size()
                                                                    > above.fallbacks()
                                                                            .size()
                                                            ? below
                                                            : above)
                                                    .fallbacks())
                                    + (below.fallbacks().size()
                                                    > above.fallbacks().size()
                                            ? ". That ends "
                                            : ". That begins ")
                                    + where + "."
                            : "A switch point explains it: " + where + " the algorithm changes from "
                                    + below.effectiveAlgorithm() + " to " + above.effectiveAlgorithm() + ", by "
                                    + above.source() + "."));
        }
        return IntStream.range(0, Math.min(below.steps().size(), above.steps().size()))
                .mapToObj(i -> List.of(below.steps().get(i), above.steps().get(i)))
                .filter(pair ->
                        pair.getFirst().collective().equals(pair.getLast().collective())
                                && !runs(pair.getFirst()).equals(runs(pair.getLast())))
                .findFirst()
                .map(pair -> new Suspect(
                        Cause.ALGORITHM,
                        false,
                        "A switch point may explain it: han's "
                                + pair.getFirst().level() + " "
                                + pair.getFirst().collective() + " changes from " + runs(pair.getFirst()) + " to "
                                + runs(pair.getLast()) + "."));
    }

    private static String runs(Explanation.Step step) {
        return (step.component() + " " + (step.fallback().isEmpty() ? step.algorithm() : step.fallback())).strip();
    }

    /**
     * Returns a sentence if the algorithm's messages pass an eager limit within the jump. Only its largest messages
     * count: where an algorithm sends pieces of every size, some piece passes a limit at each doubling.
     */
    private Optional<String> eagerLimit(Jump jump, Explanation explanation) {
        if (!jump.rises()
                || !installation.value("pml").matches("|\\^.*|ob1.*")
                || explanation.parameters().contains("segsize")) {
            return Optional.empty();
        }
        Series series = curve.series();
        int ranks = series.shape().ranks();
        String algorithm = explanation.effectiveAlgorithm();
        // The part of the data that the algorithm's largest message holds.
        double share = series.collective() == Collective.ALLREDUCE && algorithm.endsWith("ring")
                ? 1.0 / ranks
                : algorithm.matches("rabenseifner|scatter_allgather.*|split_binary_tree") ? 0.5 : 1;
        return EAGER_LIMITS.entrySet().stream()
                .filter(btl -> Mca.selects(installation.value("btl"), btl.getKey())
                        && series.shape().ppn() != (btl.getKey().equals("tcp") ? ranks : 1))
                .flatMap(btl -> {
                    int limit = installation.number("btl_" + btl.getKey() + "_eager_limit", btl.getValue());
                    return jump.below() * share < limit && jump.above() * share >= limit
                            ? Stream.of("Its messages pass the eager limit of "
                                    + (btl.getKey().equals("tcp") ? "TCP" : "shared memory") + " there, "
                                    + Sizes.format(limit) + ", if that was the transport.")
                            : Stream.empty();
                })
                .findFirst();
    }
}
