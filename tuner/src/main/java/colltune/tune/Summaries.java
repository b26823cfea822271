package colltune.tune;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.decide.Gains;
import colltune.decide.Profile;
import colltune.decide.RivalContest;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.store.Json;
import colltune.store.Summary;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Puts the outcome of a run into words and figures. */
final class Summaries {
    private final Sets sets;
    private final Path folder;

    /** The sizes that were measured in each series. */
    private final Map<Series, Grid> spans = new TreeMap<>();

    Summaries(Sets sets, Path folder) {
        this.sets = sets;
        this.folder = folder;
        profiles()
                .forEach(profile -> spans.put(
                        profile.series(),
                        new Grid(profile.sizes().first(), profile.sizes().last(), profile.type())));
    }

    Summary of(boolean verified, String openMpi, List<String> checks, List<String> givenNotes, Summary.Cost cost) {
        RuleList rules = new RuleList(sets.top().table(), sets.top().target());
        SeriesResults bySeries = new SeriesResults(sets, rules);
        List<Summary.Result> results = profiles()
                .sorted(Comparator.comparing(
                                (Profile profile) -> profile.series().collective())
                        .thenComparing(profile ->
                                sets.steps().contains(profile.series().shape())))
                .map(profile -> bySeries.of(profile, requireNonNull(spans.get(profile.series()))))
                .toList();
        List<Summary.Extra> extras = new ArrayList<>();
        sets.optIn()
                .forEach((name, set) -> extras.add(
                        name.equals(Sets.COMMUTATIVE)
                                ? extra(
                                        name + "/",
                                        "for jobs in which " + Assumption.COMMUTATIVE.condition(),
                                        set.table(),
                                        _ -> true,
                                        set.usage(folder.resolve(name)),
                                        sets.deployFor(name))
                                : extra(
                                        name + "/",
                                        "for jobs with this many ranks on a host",
                                        set.table(),
                                        series -> Sets.serves(name, series.shape()),
                                        set.usage(folder.resolve(name)),
                                        sets.deployFor(name))));
        if (!sets.withheld().isEmpty()) {
            extras.add(extra(
                    "--assume uniform-calls",
                    "if in every job " + Assumption.UNIFORM_CALLS.condition(),
                    sets.top().table().overlay(sets.withheld()),
                    _ -> true,
                    "",
                    ""));
        }
        List<String> notes = new ArrayList<>(givenNotes);
        knownFaults().forEach(notes::add);
        if (profiles()
                .anyMatch(profile ->
                        profile.underHan() && profile.series().collective().has(Collective.Trait.REDUCES))) {
            notes.add(
                    "han's own pipeline can corrupt reductions on datatypes whose lower bound is not 0. That is so with or without this set, wherever it keeps the default.");
        }
        Journal journal = sets.fit().journal();
        // A fault in a legal call has a note already, which names the call.
        journal.faults().stream()
                .filter(fault -> givenNotes.stream()
                        .noneMatch(note -> note.startsWith("Left out " + fault.collective() + " "
                                + Catalog.label(
                                        fault.collective(),
                                        fault.candidate().forced().algorithm()) + ",")))
                .forEach(fault -> notes.add("Left out " + fault.fault() + "."));
        List<Observation> flukes = journal.interruptions().stream()
                .filter(each ->
                        !journal.bars(each.collective(), each.candidate().forced()))
                .toList();
        if (!flukes.isEmpty()) {
            notes.add(
                    Texts.count(flukes.size(), "launch") + " crashed or hung with no algorithm to blame, the first in "
                            + flukes.getFirst().point() + ". Check the hosts.");
        }
        RuleTable table = sets.top().table();
        Map<Series, Grid> asked = new TreeMap<>(spans);
        asked.keySet().removeIf(series -> sets.steps().contains(series.shape()));
        Estimate gain = sets.rivals()
                .filter(contest -> contest.objection().isEmpty())
                .map(RivalContest.Result::gain)
                .orElseGet(() -> sets.gains().overall(table, asked));
        if (!sets.steps().isEmpty()) {
            notes.add("The communicators of han's steps were tuned too. They do not count in the overall speed-up.");
        }
        sets.gains()
                .throughSteps(asked.keySet())
                .ifPresent(steps -> notes.add("han's default obeys the rules for its steps. That makes "
                        + Texts.factor(steps.speedup(), steps.speedupLow(), steps.speedupHigh())
                        + " of the overall speed-up, and the gains of single ranges come on top of it."));
        List<Summary.Rival> rivals = sets.rivals().stream()
                .map(contest -> new Summary.Rival(
                        contest.rivals().toString(),
                        contest.rivals().served().stream().map(String::valueOf).toList(),
                        contest.objection().isEmpty(),
                        Texts.rounded(contest.gain().speedup()),
                        Texts.rounded(contest.gain().speedupLow()),
                        Texts.rounded(contest.gain().speedupHigh()),
                        contest.objection().map(RivalContest.Objection::text).orElse("")))
                .toList();
        double worst = sets.gains()
                .points(table, RuleTable.EMPTY, spans)
                .mapToDouble(at -> at.estimate().speedup())
                .min()
                .orElse(1);
        return new Summary(
                Json.FORMAT,
                verified,
                sets.complete(),
                openMpi,
                sets.top().site().isEmpty() ? Summary.STOCK : "the site's own rules",
                sets.top().variables().with(sets.top().transport()).values(),
                sets.top().usage(folder),
                sets.deployFor(""),
                sets.layoutIsUnknown() ? "" : Deployment.sourcing(folder),
                sets.top().table().ruleCount(),
                Texts.rounded(gain.speedup()),
                Texts.rounded(gain.speedupLow()),
                Texts.rounded(gain.speedupHigh()),
                Texts.rounded(worst),
                checks,
                sets.coverage().entrySet().stream()
                        .flatMap(own -> own.getValue().ranges(own.getKey(), table).stream())
                        .toList(),
                rules.all(),
                results,
                extras,
                rivals,
                notes,
                cost,
                List.of());
    }

    private Stream<String> knownFaults() {
        Platform platform = sets.fit().platform();
        return profiles()
                .map(profile -> profile.series().collective())
                .distinct()
                .flatMap(collective -> platform.algorithms(collective).stream()
                        .flatMap(algorithm -> platform.faults().stream()
                                .filter(fault -> fault.strikes(
                                        collective, algorithm.forced().with(Parameter.SEGSIZE, 1)))
                                .map(fault -> "Left out " + collective + " " + Catalog.label(collective, algorithm.id())
                                        + ", which in Open MPI " + platform.version() + " " + fault.effect() + ".")));
    }

    private Stream<Profile> profiles() {
        return sets.fit().profiles().stream().filter(profile -> !profile.sizes().isEmpty());
    }

    private Summary.Extra extra(
            String name,
            String condition,
            RuleTable table,
            Predicate<Series> applies,
            String deploy,
            String deployFor) {
        Map<Series, Grid> served = new TreeMap<>(spans);
        served.keySet().removeIf(applies.negate());
        RuleTable top = sets.top().table();
        Estimate gain = sets.gains().mean(table, top, served);
        // The lower end of the interval picks the best point, or the luckiest would be shown.
        Optional<Gains.At> best = sets.gains()
                .points(table, top, served)
                .filter(at -> at.estimate().value() < 0)
                .min(Comparator.comparingDouble(at -> at.estimate().bound(2)));
        return new Summary.Extra(
                name,
                condition,
                table.except(top).ruleCount(),
                new RuleList(table.except(top), sets.top().target()).all(),
                Texts.rounded(gain.speedup()),
                Texts.rounded(gain.speedupLow()),
                Texts.rounded(gain.speedupHigh()),
                best.map(at -> Texts.rounded(at.estimate().speedup())).orElse(1.0),
                best.map(at -> at.series() + ", " + Texts.size(at.bytes())).orElse(""),
                deploy,
                deployFor);
    }
}
