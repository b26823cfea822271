package colltune.tune;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.decide.Crossover;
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
import java.util.stream.LongStream;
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
        List<Summary.Result> results = profiles().map(this::result).toList();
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
                                        sets.audience(name).describe())
                                : extra(
                                        name + "/",
                                        "for jobs with this many ranks on a host",
                                        set.table(),
                                        series -> Sets.serves(name, series.shape()),
                                        set.usage(folder.resolve(name)),
                                        sets.audience(name).describe())));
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
                .orElseGet(() -> sets.gains().mean(table, RuleTable.EMPTY, asked));
        if (!sets.steps().isEmpty()) {
            notes.add("Also measured for han's steps, and not counted in the overall speed-up: "
                    + sets.steps().stream().sorted().map(String::valueOf).collect(joining("; ")) + ".");
        }
        List<Summary.Rival> rivals = sets.rivals().stream()
                .map(contest -> new Summary.Rival(
                        contest.rivals().toString(),
                        contest.rivals().served().stream().map(String::valueOf).toList(),
                        contest.objection().isEmpty(),
                        round(contest.gain().speedup()),
                        round(contest.gain().speedupLow()),
                        round(contest.gain().speedupHigh()),
                        contest.objection().orElse("")))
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
                sets.top().usage(folder),
                sets.audience("").describe(),
                Deployment.sourcing(folder),
                sets.top().table().ruleCount(),
                round(gain.speedup()),
                round(gain.speedupLow()),
                round(gain.speedupHigh()),
                round(worst),
                checks,
                sets.coverage().entrySet().stream()
                        .flatMap(own -> own.getValue().ranges(own.getKey(), table).stream())
                        .toList(),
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

    private Summary.Result result(Profile profile) {
        Series series = profile.series();
        Collective collective = series.collective();
        Grid span = requireNonNull(spans.get(series));
        Steps<Choice> rules = sets.top().table().bySize(profile.call(0));
        List<Summary.Range> ranges = new ArrayList<>();

        for (Steps.Step<Choice> rule : rules.steps()) {
            long from = span.first(rule);
            long to = rule.to() > span.max() ? span.max() : span.last(rule);
            if (from <= to) {
                Estimate gain = gain(series, new Grid(from, to, span.type()));
                ranges.add(new Summary.Range(
                        from,
                        to,
                        before(profile, from, to),
                        Catalog.describe(collective, rule.value()),
                        rule.value().algorithm(),
                        round(gain.speedup()),
                        round(gain.speedupLow()),
                        round(gain.speedupHigh())));
            }
        }
        List<Summary.Crossing> crossings = sets.crossovers().getOrDefault(series, List.of()).stream()
                .filter(crossover -> survives(crossover, rules))
                .map(c -> new Summary.Crossing(
                        Catalog.describe(collective, c.below()),
                        Catalog.describe(collective, c.above()),
                        c.bytes(),
                        c.low(),
                        c.high(),
                        c.kind().toString()))
                .toList();
        Estimate gain = gain(series, span);
        return new Summary.Result(
                collective.toString(),
                series.shape().ranks(),
                series.shape().ppn(),
                round(gain.speedup()),
                round(gain.speedupLow()),
                round(gain.speedupHigh()),
                ranges,
                crossings);
    }

    /** Whether the verified rules still have both choices near the crossover. */
    private static boolean survives(Crossover crossover, Steps<Choice> rules) {
        return Stream.of(crossover.below(), crossover.above())
                .allMatch(choice -> rules.steps().stream()
                        .anyMatch(rule -> rule.value().equals(choice)
                                && rule.from() <= 2 * crossover.high()
                                && rule.to() >= crossover.low() / 2));
    }

    private Estimate gain(Series series, Grid span) {
        return sets.gains().mean(sets.top().table(), RuleTable.EMPTY, Map.of(series, span));
    }

    private String before(Profile profile, long from, long to) {
        Collective collective = profile.series().collective();
        String names = LongStream.concat(
                        LongStream.of(from, to),
                        profile.switches().stream().mapToLong(at -> at).filter(at -> at > from && at <= to))
                .sorted()
                .mapToObj(size -> profile.builtIn(profile.call(size))
                        .map(choice -> Catalog.label(collective, choice.algorithm()))
                        .orElse("built-in"))
                .distinct()
                .collect(joining(", "));
        return profile.underHan() && sets.top().site().bySize(profile.call(0)).equals(RuleTable.FENCE) ? "han" : names;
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
                round(gain.speedup()),
                round(gain.speedupLow()),
                round(gain.speedupHigh()),
                best.map(at -> round(at.estimate().speedup())).orElse(1.0),
                best.map(at -> at.series() + ", " + Texts.size(at.bytes())).orElse(""),
                deploy,
                deployFor);
    }

    private static double round(double value) {
        return Math.round(value * 1000) / 1000.0;
    }
}
