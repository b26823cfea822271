package colltune.algorithms;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The choices that are not among tuned's numbered algorithms: han's own algorithms, other components to which han can
 * pass a call, and tuned's built-in table.
 *
 * <p>colltune numbers them from 100, so that a {@link Choice}, a journal and a rule table can hold them beside tuned's
 * algorithms. No file that Open MPI reads holds these numbers.
 *
 * <p>The search times han's algorithms and the table beside tuned's algorithms. When a set is written, such a choice
 * becomes a component and an algorithm in han's rules file; see {@link #component} and {@link #name}.
 */
public final class HanChoices {
    /**
     * tuned with its built-in table. This differs from the default where han takes the call, or where one of the
     * cluster's existing rules applies.
     */
    public static final Choice TABLE = Choice.of(100);

    /** han's pipelined algorithm. The parameters are all 0 here; {@link Algorithm#forced} gives their values. */
    public static final Choice INTRA = Choice.of(101);

    /** One step within each host and one among the hosts' leaders, each on the whole message. */
    public static final Choice SIMPLE = Choice.of(102);

    /**
     * coll/basic, to which a site's han rules may pass a call. It is then timed as the site's default, but is never
     * proposed for a rule. The same holds for {@link #ADAPT}, which is coll/adapt.
     */
    public static final Choice BASIC = Choice.of(103);

    public static final Choice ADAPT = Choice.of(104);

    private static final Map<Collective, List<Algorithm>> ALGORITHMS = new EnumMap<>(Collective.class);

    static {
        for (Collective collective : Collective.values()) {
            ALGORITHMS.put(collective, define(collective));
        }
    }

    private HanChoices() {}

    private static List<Algorithm> define(Collective collective) {
        boolean reduce = collective == Collective.REDUCE;
        boolean pipelined = reduce || collective == Collective.ALLREDUCE || collective == Collective.BCAST;
        // Both of han's Reduce algorithms make temporary buffers as if the datatype's lower bound were 0, and a rule
        // that changes them can break more calls than the default does. Allreduce's pipeline has such a fault too, but
        // it is the same at every segment size, so a rule for it breaks no further call.
        Algorithm.Kind kind = reduce ? Algorithm.Kind.IGNORES_LOWER_BOUND : Algorithm.Kind.SAFE;
        return List.of(
                new Algorithm(TABLE.algorithm(), "tuned_table", 40, Algorithm.Kind.SAFE, List.of()),
                new Algorithm(
                        INTRA.algorithm(),
                        "han_intra",
                        50,
                        kind,
                        pipelined
                                ? List.of(Parameter.HAN_SEGSIZE, Parameter.HAN_UP_MODULE, Parameter.HAN_LOW_MODULE)
                                : List.of()),
                new Algorithm(
                        SIMPLE.algorithm(),
                        "han_simple",
                        50,
                        kind,
                        reduce ? List.of(Parameter.HAN_UP_MODULE, Parameter.HAN_LOW_MODULE) : List.of()),
                new Algorithm(BASIC.algorithm(), "han_basic", 41, Algorithm.Kind.SAFE, List.of()),
                new Algorithm(ADAPT.algorithm(), "han_adapt", 41, Algorithm.Kind.SAFE, List.of()));
    }

    /** Returns all these choices as algorithms of a collective, in the order of their numbers. */
    static List<Algorithm> all(Collective collective) {
        return Objects.requireNonNull(ALGORITHMS.get(collective));
    }

    /** Returns han's algorithms intra and simple, or nothing if han has no choice for this collective. */
    public static List<Algorithm> own(Collective collective) {
        return collective.has(Collective.Trait.HAN) && collective != Collective.BARRIER
                ? all(collective).subList(1, 3)
                : List.of();
    }

    /** Returns the algorithm that han runs unless it is told otherwise. */
    public static Choice usual(Collective collective) {
        return collective == Collective.GATHER || collective == Collective.BARRIER ? SIMPLE : INTRA;
    }

    /** Whether a choice is one of tuned's numbered algorithms, which only a rule in tuned's file can select. */
    public static boolean isNumbered(Choice choice) {
        return !choice.isDefault() && choice.algorithm() < TABLE.algorithm();
    }

    /** Whether tuned runs this choice, as a numbered algorithm or by its built-in table. */
    public static boolean runsInTuned(Choice choice) {
        return isNumbered(choice) || choice.equals(TABLE);
    }

    /** Whether a choice is one of han's own algorithms, intra or simple. */
    public static boolean isOwn(Choice choice) {
        return choice.algorithm() == INTRA.algorithm() || choice.algorithm() == SIMPLE.algorithm();
    }

    /** The component that han is to pass a call to. */
    public static String component(Choice choice) {
        return runsInTuned(choice) ? "tuned" : choice.equals(BASIC) ? "basic" : choice.equals(ADAPT) ? "adapt" : "han";
    }

    /** Returns han's name for the algorithm, "intra" or "simple", or an empty string for any other choice. */
    public static String name(Choice choice) {
        return !isOwn(choice) ? "" : choice.algorithm() == INTRA.algorithm() ? "intra" : "simple";
    }

    /** Returns han's number for the algorithm: 1 for intra, 2 for simple, and 0 for Barrier or any other choice. */
    public static int number(Collective collective, Choice choice) {
        return !isOwn(choice) || collective == Collective.BARRIER ? 0 : choice.algorithm() - TABLE.algorithm();
    }

    /**
     * Returns, for each size, whether tuned's built-in table picks an algorithm that breaks some legal call. By default
     * han keeps calls from those algorithms, so a rule must not pass calls to the table at such a size.
     */
    public static Steps<Boolean> unsafeInTable(Call call) {
        return BuiltInTable.bySize(call)
                .map(choice -> Fault.in(call.version()).stream()
                                .anyMatch(fault -> fault.strikes(call.collective(), choice))
                        || Catalog.needs(call.collective(), choice).contains(Assumption.UNIFORM_CALLS)
                        // The table checks whether an operation commutes, but picks the rings at any lower bound.
                        || (call.collective() == Collective.ALLREDUCE
                                && !Catalog.needs(call.collective(), choice).isEmpty())
                        || reachesHansReduce(call, choice.algorithm()));
    }

    /**
     * Whether a rule can name every safe algorithm of the built-in table without any assumption. If so, {@link #TABLE}
     * offers nothing that the numbered algorithms do not.
     */
    public static boolean tableCanBeNamed(Call call) {
        return BuiltInTable.bySize(call)
                .zip(
                        unsafeInTable(call),
                        (choice, unsafe) -> unsafe
                                || Catalog.needsAsRule(call.collective(), choice)
                                        .isEmpty())
                .equals(Steps.of(true));
    }

    /**
     * Whether this is Allreduce's nonoverlapping on a communicator of han. That algorithm calls Reduce and Bcast, and
     * the Reduce would go to han, which ignores a datatype's lower bound.
     */
    public static boolean reachesHansReduce(Call call, int algorithm) {
        return call.owner() == Owner.HAN && call.collective() == Collective.ALLREDUCE && algorithm == 2;
    }
}
