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

/** The rank counts that a run decides, and the calls in which it watches their rules. */
public final class Scope {
    /** The rules of one collective in one list. */
    record Section(Collective collective, Owner owner) {}

    private final Conditions conditions;
    private final IntFunction<List<Shape>> layouts;
    private final Map<Section, List<Gaps.Stretch>> stretches = new LinkedHashMap<>();
    private final Set<Series> checked = new TreeSet<>();

    /** The measured shapes, and those of earlier nights that these hosts can still hold. */
    private final Set<Shape> jobs;

    /**
     * @param layouts the shapes of any rank count
     * @param predicts whether the counts between the measured ones get rules too
     * @param earlier the series that earlier nights have measured. No other count is checked in their stead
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
        // A check of han's rules needs the rules of its leaders, so han's counts come first.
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
                List<Gaps.Stretch> own = Gaps.of(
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

    /** The layouts of a rank count in which a section's rules are looked up first. */
    List<Series> series(Section section, int ranks) {
        return layouts.apply(ranks).stream()
                .map(shape -> new Series(section.collective(), shape))
                .filter(series -> conditions.owner(series) == section.owner())
                .toList();
    }

    Map<Section, List<Gaps.Stretch>> stretches() {
        return stretches;
    }

    /** The series that stand for the counts in between. */
    public Set<Series> checked() {
        return checked;
    }

    /** The counts that get predicted rules for a collective. */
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

    /** Every call of a set's jobs that rules for these collectives could reach, as far as the hosts that are left can hold it. */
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

    /** Jobs under han that have so many leaders or, if rules steer the steps within a host too, so many ranks on a host. */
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
