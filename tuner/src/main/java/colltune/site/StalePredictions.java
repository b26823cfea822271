package colltune.site;

import colltune.algorithms.Owner;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Series;
import colltune.rules.RuleTable;
import colltune.site.Merge.Range;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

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
        RuleTable superseded = RuleTable.EMPTY;
        for (Map.Entry<Collective, Set<Integer>> own : predicted.entrySet()) {
            Collective collective = own.getKey();
            List<Range> ranges = judged.stream()
                    .filter(range -> range.series().collective() == collective)
                    .toList();
            Set<Integer> counts = new TreeSet<>(own.getValue());
            earlier.stream()
                    .filter(series -> series.collective() == collective)
                    .forEach(series -> counts.remove(series.shape().ranks()));
            if (!ranges.isEmpty()) {
                Range span = new Range(
                        ranges.getFirst().series(),
                        ranges.stream().mapToLong(Range::from).min().orElseThrow(),
                        ranges.stream().mapToLong(Range::to).max().orElseThrow());
                superseded = superseded.overlay(at(
                        span.series().call(version, 0, Datatype.INT),
                        counts,
                        call -> table.bySize(call)
                                .zip(span.sizes(version), (choice, within) -> within ? choice : Choice.DEFAULT)));
            }
        }
        return superseded;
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
            Call own = series.call(version, 0, Datatype.INT);
            List<Integer> around = IntStream.range(
                            Objects.requireNonNullElse(measured.lower(ranks), ranks) + 1,
                            Objects.requireNonNullElse(measured.higher(ranks), ranks))
                    .filter(other -> other != ranks)
                    .boxed()
                    .toList();
            stale = stale.overlay(
                    before.except(before.except(at(own, around, call -> gone.bySize(call.withRanks(ranks))))));
        }
        return stale;
    }

    /** A table with given choices for calls like this one at some rank counts, for tuned and for han. */
    private static RuleTable at(Call like, Collection<Integer> counts, Function<Call, Steps<Choice>> choices) {
        RuleTable table = RuleTable.EMPTY;
        for (Owner owner : Owner.values()) {
            Steps.Builder<Steps<Choice>> blocks = new Steps.Builder<>(RuleTable.FENCE);
            for (int ranks : counts) {
                Call call = like.withRanks(ranks).in(owner);
                blocks.set(
                        ranks,
                        ranks + 1L,
                        choices.apply(call).rescale(size -> call.withBytes(size).lookupSize()));
            }
            table = table.overlay(RuleTable.of(owner, Map.of(like.collective(), blocks.build())));
        }
        return table;
    }
}
