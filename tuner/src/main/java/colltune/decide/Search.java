package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Choice;
import colltune.model.Conditions;
import colltune.model.Observation;
import colltune.model.Phase;
import colltune.model.Series;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * The first timing step of a tuning run: it times forced algorithms against the default. The rules of all sets are then
 * fitted to these times, and verified in other launches.
 *
 * <p>One search covers the series of one {@link Phase}, a group of collectives that do not call each other, with a
 * {@link Race} for each series. Collectives that others call belong to earlier phases, so an algorithm's inner calls
 * obey the rules that the earlier phases have found.
 */
public final class Search implements Experiment {
    private final Lineup lineup;
    private final Conditions conditions;
    private final FitData fit;
    private final Phase phase;
    private final List<SetPlan> plans;
    private final Deployed deployed;
    private final Map<Series, BiFunction<Long, Choice, Entrant>> entrants = new HashMap<>();

    /**
     * The first launch of the round for which {@link #entrants} was made. The rules that inner calls obey are fitted
     * once a round, so that all algorithms of a launch are timed with the same rules.
     */
    private int roundStart = -1;

    /**
     * Makes the search of one phase.
     *
     * @param fit shared by all phases of a run. Each phase keeps its own series up to date in it
     * @param plans the sets to search for, with the top-level set first
     */
    public Search(Lineup lineup, FitData fit, Phase phase, List<SetPlan> plans, Deployed deployed) {
        this.lineup = lineup;
        this.conditions = lineup.conditions();
        this.fit = fit;
        this.phase = phase;
        this.plans = plans;
        this.deployed = deployed;
    }

    @Override
    public int leastRounds() {
        return Thresholds.FEW_LAUNCHES;
    }

    /** The search needs more requests than other experiments, since its opening asks for each large size by itself. */
    @Override
    public int mostRequests() {
        return 3 * Thresholds.MOST_REQUESTS;
    }

    private boolean isOwn(Series series) {
        return phase.has(series, conditions);
    }

    @Override
    public List<Timing> next(int since) {
        List<Series> own = conditions.series().stream().filter(this::isOwn).toList();
        if (own.isEmpty()) {
            return List.of();
        }
        if (since != roundStart) {
            roundStart = since;
            Proposer top = new Proposer(fit, plans.getFirst(), Proposer.SEARCHED);
            RuleTable base = deployed.set(SetPlan.TOP);
            Lineup.Whole inner = lineup.whole(top.propose(base, base, top.measured(this::isReached)));
            own.forEach(series -> entrants.put(series, lineup.forcing(inner, series)));
        }
        Map<Series, Race> races = new LinkedHashMap<>();
        own.forEach(series -> races.put(series, new Race(conditions, fit.look(series), fit.journal(), since)));
        List<Race> pastOpening = races.values().stream()
                .filter(race -> !race.open() && race.goesOn())
                .toList();
        Map<String, RuleTable> tables = new HashMap<>();
        for (SetPlan plan : pastOpening.isEmpty() ? List.<SetPlan>of() : plans) {
            Policy policy = fit.policy(plan);
            RuleTable base = deployed.base(plan, tables.getOrDefault(plan.parent(), RuleTable.EMPTY));
            RuleTable toBeat = base.overlay(deployed.rolledBack(plan.folder()));
            pastOpening.stream()
                    .filter(race -> plan.uses(race.series().shape()))
                    .forEach(race -> race.contend(policy, toBeat));
            // Refine the boundaries only from a series' second launch on, when the choices on both sides are timed
            // again.
            Proposer proposer = new Proposer(fit, plan, Proposer.SEARCHED);
            tables.put(
                    plan.folder(),
                    proposer.propose(
                            base,
                            toBeat,
                            proposer.measured(series -> races.containsKey(series)
                                    && races.get(series).hasHadALaunch())));

            proposer.boundaries()
                    .forEach((times, boundaries) -> pastOpening.stream()
                            .filter(race -> race.series().equals(times.series()))
                            .forEach(race -> boundaries.forEach(race::refine)));
        }
        List<Timing> timings = new ArrayList<>();
        races.forEach((series, race) -> race.wanted()
                .forEach((point, choices) -> Timing.of(
                                conditions,
                                Observation.SEARCH,
                                point,
                                choices.stream()
                                        .map(choice -> requireNonNull(entrants.get(series))
                                                .apply(point.bytes(), choice))
                                        .toList())
                        .ifPresent(timings::add)));
        return timings;
    }

    /** Whether the calls of this phase can lead to a call of this series, which then belongs to an earlier phase. */
    private boolean isReached(Series series) {
        return phase.collectives().stream()
                        .anyMatch(each ->
                                each.inner(conditions.platform().version()).contains(series.collective()))
                || (phase.underHan() && phase.collectives().contains(series.collective()) && !isOwn(series));
    }
}
