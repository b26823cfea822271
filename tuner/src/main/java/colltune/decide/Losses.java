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

/** Where each choice has been slower than the default, in any calling style. A fit passes over a choice there, and so arrives at the runner-up. */
final class Losses {
    private record Key(String purpose, Workload workload) {}

    private record Known(Evidence evidence, Map<Choice, Steps<Boolean>> slower) {}

    private static final Steps<Boolean> NOWHERE = Steps.of(false);

    private final EvidenceCache cache;
    private final BiFunction<String, Shape, String> purpose;
    private final Map<Key, Known> known = new HashMap<>();

    Losses(EvidenceCache cache, BiFunction<String, Shape, String> purpose) {
        this.cache = cache;
        this.purpose = purpose;
    }

    /** The sizes at which each choice is slower in a series, by the times of some experiments and styles. */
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

    /** The search has two launches, and one disturbed batch in either would cut a hole into a rule. */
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

    /** With {@code fitted} times, the fit finds a rule's end between two sizes itself. Any other loss reaches to the next timed size. */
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
     * Each choice against the default. One that was timed with several rules for its steps counts with the fastest: han's
     * {@code simple} is timed without its leaders' rule too, to show what that rule gains.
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
