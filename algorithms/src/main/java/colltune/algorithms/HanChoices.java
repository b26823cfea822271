package colltune.algorithms;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The ways to run a call that are none of tuned's numbered algorithms. They are numbered from 100, so that a choice,
 * a journal and a table can hold them beside those. No file that Open MPI reads holds these numbers.
 */
public final class HanChoices {
    /** tuned with its built-in table, where the default is han or a rule of the site. */
    public static final Choice TABLE = Choice.of(100);

    /** han's pipeline. Its parameters are missing here; see {@link Algorithm#forced}. */
    public static final Choice INTRA = Choice.of(101);

    /** One step within each host and one among the hosts' leaders, each on the whole message. */
    public static final Choice SIMPLE = Choice.of(102);

    /** Components to which a site's han rules may pass a call. They are timed as its default, and are no candidates. */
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
        // Both reduces make temporary buffers as if the lower bound were 0, and changing them strikes more calls.
        // Allreduce's
        // pipeline has such a fault too, but alike at every segment size, so a rule for it adds none.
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

    /** By number. */
    static List<Algorithm> all(Collective collective) {
        return Objects.requireNonNull(ALGORITHMS.get(collective));
    }

    /** han's own algorithms, where it has more than one to choose from. */
    public static List<Algorithm> own(Collective collective) {
        return collective.has(Collective.Trait.HAN) && collective != Collective.BARRIER
                ? all(collective).subList(1, 3)
                : List.of();
    }

    /** The one that han runs unless it is told otherwise. */
    public static Choice usual(Collective collective) {
        return collective == Collective.GATHER || collective == Collective.BARRIER ? SIMPLE : INTRA;
    }

    /** Whether a choice is one of tuned's numbered algorithms, which only a rule in tuned's file can select. */
    public static boolean isNumbered(Choice choice) {
        return !choice.isDefault() && choice.algorithm() < TABLE.algorithm();
    }

    /** Whether tuned runs it. */
    public static boolean runsInTuned(Choice choice) {
        return isNumbered(choice) || choice.equals(TABLE);
    }

    public static boolean isOwn(Choice choice) {
        return choice.algorithm() == INTRA.algorithm() || choice.algorithm() == SIMPLE.algorithm();
    }

    /** The component that han is to pass a call to. */
    public static String component(Choice choice) {
        return runsInTuned(choice) ? "tuned" : choice.equals(BASIC) ? "basic" : choice.equals(ADAPT) ? "adapt" : "han";
    }

    /** What han calls its own algorithm; empty for any other choice. */
    public static String name(Choice choice) {
        return !isOwn(choice) ? "" : choice.algorithm() == INTRA.algorithm() ? "intra" : "simple";
    }

    /** han's number for its own algorithm, or 0. */
    public static int number(Collective collective, Choice choice) {
        return !isOwn(choice) || collective == Collective.BARRIER ? 0 : choice.algorithm() - TABLE.algorithm();
    }

    /**
     * The sizes at which tuned's built-in table picks an algorithm that breaks some legal call. han by itself does not
     * reach those, so a rule must not lead there.
     */
    public static Steps<Boolean> unsafeInTable(Call call) {
        return BuiltInTable.bySize(call)
                .orElseThrow()
                .map(choice -> Fault.in(call.version()).stream()
                                .anyMatch(fault -> fault.strikes(call.collective(), choice))
                        || Catalog.needs(call.collective(), choice).contains(Assumption.UNIFORM_CALLS)
                        // The table minds the order of operands, but not the lower bound that the rings ignore.
                        || (call.collective() == Collective.ALLREDUCE
                                && !Catalog.needs(call.collective(), choice).isEmpty())
                        || reachesHansReduce(call, choice.algorithm()));
    }

    /** Whether any set may name each safe algorithm of the built-in table, so that the table itself offers nothing more. */
    public static boolean tableCanBeNamed(Call call) {
        return BuiltInTable.bySize(call)
                .orElseThrow()
                .zip(
                        unsafeInTable(call),
                        (choice, unsafe) -> unsafe
                                || Catalog.needsInRange(call.collective(), choice)
                                        .isEmpty())
                .equals(Steps.of(true));
    }

    /** Whether an algorithm is Allreduce's reduce and bcast, of which han would get the reduce and ignore a datatype's lower bound. */
    public static boolean reachesHansReduce(Call call, int algorithm) {
        return call.owner() == Owner.HAN && call.collective() == Collective.ALLREDUCE && algorithm == 2;
    }
}
