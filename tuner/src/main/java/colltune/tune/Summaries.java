package colltune.tune;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.decide.Duel;
import colltune.decide.Gains;
import colltune.decide.Profile;
import colltune.decide.RivalContest;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Verdict;
import colltune.store.Json;
import colltune.store.Summary;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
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
                                sets.parts().contains(profile.series().shape())))
                .map(profile -> bySeries.of(profile, requireNonNull(spans.get(profile.series()))))
                .toList();
        Set<String> written = sets.optIn().keySet();
        List<Summary.Extra> extras = sets.plans().stream()
                .filter(plan -> written.contains(plan.folder())
                        || (!plan.isWritten() && !sets.added(plan.folder()).isEmpty()))
                .sorted(Comparator.comparing(plan -> !plan.isWritten()))
                .map(this::extra)
                .toList();
        List<String> notes = new ArrayList<>(givenNotes);
        knownFaults().forEach(notes::add);
        if (profiles()
                .anyMatch(profile -> profile.owner() == Owner.HAN
                        && profile.series().collective().has(Collective.Trait.REDUCES))) {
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
        asked.keySet().removeIf(series -> sets.parts().contains(series.shape()));
        Estimate gain = sets.rivals()
                .filter(contest -> !contest.rivalsStay())
                .map(contest -> contest.outcome().gain())
                .orElseGet(() -> sets.gains().mean(table, RuleTable.EMPTY, asked));
        if (!sets.parts().isEmpty()) {
            notes.add(
                    "The smaller communicators inside these jobs, such as han's, were tuned too. They do not count in the overall speed-up.");
        }
        List<Summary.Rival> rivals =
                sets.rivals().stream().map(Summaries::rival).toList();
        Optional<Summary.WorstPoint> worst = sets.worst().map(at -> worstPoint(at, rules));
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
                worst.map(Summary.WorstPoint::speedup).orElse(1.0),
                worst,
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
                sets.applications());
    }

    private static Summary.WorstPoint worstPoint(Selection.Worst worst, RuleList rules) {
        Series series = worst.point().series();
        return new Summary.WorstPoint(
                series.collective().toString(),
                series.shape().ranks(),
                series.shape().ppn(),
                worst.point().bytes(),
                worst.point().workload().style().toString(),
                rules.numberFor(worst.rule()),
                Texts.rounded(worst.estimate().speedup()));
    }

    private static Summary.Rival rival(RivalContest.Result contest) {
        Duel.Outcome outcome = contest.outcome();
        Estimate gain = outcome.gain();
        String objection = outcome.worst()
                .map(worst -> outcome.verdict() == Verdict.BROKEN
                        ? worst.point() + " fails without it"
                        : worst.point() + " takes "
                                + Texts.factor(1 / worst.estimate().speedup()) + " as long")
                .orElse(outcome.wins() ? "not all that it serves could be timed" : "that is no sure gain");
        return new Summary.Rival(
                contest.rivals().toString(),
                contest.rivals().served().stream().map(String::valueOf).toList(),
                !contest.rivalsStay(),
                Texts.rounded(gain.speedup()),
                Texts.rounded(gain.speedupLow()),
                Texts.rounded(gain.speedupHigh()),
                contest.rivalsStay() ? objection : "");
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

    /** What a set adds to its parent. */
    private Summary.Extra extra(SetPlan plan) {
        String name = plan.folder();
        Map<Series, Grid> served = new TreeMap<>(spans);
        served.keySet()
                .removeIf(series -> sets.parts().contains(series.shape())
                        || (plan.ppn() > 0 && series.shape().ppn() != plan.ppn()));
        RuleTable table = sets.table(name);
        RuleTable parent = sets.table(plan.parent());
        Estimate gain = sets.gains().mean(table, parent, served);
        // The lower end of the interval picks the best point, or the luckiest would be shown.
        Optional<Gains.At> best = sets.gains()
                .points(
                        table,
                        parent,
                        spans.keySet().stream()
                                .filter(series -> plan.uses(series.shape()))
                                .toList())
                .filter(at -> at.estimate().value() < 0)
                .min(Comparator.comparingDouble(at -> at.estimate().bound(2)));
        return new Summary.Extra(
                Sets.label(name),
                (plan.isWritten() ? "for jobs" : "if in every job")
                        + (plan.ppn() > 0 ? " with this many ranks on a host" : "")
                        + SetPlan.condition(name)
                                .map(each -> (plan.isWritten() ? " in which " : " ") + each.condition())
                                .orElse(""),
                sets.added(name).ruleCount(),
                new RuleList(sets.added(name), sets.top().target()).all(),
                Texts.rounded(gain.speedup()),
                Texts.rounded(gain.speedupLow()),
                Texts.rounded(gain.speedupHigh()),
                best.map(at -> Texts.rounded(at.estimate().speedup())).orElse(1.0),
                best.map(at -> at.series() + ", " + Texts.size(at.bytes())).orElse(""),
                plan.isWritten() ? sets.top().with(table).usage(folder.resolve(name)) : "",
                plan.isWritten() ? sets.deployFor(name) : "");
    }
}
