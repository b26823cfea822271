package colltune.tune;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.fit.Crossover;
import colltune.fit.Estimate;
import colltune.fit.Profile;
import colltune.model.Grid;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.store.Json;
import colltune.store.Summary;
import colltune.verify.Verifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Puts the outcome of a run into words and figures. Speed-ups come from the verification where there was one. */
final class Summaries {
    private final Sets sets;
    private final Path folder;
    private final Predicate<Series> underHan;
    private final Map<Series, List<Verifier.Evidence>> evidence;
    private double worst = Double.POSITIVE_INFINITY;

    Summaries(Sets sets, Path folder, Predicate<Series> underHan) {
        this.sets = sets;
        this.folder = folder;
        this.underHan = underHan;
        this.evidence = sets.evidence().stream().collect(Collectors.groupingBy(Verifier.Evidence::series));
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
                                        set.usage(folder.resolve(name)))
                                : extra(
                                        name + "/",
                                        "for jobs with this many ranks on a host",
                                        set.table(),
                                        series -> name.equals(
                                                Sets.folder(series.shape().ppn())),
                                        set.usage(folder.resolve(name)))));
        RuleTable uniform = sets.assumed().contains(Assumption.UNIFORM_CALLS)
                ? RuleTable.EMPTY
                : sets.fit().needing(Assumption.UNIFORM_CALLS, sets.assumed());
        if (!uniform.isEmpty()) {
            extras.add(extra(
                    "--assume uniform-calls",
                    "if in every job " + Assumption.UNIFORM_CALLS.condition(),
                    sets.top().table().overlay(uniform),
                    _ -> true,
                    ""));
        }
        List<String> notes = new ArrayList<>(givenNotes);
        knownFaults().forEach(notes::add);
        sets.fit().data().faults().stream()
                .filter(fault -> givenNotes.stream()
                        .noneMatch(note ->
                                note.startsWith("Left out " + fault.series().collective() + " "
                                        + Catalog.label(
                                                fault.series().collective(),
                                                fault.choice().algorithm()) + ",")))
                .forEach(fault -> notes.add("Left out " + fault.fault() + "."));
        double speedup = Math.exp(results.stream()
                .mapToDouble(result -> Math.log(result.speedup()))
                .average()
                .orElse(0));
        return new Summary(
                Json.FORMAT,
                verified,
                sets.complete(),
                openMpi,
                sets.top().usage(folder),
                sets.top().table().ruleCount(),
                round(speedup),
                Double.isFinite(worst) ? round(worst) : 1,
                checks,
                results,
                extras,
                notes,
                cost);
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
        Grid span = new Grid(
                profile.sizes().first(),
                profile.sizes().last(),
                profile.curves().type());
        Steps<Choice> rules = sets.top().table().bySize(profile.call(0));
        List<Summary.Range> ranges = new ArrayList<>();
        double gain = 0;
        double octaves = 0;
        for (Steps.Step<Choice> rule : rules.steps()) {
            long from = span.first(rule);
            long to = rule.to() > span.max() ? span.max() : span.last(rule);
            if (from <= to) {
                double logRatio = rule.value().isDefault() ? 0 : logRatio(profile, rule);
                double width = Math.log((double) (to + span.type().bytes()) / Math.max(1, from));
                gain -= logRatio * width;
                octaves += width;
                ranges.add(new Summary.Range(
                        from,
                        to,
                        before(profile, from, to),
                        Catalog.describe(collective, rule.value()),
                        rule.value().algorithm(),
                        round(Math.exp(-logRatio))));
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
        return new Summary.Result(
                collective.toString(),
                series.shape().ranks(),
                series.shape().ppn(),
                round(Math.exp(octaves > 0 ? gain / octaves : 0)),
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

    private double logRatio(Profile profile, Steps.Step<Choice> rule) {
        List<Estimate> fresh = evidence.getOrDefault(profile.series(), List.of()).stream()
                .filter(each -> rule.contains(each.bytes()) && each.choice().equals(rule.value()))
                .map(Verifier.Evidence::estimate)
                .toList();
        List<Estimate> estimates = fresh.isEmpty()
                ? profile.sizes().subSet(rule.from(), rule.to()).stream()
                        .flatMap(size -> profile.estimate(size, rule.value()).stream())
                        .toList()
                : fresh;
        estimates.forEach(estimate -> worst = Math.min(worst, estimate.speedup()));
        return estimates.stream().mapToDouble(Estimate::value).average().orElse(0);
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
        return underHan.test(profile.series()) ? "han" : names;
    }

    private Summary.Extra extra(
            String name, String condition, RuleTable table, Predicate<Series> applies, String deploy) {
        double sum = 0;
        double weights = 0;
        double best = 0;
        String bestAt = "";
        for (Profile profile :
                profiles().filter(each -> applies.test(each.series())).toList()) {
            for (long size : profile.sizes()) {
                Choice ours = table.lookup(profile.call(size));
                Choice top = sets.top().table().lookup(profile.call(size));
                double gain = ours.equals(top)
                        ? 0
                        : -profile.compare(size, ours, top).map(Estimate::value).orElse(0.0);
                double weight = Profile.weight(profile.sizes(), size);
                sum += gain * weight;
                weights += weight;
                if (gain > best) {
                    best = gain;
                    bestAt = profile.series() + ", " + Texts.size(size);
                }
            }
        }
        return new Summary.Extra(
                name,
                condition,
                table.except(sets.top().table()).ruleCount(),
                round(Math.exp(weights > 0 ? sum / weights : 0)),
                round(Math.exp(best)),
                bestAt,
                deploy);
    }

    private static double round(double value) {
        return Math.round(value * 1000) / 1000.0;
    }
}
