package colltune.tune;

import colltune.Mapping;
import colltune.decide.Deployed;
import colltune.execute.Executor;
import colltune.execute.Testbed;
import colltune.execute.Transport;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Progress;
import colltune.model.Rivals;
import colltune.model.Series;
import colltune.model.StagingArea;
import colltune.model.Texts;
import colltune.platform.CachedNumber;
import colltune.platform.InheritedRules;
import colltune.platform.Machine;
import colltune.platform.Preflight;
import colltune.report.RunPage;
import colltune.rules.Hardware;
import colltune.rules.McaSet;
import colltune.rules.Offers;
import colltune.scheduler.Allocation;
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
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Prepares a real cluster for a run, and makes the run in a folder. {@code tune}, a night of {@code nightly} and the
 * search for a fix in {@code investigate} all start here.
 *
 * <p>The constructor makes the quick checks, which already launch ranks. {@link #tune} then explores transports if
 * asked to, has {@link Tuning} find and prove the rules, and writes the sets and the summary. A night also uses the
 * session's launches and facts for its other steps, and may never tune.
 */
public final class Session implements AutoCloseable {
    /** The key in run.json's settings that marks a run whose default included rules which the cluster already had. */
    static final String SITE_RULES = "site rules";

    private final Machine machine;
    private final Progress progress;
    private final long seed;
    private final InheritedRules inheritance;
    private final Preflight preflight;
    private final Executor executor;

    /** What was observed before the run had a folder. */
    private final List<Observation> early = new ArrayList<>();

    /** A run that has ended. {@code unfinished} are the rank counts for which its budget was too short. */
    public record Outcome(RunInfo info, Summary summary, Sets sets, Set<Integer> unfinished) {
        /** Records in the run's folder and report what a night did with the run, such as promoting it. */
        public void note(Path folder, NightNote note) throws IOException {
            Disk.write(folder.resolve(NightNote.FILE), Json.pretty(note));
            Disk.write(
                    folder.resolve(RunFolder.REPORT),
                    RunPage.html(folder, info, summary, sets.fit(), sets.top().ruleFiles(), Optional.of(note)));
        }
    }

    /**
     * Runs the quick checks, and throws if the cluster cannot be tuned.
     *
     * @param ours recognises the rules files that this site has published. Any other rules file that jobs load today
     *     counts as part of the default
     */
    public Session(
            Machine machine, Settings settings, StagingArea staging, Predicate<Path> ours, long seed, Progress progress)
            throws IOException {
        this.machine = machine;
        this.progress = progress;
        this.seed = seed;
        settings.checkMemory(machine);
        progress.step("checking the installation");
        inheritance = InheritedRules.of(machine.installation(), ours);
        executor = new Executor(machine.cluster(), settings.grid().type(), seed);
        executor.journal().keepIn(early::add);
        try {
            preflight = Preflight.run(
                            machine, executor, settings.shapes(), settings.collectives(), staging, settings.budget())
                    .with(inheritance.rules());
        } catch (RuntimeException e) {
            executor.close();
            throw e;
        }
        preflight.warnings().forEach(warning -> progress.note("warning: " + warning.message()));
    }

    public Preflight preflight() {
        return preflight;
    }

    /**
     * Returns the facts about Open MPI and its transport that rules are tied to. A change in any fact voids the rules.
     */
    public Map<String, String> installation() {
        Map<String, String> installation = machine.identity();
        installation.put("pml", preflight.transport().pml());
        installation.put("btl within a host", preflight.transport().within());
        installation.put("btl between hosts", preflight.transport().between());
        // Only some installations have these two, and a key that is missing counts as not seen.
        preflight.transport().devices().ifPresent(devices -> installation.put(Transport.DEVICES, devices));
        preflight.testbed().survey().mapping().ifPresent(mapping -> installation.put(Mapping.KEY, mapping.toString()));
        return installation;
    }

    /** Returns the installation and hardware that a job must match for the generated scripts to give it a set. */
    public Offers.Origin origin() {
        Map<String, String> environment = machine.options().environment();
        return new Offers.Origin(
                machine.installation().release(),
                machine.installation().bin().resolve("ompi_info").toString(),
                new Hardware(
                        Allocation.partition(environment),
                        preflight.testbed().survey().processor(),
                        preflight.testbed().survey().network()),
                Allocation.isScheduled(environment),
                preflight.testbed().survey().mapping());
    }

    /** Ends any job that is still running. */
    @Override
    public void close() {
        executor.close();
    }

    /**
     * Returns the options that decide what is measured, and the launches' parameters. They are stored so that a resumed
     * run, or a later night, can tell whether earlier times still count.
     */
    public Map<String, String> describe(Settings part) {
        Map<String, String> described = part.describe();
        described.putAll(machine.describe());
        if (!inheritance.rules().isEmpty()) {
            String files =
                    preflight.testbed().platform().unchanged().ruleFiles().toString();
            described.put(SITE_RULES, "checksum " + Integer.toHexString(files.hashCode()));
        }
        return described;
    }

    /**
     * Makes a run of the settings that the session was checked for, or of a part of them. A folder that has
     * measurements is resumed. The deployed rules are the starting point only if they were measured under this run's
     * transport.
     *
     * <p>A complete run also stores its pace for {@code tune --dry-run}: its real time over the forecast time. A run
     * that was resumed, explored or had profiles stores none.
     */
    public Outcome tune(RunFolder folder, Settings settings, Deployed deployed) throws IOException {
        boolean resumed = Files.exists(folder.path().resolve(RunFolder.MEASUREMENTS));
        Outcome outcome = tuneAside(folder, settings, deployed);
        if (outcome.sets().complete()
                && !resumed
                && !settings.explore()
                && settings.grid().demand().isEven()) {
            CachedNumber.pace(machine)
                    .keep(executor.now()
                            / Forecast.of(
                                            settings.withBudget(Executor.NO_DEADLINE),
                                            preflight.testbed().platform(),
                                            preflight.transport(),
                                            CachedNumber.link(machine).value(),
                                            1)
                                    .seconds());
        }
        return outcome;
    }

    /**
     * Tunes without recording the pace for later forecasts. That suits a command which has spent time on other work
     * too.
     */
    public Outcome tuneAside(RunFolder folder, Settings settings, Deployed deployed) throws IOException {
        // Refuses a hopeless budget while the folder is still empty.
        var _ = new Schedule(preflight.testbed(), settings);
        RunInfo info = folder.begin(new RunInfo(
                        Json.FORMAT,
                        RunInfo.release(),
                        RunInfo.now(),
                        machine.installation().release(),
                        installation(),
                        origin().hardware(),
                        preflight.hosts(),
                        List.of(),
                        List.of(),
                        List.of(),
                        describe(settings),
                        seed)
                .withShapes(settings.shapes(), preflight.testbed()::hanLayout));
        JournalFiles files = folder.journal(settings.grid().type());
        Journal journal = files.journal();
        if (journal.nextLaunch() > 0) {
            progress.note("resuming after " + Texts.count(journal.nextLaunch(), "measuring launch"));
        }
        int first = journal.nextLaunch();
        early.forEach(seen -> journal.add(
                seen.inLaunch(first + seen.launch()), settings.grid().type()));
        executor.use(journal);
        RunNotes notes = new RunNotes();
        inheritance.notes().forEach(notes::warn);
        Estimate transportGain = Estimate.SAME;
        McaSet transport = files.transport().orElse(McaSet.EMPTY);
        // Once measuring has begun, its transport stays.
        if (settings.explore() && files.transport().isEmpty()) {
            // The sets race under the site's own rules.
            Testbed today = preflight
                    .testbed()
                    .with(folder.stage(preflight.testbed().platform().unchanged()));
            Exploration.Winners winners =
                    new Exploration(today, settings, progress).run(new Variants(machine, preflight).all(), notes::add);
            transport = winners.settings();
            transportGain = winners.gain();
            if (transport.isEmpty()) {
                notes.warn("--explore found no better transport settings. The report says how each did.");
            } else {
                notes.transport(transport, transportGain);
            }
        } else if (!transport.isEmpty()) {
            notes.warn("The set includes " + transport
                    + ", which won before the run was resumed. The speed-ups leave that gain out.");
        }
        files.measureUnder(transport);
        McaSet lowered = preflight.rivals().map(Rivals::lowered).orElse(McaSet.EMPTY);
        Testbed testbed = preflight.testbed().with(transport).with(lowered);
        boolean sameTransport = deployed.transport().with(lowered).equals(transport.with(lowered));
        Tuning tuning = new Tuning(
                testbed, settings, folder, sameTransport ? deployed : Deployed.NOTHING, info.seed(), progress);
        Sets sets = tuning.run(transport, preflight.rivals());
        // The folder's journal is about to be closed.
        executor.use(new Journal());
        notes.addAll(tuning.notes());
        notes.placement(testbed.survey());
        Disk.closedToOthers(folder.path())
                .ifPresent(closed ->
                        notes.warn("Other users cannot enter " + closed + ", so their jobs cannot read these files."));
        // The run may have measured more rank counts than it was asked to.
        RunInfo done = info.withShapes(
                Stream.concat(info.shapes().stream(), journal.series().stream().map(Series::shape))
                        .distinct()
                        .sorted()
                        .toList(),
                testbed::hanLayout);
        Summary.Cost cost =
                new Summary.Cost(Math.rint(executor.now() * 10) / 10, executor.launches(), executor.peakResidentKib());
        Summary summary =
                new Summaries(sets, folder, settings.jobMix(), transportGain).finish(done, origin(), true, notes, cost);
        return new Outcome(done, summary, sets, tuning.unfinished());
    }
}
