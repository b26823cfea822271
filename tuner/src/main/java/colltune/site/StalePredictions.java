package colltune.site;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.RuleTable;
import colltune.site.Merge.Range;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Finds the deployed rules at unmeasured rank counts that a night has left without support. */
final class StalePredictions {
    private StalePredictions() {}

    /** The earlier predictions at the counts and sizes that tonight's run has predicted again. */
    static RuleTable superseded(
            RuleTable table,
            List<Range> judged,
            Set<Series> earlier,
            Map<Collective, Set<Integer>> predicted,
            Version version) {
        Map<Collective, Steps<Steps<Choice>>> superseded = new HashMap<>();
        predicted.forEach((collective, counts) -> {
            List<Range> own = judged.stream()
                    .filter(range -> range.series().collective() == collective)
                    .toList();
            long from = own.stream().mapToLong(Range::from).min().orElse(0);
            long to = own.stream().mapToLong(Range::to).max().orElse(0);
            Steps.Builder<Steps<Choice>> blocks = new Steps.Builder<>(RuleTable.FENCE);
            counts.forEach(ranks -> blocks.set(
                    ranks,
                    ranks + 1L,
                    table.block(collective, ranks)
                            .zip(
                                    new Range(new Series(collective, new Shape(ranks, 0)), from, to)
                                            .lookupSizes(version),
                                    (choice, within) -> within ? choice : Choice.DEFAULT)));
            earlier.stream()
                    .filter(series -> series.collective() == collective)
                    .forEach(series ->
                            blocks.set(series.shape().ranks(), series.shape().ranks() + 1L, RuleTable.FENCE));
            superseded.put(collective, blocks.build());
        });
        return new RuleTable(superseded);
    }
    /** The predicted rules next to a measured rank count, at the sizes where that count has lost the same choice. */
    static RuleTable unsupported(
            RuleTable before, RuleTable after, Set<Series> changed, Collection<Series> known, Version version) {
        RuleTable gone = before.except(after);
        RuleTable stale = RuleTable.EMPTY;
        for (Series series : changed) {
            NavigableSet<Integer> measured = known.stream()
                    .filter(other -> other.collective() == series.collective())
                    .map(other -> other.shape().ranks())
                    .collect(Collectors.toCollection(TreeSet::new));
            int ranks = series.shape().ranks();
            Steps<Choice> lost = gone.bySize(series.call(version, 0, Datatype.INT));
            Steps.Builder<Steps<Choice>> blocks = new Steps.Builder<>(RuleTable.FENCE);
            for (int other = Objects.requireNonNullElse(measured.lower(ranks), ranks) + 1;
                    other < Objects.requireNonNullElse(measured.higher(ranks), ranks);
                    other++) {
                Call call = new Call(version, series.collective(), other, 0, Datatype.INT, true);
                blocks.set(
                        other,
                        other + 1L,
                        other == ranks
                                ? RuleTable.FENCE
                                : lost.rescale(size -> call.withBytes(size).lookupSize()));
            }
            stale = stale.overlay(
                    before.except(before.except(new RuleTable(Map.of(series.collective(), blocks.build())))));
        }
        return stale;
    }
}
