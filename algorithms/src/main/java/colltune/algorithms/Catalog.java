package colltune.algorithms;

import static colltune.algorithms.Algorithm.Kind.*;
import static colltune.algorithms.Parameter.*;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Lists every algorithm of coll/tuned and coll/libnbc from Open MPI 4.0 to 6, under the numbers and names that their
 * MCA variables use, and says what each algorithm needs to give right results.
 *
 * <p>The search draws its choices from this list, and {@link #needs} decides which sets may hold a choice. Every
 * command also reads and prints algorithm names through this class, whether they stand in options, rules files or
 * benchmark logs.
 */
public final class Catalog {
    /** The most bytes that one rank may gather in Allreduce's allgather_reduce; see {@link #firstSizeTooLarge}. */
    public static final long MOST_GATHERED = 2 << 20;

    private static final Map<Collective, List<Algorithm>> ALGORITHMS = new EnumMap<>(Collective.class);

    static {
        for (Collective collective : Collective.values()) {
            ALGORITHMS.put(collective, define(collective));
        }
    }

    private Catalog() {}

    private static List<Algorithm> define(Collective collective) {
        return switch (collective) {
            case ALLGATHER ->
                List.of(
                        safe(1, "linear"),
                        safe(2, "bruck"),
                        safe(3, "recursive_doubling"),
                        safe(4, "ring"),
                        safe(5, "neighbor"),
                        of(6, "two_proc", 40, TWO_RANKS),
                        of(7, "sparbit", 50, SAFE),
                        of(8, "direct-messaging", 60, SAFE));
            case ALLGATHERV ->
                List.of(
                        safe(1, "default"),
                        safe(2, "bruck"),
                        safe(3, "ring"),
                        safe(4, "neighbor"),
                        of(5, "two_proc", 40, TWO_RANKS),
                        of(6, "sparbit", 50, SAFE));
            case ALLREDUCE ->
                List.of(
                        safe(1, "basic_linear"),
                        safe(2, "nonoverlapping"),
                        safe(3, "recursive_doubling"),
                        of(4, "ring", 40, BREAKS_ORDER),
                        of(5, "segmented_ring", 40, BREAKS_ORDER, SEGSIZE),
                        safe(6, "rabenseifner"),
                        of(7, "allgather_reduce", 60, BREAKS_ORDER));
            case ALLTOALL ->
                List.of(
                        safe(1, "linear"),
                        safe(2, "pairwise"),
                        safe(3, "modified_bruck"),
                        safe(4, "linear_sync", MAX_REQUESTS),
                        of(5, "two_proc", 40, TWO_RANKS));
            case ALLTOALLV -> List.of(safe(1, "basic_linear"), safe(2, "pairwise"));
            case BARRIER ->
                List.of(
                        safe(1, "linear"),
                        safe(2, "double_ring"),
                        safe(3, "recursive_doubling"),
                        safe(4, "bruck"),
                        of(5, "two_proc", 40, TWO_RANKS),
                        safe(6, "tree"));
            case BCAST ->
                List.of(
                        safe(1, "basic_linear"),
                        safe(2, "chain", SEGSIZE, FANOUT),
                        safe(3, "pipeline", SEGSIZE),
                        of(4, "split_binary_tree", 40, SPLITS_BUFFER, SEGSIZE),
                        safe(5, "binary_tree", SEGSIZE),
                        safe(6, "binomial", SEGSIZE),
                        safe(7, "knomial", SEGSIZE, RADIX),
                        of(8, "scatter_allgather", 40, SPLITS_BUFFER),
                        of(9, "scatter_allgather_ring", 40, SPLITS_BUFFER));
            case EXSCAN, SCAN -> List.of(safe(1, "linear"), safe(2, "recursive_doubling"));
            case GATHER -> List.of(safe(1, "basic_linear"), safe(2, "binomial"), safe(3, "linear_sync", SEGSIZE));
            case REDUCE ->
                List.of(
                        safe(1, "linear"),
                        of(2, "chain", 40, BREAKS_ORDER, SEGSIZE, FANOUT, MAX_REQUESTS),
                        of(3, "pipeline", 40, BREAKS_ORDER, SEGSIZE, MAX_REQUESTS),
                        of(4, "binary", 40, BREAKS_ORDER, SEGSIZE, MAX_REQUESTS),
                        of(5, "binomial", 40, BREAKS_ORDER, SEGSIZE, MAX_REQUESTS),
                        safe(6, "in-order_binary", SEGSIZE, MAX_REQUESTS),
                        safe(7, "rabenseifner"),
                        of(8, "knomial", 60, BREAKS_ORDER, SEGSIZE, FANOUT, MAX_REQUESTS));
            case REDUCE_SCATTER ->
                List.of(
                        safe(1, "non-overlapping"), of(2, "recursive_halving", 40, BREAKS_ORDER),
                        of(3, "ring", 40, BREAKS_ORDER), safe(4, "butterfly"));
            case REDUCE_SCATTER_BLOCK ->
                List.of(
                        safe(1, "basic_linear"),
                        safe(2, "recursive_doubling"),
                        safe(3, "recursive_halving"),
                        safe(4, "butterfly"));
            case SCATTER ->
                List.of(safe(1, "basic_linear"), safe(2, "binomial"), of(3, "linear_nb", 41, SAFE, SEND_INTERVAL));
            case IALLGATHER, IEXSCAN, ISCAN -> List.of(safe(1, "linear"), safe(2, "recursive_doubling"));
            // rabenseifner counts as breaking the order, because it falls back to ring where it cannot run.
            case IALLREDUCE ->
                List.of(
                        of(1, "ring", 40, BREAKS_ORDER),
                        safe(2, "binomial"),
                        of(3, "rabenseifner", 40, BREAKS_ORDER),
                        safe(4, "recursive_doubling"));
            case IBCAST -> List.of(safe(1, "linear"), safe(2, "binomial"), safe(3, "chain"), safe(4, "knomial"));
            case IREDUCE -> List.of(safe(1, "chain"), safe(2, "binomial"), safe(3, "rabenseifner"));
        };
    }

    /** An algorithm that exists since Open MPI 4.0 and whose kind is {@code SAFE}. */
    private static Algorithm safe(int id, String name, Parameter... parameters) {
        return of(id, name, 40, SAFE, parameters);
    }

    /** {@code since} is the first Open MPI version that has the algorithm: 41 means 4.1. */
    private static Algorithm of(int id, String name, int since, Algorithm.Kind kind, Parameter... parameters) {
        return new Algorithm(id, name, since, kind, List.of(parameters));
    }

    /** The algorithms of any version, by ID. */
    public static List<Algorithm> all(Collective collective) {
        return requireNonNull(ALGORITHMS.get(collective));
    }

    public static List<Algorithm> in(Version version, Collective collective) {
        return all(collective).stream()
                .filter(algorithm -> algorithm.existsIn(version))
                .toList();
    }

    /**
     * Finds an algorithm by its number. Numbers below 100 are Open MPI's own. Numbers from 100 are those that colltune
     * gives to the {@link HanChoices}.
     */
    public static Optional<Algorithm> find(Collective collective, int id) {
        boolean numbered = id < HanChoices.TABLE.algorithm();
        List<Algorithm> algorithms = numbered ? all(collective) : HanChoices.all(collective);
        int index = id - (numbered ? 1 : HanChoices.TABLE.algorithm());
        return index >= 0 && index < algorithms.size() ? Optional.of(algorithms.get(index)) : Optional.empty();
    }

    /** Whether a rule in tuned's file can name this choice in this version of Open MPI. */
    public static boolean exists(Version version, Collective collective, Choice choice) {
        return choice.isDefault()
                || in(version, collective).stream().anyMatch(known -> known.id() == choice.algorithm());
    }

    public static List<Parameter> parameters(Collective collective, Choice choice) {
        Optional<Algorithm> algorithm = find(collective, choice.algorithm());
        return algorithm.isPresent() ? algorithm.get().parameters() : List.of();
    }

    /**
     * Whether the algorithm takes a rule's third number, the fan-out, as its radix. Open MPI does not check that radix,
     * and the call hangs or crashes if it is below 2.
     */
    public static boolean takesRadixFromRule(Version version, Collective collective, Choice choice) {
        return version.atLeast(6, 0)
                && ((collective == Collective.ALLGATHER && choice.algorithm() == 2)
                        || (collective == Collective.REDUCE && choice.algorithm() == 8));
    }

    /** Returns the algorithm's name as this version's MCA variables and JSON rules files spell it. */
    public static String name(Version version, Collective collective, int id) {
        boolean renamed = collective == Collective.ALLGATHER && takesRadixFromRule(version, collective, Choice.of(id));
        return renamed ? "bruck-k-fanout" : name(collective, id);
    }

    public static String name(Collective collective, int id) {
        return id == 0 ? "default" : find(collective, id).map(Algorithm::name).orElse("algorithm " + id);
    }

    /** The name with the parameters that matter, such as {@code segmented_ring segsize=65536}. */
    public static String describe(Collective collective, Choice choice) {
        return label(collective, choice.algorithm())
                + parameters(collective, choice).stream()
                        .filter(parameter -> parameter.of(choice) != 0)
                        .map(parameter -> " " + parameter + "=" + parameter.of(choice))
                        .collect(joining());
    }

    /**
     * Returns a name that {@link #parse} reads back as the same number. It is Open MPI's name, except for Allgatherv's
     * algorithm 1: Open MPI calls it "default", which would be read as algorithm 0.
     */
    public static String label(Collective collective, int id) {
        return collective == Collective.ALLGATHERV && id == 1 ? "basic_default" : name(collective, id);
    }

    /** Reads a number or a name, whatever its case and separators. {@code default} and {@code ignore} are 0. */
    public static int parse(Collective collective, String text) {
        String wanted = letters(text);
        if (Set.of("0", "default", "ignore").contains(wanted) && !text.strip().startsWith("-")) {
            return 0;
        }
        for (Algorithm algorithm : Stream.concat(all(collective).stream(), HanChoices.all(collective).stream())
                .toList()) {
            String name = letters(label(collective, algorithm.id()));
            // "linear" also finds basic_linear, "binomial_tree" finds binomial, and "bruck-k-fanout" finds bruck.
            if (text.strip().equals(Integer.toString(algorithm.id()))
                    || name.equals(wanted)
                    || name.equals("basic" + wanted)
                    || wanted.equals(name + "tree")
                    || wanted.equals(name + "kfanout")) {
                return algorithm.id();
            }
        }
        throw new IllegalArgumentException(collective + " has no algorithm '" + text + "': use default, "
                + all(collective).stream().map(a -> label(collective, a.id())).collect(joining(", "))
                + ", or a number");
    }

    private static String letters(String text) {
        return text.toLowerCase(Locale.ROOT).replaceAll("[\\s_-]", "");
    }

    /** What must hold of the jobs for this choice to give right results. */
    public static Set<Assumption> needs(Collective collective, Choice choice) {
        Set<Assumption> needs = EnumSet.noneOf(Assumption.class);
        Algorithm.Kind kind =
                find(collective, choice.algorithm()).map(Algorithm::kind).orElse(SAFE);
        if (kind == BREAKS_ORDER || kind == Algorithm.Kind.IGNORES_LOWER_BOUND) {
            needs.add(Assumption.COMMUTATIVE);
        }
        // Segments are safe in a reduction, because MPI requires all its ranks to pass the same count and datatype.
        boolean segmented = !collective.has(Collective.Trait.REDUCES)
                && parameters(collective, choice).stream()
                        .anyMatch(parameter -> (parameter == SEGSIZE || parameter == Parameter.HAN_SEGSIZE)
                                && choice.segsize() != parameter.builtIn());
        if (kind == SPLITS_BUFFER || segmented) {
            needs.add(Assumption.UNIFORM_CALLS);
        }
        return needs;
    }

    /**
     * Whether a choice may be used at this rank count.
     *
     * <p>On two ranks, no rule may cut a broadcast into segments, since there is no third rank to pass a segment on to.
     * The guard relies on this. On more ranks it copies data with gaps into a contiguous buffer, so that all ranks cut
     * at the same places. On two ranks it skips that copy, which could double the time.
     */
    public static boolean suits(Collective collective, Choice choice, int ranks) {
        return find(collective, choice.algorithm())
                        .filter(known -> known.runsOn(ranks))
                        .isPresent()
                && (collective != Collective.BCAST
                        || ranks > 2
                        || needs(collective, choice).isEmpty());
    }

    /**
     * Returns the size from which a choice is neither timed nor named in a rule, or {@code Long.MAX_VALUE} if there is
     * no limit.
     *
     * <p>Only Open MPI 6's allgather_reduce has a limit. It is meant for small messages, since each rank holds the data
     * of all ranks: 16 MiB on 128 ranks would take 256 GiB of a host.
     */
    public static long firstSizeTooLarge(Call call, Choice choice) {
        return call.collective() == Collective.ALLREDUCE && choice.algorithm() == 7
                ? MOST_GATHERED / call.ranks() + 1
                : Long.MAX_VALUE;
    }

    /**
     * Returns what must hold of the jobs for a rule with this choice to give right results, whatever sizes the rule
     * covers. This can be more than {@link #needs}. For example, Alltoall's pairwise needs nothing, but a rule for it
     * needs {@link Assumption#UNIFORM_CALLS}: to find the rule, tuned reads the send type, which a call in place may
     * leave null.
     */
    public static Set<Assumption> needsAsRule(Collective collective, Choice choice) {
        Set<Assumption> needs = needs(collective, choice);
        if (HanChoices.isNumbered(choice) && collective.has(Collective.Trait.LOOKS_UP_IGNORED_TYPE)) {
            needs.add(Assumption.UNIFORM_CALLS);
        }
        return needs;
    }
}
