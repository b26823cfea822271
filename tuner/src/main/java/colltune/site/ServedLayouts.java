package colltune.site;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import colltune.decide.SetPlan;
import colltune.execute.Testbed;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.SetIndex;
import colltune.tune.Sets;
import colltune.tune.Settings;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Sees to it that the jobs of a layout get only rules that were timed in that layout, although nights may differ in their layouts.
 *
 * @param settings those of tonight
 * @param earlier the series that earlier nights have measured
 */
record ServedLayouts(Testbed testbed, Settings settings, ReleaseSets deployed, Set<Series> earlier) {
    /** Of tonight's layouts, as ranks a host, those that the deployed rules do not serve yet. More hosts make no new layout. */
    Set<Integer> newLayouts() {
        Audience served = deployed.isEmpty() ? Audience.EVERYBODY : deployed.audience(SetPlan.TOP);
        return settings.shapes().stream()
                .filter(job -> !served.fits(
                        Math.min(2, testbed.layout(job).hosts()),
                        testbed.layout(job).perHost()))
                .map(Shape::ppn)
                .collect(toSet());
    }

    /**
     * The jobs in which to time the deployed rules. A new layout gets whole sets, so it is also tried at the rank counts of earlier
     * nights. For example, after a night of 6 ranks with 2 a host, one of 9 ranks with 3 a host also times 6 ranks with 3 a host.
     */
    List<Shape> toCheck(List<Shape> jobs) {
        Set<Integer> added = newLayouts();
        Stream<Shape> further = earlier.stream()
                .flatMap(series -> settings.layouts().of(series.shape().ranks()).stream())
                .filter(shape ->
                        added.contains(shape.ppn()) && testbed.executor().fits(shape));
        return Stream.concat(jobs.stream(), further).distinct().sorted().toList();
    }

    /** The deployed sets, also for the run's jobs. A set of which the night has timed nothing serves no more jobs than before. */
    ReleaseSets widened(Sets run) {
        Map<String, Audience> more = new TreeMap<>(run.audiences());
        more.keySet().removeIf(folder -> !deployed.all().containsKey(folder) || !wasTimed(deployed.get(folder), run));
        return deployed.alsoFor(more);
    }

    private boolean wasTimed(Deployment set, Sets run) {
        return settings.rankCounts().stream().anyMatch(set.table()::hasRules)
                || (!set.transport().isEmpty()
                        && set.transport().equals(run.top().transport()));
    }

    /**
     * The release with a run's sets. It serves the jobs of a new layout only if the deployed rules were {@code allTimed}.
     *
     * @param changed the folders in which the run has changed a rule
     */
    ReleaseSets promoted(Sets run, List<String> changed, boolean allTimed) {
        ReleaseSets before = deployed.isEmpty() ? deployed.resetTo(deployed.top()) : withUntimedSetAside(changed);
        Set<Integer> untimed = allTimed ? Set.of() : newLayouts();
        Map<String, Audience> served = new TreeMap<>(run.audiences());
        served.keySet()
                .removeIf(
                        folder -> SetIndex.layout(folder).map(untimed::contains).orElse(!untimed.isEmpty()));
        return before.with(run).alsoFor(served);
    }

    /**
     * Each layout that only earlier nights timed keeps the top-level and the guarded rules in sets of its own. A set for all layouts that is about
     * to change serves only tonight's layouts from now on, at all rank counts that it has served in them.
     */
    private ReleaseSets withUntimedSetAside(List<String> changed) {
        if (earlierJobs(SetPlan.TOP, false).isEmpty()
                && earlierJobs(SetPlan.GUARDED, false).isEmpty()) {
            return deployed;
        }
        SortedMap<String, Deployment> sets = new TreeMap<>(deployed.all());
        Map<String, Audience> audiences = new TreeMap<>(deployed.audiences());
        for (String family : List.of(SetPlan.TOP, SetPlan.GUARDED)) {
            // A guarded set's jobs start with the top-level rules, so it goes aside with those too.
            for (Shape job : changed.contains(family) || changed.contains(SetPlan.TOP)
                    ? earlierJobs(family, false)
                    : List.<Shape>of()) {
                String folder = SetIndex.forLayout(family, job.ppn());
                sets.putIfAbsent(folder, deployed.get(family));
                audiences.putIfAbsent(folder, audience(folder, earlierJobs(family, false)));
            }
        }
        SetPlan.FAMILIES.stream()
                .filter(changed::contains)
                .forEach(folder -> audiences.put(folder, audience(folder, earlierJobs(folder, true))));
        return new ReleaseSets(sets, audiences);
    }

    /** The earlier nights' jobs that get a set, either those in tonight's layouts or those in other stated layouts. */
    private List<Shape> earlierJobs(String folder, boolean inTonightsLayouts) {
        return earlier.stream()
                .map(Series::shape)
                .filter(job -> job.ppn() > 0
                        && deployed.audience(folder)
                                .fits(job.hosts(), job.stated().perHost()))
                .filter(job ->
                        inTonightsLayouts == settings.shapes().stream().anyMatch(other -> other.ppn() == job.ppn()))
                .toList();
    }

    private static Audience audience(String folder, List<Shape> jobs) {
        return requireNonNull(
                Sets.audiences(List.of(folder), jobs, job -> job.stated().perHost())
                        .get(folder));
    }
}
