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
 * Describes a set apart from its rules: the layouts that it serves, and what its jobs promise, which decides the
 * algorithms that it may hold. A set is a folder of rules files that a job can load. Each set but the top-level one
 * adds to a parent set.
 *
 * <p>{@code tune} and {@code fit} make a plan for each set, and then find rules for each plan. A night uses the plans
 * to check the deployed sets in the right communicators. The folder names here also hold for a site's releases.
 *
 * @param folder the set's subfolder, such as {@code commutative/ppn-8}; empty for the top-level set
 * @param assumed what is true of all its jobs, such as that their reductions commute
 * @param ppn the ranks on a host in its jobs; 0 if it serves all layouts
 * @param hosts the most hosts that one of its jobs has
 * @param perHost the most ranks that one of its jobs has on a host
 */
public record SetPlan(String folder, Set<Assumption> assumed, int ppn, int hosts, int perHost) {
    public static final String TOP = "";
    public static final String COMMUTATIVE = "commutative";

    public static final String GUARDED = Guard.FOLDER;

    /**
     * The sets that serve all layouts. Each can have a variant for each layout. Job scripts name these three, so they
     * are always written.
     */
    public static final List<String> FAMILIES = List.of(TOP, COMMUTATIVE, GUARDED);

    /** Returns the plans of all sets that jobs of these shapes could get, each after its parent. */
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

    /** Returns the plan of the set in a folder. {@code assumed} is what the top-level set assumes. */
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

    /**
     * Returns what the set in a folder may assume of its jobs. A guarded set may assume everything, since the guard
     * makes it true.
     */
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

    /**
     * Returns the member of {@link #FAMILIES} that a set belongs to, such as {@code commutative} for
     * {@code commutative/ppn-8}.
     */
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
     * Whether the set's jobs have communicators of this shape. Besides the communicators in its own layout, a job on 4
     * hosts has communicators of up to 4 ranks with a host each. A shape whose layout nobody stated may belong to any
     * job.
     */
    public boolean uses(Shape shape) {
        return ppn == 0 || shape.ppn() == 0 || shape.ppn() == ppn || (shape.ppn() == 1 && shape.ranks() <= hosts);
    }

    /**
     * Whether the set's jobs make calls in this style. Only the style columns is ever left out, for jobs with one rank
     * a host.
     */
    public boolean uses(Style style) {
        return style != Style.COLUMNS || ppn != 1;
    }
}
