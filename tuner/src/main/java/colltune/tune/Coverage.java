package colltune.tune;

import colltune.algorithms.Collective;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.RuleTable;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The rank counts that a run has decided for one collective. All others keep the default.
 *
 * @param predicted those whose rules, or lack of any, come from the measured ones
 * @param checked the predicted counts at which that was verified
 */
public record Coverage(SortedSet<Integer> measured, SortedSet<Integer> predicted, SortedSet<Integer> checked) {
    Coverage(Collection<Integer> measured) {
        this(new TreeSet<>(measured), new TreeSet<>(), new TreeSet<>());
    }

    /** Without the counts at which a run's profiles do not use the collective. */
    Coverage of(Collective collective, Grid grid) {
        SortedSet<Integer> own = new TreeSet<>(measured);
        own.removeIf(ranks -> !grid.wants(new Series(collective, new Shape(ranks, 0))));
        return new Coverage(own, predicted, checked);
    }

    Coverage and(Coverage other) {
        Coverage both = new Coverage(measured);
        both.measured.addAll(other.measured);
        for (Coverage each : List.of(this, other)) {
            both.predicted.addAll(each.predicted);
            both.checked.addAll(each.checked);
        }
        both.predicted.removeAll(both.measured);
        return both;
    }

    /** As ranges of neighbouring counts that are alike. */
    public List<Summary.Covered> ranges(Collective collective, RuleTable table) {
        List<Summary.Covered> ranges = new ArrayList<>();
        for (int ranks :
                Stream.concat(measured.stream(), predicted.stream()).sorted().toList()) {
            boolean rules = table.hasRules(collective, ranks);
            boolean joins = !ranges.isEmpty()
                    && ranges.getLast().to() == ranks - 1
                    && ranges.getLast().measured() == measured.contains(ranks)
                    && ranges.getLast().rules() == rules;
            ranges.add(new Summary.Covered(
                    collective.toString(),
                    joins ? ranges.removeLast().from() : ranks,
                    ranks,
                    measured.contains(ranks),
                    rules));
        }
        return ranges;
    }
}
