package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.decide.Curve.Piece;
import colltune.model.Candidate;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.stats.Thresholds;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finds the message sizes at which each choice has been slower than the default, by the times of the search and the
 * verification, in any calling style. The fit may not propose a choice at those sizes, and so proposes the runner-up. A
 * run's summary names these losses when it explains why the default stays.
 */
final class Losses {
    private record Key(String purpose, Workload workload) {}

    /** A cached result, which holds until the workload has other {@code evidence}. */
    private record Known(Evidence evidence, Map<Choice, Steps<Boolean>> slower) {}

    private static final Steps<Boolean> NOWHERE = Steps.of(false);

    private final EvidenceCache cache;
    private final BiFunction<String, Shape, String> purpose;
    private final Map<Key, Known> known = new HashMap<>();

    Losses(EvidenceCache cache, BiFunction<String, Shape, String> purpose) {
        this.cache = cache;
        this.purpose = purpose;
    }

    /**
     * Returns the sizes at which each choice is slower in a series, by the times of some experiments and styles.
     * {@code usual} is what the default runs at each size.
     */
    Map<Choice, Steps<Boolean>> of(
            Series series, Steps<Choice> usual, List<String> experiments, Predicate<Style> styles) {
        Map<Choice, Steps<Boolean>> all = new HashMap<>();
        for (String experiment : experiments) {
            for (Style style : Arrays.stream(Style.values()).filter(styles).toList()) {
                Key key = new Key(purpose.apply(experiment, series.shape()), new Workload(series, style));
                Evidence evidence = cache.of(key.purpose(), key.workload());
                if (!evidence.candidates().isEmpty()) {
                    known.compute(
                                    key,
                                    (_, old) -> old != null && old.evidence().equals(evidence)
                                            ? old
                                            : new Known(
                                                    evidence,
                                                    slower(
                                                            evidence,
                                                            key.workload(),
                                                            usual,
                                                            experiment.equals(Observation.SEARCH)
                                                                    && style == Style.PLAIN)))
                            .slower()
                            .forEach((choice, sizes) -> all.merge(choice, sizes, Losses::either));
                }
            }
        }
        return all;
    }

    /**
     * Whether over half of a piece's single time ratios show the choice slower. The search has only two launches, so
     * without this test one disturbed time could cut a hole into a rule.
     */
    private static boolean isSlowerInMostLaunches(Piece piece, Evidence evidence) {
        double[] ratios = piece.pairings().stream()
                .flatMapToDouble(pairing -> evidence.times(
                                pairing.bytes(), pairing.ours().name())
                        .minus(evidence.times(pairing.bytes(), Candidate.DEFAULT))
                        .values())
                .toArray();
        return ratios.length == 0
                || 2 * Arrays.stream(ratios).filter(ratio -> ratio > 0).count() > ratios.length;
    }

    static Steps<Boolean> either(Steps<Boolean> one, Steps<Boolean> other) {
        return one.zip(other, Boolean::logicalOr);
    }

    /**
     * Returns the sizes at which each choice is slower in one workload. A loss reaches to just short of the next timed
     * size on each side: if 4, 8 and 16 KiB were timed, a loss at 8 KiB covers all sizes between 4 and 16 KiB. If no
     * timed size lies within a factor of 5, the loss reaches half an octave.
     *
     * <p>{@code fitted} is true for the search's plain calls. The fit reads those times itself and finds where a rule
     * should end, so such a loss covers only its first to its last timed size.
     */
    private static Map<Choice, Steps<Boolean>> slower(
            Evidence evidence, Workload workload, Steps<Choice> usual, boolean fitted) {
        Map<Choice, Steps<Boolean>> slower = new HashMap<>();
        for (Map.Entry<Choice, Curve> own : curves(evidence, workload, usual).entrySet()) {
            Curve curve = own.getValue();
            Steps.Builder<Boolean> sizes = new Steps.Builder<>(false);
            Optional<Pairing> slowerUpTo = Optional.empty();
            for (Piece piece :
                    curve.pieces(evidence).stream().filter(Piece::isSlower).toList()) {
                if (fitted && !isSlowerInMostLaunches(piece, evidence)) {
                    continue;
                }
                // Two losses in a row leave no sizes between them.
                long first = piece.before()
                        .filter(slowerUpTo.stream().toList()::contains)
                        .orElse(piece.pairings().getFirst())
                        .bytes();
                slowerUpTo = Optional.of(piece.pairings().getLast());
                long last = piece.pairings().getLast().bytes();
                sizes.set(
                        fitted
                                ? first
                                : piece.before()
                                        .map(Pairing::bytes)
                                        .filter(size -> first <= (Thresholds.SPARSE + 1) * size)
                                        .map(size -> size + 1)
                                        .orElse((long) (first / Thresholds.HALF_OCTAVE)),
                        fitted
                                ? last + 1
                                : piece.after()
                                        .map(Pairing::bytes)
                                        .filter(size -> size <= (Thresholds.SPARSE + 1) * last)
                                        .orElse((long) (last * Thresholds.HALF_OCTAVE) + 1),
                        true);
            }
            slower.put(own.getKey(), sizes.build());
        }
        slower.values().removeIf(NOWHERE::equals);
        return slower;
    }

    /**
     * Returns the curve of each choice against the default. If a choice was timed with different rules for its steps,
     * the fastest time counts. For example, han's {@code simple} is also timed without the rule for its leaders, to
     * show what that rule gains, and that slower time must not count against {@code simple}.
     */
    private static Map<Choice, Curve> curves(Evidence evidence, Workload workload, Steps<Choice> usual) {
        Entrant standard = Entrant.named(Candidate.DEFAULT);
        BinaryOperator<Pairing> faster = BinaryOperator.minBy(
                Comparator.comparingDouble(pairing -> pairing.estimate(evidence).value()));
        Map<Choice, NavigableMap<Long, Pairing>> pairings = new HashMap<>();
        for (Candidate candidate : evidence.candidates().stream()
                .filter(each -> !each.forced().isDefault())
                .toList()) {
            NavigableMap<Long, Pairing> own = pairings.computeIfAbsent(candidate.forced(), _ -> new TreeMap<>());
            for (long size : evidence.sizes(candidate)) {
                own.merge(
                        size,
                        new Pairing(
                                new Point(workload, size),
                                new Cell(size, size, size),
                                Entrant.named(candidate),
                                standard,
                                List.of(usual.at(size))),
                        faster);
            }
        }
        return pairings.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey,
                        own -> new Curve(List.copyOf(own.getValue().values()))));
    }
}
