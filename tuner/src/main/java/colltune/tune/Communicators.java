package colltune.tune;

import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.decide.SetPlan;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Layout;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Works out which communicators a run must measure for the user's jobs. Each communicator obeys the rules of its own
 * rank count. For example, a job on 4 hosts with 8 ranks each also has communicators of 4 ranks with a host each: the
 * columns of a process grid, and han's leaders.
 *
 * <p>A run plans its search and its sets from the result. A night's check of the deployed rules and the
 * {@link Forecast} use it too, so that they cover the same communicators as a run.
 *
 * @param jobs the shapes that the user asked for. A shape is a rank count with the most ranks on one host
 * @param served the user's jobs, and the jobs of earlier nights in the same layouts, which will get the rules too
 * @param placing gives the layout that a shape's ranks really get
 */
public record Communicators(
        Settings settings, List<Shape> jobs, List<Shape> served, Platform platform, Function<Shape, Layout> placing) {
    /**
     * Returns the communicators of some jobs.
     *
     * @param earlier the series that earlier nights have measured. Their jobs go on getting the site's rules
     */
    public static Communicators of(Testbed testbed, Settings settings, List<Shape> jobs, Set<Series> earlier) {
        List<Shape> served = Stream.concat(
                        jobs.stream(),
                        earlier.stream()
                                .map(Series::shape)
                                .filter(shape -> testbed.executor().fits(shape)
                                        && settings.layouts().of(shape.ranks()).contains(shape)
                                        && jobs.stream().anyMatch(job -> job.ppn() == shape.ppn())))
                .distinct()
                .toList();
        return new Communicators(settings, jobs, served, testbed.platform(), testbed.placing());
    }

    /**
     * Returns the shapes in which to measure a rank count: the run's layouts, and one rank per host if a job has such a
     * communicator. With a user's own mapping, only the layout that the mapping gives can be measured.
     */
    public List<Shape> of(int ranks) {
        SortedSet<Shape> layouts = new TreeSet<>(settings.layouts().of(ranks));
        if (served.stream().anyMatch(job -> job.ppn() > 1 && job.hosts() >= ranks)) {
            layouts.add(new Shape(ranks, 1));
        }
        return List.copyOf(layouts);
    }

    /**
     * Returns what to measure: the jobs' rank counts, and the rank counts at which han's steps call the same
     * collective, each in all its layouts.
     */
    public Conditions conditions(Predicate<Shape> fits) {
        return conditions(fits, _ -> false);
    }

    /** Returns what to measure, without the rank counts that are {@code leftOut}. */
    Conditions conditions(Predicate<Shape> fits, IntPredicate leftOut) {
        Set<Integer> counts = jobs.stream().map(Shape::ranks).collect(toCollection(TreeSet::new));
        Demand demand = settings.grid().demand();
        for (Collective collective : settings.collectives()) {
            for (Shape job : jobs) {
                Series series = new Series(collective, job);
                if (job.ppn() > 0 && demand.wants(series) && platform.owner(collective, job.stated()) == Owner.HAN) {
                    for (int ranks :
                            collective.hanCallsItself() ? List.of(job.hosts(), job.ppn()) : List.of(job.hosts())) {
                        counts.add(ranks);
                        demand = demand.alsoAt(series, ranks);
                    }
                }
            }
        }
        return new Conditions(
                platform,
                settings.grid().with(demand),
                settings.collectives(),
                counts.stream()
                        .filter(ranks -> !leftOut.test(ranks))
                        .flatMap(ranks -> of(ranks).stream())
                        .toList(),
                placing,
                fits,
                0);
    }

    /** Returns which algorithms and layouts the set of a subfolder, such as {@code guarded/ppn-8}, may use. */
    public SetPlan plan(String folder) {
        return SetPlan.of(folder, settings.assumed(), served, placing);
    }
}
