package colltune.decide;

import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.model.Conditions;
import colltune.model.Series;
import colltune.model.Shape;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * Says which rank counts a tuning run makes rules for, and in which series those rules must be timed. Beside the
 * measured rank counts there are the predicted counts in between, of which the judge checks a few (see
 * {@link UnmeasuredCounts}). A <i>shape</i> is a rank count with a layout.
 *
 * <p>The verification and the proof cover this scope, and so does a night's check of the deployed rules.
 * {@code tune --dry-run} lists the checked rank counts in its plan.
 */
public final class Scope {
    /** The rules of one collective in one list of rules, han's or tuned's, over all rank counts. */
    record Section(Collective collective, Owner owner) {}

    private final Conditions conditions;
    private final IntFunction<List<Shape>> layouts;

    /** The unmeasured rank counts of each section, in stretches that share their predicted rules. */
    private final Map<Section, List<UnmeasuredCounts.Stretch>> stretches = new LinkedHashMap<>();

    private final Set<Series> checked = new TreeSet<>();

    /**
     * The measured shapes (rank count and ranks a host), and the shapes of earlier nights that these hosts can still
     * hold.
     */
    private final Set<Shape> jobs;

    /**
     * Works out the predicted and the checked rank counts.
     *
     * @param layouts gives the shapes in which a rank count occurs
     * @param predicts whether the rank counts between the measured ones get rules too
     * @param earlier the series that earlier nights have measured. Their rank counts are checked themselves, and never
     *     through another count
     */
    public Scope(Conditions conditions, IntFunction<List<Shape>> layouts, boolean predicts, Set<Series> earlier) {
        this.conditions = conditions;
        this.layouts = layouts;
        jobs = new TreeSet<>(conditions.shapes());
        earlier.stream()
                .map(Series::shape)
                .filter(shape -> layouts.apply(shape.ranks()).contains(shape))
                .forEach(jobs::add);
        Set<Integer> leaders = new TreeSet<>();
        // han's rank counts come first. A check of han's rules needs tuned's rules for its leaders, so the number of
        // hosts of each checked job becomes a count that is checked for tuned.
        for (Owner owner : predicts && conditions.grid().demand().isEven()
                ? List.of(Owner.values()).reversed()
                : List.<Owner>of()) {
            for (Collective collective : conditions.collectives().stream()
                    .filter(Collective::isBlocking)
                    .toList()) {
                Section section = new Section(collective, owner);
                Set<Integer> alone = new TreeSet<>(owner.isReachedFromHan() ? leaders : Set.of());
                earlier.stream()
                        .filter(series -> series.collective() == collective)
                        .forEach(series -> alone.add(series.shape().ranks()));
                List<UnmeasuredCounts.Stretch> own = UnmeasuredCounts.of(
                        conditions.series().stream()
                                .filter(series ->
                                        series.collective() == collective && conditions.owner(series) == owner)
                                .map(series -> series.shape().ranks())
                                .collect(toCollection(TreeSet::new)),
                        ranks -> series(section, ranks).stream()
                                .map(series -> conditions.layout(series.shape()))
                                .toList(),
                        conditions.platform().hanOutranksTuned(),
                        alone);
                stretches.put(section, own);
                own.forEach(stretch -> checked.addAll(series(section, stretch.checked())));
            }
            checked.forEach(
                    series -> leaders.add(conditions.layout(series.shape()).hosts()));
        }
    }

    /** Returns the series of a rank count, one for each layout, whose calls look up this section's rules first. */
    List<Series> series(Section section, int ranks) {
        return layouts.apply(ranks).stream()
                .map(shape -> new Series(section.collective(), shape))
                .filter(series -> conditions.owner(series) == section.owner())
                .toList();
    }

    Map<Section, List<UnmeasuredCounts.Stretch>> stretches() {
        return stretches;
    }

    /** Returns the series that the judge times to check the predictions for the rank counts in between. */
    public Set<Series> checked() {
        return checked;
    }

    /** Returns the rank counts that get predicted rules for a collective. */
    public Set<Integer> predicted(Collective collective) {
        return Stream.of(Owner.values())
                .flatMap(owner -> stretches.getOrDefault(new Section(collective, owner), List.of()).stream())
                .flatMap(stretch -> stretch.counts().stream())
                .collect(toCollection(TreeSet::new));
    }

    /** The measured shapes and the checked ones. */
    public NavigableSet<Shape> shapes() {
        return Stream.concat(conditions.shapes().stream(), checked.stream().map(Series::shape))
                .collect(toCollection(TreeSet::new));
    }

    /**
     * Returns every series of a set's jobs that rules for the steered collectives could reach, directly or through a
     * step or an inner call. Series that the remaining hosts cannot hold are left out.
     */
    public List<Series> watched(SetPlan plan, Collection<Collective> steered) {
        NavigableSet<Shape> shapes = shapes();
        for (int ranks : shapes.stream().map(Shape::ranks).distinct().toList()) {
            jobsWithSteps(ranks, steered.stream().anyMatch(Collective::hanCallsItself))
                    .forEach(shapes::add);
        }
        return Arrays.stream(Collective.values())
                .filter(collective -> steered.contains(collective)
                        || !Collections.disjoint(
                                collective.inner(conditions.platform().version()), steered))
                .flatMap(collective -> shapes.stream()
                        .filter(shape -> plan.uses(shape) && conditions.fits().test(shape))
                        .map(shape -> new Series(collective, shape)))
                .toList();
    }

    /**
     * Returns the jobs in which han makes a step on this many ranks. These are the jobs with this many hosts, and so
     * leaders. If rules also steer the steps within a host, a job of two hosts with this many ranks each is added.
     */
    private Stream<Shape> jobsWithSteps(int ranks, boolean withinAHost) {
        return jobs.stream()
                .filter(job ->
                        conditions.platform().hanOutranksTuned() && job.stated().suitsHan())
                .flatMap(job -> Stream.concat(
                                Stream.of(new Shape(ranks * job.ppn(), job.ppn())),
                                withinAHost ? Stream.of(new Shape(2 * ranks, ranks)) : Stream.empty())
                        .filter(job::holds));
    }
}
