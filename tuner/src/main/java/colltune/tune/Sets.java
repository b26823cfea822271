package colltune.tune;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Collective;
import colltune.decide.FitData;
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
 * The result of a run or a fit: its sets of rules, and what was measured about them. The run's files and summary are
 * written from it, and a night decides from it what to promote. Each set is named by its subfolder, such as
 * {@code guarded} or {@code guarded/ppn-8}; the top-level set has the empty name.
 *
 * @param plans the plans of all sets that the run has worked out, the top-level set first
 * @param outcome the sets' rule tables, and the decisions that led to them
 * @param audiences the jobs that each set is for, by subfolder
 * @param gains the speed-ups, from the closing launches or, in a run that is not verified, from the input
 * @param worst where the top-level set is slowest, if it has a rule
 * @param parts the shapes that were measured only as communicators of larger jobs
 * @param rivals how the rules did against other components, such as hcoll, that would otherwise run their calls; empty
 *     if there were none
 * @param applications what the sets should save each profiled program
 * @param complete whether neither a budget nor a lost host cut the run short
 * @param fit the search's times
 * @param top the top-level set, with its MCA parameters
 */
public record Sets(
        FitData fit,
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

    /**
     * Whether a set is worth a folder. The top-level set, {@code commutative} and {@code guarded} always are. A
     * {@code ppn-N} set is left out if it has the same rules as its parent, or as the set that jobs would get in its
     * place.
     *
     * <p>The exception is {@code guarded/ppn-N}, which is always shown if {@code ppn-N} is, because a set without the
     * guard cannot replace a guarded one.
     */
    static boolean isShown(String folder, Map<String, RuleTable> tables) {
        if (SetPlan.FAMILIES.contains(folder)) {
            return true;
        }
        String twin = Guard.fallback(folder, tables.keySet());
        return (Guard.isGuarded(folder) && !twin.equals(SetPlan.TOP) && isShown(twin, tables))
                || Stream.of(SetIndex.parent(folder), SetIndex.standIn(folder, tables))
                        .noneMatch(other -> Objects.equals(tables.get(folder), tables.get(other)));
    }

    /** Returns a set's name in a summary, such as {@code guarded/}. The top-level set's name is empty. */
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

    /**
     * Whether a set must be written even though it equals its parent. If some input of a fit has no layout, the parent
     * is offered to no job, so jobs can get the rules only from a layout's set.
     */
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

    /**
     * Works out which jobs get the top-level set and each set in {@code folders}, from the jobs that were measured. On
     * a single host, a set such as {@code ppn-8} serves only jobs of up to 8 ranks.
     */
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
                            .reduce(Audience.NOBODY, Audience::union));
        }
        return audiences;
    }

    /** Returns all sets to write, each with the jobs that the generated scripts offer it to. */
    Offers offers(Offers.Origin origin) {
        SortedMap<String, Offers.Offer> offers =
                new TreeMap<>(Map.of(SetPlan.TOP, new Offers.Offer(top, audience(SetPlan.TOP))));
        optIn().forEach((name, set) -> offers.put(name, new Offers.Offer(set, audience(name))));
        return new Offers(origin, offers);
    }
}
