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
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds out whether teams on separate hosts slow each other down, through the network or in any other way. */
public final class Crosstalk {
    private static final int REPEATS = 16;

    /** Large enough to load the links, and still quick. */
    private static final long BYTES = 256 << 10;

    /** What is known about teams that work side by side. */
    public enum Finding {
        NO_OCCASION,
        HARMLESS,
        DISTURBING
    }

    private Crosstalk() {}

    /** Times the teams of the busiest turn that these shapes would give, one by one and all at once. */
    public static Finding of(Testbed testbed, List<Shape> shapes, Grid grid, double deadline) {
        SortedMap<Shape, List<Shape>> jobs = testbed.jobs().of(shapes);
        Shape job = jobs.firstKey();
        List<Shape> teams = busiestTurn(job, jobs.firstEntry().getValue());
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
            Stream.of(false, true)
                    .forEach(inCompany -> work.addAll(Collections.nCopies(REPEATS, new Work(team, task, inCompany))));
        }
        Map<Shape, List<Reading>> readings = new TreeMap<>();
        testbed.executor()
                .ask(
                        "crosstalk",
                        job,
                        testbed.base(),
                        work,
                        deadline,
                        reading -> readings.computeIfAbsent(reading.work().shape(), _ -> new ArrayList<>())
                                .add(reading));
        List<Sample> ratios = readings.values().stream()
                .map(own -> times(own, true).minus(times(own, false)))
                .filter(sample -> sample.count() == REPEATS)
                .toList();
        return ratios.size() == teams.size()
                        && Verdict.of(mean(ratios)).rulesOutHarm()
                        && !anyIsFasterAlone(readings.values())
                ? Finding.HARMLESS
                : Finding.DISTURBING;
    }

    /** The shapes that would work at once in the turn that has the most. */
    public static List<Shape> busiestTurn(Shape job, List<Shape> shapes) {
        Seating seating = Seating.of(
                job,
                shapes.stream()
                        .map(shape -> new Work(shape, new Task.PingPong(1, 0), true))
                        .toList());
        return seating.parts().stream()
                .map(part -> seating.turn(part.turn()))
                .max(Comparator.comparingInt(List::size))
                .orElseThrow()
                .stream()
                .map(part -> seating.work().get(part.firstTask()).shape())
                .toList();
    }

    /** Many teams are many chances for noise, so they are judged as a family. */
    private static boolean anyIsFasterAlone(Collection<List<Reading>> teams) {
        List<Estimate> alone = teams.stream()
                .map(own -> mean(List.of(times(own, false).minus(times(own, true)))))
                .toList();
        List<Verdict> verdicts = Verdict.ofFamily(alone);
        return IntStream.range(0, alone.size())
                .anyMatch(i -> verdicts.get(i) == Verdict.WINS && alone.get(i).value() < -Thresholds.LEAST_LOSS);
    }

    private static Sample times(List<Reading> readings, boolean inCompany) {
        double[] logs = readings.stream()
                .filter(reading -> reading.ok() && reading.work().inCompany() == inCompany)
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
