package colltune.execute;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Layout;
import colltune.model.LoadedSet;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.probe.Rules;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.SiteRules;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * A cluster that is ready for measuring: the executor, and what the first launch has shown about the hosts. Timings,
 * proofs and the legal calls all run on a testbed, in whichever command. A step that needs other MCA parameters makes a
 * copy with {@link #with(McaSet)}; all copies share one executor, and so one running job and one journal. A shape is a
 * rank count with the most ranks on one host.
 *
 * @param base the MCA parameters of every launch, on top of the user's environment. In a run they switch off inherited
 *     rules and may choose a transport; {@code compare} and {@code investigate} leave the user's rules in effect
 * @param survey where the largest launch put its ranks
 * @param sideBySide whether teams of ranks on separate hosts may work at once; see {@link Crosstalk}
 */
public record Testbed(Executor executor, Platform platform, McaSet base, Placement survey, boolean sideBySide) {
    public Testbed(Executor executor, Platform platform, McaSet base, Placement survey) {
        this(executor, platform, base, survey, false);
    }

    public Testbed with(McaSet more) {
        return new Testbed(executor, platform, base.with(more), survey, sideBySide);
    }

    /** Returns a copy in which a site's rules count as the default. */
    public Testbed with(SiteRules rules) {
        return new Testbed(executor, platform.with(rules), base, survey, sideBySide);
    }

    public Testbed withSideBySide(boolean allowed) {
        return new Testbed(executor, platform, base, survey, allowed);
    }

    public JobPacking jobs() {
        return executor.jobs(survey, placing());
    }

    /**
     * Returns how a shape's ranks lie on hosts. A shape that leaves its layout to the launcher is taken to lie like the
     * first ranks of the survey launch.
     */
    public Layout layout(Shape shape) {
        if (shape.ppn() > 0 || survey.ranks().size() == survey.mostOnOneHost()) {
            return shape.stated();
        }
        Placement own = survey.first(shape.ranks());
        return new Layout(shape.ranks(), own.hosts().size(), own.mostOnOneHost());
    }

    /** Returns the layout of a shape, or empty if han does not serve that layout. */
    public Optional<Layout> hanLayout(Shape shape) {
        return Optional.of(layout(shape)).filter(layout -> platform.hanOutranksTuned() && layout.suitsHan());
    }

    public Conditions conditions(Grid grid, List<Collective> collectives, List<Shape> shapes) {
        return new Conditions(platform, grid, collectives, shapes, placing(), executor::fits, 0);
    }

    /** The {@link #layout} of each shape, worked out once. */
    public Function<Shape, Layout> placing() {
        Map<Shape, Layout> known = new HashMap<>();
        return shape -> known.computeIfAbsent(shape, this::layout);
    }

    /** Returns a series' call at one size, marked with the component, han or tuned, that gets it in this layout. */
    public Call call(Series series, long bytes) {
        return series.call(platform.version(), bytes, executor.type())
                .in(platform.owner(series.collective(), layout(series.shape())));
    }

    /**
     * Returns the files and variables that ranks need to load a set while they run. A variable that the launch has set
     * for another set goes back to its stock value.
     */
    Rules rules(LoadedSet set) {
        Map<String, Integer> variables = new TreeMap<>();
        McaSet own = set.variables();
        platform.stockVariables().forEach((name, stock) -> {
            String wanted = own.get(name).isEmpty() ? stock.toString() : own.get(name);
            if (!wanted.equals(base.get(name).isEmpty() ? stock.toString() : base.get(name))) {
                variables.put(name, Integer.valueOf(wanted));
            }
        });
        return new Rules(set.file(Deployment.RULES), set.file(Deployment.HAN_RULES), variables);
    }
}
