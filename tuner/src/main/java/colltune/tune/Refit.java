package colltune.tune;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Version;
import colltune.decide.Fit;
import colltune.decide.Gains;
import colltune.decide.Profile;
import colltune.decide.Proposer;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.importer.Pool;
import colltune.model.Failure;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.report.RunPage;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.stats.Thresholds;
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
import java.util.TreeMap;
import java.util.stream.Stream;

/** Fits rules to run folders and CSV files, with no MPI. Nothing is verified, so only measured rank counts get rules. */
public final class Refit {
    private static final String UNKNOWN_LAYOUT =
            "Not all of the input says how its ranks were spread over hosts, and a rule for one layout can slow another down."
                    + " So env.sh, the modules and the prolog offer the top-level set and commutative/ to no job; load their mca-params.conf yourself."
                    + " To state the layout, add a column ppn or nodes, or pass the file through 'colltune import --ppn N'."
                    + " On one host, N is the largest rank count.";

    private Refit() {}

    /** The version that the run folders among the inputs were measured on, if there are any. */
    public static Optional<Version> version(List<Path> inputs) throws IOException {
        return new Provenance(inputs).version();
    }

    /** A fit knows only Open MPI's own default, so its set would drop a site's rules, or leave a rival in charge. */
    private static void refuseOtherBaselines(List<Path> inputs) throws IOException {
        for (Path run : inputs.stream().filter(Files::isDirectory).toList()) {
            Path summary = run.resolve(RunFolder.SUMMARY);
            if (Json.read(run.resolve(RunFolder.INFO), RunInfo.class).settings().containsKey(Session.SITE_RULES)
                    || (Files.exists(summary)
                            && !Json.read(summary, Summary.class).rivals().isEmpty())) {
                throw Failure.usage(
                        run
                                + " was measured against the site's own rules or another component, which a fitted set cannot take into account. Use the run's own set, or tune again");
            }
        }
    }

    public static Summary run(FitInput.Selection selection, Version target, Set<Assumption> assumed, RunFolder folder)
            throws IOException {
        long start = System.nanoTime();
        Provenance provenance = new Provenance(selection.paths());
        List<RunInfo> runs = provenance.runs();
        Offers.Origin origin = provenance.origin(target);
        refuseOtherBaselines(selection.paths());
        Path copy = Disk.draft(folder.path().resolve(RunFolder.MEASUREMENTS));
        try {
            FitInput input = FitInput.read(selection, copy);
            List<String> notes = new ArrayList<>(input.notes());
            Journal journal = input.journal();
            Platform platform = Platform.assumed(target);

            List<Shape> shapes = journal.series().stream()
                    .map(Series::shape)
                    .distinct()
                    .sorted()
                    .toList();
            RunInfo info = new RunInfo(
                    Json.FORMAT,
                    RunInfo.release(),
                    RunInfo.now(),
                    target.toString(),
                    runs.isEmpty()
                            ? Map.of("version", target.toString())
                            : runs.getFirst().installation(),
                    origin.hardware(),
                    runs.stream()
                            .flatMap(run -> run.hosts().stream())
                            .distinct()
                            .toList(),
                    shapes,
                    shapes.stream()
                            .filter(shape ->
                                    runs.stream().anyMatch(run -> run.underHan().contains(shape)))
                            .toList(),
                    shapes.stream()
                            .filter(shape ->
                                    runs.stream().anyMatch(run -> run.uneven().contains(shape)))
                            .toList(),
                    new TreeMap<>(Map.of(
                            Provenance.FITTED_FROM, Texts.list(selection.paths()), "assume", Texts.list(assumed))),
                    0);
            if (runs.isEmpty()) {
                // A layout that a file only names is under han if the target's han would take it.
                info = info.withShapes(
                        shapes,
                        shape -> Optional.of(shape.stated())
                                .filter(layout -> platform.hanOutranksTuned() && layout.suitsHan()));
            }
            Fit fit = new Fit(journal, platform, info::owner);
            notes.addAll(requireDefaults(fit));
            Caveats caveats = new Caveats(fit, input.averaged());
            List<SetPlan> plans = SetPlan.all(assumed, shapes, Shape::stated);
            Map<String, Audience> audiences =
                    provenance.audiences(plans.stream().map(SetPlan::folder).toList(), input.inTables());
            // A layout that only a communicator inside a larger job had is no job's.
            Sets sets = sets(
                    fit,
                    plans.stream()
                            .filter(plan -> plan.ppn() == 0 || !Audience.NOBODY.equals(audiences.get(plan.folder())))
                            .toList(),
                    audiences,
                    caveats);
            if (sets.layoutIsUnknown()
                    && Stream.concat(Stream.of(sets.top()), sets.optIn().values().stream())
                            .anyMatch(Deployment::changesAnything)) {
                notes.addFirst(UNKNOWN_LAYOUT);
            }
            notes.addAll(caveats.notes(sets.top().table(), !runs.isEmpty()));
            sets.fit().profiles().stream()
                    .flatMap(profile -> profile.choices().stream()
                            .filter(choice -> HanChoices.isNumbered(choice)
                                    && !Catalog.exists(target, profile.series().collective(), choice))
                            .map(choice -> "Left out " + profile.series().collective() + " "
                                    + Catalog.label(profile.series().collective(), choice.algorithm())
                                    + ", which Open MPI " + target + " does not have."))
                    .distinct()
                    .forEach(notes::add);
            if (fit.profiles().stream()
                    .anyMatch(profile -> profile.sizes().stream()
                            .allMatch(
                                    size -> profile.times(size, Choice.DEFAULT).count() < Thresholds.LEAST_LAUNCHES))) {
                notes.add("Some series have fewer than three launches, so their rules had to win by a wider margin.");
            }
            Summary summary = new Summaries(sets, folder.path())
                    .of(
                            false,
                            info.openMpi(),
                            List.of(),
                            notes,
                            new Summary.Cost(Math.rint((System.nanoTime() - start) / 1e8) / 10, 0, 0));
            var _ = folder.begin(info);
            Disk.publish(copy, folder.path().resolve(RunFolder.MEASUREMENTS));
            if (!input.styles().isEmpty()) {
                folder.write(input.styles());
            }
            folder.write(sets.offers(origin));
            folder.finish(
                    info,
                    summary,
                    RunPage.html(info, summary, sets.fit(), sets.top().ruleFiles(), Optional.empty()));
            return summary;
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    /** The report of a finished run, from its files. */
    public static String page(Path folder) throws IOException {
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
        Journal journal = Pool.read(folder.resolve(RunFolder.MEASUREMENTS), Datatype.INT);
        JournalFiles.read(folder).stream()
                .filter(Observation::informsFits)
                .forEach(each -> journal.add(each, Datatype.INT));
        Fit fit = new Fit(journal, Platform.assumed(Version.parse(info.openMpi())), info::owner);
        return RunPage.html(
                info, Json.read(folder.resolve(RunFolder.SUMMARY), Summary.class), fit, files, NightNote.in(folder));
    }

    private static List<String> requireDefaults(Fit fit) {
        List<Series> lacking = fit.profiles().stream()
                .filter(profile -> profile.sizes().isEmpty())
                .map(Profile::series)
                .toList();
        if (fit.profiles().isEmpty()) {
            throw Failure.usage("the input has no measurements");
        }
        if (lacking.size() == fit.profiles().size()) {
            throw Failure.usage("times for the default are missing (algorithm 'default' or 0) for "
                    + lacking.stream().limit(5).map(String::valueOf).collect(joining("; "))
                    + ". A rule must beat the default, so run the benchmark with no algorithm forced too");
        }
        return lacking.stream()
                .map(series ->
                        "Times for the default are missing for " + series + ", so that rank count gets no rules.")
                .toList();
    }

    private static Sets sets(Fit fit, List<SetPlan> plans, Map<String, Audience> audiences, Caveats caveats) {
        Proposer proposer = new Proposer(fit, plans.getFirst());
        RuleTable top = proposer.propose(RuleTable.EMPTY);
        Map<String, RuleTable> tables = new LinkedHashMap<>(Map.of(SetPlan.TOP, top));
        plans.stream()
                .skip(1)
                .forEach(plan -> tables.put(
                        plan.folder(), new Proposer(fit, plan).propose(requireNonNull(tables.get(plan.parent())))));
        Gains gains = Gains.fitted(fit);
        Optional<Selection.Worst> worst = fit.profiles().stream()
                .filter(profile -> !profile.sizes().isEmpty())
                .flatMap(profile -> gains.points(top, RuleTable.EMPTY, List.of(profile.series()))
                        .map(at -> new Selection.Worst(
                                Point.of(at.series(), Style.PLAIN, at.bytes()),
                                at.estimate(),
                                profile.call(at.bytes()))))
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
