package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.decide.Crossover;
import colltune.decide.Fit;
import colltune.decide.Gains;
import colltune.decide.RivalContest;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * The sets of a run.
 *
 * @param optIn by subfolder
 * @param audiences by subfolder
 * @param shared the blocks of tuned's file that han's rules had to take as they are
 * @param withheld the rules that only {@code --assume uniform-calls} would allow
 * @param harmful the fitted rules that were taken out because other calls lose by them
 * @param crossovers those behind the top-level set
 * @param gains from launches that decided nothing or, in a run that is not verified, from the input
 * @param steps the shapes that were measured only for han's steps
 * @param rivals how the rules did against the components that owned their calls, if any did
 * @param realSizeUpTo jobs of so many ranks or fewer proved to need launches of their own
 * @param complete whether neither a budget nor a lost host cut the run short
 */
public record Sets(
        Fit fit,
        Set<Assumption> assumed,
        Deployment top,
        SortedMap<String, Deployment> optIn,
        Map<String, Audience> audiences,
        SharedBlocks shared,
        RuleTable withheld,
        RuleTable harmful,
        Map<Series, List<Crossover>> crossovers,
        Gains gains,
        Map<Collective, Coverage> coverage,
        Set<Shape> steps,
        Optional<RivalContest.Result> rivals,
        int realSizeUpTo,
        boolean complete) {
    public static final String COMMUTATIVE = "commutative";

    /** The layouts that get a subfolder: all of them, if there is more than one. */
    static List<Integer> layouts(Collection<Shape> shapes) {
        List<Integer> layouts = shapes.stream()
                .map(Shape::ppn)
                .filter(ppn -> ppn > 0)
                .distinct()
                .sorted()
                .toList();
        return layouts.size() > 1 ? layouts : List.of();
    }

    public static String folder(int ppn) {
        return "ppn-" + ppn;
    }

    /** Whether the opt-in set of a subfolder is meant for jobs of a shape. */
    public static boolean serves(String folder, Shape shape) {
        return folder.equals(COMMUTATIVE) || folder.equals(folder(shape.ppn()));
    }

    static RuleTable withheld(Fit fit, Set<Assumption> assumed, SharedBlocks shared) {
        return assumed.contains(Assumption.UNIFORM_CALLS)
                ? RuleTable.EMPTY
                : fit.needing(Assumption.UNIFORM_CALLS, assumed, shared, _ -> true);
    }

    /** The jobs that the set of a subfolder was measured for. */
    public Audience audience(String folder) {
        return audiences.getOrDefault(folder, Audience.NOBODY);
    }

    /** Whether the scripts offer the top-level set to no job, because the input of a fit did not give its layouts. */
    boolean layoutIsUnknown() {
        return audience("").equals(Audience.NOBODY);
    }

    /** In words, the jobs for which a user may load the set of a subfolder. */
    String deployFor(String folder) {
        return layoutIsUnknown() && audience(folder).equals(Audience.NOBODY)
                ? "jobs laid out like those that were measured"
                : audience(folder).describe();
    }

    /** For each set of these shapes. A layout's set serves a single host only up to its own ranks a host. */
    public static Map<String, Audience> audiences(
            Collection<String> optIn, Collection<Shape> shapes, ToIntFunction<Shape> perHost) {
        Map<String, Audience> audiences = new TreeMap<>();
        for (String folder : Stream.concat(Stream.of(""), optIn.stream()).toList()) {
            boolean all = folder.isEmpty() || folder.equals(COMMUTATIVE);
            audiences.put(
                    folder,
                    shapes.stream()
                            .filter(shape -> all || serves(folder, shape))
                            .map(shape -> {
                                int most = perHost.applyAsInt(shape);
                                return most == shape.ranks()
                                        ? new Audience(all ? Integer.MAX_VALUE : shape.ppn(), 0, 0, 0)
                                        : new Audience(0, Math.ceilDiv(shape.ranks(), most), most, most);
                            })
                            .reduce(Audience.NOBODY, Audience::and));
        }
        return audiences;
    }

    Offers offers(Offers.Origin origin) {
        SortedMap<String, Offers.Offer> offers = new TreeMap<>(Map.of("", new Offers.Offer(top, audience(""))));
        optIn.forEach((name, set) -> offers.put(name, new Offers.Offer(set, audience(name))));
        return new Offers(origin, offers);
    }
}
