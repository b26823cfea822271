package colltune.site;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.execute.Testbed;
import colltune.fit.Estimate;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.tune.Settings;
import colltune.verify.Audit;
import colltune.verify.Duel;
import colltune.verify.Ledger;
import colltune.verify.Trial;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Sets tonight's rules against released ones. Each runs beside the default in fresh launches, at the same sizes. */
final class Contest {
    /** A new algorithm changes users' floating-point results, so some series must gain this much over all its sizes. */
    private static final double WORTH = 0.05;

    private static final double SURE = 3;

    /** A set in the contest, and the parameters that load its real files. */
    record Entrant(String name, Deployment deployment, McaSet loading) {}

    /** How tonight's rules do against another set, in the series where they do best and worst. */
    record Score(Series bestSeries, Estimate best, Series worstSeries, Estimate worst) {
        boolean wins() {
            return best.value() < -WORTH && best.bound(SURE) < -WORTH / 2 && !losesSomewhere();
        }

        boolean losesSomewhere() {
            return worst.bound(-SURE) > WORTH / 2;
        }
    }

    private final Testbed testbed;
    private final Grid grid;
    private final List<Shape> shapes;
    private final double deadline;
    private final Random random = new Random();
    private final Map<Series, List<Trial>> points = new TreeMap<>();
    private final Map<String, Duel> duels = new HashMap<>();
    private boolean hurried;

    Contest(Testbed testbed, Settings settings, double deadline) {
        this.testbed = testbed;
        this.grid = settings.grid();
        this.shapes = settings.shapes();
        this.deadline = deadline;
        for (Collective collective : settings.collectives()) {
            // Without the ends, each trial stands for one octave.
            List<Long> sizes = grid.sample(collective, new Steps.Step<>(0, Steps.END, Choice.DEFAULT), 1, random);
            for (Shape shape : shapes) {
                Series series = new Series(collective, shape);
                points.put(
                        series,
                        (sizes.size() > 2 ? sizes.subList(1, sizes.size() - 1) : sizes)
                                .stream().map(size -> Trial.of(series, size)).toList());
            }
        }
    }

    /** Whether the time ran out before some rules were judged. */
    boolean hurried() {
        return hurried;
    }

    private Duel duel(Entrant entrant) {
        return duels.computeIfAbsent(
                entrant.name(), name -> new Duel(testbed, entrant.loading(), Ledger.inMemory(), name));
    }

    private Choice choice(Entrant entrant, Trial trial) {
        boolean reached = !testbed.underHan(trial.series())
                || entrant.deployment().hanRanks().contains(trial.shape().ranks());
        return reached
                ? entrant.deployment().table().lookup(testbed.call(trial.series(), trial.bytes()))
                : Choice.DEFAULT;
    }

    private boolean acts(Entrant entrant, Trial trial) {
        return !choice(entrant, trial).isDefault()
                || !entrant.deployment().transport().isEmpty();
    }

    /** Judges each deployed rule against the default. Its launches also time the points that a score will need. */
    List<Audit> audit(Entrant deployed, Progress progress) {
        List<Trial> trials = Stream.concat(
                        Audit.trials(testbed, grid, deployed.deployment().table(), shapes, random).stream(),
                        points.values().stream().flatMap(List::stream))
                .filter(trial -> acts(deployed, trial))
                .distinct()
                .toList();
        double half = (testbed.runner().now() + deadline) / 2;
        List<Audit> audits = Audit.run(
                testbed,
                duel(deployed),
                deployed.deployment().table(),
                trials,
                half,
                progress,
                "checking the deployed rules");
        hurried |= trials.stream().anyMatch(trial -> duel(deployed).logRatios(trial).length < Audit.PAIRS - 1);
        return audits;
    }

    /** Nothing if the two make the same choices, or if time ran out. */
    Optional<Score> score(Entrant tonight, Entrant other, Progress progress) {
        Predicate<Trial> differs = trial -> !choice(tonight, trial).equals(choice(other, trial))
                || !tonight.deployment().transport().equals(other.deployment().transport());
        List<Trial> disputed =
                points.values().stream().flatMap(List::stream).filter(differs).toList();
        for (Entrant entrant : List.of(tonight, other)) {
            duel(entrant)
                    .complete(
                            disputed.stream()
                                    .filter(trial -> acts(entrant, trial))
                                    .toList(),
                            Audit.PAIRS,
                            deadline,
                            progress,
                            "timing " + entrant.name());
        }
        Map<Series, Estimate> gains = new TreeMap<>();
        for (Map.Entry<Series, List<Trial>> series : points.entrySet()) {
            List<Trial> trials = series.getValue().stream().filter(differs).toList();
            List<double[]> ratios = trials.stream()
                    .map(trial -> difference(tonight, other, trial))
                    .toList();
            if (ratios.stream().anyMatch(each -> each.length < Audit.PAIRS - 1)) {
                hurried = true;
                return Optional.empty();
            }
            if (!trials.isEmpty()) {
                Estimate estimate =
                        Duel.overall(ratios, Estimate.noise(ratios.stream()).orElseThrow());
                double share = (double) trials.size() / series.getValue().size();
                gains.put(
                        series.getKey(),
                        new Estimate(share * estimate.value(), share * estimate.error(), estimate.launches()));
            }
        }
        if (gains.isEmpty()) {
            return Optional.empty();
        }
        Map.Entry<Series, Estimate> best = Collections.min(
                gains.entrySet(),
                Comparator.comparingDouble(gain -> gain.getValue().bound(SURE)));
        Map.Entry<Series, Estimate> worst = Collections.max(
                gains.entrySet(),
                Comparator.comparingDouble(gain -> gain.getValue().bound(-SURE)));
        return Optional.of(new Score(best.getKey(), best.getValue(), worst.getKey(), worst.getValue()));
    }

    private double[] difference(Entrant tonight, Entrant other, Trial trial) {
        double[] ours = acts(tonight, trial) ? duel(tonight).logRatios(trial) : new double[Audit.PAIRS];
        double[] theirs = acts(other, trial) ? duel(other).logRatios(trial) : new double[Audit.PAIRS];
        return IntStream.range(0, Math.min(ours.length, theirs.length))
                .mapToDouble(i -> ours[i] - theirs[i])
                .toArray();
    }
}
