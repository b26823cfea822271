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
 * The collectives for which Open MPI has a choice of algorithms. coll/tuned runs the blocking ones. coll/libnbc runs the non-blocking
 * ones and their persistent forms, and has no rules: one variable names the algorithm for all sizes and rank counts. A size is always
 * one rank's block, in bytes.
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

    /** Those of coll/tuned. */
    public static final List<Collective> BLOCKING =
            Stream.of(values()).filter(Collective::isBlocking).toList();

    /** The collectives that coll/libnbc runs. Each has one variable that chooses its algorithm, and no rules. */
    public static final List<Collective> NON_BLOCKING =
            Stream.of(values()).filter(each -> !each.isBlocking()).toList();

    /** MPI's other collectives. Each has one algorithm in Open MPI's usual components. */
    private static final Pattern WITHOUT_CHOICE = Pattern.compile(
            "i?(gatherv|scatterv|alltoallw|neighbor_\\w+)|i(allgatherv|alltoallv?|barrier|gather|scatter|reduce_scatter(_block)?)");

    /** IDs below this are valid in a rules file, although tuned implements only some. */
    public static final int ID_LIMIT = 22;

    /** What sets a collective apart. */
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
        /** The lookup reads the send type, which a call in place or a rank that is not the root may leave null. */
        LOOKS_UP_IGNORED_TYPE,
        /** coll/han implements it for multi-node communicators. */
        HAN
    }

    private enum Lookup {
        BLOCK,
        ALL_BLOCKS,
        ZERO,
        ELEMENTS
    }

    private final int id;
    private final Lookup lookup;
    private final int traits;
    private final @Nullable Collective twin;

    /** The non-blocking twin of a collective. */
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

    /** The non-blocking twin, if libnbc has a choice for it. */
    public Optional<Collective> nonBlocking() {
        return Stream.of(values()).filter(each -> each.twin == this).findFirst();
    }

    /** Its function in C, such as MPI_Iallreduce. */
    public String function() {
        return "MPI_" + name().charAt(0) + toString().substring(1);
    }

    public boolean has(Trait trait) {
        return (traits & bit(trait)) != 0;
    }

    /** The number that tuned compares with a rule's size. */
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

    /** The smallest block whose lookup size reaches a rule's threshold. */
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

    /** The collectives that one of tuned's algorithms calls, and whose rules it therefore obeys. */
    public Set<Collective> calledBy(int algorithm) {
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

    /** The collectives that any of its algorithms can lead to. han's steps are among them, or are the collective itself. Among its leaders, han also calls libnbc. */
    public Set<Collective> inner(Version version) {
        Set<Collective> inner = EnumSet.noneOf(Collective.class);
        for (Algorithm algorithm : Catalog.in(version, this)) {
            for (Collective called : calledBy(algorithm.id())) {
                inner.add(called);
                inner.addAll(called.inner(version));
            }
        }
        if (version.atLeast(5, 0) && (this == BCAST || this == REDUCE)) {
            inner.add(this == BCAST ? IBCAST : IREDUCE);
        }
        return inner;
    }

    /** The size of such an inner call. A bcast or a reduce carries the blocks of all ranks, if the buffer has them. */
    public long innerBytes(Collective inner, int ranks, long bytes) {
        return inner == BCAST || inner == REDUCE ? largestBuffer(ranks, bytes) : bytes;
    }

    /** Whether han takes it on communicators that span hosts, given whether all of those have as many ranks. */
    public boolean isTakenByHan(Version version, boolean evenHosts) {
        boolean implemented = has(HAN) || (version.atLeast(6, 0) && (this == ALLTOALL || this == ALLTOALLV));
        return implemented && (evenHosts || this == ALLREDUCE || this == BARRIER);
    }

    /** Whether han runs this collective by calling the same one inside each host. Its allreduce is a reduce and a bcast. */
    public boolean hanCallsItself() {
        return has(HAN) && this != ALLREDUCE;
    }

    /** Splits collectives into the order of tuning: each comes in an earlier stage than those that call it. */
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

    /** A blocking collective. */
    public static Optional<Collective> named(String text) {
        return anyNamed(text).filter(Collective::isBlocking);
    }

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

    /** Says so in a sentence, if a text names a collective of MPI that cannot be tuned. */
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

    /** The larger of a rank's two buffers. */
    public long largestBuffer(int ranks, long bytes) {
        return Math.max(sendBytes(ranks, bytes), receiveBytes(ranks, bytes));
    }
}
