package colltune.tune;

import static java.util.stream.Collectors.joining;

import colltune.execute.Runner;
import colltune.execute.Testbed;
import colltune.fit.Measurements;
import colltune.importer.Pool;
import colltune.importer.Row;
import colltune.model.Progress;
import colltune.model.StagingArea;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.platform.Preflight;
import colltune.report.RunPage;
import colltune.rules.McaSet;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.store.RunInfo;
import colltune.store.Summary;
import colltune.verify.Ledger;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One run on a real cluster: the quick checks, then tuning into a folder. */
public final class Session {
    private final Machine machine;
    private final Settings settings;
    private final Progress progress;
    private final long seed;
    private final Preflight preflight;

    /** A finished run. */
    public record Outcome(Summary summary, Sets sets) {}

    /** Runs the quick checks, and throws if the cluster cannot be tuned. */
    public Session(Machine machine, Settings settings, StagingArea staging, long seed, Progress progress) {
        this.machine = machine;
        this.settings = settings;
        this.progress = progress;
        this.seed = seed;
        machine.checkMemory(
                settings.collectives(), settings.shapes(), settings.grid().max());
        progress.step("checking the installation", 0);
        preflight = Preflight.run(
                machine,
                new Runner(machine.cluster(), settings.grid().type(), seed),
                settings.shapes(),
                settings.collectives(),
                staging,
                settings.budget());
        preflight.warnings().forEach(warning -> progress.note("warning: " + warning.message()));
    }

    public Preflight preflight() {
        return preflight;
    }

    /** What rules are tied to: a change in any of it makes them void. */
    public Map<String, String> installation() {
        Map<String, String> installation = machine.identity();
        installation.put("pml", preflight.transport().pml());
        installation.put("btl within a host", preflight.transport().within());
        installation.put("btl between hosts", preflight.transport().between());
        return installation;
    }

    public Outcome tune(RunFolder folder, double budget) throws IOException {
        // Refuses a hopeless budget while the folder is still empty.
        var _ = new Schedule(preflight.testbed(), settings.withBudget(budget));
        Map<String, String> described = settings.describe();
        described.putAll(machine.describe());
        RunInfo info = folder.begin(new RunInfo(
                Json.FORMAT,
                RunInfo.release(),
                RunInfo.now(),
                machine.installation().release(),
                installation(),
                preflight.hosts(),
                settings.shapes(),
                settings.shapes().stream().filter(preflight.testbed()::underHan).toList(),
                described,
                seed));
        Consumer<String> log = folder.measurementLog(Row.HEADER);
        Ledger ledger = folder.ledger();
        Measurements data = Pool.read(
                folder.path().resolve(RunFolder.MEASUREMENTS), settings.grid().type());
        if (data.nextLaunch() > 0) {
            progress.note("resuming after " + Texts.count(data.nextLaunch(), "measuring launch"));
        }

        // Once measuring has begun, the races get no more time: their record must give the same winner again.
        double exploring = settings.explore() ? 0.4 : 0;
        Exploration exploration =
                new Exploration(machine, preflight, settings.withBudget(data.nextLaunch() > 0 ? 0 : budget), ledger);
        McaSet transport = settings.explore() ? exploration.run(progress.part(0, exploring)) : McaSet.EMPTY;
        Testbed testbed = preflight.testbed().with(transport);
        Tuning tuning = new Tuning(
                testbed, settings.withBudget(budget), folder, ledger, info.seed(), progress.part(exploring, 1));
        String set = transport.values().entrySet().stream().map(String::valueOf).collect(joining(" "));
        Sets sets = tuning.run(
                data,
                measurement -> log.accept(
                        new Row(measurement, set, settings.grid().type().toString(), Row.SLOWEST).csv()),
                transport);

        List<String> notes = new ArrayList<>(exploration.notes());
        notes.addAll(tuning.notes());
        Disk.closedToOthers(folder.path())
                .ifPresent(closed ->
                        notes.add("Other users cannot enter " + closed + ", so their jobs cannot read these files."));
        Runner runner = testbed.runner();
        Summary summary = new Summaries(sets, folder.path(), testbed::underHan)
                .of(
                        true,
                        info.openMpi(),
                        tuning.checks(),
                        notes,
                        new Summary.Cost(
                                Math.rint(runner.now() * 10) / 10, runner.launches(), runner.peakResidentKib()));
        sets.write(folder);
        folder.finish(
                summary, RunPage.html(info, summary, sets.fit(), sets.top().ruleFiles()));
        return new Outcome(summary, sets);
    }
}
