package colltune.algorithms;

import static colltune.algorithms.Collective.Trait.*;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The collectives for which Open MPI has a choice of algorithms, and so the only ones that colltune can tune. Each
 * constant holds what timing the collective and writing rules for it depend on: the sizes of its buffers, the number by
 * which tuned looks up a rule, and the other collectives that its algorithms call.
 *
 * <p>coll/tuned runs the blocking collectives. coll/libnbc runs the non-blocking collectives and their persistent
 * forms. libnbc has no rules: one variable names the algorithm for all sizes and rank counts.
 *
 * <p>A size is always one rank's block, in bytes. For example, a Gather of 100 ints from each rank has size 400 at any
 * rank count.
 */
public enum Collective {
    ALLGATHER(0, Lookup.ALL_BLOCKS, RECEIVES_ALL, LOOKUP_MAY_DIFFER, LOOKS_UP_IGNORED_TYPE, HAN),
    ALLGATHERV(1, Lookup.BLOCK, RECEIVES_ALL, LOOKUP_MAY_DIFFER, LOOKS_UP_IGNORED_TYPE),
    ALLREDUCE(2, Lookup.BLOCK, REDUCES, HAN),
    ALLTOALL(3, Lookup.ALL_BLOCKS, SENDS_ALL, RECEIVES_ALL, LOOKS_UP_IGNORED_TYPE),
    ALLTOALLV(4, Lookup.ZERO, SENDS_ALL, RECEIVES_ALL),
    BARRIER(6, Lookup.ZERO, NO_DATA, HAN),
    BCAST(7, Lookup.BLOCK, OVERLAPS, HAN),
    EXSCAN(8, Lookup.ELEMENTS, REDUCES, OVERLAPS),
    GATHER(9, Lookup.ALL_BLOCKS, RECEIVES_ALL, OVERLAPS, LOOKUP_MAY_DIFFER, LOOKS_UP_IGNORED_TYPE, HAN),
    REDUCE(11, Lookup.BLOCK, REDUCES, OVERLAPS, HAN),
    REDUCE_SCATTER(12, Lookup.ALL_BLOCKS, REDUCES, SENDS_ALL),
    REDUCE_SCATTER_BLOCK(13, Lookup.ALL_BLOCKS, REDUCES, SENDS_ALL),
    SCAN(14, Lookup.ELEMENTS, REDUCES, OVERLAPS),
    SCATTER(15, Lookup.ALL_BLOCKS, SENDS_ALL, OVERLAPS, LOOKUP_MAY_DIFFER, LOOKS_UP_IGNORED_TYPE, HAN),
    IALLGATHER(ALLGATHER),
    IALLREDUCE(ALLREDUCE),
    IBCAST(BCAST),
    IEXSCAN(EXSCAN),
    IREDUCE(REDUCE),
    ISCAN(SCAN);

    /** The collectives that coll/tuned runs. */
    public static final List<Collective> BLOCKING =
            Stream.of(values()).filter(Collective::isBlocking).toList();

    /** The collectives that coll/libnbc runs. Each has one variable that chooses its algorithm, and no rules. */
    public static final List<Collective> NON_BLOCKING =
            Stream.of(values()).filter(each -> !each.isBlocking()).toList();

    /** MPI's other collectives. Each has one algorithm in Open MPI's usual components. */
    private static final Pattern WITHOUT_CHOICE = Pattern.compile(
            "i?(gatherv|scatterv|alltoallw|neighbor_\\w+)|i(allgatherv|alltoallv?|barrier|gather|scatter|reduce_scatter(_block)?)");

    /** A rules file may hold any collective ID below this limit, although tuned implements only some of them. */
    public static final int ID_LIMIT = 22;

    /** A property of a collective that matters to timing it or to writing safe rules for it. */
    public enum Trait {
        REDUCES,
        NO_DATA,
        /** The send buffer holds a block for each rank. */
        SENDS_ALL,
        /** The receive buffer holds a block for each rank. */
        RECEIVES_ALL,
        /** Some ranks finish early, so back-to-back calls pipeline. */
        OVERLAPS,
        /** The ranks of one legal call can look up different sizes, and so pick different algorithms. */
        LOOKUP_MAY_DIFFER,
        /**
         * To find a rule, tuned reads the send type. MPI ignores that argument in a call in place, or on a rank of
         * Scatter that is not the root, so a legal program may pass a null type there.
         */
        LOOKS_UP_IGNORED_TYPE,
        /** coll/han implements it for multi-node communicators. */
        HAN
    }

    /** Which number tuned compares with the sizes in a rules file; see {@link #lookupSize}. */
    private enum Lookup {
        BLOCK,
        ALL_BLOCKS,
        /** Always 0, so only the first rule for a rank count ever applies. */
        ZERO,
        /** The bytes of one element times the rank count, however many elements the call has. */
        ELEMENTS
    }

    private final int id;
    private final Lookup lookup;

    /** One bit for each {@link Trait} that the collective has. */
    private final int traits;

    /** The blocking form of a non-blocking collective, and null in a blocking collective. */
    private final @Nullable Collective twin;

    /** Makes the non-blocking form of the blocking collective {@code twin}. */
    Collective(Collective twin) {
        this.id = -1;
        this.lookup = Lookup.ZERO;
        this.traits = twin.traits & ~(bit(HAN) | bit(LOOKUP_MAY_DIFFER) | bit(LOOKS_UP_IGNORED_TYPE));
        this.twin = twin;
    }

    Collective(int id, Lookup lookup, Trait... traits) {
        this.id = id;
        this.lookup = lookup;
        int bits = 0;
        for (Trait trait : traits) {
            bits |= bit(trait);
        }
        this.traits = bits;
        this.twin = null;
    }

    @SuppressWarnings("EnumOrdinal")
    private static int bit(Trait trait) {
        return 1 << trait.ordinal();
    }

    /** Returns the collective's number in a rules file, or -1 for a non-blocking collective. */
    public int id() {
        return id;
    }

    public boolean isBlocking() {
        return twin == null;
    }

    /** The blocking collective that has the same arguments and result. */
    public Collective blocking() {
        return twin == null ? this : twin;
    }

    /** Returns the non-blocking form of this collective, if libnbc has a choice of algorithms for it. */
    public Optional<Collective> nonBlocking() {
        return Stream.of(values()).filter(each -> each.twin == this).findFirst();
    }

    /** Returns the name of the C function, such as MPI_Iallreduce. */
    public String function() {
        return "MPI_" + name().charAt(0) + toString().substring(1);
    }

    public boolean has(Trait trait) {
        return (traits & bit(trait)) != 0;
    }

    /**
     * Returns the number that tuned compares with the sizes in a rules file. For example, with blocks of 1 KiB on 8
     * ranks, it is 1024 for Allreduce, 8192 for Allgather and 0 for Alltoallv.
     */
    public long lookupSize(Version version, int ranks, long bytes, Datatype type) {
        return switch (lookup(version)) {
            case BLOCK -> bytes;
            case ALL_BLOCKS -> bytes * ranks;
            case ZERO -> 0;
            case ELEMENTS -> (long) ranks * type.bytes();
        };
    }

    /** Whether rules can tell message sizes apart. */
    public boolean looksUpSize(Version version) {
        return lookup(version) == Lookup.BLOCK || lookup(version) == Lookup.ALL_BLOCKS;
    }

    /**
     * Converts a size in a rules file to one rank's block. Returns the smallest block whose {@link #lookupSize} reaches
     * {@code threshold}.
     */
    public long blockSize(Version version, int ranks, long threshold) {
        return lookup(version) == Lookup.ALL_BLOCKS && threshold != Long.MAX_VALUE
                ? Math.ceilDiv(threshold, ranks)
                : threshold;
    }

    private Lookup lookup(Version version) {
        if (version.atLeast(4, 1)) {
            return lookup;
        }
        return switch (this) {
            case GATHER, SCATTER -> Lookup.ELEMENTS;
            case ALLGATHERV -> Lookup.ALL_BLOCKS;
            default -> lookup;
        };
    }

    /**
     * Returns the collectives that one of tuned's algorithms calls, and whose rules therefore affect it. For example,
     * Allreduce's algorithm 2, nonoverlapping, calls Reduce and Bcast.
     */
    public Set<Collective> callees(int algorithm) {
        if (this == ALLREDUCE) {
            return algorithm == 2 ? EnumSet.of(REDUCE, BCAST) : algorithm == 7 ? Set.of(ALLGATHER) : Set.of();
        }
        return switch (this) {
            case ALLGATHER -> algorithm == 1 ? EnumSet.of(GATHER, BCAST) : Set.of();
            case ALLGATHERV -> algorithm == 1 ? Set.of(BCAST) : Set.of();
            case REDUCE_SCATTER -> algorithm == 1 ? Set.of(REDUCE) : Set.of();
            case REDUCE_SCATTER_BLOCK -> algorithm == 1 ? EnumSet.of(REDUCE, SCATTER) : Set.of();
            default -> Set.of();
        };
    }

    /**
     * Returns the collectives that any algorithm of this collective can call, directly or through another collective.
     *
     * <p>This covers han too. Each of han's blocking steps is either in the result or is this collective itself. From
     * 5.0 on, the result also has the Ibcast and Ireduce that han calls among the hosts' leaders.
     */
    public Set<Collective> inner(Version version) {
        Set<Collective> inner = EnumSet.noneOf(Collective.class);
        for (Algorithm algorithm : Catalog.in(version, this)) {
            for (Collective called : callees(algorithm.id())) {
                inner.add(called);
                inner.addAll(called.inner(version));
            }
        }
        if (version.atLeast(5, 0) && (this == BCAST || this == REDUCE)) {
            inner.add(this == BCAST ? IBCAST : IREDUCE);
        }
        return inner;
    }

    /**
     * Returns the size of a call to {@code inner} that an algorithm of this collective makes. An inner Bcast or Reduce
     * carries the whole buffer: for an Allgather of 1 KiB on 8 ranks, the inner Bcast has 8 KiB.
     */
    public long innerBytes(Collective inner, int ranks, long bytes) {
        return inner == BCAST || inner == REDUCE ? largestBuffer(ranks, bytes) : bytes;
    }

    /**
     * Whether han runs this collective on a communicator that spans hosts.
     *
     * @param evenHosts whether all hosts have the same number of ranks
     */
    public boolean isTakenByHan(Version version, boolean evenHosts) {
        boolean implemented = has(HAN) || (version.atLeast(6, 0) && (this == ALLTOALL || this == ALLTOALLV));
        return implemented && (evenHosts || this == ALLREDUCE || this == BARRIER);
    }

    /**
     * Whether han runs this collective by calling the same collective within each host. It does not for Allreduce,
     * where it calls Reduce and Bcast.
     */
    public boolean hanCallsItself() {
        return has(HAN) && this != ALLREDUCE;
    }

    /**
     * Splits collectives into stages, in the order of tuning. A collective comes in an earlier stage than the
     * collectives that call it, so Reduce and Bcast come before Allreduce.
     */
    public static List<List<Collective>> stages(Version version, Collection<Collective> collectives) {
        if (collectives.isEmpty()) {
            return List.of();
        }
        List<Collective> called = new ArrayList<>();
        List<Collective> last = new ArrayList<>();
        for (Collective collective : new TreeSet<>(collectives)) {
            (collectives.stream().anyMatch(other -> other.inner(version).contains(collective)) ? called : last)
                    .add(collective);
        }
        return Stream.concat(stages(version, called).stream(), Stream.of(last)).toList();
    }

    public long sendBytes(int ranks, long bytes) {
        return has(SENDS_ALL) ? bytes * ranks : bytes;
    }

    public long receiveBytes(int ranks, long bytes) {
        return has(RECEIVES_ALL) ? bytes * ranks : bytes;
    }

    public static Optional<Collective> withId(long id) {
        return BLOCKING.stream().filter(collective -> collective.id == id).findFirst();
    }

    /** Returns the blocking collective with this name, if there is one. */
    public static Optional<Collective> named(String text) {
        return anyNamed(text).filter(Collective::isBlocking);
    }

    /** Finds a collective, blocking or not, by a name such as "allreduce", "MPI_Ibcast" or "broadcast". */
    public static Optional<Collective> anyNamed(String text) {
        String name = plain(text);
        String known = name.equals("broadcast") ? "bcast" : name;
        return Arrays.stream(values())
                .filter(collective -> collective.toString().equals(known))
                .findFirst();
    }

    private static String plain(String text) {
        return text.strip().toLowerCase(Locale.ROOT).replace('-', '_').replaceFirst("^mpi_", "");
    }

    /** Returns a sentence for the user if the text names an MPI collective that cannot be tuned, such as Gatherv. */
    public static Optional<String> lacksChoice(String text) {
        return Optional.of(plain(text))
                .filter(WITHOUT_CHOICE.asMatchPredicate())
                .map(name -> "Open MPI offers no choice of algorithm for " + name);
    }

    public static Collective parse(String text) {
        return anyNamed(text)
                .orElseThrow(() -> new IllegalArgumentException(
                        lacksChoice(text).orElse("coll/tuned has no collective '" + text + "'") + ": use one of "
                                + Arrays.toString(values())));
    }

    /** Open MPI's spelling. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns the bytes of the larger of a rank's send and receive buffers. */
    public long largestBuffer(int ranks, long bytes) {
        return Math.max(sendBytes(ranks, bytes), receiveBytes(ranks, bytes));
    }
}
