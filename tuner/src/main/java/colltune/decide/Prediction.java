package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.SharedBlocks;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Rules for the rank counts between the measured ones. Cost models give each stretch of counts its own boundaries. A rule
 * then stays only at the sizes where the same choice was verified next door or at the checked count, and failed at none.
 */
public final class Prediction {
    /** Sizes in an octave. */
    private static final int DENSITY = 4;

    /** The choices of a stretch over one rank's block, and what each size is expected to gain, as a share of the whole range. */
    private record Guess(Steps<Choice> choices, Map<Long, Double> gains) {}

    private final Conditions conditions;
    private final boolean underHan;
    private final Fit fit;
    private final SharedBlocks shared;
    private final RuleTable fitted;
    private final IntFunction<List<Shape>> layouts;
    private final Neighbourhood neighbourhood;
    private final Map<Collective, Map<Gaps.Stretch, Guess>> guesses = new EnumMap<>(Collective.class);

    /**
     * Predicts the choices that the measured counts next to each stretch have.
     *
     * @param fitted the rules of the measured counts
     * @param layouts the shapes of a rank count, with the most packed one last
     */
    public Prediction(
            Conditions conditions,
            boolean underHan,
            Fit fit,
            Policy policy,
            RuleTable fitted,
            List<Gaps.Stretch> stretches,
            IntFunction<List<Shape>> layouts) {
        this.conditions = conditions;
        this.underHan = underHan;
        this.shared = policy.shared();
        this.fit = fit;
        this.fitted = fitted;
        this.layouts = layouts;
        neighbourhood = new Neighbourhood(conditions);
        for (Collective collective : fitted.steered()) {
            for (Gaps.Stretch stretch : stretches) {
                guesses.computeIfAbsent(collective, _ -> new LinkedHashMap<>())
                        .put(stretch, guess(collective, stretch, policy));
            }
        }
    }

    private Call call(Collective collective, int ranks) {
        return conditions
                .call(new Series(collective, layouts.apply(ranks).getLast()), 0)
                .underHan(underHan);
    }

    /** The layouts of a count in which these rules get the collective. */
    private List<Shape> layouts(Collective collective, int ranks) {
        return layouts.apply(ranks).stream()
                .filter(shape -> conditions.han().owns(new Series(collective, shape)) == underHan)
                .toList();
    }

    /** Its ends, and a count of the other parity. */
    private static List<Integer> samples(Gaps.Stretch stretch) {
        return Stream.concat(
                        stretch.counts().stream().limit(2),
                        Stream.of(stretch.counts().getLast()))
                .distinct()
                .toList();
    }

    private Guess guess(Collective collective, Gaps.Stretch stretch, Policy policy) {
        List<Series> served = samples(stretch).stream()
                .flatMap(ranks -> layouts(collective, ranks).stream())
                .map(shape -> new Series(collective, shape))
                .toList();
        List<Steps.Step<Choice>> nextDoor = Stream.of(stretch.below(), stretch.above())
                .flatMap(ranks -> fitted.bySize(call(collective, ranks)).steps().stream())
                .filter(rule -> !rule.value().isDefault())
                .toList();
        List<Choice> choices = Stream.concat(
                        Stream.of(Choice.DEFAULT),
                        nextDoor.stream()
                                .map(Steps.Step::value)
                                .distinct()
                                .filter(choice -> served.stream()
                                        .allMatch(series -> policy.allows(conditions.call(series, 0), choice))))
                .toList();
        if (choices.size() == 1 || served.isEmpty()) {
            return new Guess(RuleTable.FENCE, Map.of());
        }
        List<Neighbourhood.Outlook> outlooks = served.stream()
                .map(series -> neighbourhood.of(series, family(series)))
                .toList();
        NavigableSet<Long> sizes = sizes(collective, nextDoor, outlooks);
        Map<Choice, Steps<Boolean>> open = choices.stream()
                .collect(Collectors.toMap(
                        choice -> choice,
                        choice -> shared.open(call(collective, stretch.counts().getFirst()), choice)));
        double[][] costs = sizes.stream()
                .map(size -> choices.stream()
                        .mapToDouble(choice -> choice.isDefault()
                                ? 0
                                : !Objects.requireNonNull(open.get(choice)).at(size)
                                        ? CheapestPath.FORBIDDEN
                                        : cost(outlooks, size, choice) * Profile.weight(sizes, size))
                        .toArray())
                .toArray(double[][]::new);
        boolean bySize = collective.looksUpSize(conditions.platform().version());
        List<Integer> path =
                CheapestPath.of(costs, bySize, _ -> Thresholds.RULE_PRICE).choices();
        List<Long> at = List.copyOf(sizes);
        double octaves =
                at.stream().mapToDouble(size -> Profile.weight(sizes, size)).sum();
        Steps.Builder<Choice> steps = new Steps.Builder<>(Choice.DEFAULT);
        Map<Long, Double> gains = new TreeMap<>();
        for (int i = 0; i < at.size(); i++) {
            int own = path.get(i);
            // A choice reaches on to the next size only if it gains there too.
            boolean reaches =
                    i + 1 < at.size() && path.get(i + 1) != 0 && (path.get(i + 1) == own || costs[i + 1][own] < 0);
            steps.set(at.get(i), reaches ? at.get(i + 1) : at.get(i) + 1, choices.get(own));
            gains.put(at.get(i), -costs[i][own] / octaves);
        }
        return new Guess(bySize ? steps.build() : Steps.of(choices.get(path.getFirst())), gains);
    }

    /** The same layout at each measured count: the one with as many ranks on a host, or else the most packed or the most spread. */
    private List<Profile> family(Series series) {
        List<Shape> own = layouts(series.collective(), series.shape().ranks());
        return conditions.shapes().stream()
                .map(Shape::ranks)
                .distinct()
                .sorted()
                .map(ranks -> layouts(series.collective(), ranks))
                .filter(shapes -> !shapes.isEmpty())
                .map(shapes -> shapes.stream()
                        .filter(shape -> shape.ppn() == series.shape().ppn())
                        .findFirst()
                        .orElse(series.shape().equals(own.getLast()) ? shapes.getLast() : shapes.getFirst()))
                .flatMap(shape -> fit.profile(new Series(series.collective(), shape)).stream())
                .filter(profile -> !profile.sizes().isEmpty())
                .toList();
    }

    /** A lattice, and both sides of each size at which a neighbour's rule or the default changes. */
    private NavigableSet<Long> sizes(
            Collective collective, List<Steps.Step<Choice>> nextDoor, List<Neighbourhood.Outlook> outlooks) {
        Grid grid = conditions.grid();
        NavigableSet<Long> sizes =
                new TreeSet<>(grid.lattice(collective, new Steps.Step<>(0, Steps.END, Choice.DEFAULT), DENSITY));
        int width = grid.type().bytes();
        Stream.concat(
                        nextDoor.stream().flatMap(rule -> Stream.of(rule.from(), rule.to())),
                        outlooks.stream().flatMap(outlook -> outlook.switches().stream()))
                .filter(at -> at > sizes.first() && at <= sizes.last())
                .map(at -> Math.ceilDiv(at, width) * width)
                .toList()
                .forEach(at -> sizes.addAll(List.of(at - width, at)));
        return sizes;
    }

    private static double cost(List<Neighbourhood.Outlook> outlooks, long size, Choice choice) {
        double sum = 0;
        for (Neighbourhood.Outlook outlook : outlooks) {
            double ratio = outlook.overDefault(size, choice).orElse(CheapestPath.FORBIDDEN);
            if (ratio > Thresholds.LEAST_LOSS) {
                return CheapestPath.FORBIDDEN;
            }
            sum += ratio;
        }
        return sum / outlooks.size() + Thresholds.LEAST_GAIN;
    }

    /** All that is predicted. */
    public RuleTable table() {
        return table((_, _, guess) -> guess.choices());
    }

    /** What is left of it, given the rules that held and that failed at the measured and the checked counts. */
    public RuleTable supported(RuleTable held, RuleTable failed) {
        return table((collective, stretch, guess) -> {
            Steps<Choice> supported = RuleTable.FENCE;
            List<Call> witnesses = Stream.of(stretch.below(), stretch.checked(), stretch.above())
                    .map(ranks -> call(collective, ranks))
                    .toList();
            for (Call witness : witnesses) {
                supported = supported.zip(
                        guess.choices().zip(held.bySize(witness), Prediction::agreed),
                        (one, other) -> one.isDefault() ? other : one);
            }
            for (Call witness : witnesses) {
                supported = supported.zip(
                        failed.bySize(witness), (ours, refuted) -> ours.equals(refuted) ? Choice.DEFAULT : ours);
            }
            return supported;
        });
    }

    /** The checked counts at which so much of the predicted gain did not hold that they are worth measuring, for the sake of the counts that they stand for. */
    public Set<Integer> failures(RuleTable held) {
        Set<Integer> failures = new TreeSet<>();
        guesses.forEach((collective, own) -> own.forEach((stretch, guess) -> {
            if (stretch.counts().contains(stretch.checked())
                    && own.keySet().stream()
                            .anyMatch(other -> other.checked() == stretch.checked()
                                    && !other.counts().equals(List.of(stretch.checked())))) {
                Steps<Choice> kept = held.bySize(call(collective, stretch.checked()));
                if (guess.gains().entrySet().stream()
                                .filter(gain -> kept.at(gain.getKey()).isDefault())
                                .mapToDouble(Map.Entry::getValue)
                                .sum()
                        > Thresholds.WORTH_A_PASS) {
                    failures.add(stretch.checked());
                }
            }
        }));
        return failures;
    }

    private static Choice agreed(Choice one, Choice other) {
        return one.equals(other) ? one : Choice.DEFAULT;
    }

    private interface Chooser {
        Steps<Choice> of(Collective collective, Gaps.Stretch stretch, Guess guess);
    }

    private RuleTable table(Chooser chooser) {
        Map<Collective, Steps<Steps<Choice>>> table = new EnumMap<>(Collective.class);
        guesses.forEach((collective, own) -> {
            Steps.Builder<Steps<Choice>> blocks = new Steps.Builder<>(RuleTable.FENCE);
            own.forEach((stretch, guess) -> {
                Steps<Choice> choices = chooser.of(collective, stretch, guess);
                // Some collectives look up the size times the rank count, and a stretch has one block.
                Steps<Choice> block = samples(stretch).stream()
                        .map(ranks -> shared.within(call(collective, ranks), choices)
                                .rescale(size ->
                                        call(collective, ranks).withBytes(size).lookupSize()))
                        .reduce((one, other) -> one.zip(other, Prediction::agreed))
                        .orElseThrow();
                // han looks up the block size itself, and only its rules depend on what tuned's file holds for each
                // count.
                stretch.counts()
                        .forEach(ranks -> blocks.set(
                                ranks, ranks + 1L, underHan ? shared.within(call(collective, ranks), block) : block));
            });
            table.put(collective, blocks.build());
        });
        return RuleTable.of(underHan, table);
    }
}
