package colltune.tune;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.decide.Deployed;
import colltune.decide.Gains;
import colltune.decide.SetPlan;
import colltune.launch.LaunchOptions;
import colltune.launch.Secrets;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.Preload;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.store.RunFolder;
import colltune.store.Spike;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tries to mend a spike that {@code investigate} has found with a set of rules. It makes an ordinary run, of one
 * collective at one rank count and layout, over the slow sizes only.
 *
 * <p>It runs late in a live investigation, and only if another algorithm has looked faster at the slow size. The fix
 * that it returns is a launch line for the user's job, which loads a set from the run's folder.
 *
 * @param folder the run's folder. It is deleted unless the run finds a fix
 * @param deadline the time by which the run must end, in seconds on the cluster's clock
 */
public record SpikeFix(Machine machine, Series series, Path folder, double deadline) {
    public static final String FOLDER = "fix";

    /** Returns the fix, if some set is clearly faster at the timed size that is nearest to {@code slow}. */
    public Optional<Spike.Fix> find(Grid range, long slow, Progress progress) throws IOException {
        Shape shape = series.shape();
        // Without a stated layout the launcher places the ranks, as it did for the investigation.
        boolean placed = shape.ppn() == 0;
        Layouts layouts = new Layouts(
                machine.allocation(),
                placed ? List.of() : List.of(shape.ppn()),
                placed,
                machine.options().oversubscribe());
        Settings settings =
                new Settings(List.of(series.collective()), List.of(shape), layouts, range, Set.of(), false, deadline);
        Optional<Spike.Fix> fix = Optional.empty();
        try (RunFolder run = RunFolder.open(folder, false);
                Session session = new Session(machine, settings, run, _ -> false, new Random().nextLong(), progress)) {
            fix = best(session.tuneAside(run, settings, Deployed.NOTHING).sets(), slow, run.path());
            return fix;
        } finally {
            if (fix.isEmpty() && RunFolder.isRun(folder)) {
                RunFolder.delete(folder);
            }
        }
    }

    /**
     * Chooses between the top-level set and the guarded set. The top-level set needs no preloading, so it is preferred
     * if it saves nearly as much time. A speed-up of 4x saves 1 - 1/4 of the time.
     */
    private Optional<Spike.Fix> best(Sets sets, long slow, Path top) {
        return Stream.of(SetPlan.TOP, SetPlan.GUARDED)
                .flatMap(name -> sets
                        .gains()
                        .points(sets.table(name), RuleTable.EMPTY, List.of(series))
                        .min(Comparator.comparingDouble(at -> Math.abs(Math.log((at.bytes() + 1.0) / (slow + 1.0)))))
                        .filter(at -> at.estimate().speedup() >= Thresholds.FIX_HELPS
                                && !choice(sets, name, slow).isDefault())
                        .map(at -> fix(sets, name, at, top))
                        .stream())
                .reduce((plain, guarded) ->
                        1 - 1 / plain.gain() >= Thresholds.NEARLY_AS_GOOD * (1 - 1 / guarded.gain()) ? plain : guarded);
    }

    private Steps<Choice> bySize(Sets sets, String name) {
        return sets.table(name).bySize(sets.fit().timesOf(series).orElseThrow().call(0));
    }

    private Choice choice(Sets sets, String name, long bytes) {
        return bySize(sets, name).at(bytes);
    }

    private Spike.Fix fix(Sets sets, String name, Gains.At at, Path top) {
        McaSet parameters = sets.top().parameters(top);
        List<String> program = name.equals(SetPlan.TOP)
                ? List.of(Secrets.PROGRAM)
                : List.of(top.resolve(name).resolve(Preload.AGENT).toString(), Secrets.PROGRAM);
        Shape shape = series.shape();
        Estimate gain = at.estimate();
        return new Spike.Fix(
                Catalog.describe(series.collective(), choice(sets, name, at.bytes())),
                line(machine.launcher().launcherLine(shape, parameters), program),
                Optional.of(line(otherLauncher(parameters), program)),
                at.bytes(),
                gain.speedup(),
                gain.speedupLow(),
                gain.speedupHigh(),
                false,
                "The set is safe for every program. It changes " + series.collective() + " on " + shape.ranks()
                        + " ranks"
                        + sizes(bySize(sets, name))
                        + (IntStream.range(2, shape.ranks()).anyMatch(sets.table(name)::hasRules)
                                ? ", and on the rank counts of han's steps."
                                : ".")
                        + (name.equals(SetPlan.TOP)
                                ? ""
                                : " start-rank preloads the guard, a small library that keeps the faster algorithm from any call that it would get wrong.")
                        + " In a job script, this line before mpirun or srun does the same: "
                        + Deployment.sourcing(top.resolve(name)));
    }

    private String sizes(Steps<Choice> rules) {
        List<Steps.Step<Choice>> changed =
                rules.steps().stream().filter(rule -> !rule.value().isDefault()).toList();
        return changed.getLast().to() == Steps.END
                ? ""
                : ", from " + Texts.size(changed.getFirst().from()) + " to "
                        + Texts.size(changed.getLast().to() - 1);
    }

    /** The line for mpirun if the investigation ran under srun, and the other way round. */
    private List<String> otherLauncher(McaSet parameters) {
        String ranks = Integer.toString(series.shape().ranks());
        return machine.options().launcher() == LaunchOptions.Launcher.SRUN
                ? Stream.concat(Stream.of("mpirun", "-np", ranks), parameters.arguments().stream())
                        .toList()
                : Stream.of(Stream.of("env"), parameters.assignments().stream(), Stream.of("srun", "-n", ranks))
                        .flatMap(words -> words)
                        .toList();
    }

    /** Returns a command line with the user's private values hidden, because the text may go into a support ticket. */
    private static String line(List<String> launcher, List<String> program) {
        return Secrets.commandLine(
                Stream.concat(launcher.stream(), program.stream()).toList());
    }
}
