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
 * Decides which jobs get each set of the next release. Nights may differ in their layouts (ranks per host), and the
 * jobs of a layout must get only rules that were timed in that layout. A night asks twice: before it checks the
 * deployed rules, for the jobs to time them in, and after its run, for the sets to publish.
 *
 * <p>Say that earlier nights had 8 ranks a host and tonight has 4. If tonight changes the top-level set, the jobs with
 * 8 a host keep the old rules in {@code ppn-8}. If tonight changes nothing and the deployed rules hold, the same rules
 * are offered to jobs with 4 a host too.
 *
 * @param settings tonight's settings
 * @param deployed the sets that tonight builds on: the candidate's if one waits, and else the current release's
 * @param earlier the series that earlier nights have measured
 */
record ServedLayouts(Testbed testbed, Settings settings, ReleaseSets deployed, Set<Series> earlier) {
    /**
     * Returns tonight's layouts that the deployed rules do not serve yet, as ranks per host. More hosts with the same
     * ranks per host are no new layout.
     */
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
     * Returns the jobs in which to time the deployed rules. A new layout will get the rules of all rank counts, so it
     * is also timed at the rank counts of earlier nights. For example, after a night of 6 ranks with 2 a host, a night
     * of 9 ranks with 3 a host also times 6 ranks with 3 a host.
     */
    List<Shape> toCheck(List<Shape> jobs) {
        Set<Integer> added = newLayouts();
        Stream<Shape> further = earlier.stream()
                .flatMap(series -> settings.layouts().of(series.shape().ranks()).stream())
                .filter(shape ->
                        added.contains(shape.ppn()) && testbed.executor().fits(shape));
        return Stream.concat(jobs.stream(), further).distinct().sorted().toList();
    }

    /**
     * Returns the deployed sets, offered to the run's jobs too. A set of which the night has timed nothing serves no
     * more jobs than before.
     */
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
     * Returns the next release: the deployed sets with a run's sets in their place.
     *
     * @param changed the folders in which the run has changed a rule
     * @param allTimed whether the night has timed all deployed rules. Only then do the jobs of a new layout get the
     *     release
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
     * Keeps tonight's changes away from the layouts that only earlier nights timed. Each such layout keeps the old
     * top-level and guarded rules in {@code ppn-N} sets. A general set, which is any set that is not for one layout,
     * may be about to change. It then serves only tonight's layouts, at all rank counts that it has served in them.
     */
    private ReleaseSets withUntimedSetAside(List<String> changed) {
        if (earlierJobs(SetPlan.TOP, false).isEmpty()
                && earlierJobs(SetPlan.GUARDED, false).isEmpty()) {
            return deployed;
        }
        SortedMap<String, Deployment> sets = new TreeMap<>(deployed.all());
        Map<String, Audience> audiences = new TreeMap<>(deployed.audiences());
        for (String family : List.of(SetPlan.TOP, SetPlan.GUARDED)) {
            // A guarded job starts with the top-level rules, so a change of those also sets the guarded rules aside.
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

    /**
     * Returns the jobs of earlier nights that get the set of a folder: either the jobs in tonight's layouts, or the
     * jobs in other layouts. Jobs whose ranks the launcher placed are in neither list.
     */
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
