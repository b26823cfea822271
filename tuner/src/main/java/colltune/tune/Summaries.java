package colltune.tune;

import colltune.decide.Gains;
import colltune.decide.RivalContest;
import colltune.decide.SearchTimes;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.model.Grid;
import colltune.model.JobMix;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.report.RunPage;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Offers;
import colltune.rules.Preload;
import colltune.rules.RuleTable;
import colltune.rules.Shell;
import colltune.stats.Estimate;
import colltune.store.Json;
import colltune.store.RuleList;
import colltune.store.RunFolder;
import colltune.store.RunInfo;
import colltune.store.Summary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The last step of a run or a fit: puts its sets into words and figures, and finishes its folder. It writes the sets
 * with their scripts, the HTML report and summary.json, which marks the folder as finished. The terminal's text is made
 * from the returned summary. Nothing is timed here, and no rule changes.
 */
final class Summaries {
    private final Sets sets;
    private final RunFolder folder;
    private final Estimate transportGain;
    private final List<SearchTimes> measured;
    private final Optional<JobMix.Served> served;

    /** The sizes that were measured in each series that the user asked for. */
    private final Map<Series, Grid> asked = new TreeMap<>();

    /**
     * Prepares the summary. {@code transportGain} is the gain of the settings that {@code --explore} found. All other
     * times were taken under those settings, so the overall speed-up adds this gain to the rules' gain.
     */
    Summaries(Sets sets, RunFolder folder, JobMix jobs, Estimate transportGain) {
        this.transportGain = transportGain;
        served = jobs.servedBy(sets.audiences().values());
        this.sets = sets;
        this.folder = folder;
        measured = sets.fit().allTimes().stream()
                .filter(times -> !times.sizes().isEmpty())
                .toList();
        measured.stream()
                .filter(times -> !sets.parts().contains(times.series().shape()))
                .forEach(times -> asked.put(times.series(), SeriesResults.span(times)));
    }

    /** Writes the sets, the report and the summary. */
    Summary finish(RunInfo info, Offers.Origin origin, boolean verified, RunNotes notes, Summary.Cost cost)
            throws IOException {
        notes.knownFaults(sets.fit().platform(), measured);
        notes.linearFallbacks(sets.top());
        notes.libnbc(sets, measured);
        notes.seenFaults(sets.fit().journal());
        List<Integer> untimed = sets.fit().allTimes().stream()
                .filter(times -> times.sizes().isEmpty())
                .map(times -> times.series().shape().ranks())
                .distinct()
                .sorted()
                .toList();
        // A fit has its own warning about times that its input lacks.
        if (verified && !untimed.isEmpty()) {
            notes.warn(
                    "The run ended before it had usable times for all collectives and layouts of " + Texts.list(untimed)
                            + " ranks. A collective or layout without times keeps Open MPI's default, and does not count in the speed-up.");
        }
        if (!sets.parts().isEmpty()) {
            notes.add(
                    "The smaller communicators inside these jobs, such as han's, were tuned too. They do not count in the overall speed-up.");
        }
        Summary summary = summary(verified, info.openMpi(), notes, cost);
        folder.write(sets.offers(origin));
        folder.finish(
                info,
                summary,
                RunPage.html(
                        folder.path(), info, summary, sets.fit(), sets.top().ruleFiles(), Optional.empty()));
        return summary;
    }

    private Summary summary(boolean verified, String openMpi, RunNotes notes, Summary.Cost cost) {
        RuleList rules = new RuleList(sets.top().table(), sets.top().target());
        SeriesResults bySeries = new SeriesResults(sets, rules);
        List<Summary.Result> results = measured.stream()
                .map(bySeries::of)
                .sorted(Comparator.comparing(
                                (Summary.Result result) -> result.series().collective())
                        .thenComparing(Summary.Result::step))
                .toList();
        Set<String> written = sets.optIn().keySet();
        List<Summary.Extra> extras = sets.plans().stream()
                .filter(plan -> written.contains(plan.folder()))
                .map(this::extra)
                .toList();
        RuleTable table = sets.top().table();
        Estimate gain = sets.rivals()
                .filter(contest -> !contest.rivalsStay())
                .map(contest -> contest.outcome().gain())
                .orElseGet(() -> sets.gains().mean(table, RuleTable.EMPTY, asked))
                .plus(transportGain);
        Optional<Summary.WorstPoint> worst = sets.worst().map(at -> worstPoint(at, rules));
        return new Summary(
                Json.FORMAT,
                verified,
                sets.complete(),
                openMpi,
                sets.top().site().isEmpty() ? Summary.STOCK : "the site's own rules",
                sets.top().variables().with(sets.top().transport()).values(),
                sets.top().usage(folder.path()),
                sets.deployFor(""),
                sets.layoutIsUnknown() ? "" : Deployment.sourcing(folder.path()),
                table.ruleCount(),
                Texts.rounded(gain.speedup()),
                Texts.rounded(gain.speedupLow()),
                Texts.rounded(gain.speedupHigh()),
                worst.map(Summary.WorstPoint::speedup).orElse(1.0),
                worst,
                notes.checks(),
                sets.coverage().entrySet().stream()
                        .flatMap(own -> own.getValue().ranges(own.getKey(), table).stream())
                        .toList(),
                rules.all(),
                results,
                extras,
                sets.rivals().stream().map(Summaries::rival).toList(),
                notes.all(),
                Optional.of(notes.warnings()),
                cost,
                sets.applications(),
                served.map(JobMix.Served::share),
                served.map(JobMix.Served::largestUnserved));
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
                Texts.rounded(worst.estimate().speedup()),
                Optional.of(Texts.rounded(worst.defaultUsec())).filter(Double::isFinite));
    }

    private static Summary.Rival rival(RivalContest.Result contest) {
        Estimate gain = contest.outcome().gain();
        return new Summary.Rival(
                contest.rivals().toString(),
                contest.rivals().served().stream().map(String::valueOf).toList(),
                !contest.rivalsStay(),
                Texts.rounded(gain.speedup()),
                Texts.rounded(gain.speedupLow()),
                Texts.rounded(gain.speedupHigh()),
                contest.rivalsStay() ? contest.objection() : "");
    }

    /** Describes what a set other than the top-level set gains over its parent. */
    private Summary.Extra extra(SetPlan plan) {
        String name = plan.folder();
        Map<Series, Grid> own = new TreeMap<>(asked);
        own.keySet().removeIf(series -> plan.ppn() > 0 && series.shape().ppn() != plan.ppn());
        RuleTable table = sets.table(name);
        RuleTable parent = sets.table(plan.parent());
        Estimate gain = sets.gains().mean(table, parent, own);
        // The best point is the one with the highest sure gain. By its estimate alone, the luckiest point would win.
        Optional<Gains.At> best = sets.gains()
                .points(
                        table,
                        parent,
                        measured.stream()
                                .map(SearchTimes::series)
                                .filter(series -> plan.uses(series.shape()))
                                .toList())
                .filter(at -> at.estimate().value() < 0)
                .min(Comparator.comparingDouble(at -> at.estimate().bound(2)));
        return new Summary.Extra(
                Sets.label(name),
                (plan.isGuarded() ? "with the guard, for all jobs" : "for jobs")
                        + (plan.ppn() > 0 ? " with this many ranks on a host" : "")
                        + SetPlan.condition(name)
                                .map(each -> " in which " + each.condition())
                                .orElse(""),
                sets.added(name).ruleCount(),
                new RuleList(sets.added(name), sets.top().target()).all(),
                Texts.rounded(gain.speedup()),
                Texts.rounded(gain.speedupLow()),
                Texts.rounded(gain.speedupHigh()),
                best.map(at -> Texts.rounded(at.estimate().speedup())).orElse(1.0),
                best.map(at -> at.series().collective() + ", " + at.series().shape() + ", " + Texts.size(at.bytes()))
                        .orElse(""),
                usage(plan),
                sets.deployFor(name));
    }

    /**
     * Returns the line that loads a set. If the layouts are not known, env.sh serves no job, so a guarded set's line
     * names start-rank, the script that preloads the guard.
     */
    private String usage(SetPlan plan) {
        Path place = folder.path().resolve(plan.folder());
        if (!plan.isGuarded()) {
            return sets.top().with(sets.table(plan.folder())).usage(place);
        }
        return sets.audience(plan.folder()).equals(Audience.NOBODY)
                ? sets.top().usage(place) + " "
                        + Shell.quote(place.resolve(Preload.AGENT).toString()) + " PROGRAM"
                : Deployment.sourcing(place);
    }
}
