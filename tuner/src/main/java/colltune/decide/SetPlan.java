package colltune.decide;

import colltune.algorithms.Assumption;
import colltune.model.Layout;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.Guard;
import colltune.rules.SetIndex;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * What a set is: the algorithms that it may hold, and the layouts that it serves. Each set but the top-level one adds to a parent.
 *
 * @param assumed what holds of all its jobs
 * @param ppn the ranks a host of its jobs; 0 if it serves all layouts
 * @param hosts the most hosts that one of its jobs has
 * @param perHost the most ranks that one of its jobs has on a host
 */
public record SetPlan(String folder, Set<Assumption> assumed, int ppn, int hosts, int perHost) {
    public static final String TOP = "";
    public static final String COMMUTATIVE = "commutative";

    public static final String GUARDED = Guard.FOLDER;

    /** The sets for all layouts. Job scripts name them, so they are always written. */
    public static final List<String> FAMILIES = List.of(TOP, COMMUTATIVE, GUARDED);

    /** The sets that jobs of these shapes could get, each after its parent. */
    public static List<SetPlan> all(Set<Assumption> assumed, Collection<Shape> jobs, Function<Shape, Layout> placing) {
        List<SetPlan> plans = new ArrayList<>();
        for (String folder : FAMILIES) {
            plans.add(of(folder, assumed, jobs, placing));
            jobs.stream()
                    .map(Shape::ppn)
                    .filter(ppn -> ppn > 0)
                    .distinct()
                    .sorted()
                    .forEach(ppn -> plans.add(of(SetIndex.forLayout(folder, ppn), assumed, jobs, placing)));
        }
        return plans;
    }

    /** That of a folder, where the top-level set assumes these things. */
    public static SetPlan of(
            String folder, Set<Assumption> assumed, Collection<Shape> jobs, Function<Shape, Layout> placing) {
        int ppn = SetIndex.layout(folder).orElse(0);
        List<Layout> own = jobs.stream()
                .filter(job -> ppn == 0 || job.ppn() == ppn)
                .map(placing)
                .toList();
        return new SetPlan(
                folder,
                assumed(folder, assumed),
                ppn,
                own.stream().mapToInt(Layout::hosts).max().orElse(0),
                own.stream().mapToInt(Layout::perHost).max().orElse(0));
    }

    /** What holds of the jobs of a folder. */
    public static Set<Assumption> assumed(String folder, Set<Assumption> byTheTopLevelSet) {
        Set<Assumption> all = EnumSet.noneOf(Assumption.class);
        all.addAll(byTheTopLevelSet);
        condition(folder).ifPresent(all::add);
        if (Guard.isGuarded(folder)) {
            all.addAll(EnumSet.allOf(Assumption.class));
        }
        return all;
    }

    /** What a job must promise to load the set of a folder. */
    public static Optional<Assumption> condition(String folder) {
        return Optional.of(Assumption.COMMUTATIVE).filter(_ -> family(folder).equals(COMMUTATIVE));
    }

    /** The one of the {@link #FAMILIES} that a set is, or is a layout's variant of. */
    public static String family(String folder) {
        return SetIndex.layout(folder).isPresent() ? SetIndex.parent(folder) : folder;
    }

    public boolean isTop() {
        return folder.equals(TOP);
    }

    public String parent() {
        return SetIndex.parent(folder);
    }

    public boolean isGuarded() {
        return Guard.isGuarded(folder);
    }

    /**
     * Whether its jobs have communicators of a shape. Beside those in its own layout, a job on 4 hosts has communicators of up to
     * 4 ranks with a host each. A shape whose layout nobody stated may be any job's.
     */
    public boolean uses(Shape shape) {
        return ppn == 0 || shape.ppn() == 0 || shape.ppn() == ppn || (shape.ppn() == 1 && shape.ranks() <= hosts);
    }

    /** A job with one rank a host has no columns. */
    public boolean uses(Style style) {
        return style != Style.COLUMNS || ppn != 1;
    }
}
