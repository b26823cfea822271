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
 * Gathers the times that the rules of all sets are fitted to, with forced algorithms, for the series of one phase. The further calls
 * of each algorithm obey the rules that the earlier phases have found.
 */
public final class Search implements Experiment {
    private final Lineup lineup;
    private final Conditions conditions;
    private final Fit fit;
    private final Phase phase;
    private final List<SetPlan> plans;
    private final Deployed deployed;
    private final Map<Series, BiFunction<Long, Choice, Entrant>> entrants = new HashMap<>();
    private int round = -1;

    /** The phases of a run share their fit, and each keeps its own series up to date in it. The top-level plan comes first. */
    public Search(Lineup lineup, Fit fit, Phase phase, List<SetPlan> plans, Deployed deployed) {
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

    /** The opening takes a request for each of its large sizes. */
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
        if (since != round) {
            round = since;
            Proposer top = new Proposer(fit, plans.getFirst(), Proposer.SEARCHED);
            RuleTable base = deployed.set(SetPlan.TOP);
            Lineup.Whole inner = lineup.whole(top.propose(base, base, top.measured(this::isReached)));
            own.forEach(series -> entrants.put(series, lineup.forcing(inner, series)));
        }
        Map<Series, Race> races = new LinkedHashMap<>();
        own.forEach(series -> races.put(series, new Race(conditions, fit.look(series), fit.journal(), since)));
        List<Race> opened = races.values().stream()
                .filter(race -> !race.open() && race.goesOn())
                .toList();
        Map<String, RuleTable> tables = new HashMap<>();
        for (SetPlan plan : opened.isEmpty() ? List.<SetPlan>of() : plans) {
            Policy policy = fit.policy(plan);
            RuleTable base = deployed.base(plan, tables.getOrDefault(plan.parent(), RuleTable.EMPTY));
            RuleTable toBeat = base.overlay(deployed.rolledBack(plan.folder()));
            opened.stream()
                    .filter(race -> plan.uses(race.series().shape()))
                    .forEach(race -> race.contend(policy, toBeat));
            // Boundaries are worth placing once the choices on both sides have had a second launch.
            Proposer proposer = new Proposer(fit, plan, Proposer.SEARCHED);
            tables.put(
                    plan.folder(),
                    proposer.propose(
                            base,
                            toBeat,
                            proposer.measured(series -> races.containsKey(series)
                                    && races.get(series).hasHadALaunch())));

            proposer.boundaries()
                    .forEach((profile, boundaries) -> opened.stream()
                            .filter(race -> race.series().equals(profile.series()))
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

    /** Whether this phase's calls can lead to a series of an earlier phase. */
    private boolean isReached(Series series) {
        return phase.collectives().stream()
                        .anyMatch(each ->
                                each.inner(conditions.platform().version()).contains(series.collective()))
                || (phase.underHan() && phase.collectives().contains(series.collective()) && !isOwn(series));
    }
}
