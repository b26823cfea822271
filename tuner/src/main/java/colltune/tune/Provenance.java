package colltune.tune;

import colltune.Mapping;
import colltune.algorithms.Assumption;
import colltune.algorithms.Version;
import colltune.decide.SetPlan;
import colltune.model.Failure;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.Audience;
import colltune.rules.Hardware;
import colltune.rules.Offers;
import colltune.rules.SetIndex;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.store.RunInfo;
import colltune.store.StoredSets;
import colltune.store.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Tracks the installation, hardware and layouts on which the inputs of a {@code fit} were measured. It reads them from
 * the run folders among the inputs, before any time is read, and refuses runs whose times cannot be pooled. The facts
 * go into the fit's run.json and into its scripts, which offer the fitted sets only to jobs that match.
 */
final class Provenance {
    /** The setting that names the inputs of a fit. */
    private static final String FITTED_FROM = "fitted from";

    /**
     * A run folder among the inputs.
     *
     * @param audiences the jobs that each of the run's sets is for, by subfolder; empty if the run is unfinished or of
     *     format 1
     */
    private record Run(RunInfo info, Offers.Origin origin, Map<String, Audience> audiences) {}

    private final List<Path> inputs;
    private final List<Run> runs = new ArrayList<>();

    /** The facts about Open MPI and its transport that the runs have recorded, such as the version and the pml. */
    private final Map<String, String> installation = new LinkedHashMap<>();

    private Hardware hardware = Hardware.UNKNOWN;

    /** Refuses runs whose times cannot be pooled. */
    Provenance(List<Path> inputs) throws IOException {
        this.inputs = inputs;
        for (Path input : inputs.stream().filter(Files::isDirectory).toList()) {
            if (!Files.exists(input.resolve(RunFolder.INFO))) {
                throw Failure.usage(input + " is not a run folder: it has no " + RunFolder.INFO
                        + ". Name the CSV files in it, or pass benchmark output through 'colltune import'");
            }
            StoredSets sets = new StoredSets(input);
            Run run = new Run(Json.read(input.resolve(RunFolder.INFO), RunInfo.class), sets.origin(), sets.audiences());
            refuseOtherBaseline(input, run.info);
            runs.add(run);
            List<String> changes = new ArrayList<>(RunInfo.installationChanges(installation, run.info.installation()));
            changes.addAll(hardware.differences(run.origin.hardware()));
            if (!changes.isEmpty()) {
                throw Failure.usage(input
                        + " was measured on another installation or other hardware than the runs before it, so their times cannot be pooled: "
                        + String.join("; ", changes));
            }
            hardware = hardware.completedBy(run.origin.hardware());
            run.info
                    .installation()
                    .forEach((fact, value) -> installation.merge(fact, value, (was, now) -> was.isEmpty() ? now : was));
        }
    }

    /**
     * Refuses a run that was measured against the cluster's own rules, or against a rival component such as hcoll. A
     * fit knows only Open MPI's built-in default, so its set would drop those rules, or leave the rival in charge.
     */
    private static void refuseOtherBaseline(Path run, RunInfo info) throws IOException {
        Path summary = run.resolve(RunFolder.SUMMARY);
        if (info.settings().containsKey(Session.SITE_RULES)
                || (Files.exists(summary)
                        && !Json.read(summary, Summary.class).rivals().isEmpty())) {
            throw Failure.usage(
                    run
                            + " was measured against the site's own rules or another component, which a fitted set cannot take into account. Use the run's own set, or tune again");
        }
    }

    boolean hasRuns() {
        return !runs.isEmpty();
    }

    /** The run.json of a fit of these shapes. */
    RunInfo info(Platform target, List<Shape> shapes, Set<Assumption> assumed) {
        String version = target.version().toString();
        RunInfo info = new RunInfo(
                Json.FORMAT,
                RunInfo.release(),
                RunInfo.now(),
                version,
                hasRuns() ? installation : Map.of("version", version),
                hardware,
                ofAllRuns(RunInfo::hosts),
                shapes,
                shapes.stream().filter(ofAllRuns(RunInfo::underHan)::contains).toList(),
                shapes.stream().filter(ofAllRuns(RunInfo::uneven)::contains).toList(),
                new TreeMap<>(Map.of(FITTED_FROM, Texts.list(inputs), "assume", Texts.list(assumed))),
                0);
        // CSV files do not say whether han ran, so assume that it ran wherever the target version's han would.
        return hasRuns()
                ? info
                : info.withShapes(
                        shapes,
                        shape -> Optional.of(shape.stated())
                                .filter(layout -> target.hanOutranksTuned() && layout.suitsHan()));
    }

    private <T> List<T> ofAllRuns(Function<RunInfo, List<T>> part) {
        return runs.stream()
                .flatMap(run -> part.apply(run.info).stream())
                .distinct()
                .toList();
    }

    /**
     * Returns the origin of the fitted sets. A fit for the Open MPI version that the runs had is tied to the runs'
     * installation, as the runs' own sets are.
     */
    Offers.Origin origin(Version target) {
        boolean scheduled = runs.stream().anyMatch(run -> run.origin.scheduled());
        Optional<Mapping> mapping =
                runs.stream().flatMap(run -> run.origin.mapping().stream()).findFirst();
        return runs.stream()
                .map(Run::origin)
                .filter(origin -> Version.parse(origin.release()).equals(target))
                .findFirst()
                .map(own -> new Offers.Origin(own.release(), own.ompiInfo(), hardware, scheduled, mapping))
                .orElseGet(() -> new Offers.Origin(target.toString(), "", hardware, scheduled, mapping));
    }

    /**
     * Returns the jobs that get each set, by subfolder. The sets that are not for one layout, such as the top-level
     * set, hold rules from all the input. So no job gets them if the layout of any input is not known.
     *
     * @param inTables the shapes of the inputs that are not runs
     */
    Map<String, Audience> audiences(Collection<String> optIn, Collection<Shape> inTables) {
        List<Map<String, Audience>> parts = new ArrayList<>();
        runs.forEach(run -> parts.add(ofRun(run, optIn)));
        if (!inTables.isEmpty()) {
            parts.add(ofShapes(inTables, optIn));
        }
        Map<String, Audience> all = new TreeMap<>();
        parts.forEach(part -> part.forEach((folder, audience) -> all.merge(folder, audience, Audience::union)));
        return parts.stream().anyMatch(part -> Audience.NOBODY.equals(part.get(SetPlan.TOP)))
                ? withTop(all, Audience.NOBODY)
                : all;
    }

    /** Returns the jobs for which one input run vouches, for the top-level set and each set in {@code optIn}. */
    private static Map<String, Audience> ofRun(Run run, Collection<String> optIn) {
        Audience top = run.audiences.getOrDefault(SetPlan.TOP, Audience.EVERYBODY);
        if (top.equals(Audience.EVERYBODY)) {
            // The run does not say which jobs its sets are for, so use the shapes in its run.json. One host there
            // proves nothing for an earlier fit, whose CSV inputs may come from other hosts.
            boolean oneHost =
                    run.info.hosts().size() == 1 && !run.info.settings().containsKey(FITTED_FROM);
            return ofShapes(
                    run.info.shapes().stream()
                            .map(shape -> oneHost && shape.ppn() == 0 ? new Shape(shape.ranks(), shape.ranks()) : shape)
                            .toList(),
                    optIn);
        }
        // A run's shapes include the communicators of han's steps, which were no jobs. Keep only the shapes that its
        // top-level set serves.
        Map<String, Audience> audiences = ofShapes(
                run.info.shapes().stream()
                        .filter(shape -> shape.ppn() > 0
                                && top.fits(shape.hosts(), shape.stated().perHost()))
                        .toList(),
                optIn);
        audiences.replaceAll(run.audiences::getOrDefault);
        return withTop(audiences, top);
    }

    /** Returns the audiences for jobs of these shapes. A shape with a ppn of 0 has an unknown layout. */
    private static Map<String, Audience> ofShapes(Collection<Shape> shapes, Collection<String> optIn) {
        List<Shape> known = shapes.stream().filter(shape -> shape.ppn() > 0).toList();
        Map<String, Audience> audiences =
                Sets.audiences(optIn, known, shape -> shape.stated().perHost());
        return known.size() < shapes.size() ? withTop(audiences, Audience.NOBODY) : audiences;
    }

    /** Returns a copy in which every set that is not for one layout has the audience {@code top}. */
    private static Map<String, Audience> withTop(Map<String, Audience> audiences, Audience top) {
        Map<String, Audience> changed = new TreeMap<>(audiences);
        changed.replaceAll((folder, own) -> SetIndex.layout(folder).isPresent() ? own : top);
        return changed;
    }

    /** The version that the runs were measured on, if there are any. */
    Optional<Version> version() {
        return runs.stream().findFirst().map(run -> Version.parse(run.info.openMpi()));
    }
}
