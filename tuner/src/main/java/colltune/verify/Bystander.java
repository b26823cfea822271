package colltune.verify;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.execute.Testbed;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A series that new rules can slow down although they do not name it: it calls the collectives that they steer, or han
 * does so on its behalf, or a process-wide parameter has changed what its default does.
 *
 * @param causes the collectives and rank counts whose rules it obeys
 */
record Bystander(Series series, List<Trial> trials, Map<Collective, Set<Integer>> causes) {
    private static final double LOSS = 0.07;
    /** han cuts a message into pieces of this size before it calls tuned. */
    private static final long HAN_PIECE = 64 << 10;

    static List<Bystander> of(Testbed testbed, Grid grid, Shape shape, RuleTable added, Random random) {
        List<Bystander> bystanders = new ArrayList<>();
        for (Collective collective : Collective.values()) {
            Series series = new Series(collective, shape);
            Map<Collective, Set<Integer>> causes = new EnumMap<>(Collective.class);
            for (Collective steered : added.collectives().keySet()) {
                Set<Integer> counts = new TreeSet<>();
                boolean called = collective.inner().contains(steered);
                if (called) {
                    counts.add(shape.ranks());
                }
                if (testbed.underHan(series)
                        && (called || (steered == collective && collective != Collective.ALLREDUCE))) {
                    IntStream.rangeClosed(
                                    2,
                                    shape.ppn() > 0
                                            ? shape.ppn()
                                            : testbed.survey().mostOnOneHost())
                            .forEach(counts::add);
                }
                counts.removeIf(ranks -> added.block(steered, ranks).equals(RuleTable.FENCE));
                if (!counts.isEmpty()
                        || (steered == collective
                                && added.choices(steered)
                                        .anyMatch(choice -> movesDefault(testbed, collective, choice)))) {
                    causes.put(steered, counts);
                }
            }
            if (!causes.isEmpty()) {
                long blocks = collective.largestBuffer(shape.ranks(), 1);
                Steps.Step<Choice> span =
                        new Steps.Step<>(0, Math.max(grid.min(), grid.max() / blocks) + 1, Choice.DEFAULT);
                bystanders.add(new Bystander(
                        series,
                        grid.sample(collective, span, 2, random).stream()
                                .flatMap(size -> Stream.of(true, false)
                                        .filter(used -> used || Trial.dependsOnHeap(series, size))
                                        .map(used -> Trial.of(series, size, used)))
                                .toList(),
                        causes));
            }
        }
        return bystanders;
    }

    private static boolean movesDefault(Testbed testbed, Collective collective, Choice choice) {
        return Catalog.parameters(collective, choice).stream()
                .anyMatch(parameter -> parameter.processWide()
                        && parameter.of(choice) != testbed.platform().stock(collective, parameter));
    }

    List<Trial> open(Duel duel) {
        return trials.stream()
                .filter(trial -> !duel.broke(trial)
                        && (duel.pairs(trial) < Claim.MIN_PAIRS
                                || duel.estimate(trial).value() > LOSS))
                .toList();
    }

    /** The added choices that can be behind a hang, a crash or a wrong result here. */
    List<Verifier.Evidence> culprits(Duel duel, RuleTable added) {
        List<Verifier.Evidence> culprits = new ArrayList<>();
        for (Trial trial : trials.stream().filter(duel::broke).toList()) {
            causes.forEach((collective, counts) -> counts.stream()
                    .flatMap(ranks -> added.block(collective, ranks).steps().stream())
                    .map(Steps.Step::value)
                    .filter(choice -> !choice.isDefault())
                    .distinct()
                    .forEach(choice -> culprits.add(new Verifier.Evidence(
                            new Series(collective, series.shape()), trial.bytes(), choice, duel.estimate(trial)))));
        }
        return culprits;
    }

    /** Takes out of the added rules those that can be behind a loss. */
    RuleTable protect(Testbed testbed, Duel duel, RuleTable added) {
        RuleTable kept = added;
        for (Trial trial : trials) {
            if (duel.broke(trial)
                    || duel.pairs(trial) < Claim.MIN_PAIRS
                    || duel.estimate(trial).bound(-1) > LOSS) {
                long from = (testbed.underHan(series) ? Math.min(HAN_PIECE, trial.bytes()) : trial.bytes()) / 4;
                for (Map.Entry<Collective, Set<Integer>> cause : causes.entrySet()) {
                    // The inner call carries one block or all of them.
                    long to = trial.bytes()
                                    * 4
                                    * (series.collective() == Collective.ALLREDUCE
                                            ? 1
                                            : series.shape().ranks())
                            + 1;
                    for (int ranks : cause.getValue()) {
                        Call call = testbed.call(new Series(cause.getKey(), new Shape(ranks, 0)), 0);
                        kept = kept.withBySize(
                                call,
                                cause.getKey().looksUpSize(call.version())
                                        ? kept.bySize(call).with(from, to, Choice.DEFAULT)
                                        : RuleTable.FENCE);
                    }
                }
                kept = kept.map((collective, choice) ->
                        collective == series.collective() && movesDefault(testbed, collective, choice)
                                ? Choice.DEFAULT
                                : choice);
            }
        }
        return kept;
    }
}
