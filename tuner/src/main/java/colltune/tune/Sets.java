package colltune.tune;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Collective;
import colltune.decide.Fit;
import colltune.decide.Gains;
import colltune.decide.RivalContest;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.model.Shape;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.SetIndex;
import colltune.store.Summary;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * The sets of a run.
 *
 * @param plans those of all sets that it has worked out, the top-level one first
 * @param outcome their tables, and how those came about
 * @param audiences by subfolder
 * @param gains from the closing launches or, in a run that is not verified, from the input
 * @param worst where the top-level set is slowest, if it has a rule
 * @param parts the shapes that were measured only as communicators of larger jobs
 * @param rivals how the rules did against the components that owned their calls, if any did
 * @param applications what the sets should save each profiled program
 * @param complete whether neither a budget nor a lost host cut the run short
 */
public record Sets(
        Fit fit,
        List<SetPlan> plans,
        Deployment top,
        Selection.Outcome outcome,
        Map<String, Audience> audiences,
        Gains gains,
        Optional<Selection.Worst> worst,
        Map<Collective, Coverage> coverage,
        Set<Shape> parts,
        Optional<RivalContest.Result> rivals,
        List<Summary.Application> applications,
        boolean complete) {

    public RuleTable table(String folder) {
        return requireNonNull(outcome.tables().get(folder));
    }

    /** The rules that a set has and its parent lacks. */
    RuleTable added(String folder) {
        return table(folder).except(table(SetIndex.parent(folder)));
    }

    /** A layout's set is left out if it equals its parent or its stand-in. No set without the guard stands in for a guarded one. */
    static boolean isShown(String folder, Map<String, RuleTable> tables) {
        if (SetPlan.FAMILIES.contains(folder)) {
            return true;
        }
        String twin = Guard.fallback(folder, tables.keySet());
        return (Guard.isGuarded(folder) && !twin.equals(SetPlan.TOP) && isShown(twin, tables))
                || Stream.of(SetIndex.parent(folder), SetIndex.standIn(folder, tables))
                        .noneMatch(other -> Objects.equals(tables.get(folder), tables.get(other)));
    }

    /** What a summary calls a set. */
    static String label(String folder) {
        return folder.equals(SetPlan.TOP) ? folder : folder + "/";
    }

    /** The sets that are written beside the top-level one, by subfolder. */
    public SortedMap<String, Deployment> optIn() {
        SortedMap<String, Deployment> written = new TreeMap<>();
        plans.stream()
                .filter(plan ->
                        !plan.isTop() && (isShown(plan.folder(), outcome.tables()) || standsInForItsParent(plan)))
                .forEach(plan -> written.put(plan.folder(), top.with(table(plan.folder()))));
        return written;
    }

    /** Where some input of a fit has no layout, the parent goes to no job, and only a layout's set brings its rules to any. */
    private boolean standsInForItsParent(SetPlan plan) {
        return layoutIsUnknown() && !table(plan.folder()).isEmpty();
    }

    /** The jobs that the set of a subfolder was measured for. */
    public Audience audience(String folder) {
        return audiences.getOrDefault(folder, Audience.NOBODY);
    }

    /** Whether the scripts offer the top-level set to no job, because the input of a fit did not give its layouts. */
    boolean layoutIsUnknown() {
        return audience(SetPlan.TOP).equals(Audience.NOBODY);
    }

    /** In words, the jobs for which a user may load the set of a subfolder. */
    String deployFor(String folder) {
        return layoutIsUnknown() && audience(folder).equals(Audience.NOBODY)
                ? "jobs laid out like those that were measured"
                : audience(folder).describe();
    }

    /** For the top-level set and some others, given the jobs that were measured. A layout's set serves a single host only up to its own ranks a host. */
    public static Map<String, Audience> audiences(
            Collection<String> folders, Collection<Shape> jobs, ToIntFunction<Shape> perHost) {
        Map<String, Audience> audiences = new TreeMap<>();
        for (String folder :
                Stream.concat(Stream.of(SetPlan.TOP), folders.stream()).toList()) {
            Optional<Integer> layout = SetIndex.layout(folder);
            audiences.put(
                    folder,
                    jobs.stream()
                            .filter(shape -> layout.orElse(shape.ppn()) == shape.ppn())
                            .map(shape -> {
                                int most = perHost.applyAsInt(shape);
                                return most == shape.ranks()
                                        ? new Audience(layout.orElse(Integer.MAX_VALUE), 0, 0, 0)
                                        : new Audience(0, Math.ceilDiv(shape.ranks(), most), most, most);
                            })
                            .reduce(Audience.NOBODY, Audience::and));
        }
        return audiences;
    }

    Offers offers(Offers.Origin origin) {
        SortedMap<String, Offers.Offer> offers =
                new TreeMap<>(Map.of(SetPlan.TOP, new Offers.Offer(top, audience(SetPlan.TOP))));
        optIn().forEach((name, set) -> offers.put(name, new Offers.Offer(set, audience(name))));
        return new Offers(origin, offers);
    }
}
