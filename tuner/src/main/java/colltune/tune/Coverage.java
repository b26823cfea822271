package colltune.tune;

import static java.util.stream.Collectors.groupingBy;

import colltune.algorithms.Collective;
import colltune.decide.FitData;
import colltune.model.Shape;
import colltune.rules.RuleTable;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The rank counts for which a run or a fit has decided on one collective's rules. All other rank counts keep the
 * default. The summary lists the coverage, so that a user can tell a rank count where the default won from one that was
 * never looked at.
 *
 * @param predicted the rank counts whose rules, or lack of rules, were predicted from the measured counts
 */
public record Coverage(Set<Integer> measured, Set<Integer> predicted) {
    /**
     * Returns the coverage of each collective. A rank count counts as measured if each of its layouts has times, and
     * still fits on the hosts that were not left out.
     */
    static Map<Collective, Coverage> of(
            FitData fit, Predicate<Shape> fits, Function<Collective, Set<Integer>> predicted) {
        Map<Collective, Coverage> all = new TreeMap<>();
        fit.allTimes().stream()
                .collect(groupingBy(
                        times -> times.series().collective(),
                        groupingBy(times -> times.series().shape().ranks())))
                .forEach((collective, counts) -> {
                    Set<Integer> between = new TreeSet<>(predicted.apply(collective));
                    between.removeAll(counts.keySet());
                    counts.values()
                            .removeIf(layouts -> layouts.stream()
                                    .anyMatch(each -> each.sizes().isEmpty()
                                            || !fits.test(each.series().shape())));
                    all.put(collective, new Coverage(counts.keySet(), between));
                });
        return all;
    }

    /**
     * Returns the rank counts as ranges. Consecutive counts share a range if they agree in being measured and in having
     * rules.
     */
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
