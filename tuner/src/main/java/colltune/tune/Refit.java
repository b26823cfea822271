package colltune.tune;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.decide.FitData;
import colltune.decide.Gains;
import colltune.decide.Proposer;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.importer.Pool;
import colltune.model.Failure;
import colltune.model.JobMix;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.report.RunPage;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.stats.Estimate;
import colltune.store.Disk;
import colltune.store.JournalFiles;
import colltune.store.Json;
import colltune.store.NightNote;
import colltune.store.RunFolder;
import colltune.store.RunInfo;
import colltune.store.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Carries out {@code colltune fit}: fits rules to the times in run folders and CSV files, with no MPI, and writes a run
 * folder with the sets. Nothing is verified, so only measured rank counts get rules.
 *
 * <p>{@link #page} reads stored times in the same way to rebuild the report of any finished run. {@code colltune
 * report} needs that, and so does a site that has news about one of its runs.
 */
public final class Refit {
    private Refit() {}

    /** The version that the run folders among the inputs were measured on, if there are any. */
    public static Optional<Version> version(List<Path> inputs) throws IOException {
        return new Provenance(inputs).version();
    }

    public static Summary run(FitInput.Selection selection, Version target, Set<Assumption> assumed, RunFolder folder)
            throws IOException {
        long start = System.nanoTime();
        Provenance provenance = new Provenance(selection.paths());
        Path copy = Disk.draft(folder.path().resolve(RunFolder.MEASUREMENTS));
        try {
            FitInput input = FitInput.read(selection, copy);
            Platform platform = Platform.assumed(target);
            List<Shape> shapes = input.journal().series().stream()
                    .map(Series::shape)
                    .distinct()
                    .sorted()
                    .toList();
            RunInfo info = provenance.info(platform, shapes, assumed);
            input = input.withStandIns(copy, platform, info::owner);
            FitData fit = new FitData(input.journal(), platform, info::owner);
            Caveats caveats = new Caveats(fit, input);
            List<SetPlan> plans = new ArrayList<>(SetPlan.all(assumed, shapes, Shape::stated));
            Map<String, Audience> audiences =
                    provenance.audiences(plans.stream().map(SetPlan::folder).toList(), input.inTables());
            // A layout that only a communicator inside a larger job had is no job's.
            plans.removeIf(plan -> plan.ppn() > 0 && Audience.NOBODY.equals(audiences.get(plan.folder())));
            Sets sets = sets(fit, plans, audiences, caveats);
            RunNotes notes = new RunNotes();
            caveats.notes(sets, provenance.hasRuns()).forEach(notes::warn);
            var _ = folder.begin(info);
            Disk.publish(copy, folder.path().resolve(RunFolder.MEASUREMENTS));
            if (!input.styles().isEmpty()) {
                folder.write(input.styles());
            }
            Summary.Cost cost = new Summary.Cost(Math.rint((System.nanoTime() - start) / 1e8) / 10, 0, 0);
            return new Summaries(sets, folder, JobMix.UNKNOWN, Estimate.SAME)
                    .finish(info, provenance.origin(target), false, notes, cost);
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    /** The report of a finished run, from its files. */
    public static String page(Path folder, Optional<NightNote> night) throws IOException {
        if (!Files.exists(folder.resolve(RunFolder.SUMMARY))) {
            throw Failure.usage(folder
                    + (Files.exists(folder.resolve(RunFolder.INFO))
                            ? " is an unfinished run. Finish it with --resume, or fit what it has with 'colltune fit'"
                            : " is not a run folder, an investigation or a site"));
        }
        RunInfo info = Json.read(folder.resolve(RunFolder.INFO), RunInfo.class);
        Map<String, String> files = new LinkedHashMap<>();
        for (String name : List.of(Deployment.RULES, Deployment.HAN_RULES)) {
            if (Files.exists(folder.resolve(name))) {
                files.put(name, RulesFile.text(folder.resolve(name)));
            }
        }
        Platform platform = Platform.assumed(Version.parse(info.openMpi()));
        Summary summary = Json.read(folder.resolve(RunFolder.SUMMARY), Summary.class);
        Journal measured = Pool.read(folder.resolve(RunFolder.MEASUREMENTS), Datatype.INT);
        StandIns standIns = StandIns.of(measured, platform, info::owner);
        Journal journal = summary.verified() || standIns.series().isEmpty()
                ? measured
                : standIns.read(folder.resolve(RunFolder.MEASUREMENTS));
        JournalFiles.read(folder).stream()
                .filter(Observation::informsFits)
                .forEach(each -> journal.add(each, Datatype.INT));
        return RunPage.html(folder, info, summary, new FitData(journal, platform, info::owner), files, night);
    }

    /**
     * Proposes each set's rules on top of its parent's rules. The proposals are final, since no judge can time them.
     */
    private static Sets sets(FitData fit, List<SetPlan> plans, Map<String, Audience> audiences, Caveats caveats) {
        Proposer proposer = new Proposer(fit, plans.getFirst());
        RuleTable top = proposer.propose(RuleTable.EMPTY);
        Map<String, RuleTable> tables = new LinkedHashMap<>(Map.of(SetPlan.TOP, top));
        plans.stream()
                .skip(1)
                .forEach(plan -> tables.put(
                        plan.folder(), new Proposer(fit, plan).propose(requireNonNull(tables.get(plan.parent())))));
        Gains gains = Gains.fitted(fit);
        Optional<Selection.Worst> worst = fit.allTimes().stream()
                .filter(times -> !times.sizes().isEmpty())
                .flatMap(times -> gains.points(top, RuleTable.EMPTY, List.of(times.series()))
                        .map(at -> new Selection.Worst(
                                Point.of(at.series(), Style.PLAIN, at.bytes()),
                                at.estimate(),
                                Math.exp(times.at(at.bytes(), Choice.DEFAULT).median()),
                                times.call(at.bytes()))))
                .max(Comparator.comparingDouble(each -> each.estimate().value()));
        return new Sets(
                fit,
                plans,
                new Deployment(top, fit.platform().version()),
                new Selection.Outcome(tables, RuleTable.EMPTY, List.of(), proposer.crossovers()),
                audiences,
                gains,
                worst,
                Coverage.of(fit, _ -> true, _ -> Set.of()),
                Set.of(),
                Optional.empty(),
                List.of(),
                !top.isEmpty() || caveats.defaultsWon());
    }
}
