package colltune.execute;

import colltune.algorithms.Collective;
import colltune.model.Grid;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.stream.IntStream;

/**
 * Finds out whether a run may time several teams at once. A team is the part of a launch's ranks that stands for one
 * smaller job. Teams on separate hosts can still slow each other down, through the network or in any other way.
 *
 * <p>This is a run's first measurement after the quick checks and any {@code --explore}. If the finding is harmless,
 * the run times its small jobs side by side, which is quicker. With any other finding, also for lack of time, they take
 * turns.
 */
public final class Crosstalk {
    /** How often each team is timed alone, and how often while the other teams work. */
    private static final int REPEATS = 16;

    /** Large enough to load the links, and still quick. */
    private static final long BYTES = 256 << 10;

    /** What is known about teams that work at once. {@code NO_OCCASION} means that no two teams would ever do so. */
    public enum Finding {
        NO_OCCASION,
        HARMLESS,
        DISTURBING
    }

    private Crosstalk() {}

    /**
     * Takes the largest launch that these shapes need, and its turn with the most teams. Times an Allreduce on those
     * teams, one by one and all at once. The result is harmless only if the times rule out harm.
     */
    public static Finding of(Testbed testbed, List<Shape> shapes, Grid grid, double deadline) {
        SortedMap<Shape, List<Shape>> jobs = testbed.jobs().of(shapes);
        Shape job = jobs.firstKey();
        List<Shape> teams =
                Collections.max(Seating.turns(job, jobs.firstEntry().getValue()), Comparator.comparingInt(List::size));
        if (teams.size() < 2) {
            return Finding.NO_OCCASION;
        }
        List<Work> work = new ArrayList<>();
        for (Shape team : teams) {
            Task task = new Task.Timing(
                    Collective.ALLREDUCE,
                    team.ranks(),
                    Math.min(grid.max(), BYTES),
                    Style.PLAIN,
                    List.of(Contender.CONFIGURED));
            work.addAll(Collections.nCopies(REPEATS, new Work(team, task, false)));
            work.addAll(Collections.nCopies(REPEATS, new Work(team, task, true)));
        }
        List<Reading> readings = testbed.executor().answers("crosstalk", job, testbed.base(), work, deadline);
        List<Sample> ratios = teams.stream()
                .map(team -> times(readings, team, true).minus(times(readings, team, false)))
                .toList();
        return ratios.stream().allMatch(ratio -> ratio.count() == REPEATS)
                        && Verdict.of(mean(ratios)).rulesOutHarm()
                        && !anyIsSlower(ratios)
                ? Finding.HARMLESS
                : Finding.DISTURBING;
    }

    /**
     * Whether any single team is slower while the other teams work. Many teams are many chances for noise, so the
     * team's advantage when it works alone must also count as a win when all teams are judged as one family.
     */
    private static boolean anyIsSlower(List<Sample> ratios) {
        List<Estimate> inCompany =
                ratios.stream().map(ratio -> mean(List.of(ratio))).toList();
        List<Verdict> alone =
                Verdict.ofFamily(inCompany.stream().map(Estimate.SAME::minus).toList());
        return IntStream.range(0, ratios.size())
                .anyMatch(i -> Verdict.isSlower(inCompany.get(i)) && alone.get(i) == Verdict.WINS);
    }

    /** Returns the logarithms of a team's times, taken either alone or while other teams worked. */
    private static Sample times(List<Reading> readings, Shape team, boolean inCompany) {
        double[] logs = readings.stream()
                .filter(reading -> reading.ok()
                        && reading.work().shape().equals(team)
                        && reading.work().inCompany() == inCompany)
                .mapToDouble(reading -> Math.log(reading.value()))
                .toArray();
        return new Sample(IntStream.range(0, logs.length).toArray(), logs);
    }

    private static Estimate mean(List<Sample> ratios) {
        return Estimate.of(ratios.stream()
                .map(sample -> new Term(1.0 / ratios.size(), sample, Thresholds.PAIRED_NOISE))
                .toList());
    }
}
