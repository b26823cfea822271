package colltune.decide;

import colltune.algorithms.Choice;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Point;
import colltune.model.Router;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * Times only the default, at the run's usual message sizes and in the way that the search does. A night does this for
 * the series that are not due to be tuned, beside its check of the deployed rules. The night compares the times with
 * those of earlier nights: drift is reported, and makes the collective due to be tuned again.
 */
public final class Baseline implements Experiment {
    private static final String PURPOSE = "baseline";

    private final Conditions conditions;
    private final EvidenceCache cache;
    private final Map<Series, BiFunction<Long, Choice, Entrant>> entrantsBySeries = new LinkedHashMap<>();

    /**
     * Prepares to time the default in these series. Where its algorithm calls other collectives, those inner calls obey
     * the deployed rules.
     */
    public Baseline(Lineup lineup, EvidenceCache cache, RuleTable deployed, List<Series> series) {
        this.conditions = lineup.conditions();
        this.cache = cache;
        Lineup.Whole whole = lineup.whole(deployed);
        series.forEach(each -> entrantsBySeries.put(each, lineup.forcing(whole, each)));
    }

    @Override
    public int leastRounds() {
        return Thresholds.FEW_LAUNCHES;
    }

    @Override
    public List<Timing> next(int since) {
        List<Timing> timings = new ArrayList<>();
        entrantsBySeries.forEach((series, entrants) -> {
            if (cache.of(PURPOSE, Workload.plain(series)).launchesBefore(since) < Thresholds.FEW_LAUNCHES) {
                conditions
                        .grid()
                        .sizes(series)
                        .forEach(size -> Timing.of(
                                        conditions,
                                        PURPOSE,
                                        Point.of(series, Style.PLAIN, size),
                                        List.of(entrants.apply(size, Choice.DEFAULT)))
                                .ifPresent(timings::add));
            }
        });
        return timings;
    }

    /** Returns the default's times in each series, in the form that the search's times have. */
    public List<SearchTimes> allTimes() {
        Router standard = conditions.platform().standard();
        return entrantsBySeries.keySet().stream()
                .map(series -> new SearchTimes(
                        series,
                        conditions.owner(series),
                        standard,
                        conditions.platform().version(),
                        Demand.EVEN,
                        style -> cache.of(PURPOSE, new Workload(series, style))))
                .toList();
    }
}
