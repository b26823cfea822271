package colltune.algorithms;

/**
 * One call of a collective: what Open MPI's decision and its fallbacks depend on.
 *
 * @param underHan whether han decides who runs it, and not tuned
 */
public record Call(
        Version version,
        Collective collective,
        int ranks,
        long bytes,
        Datatype type,
        boolean commutative,
        boolean underHan) {
    /** A call that tuned gets. */
    public Call(Version version, Collective collective, int ranks, long bytes, Datatype type, boolean commutative) {
        this(version, collective, ranks, bytes, type, commutative, false);
    }

    public long count() {
        return bytes / type.bytes();
    }

    /** The number that is compared with a rule's size. han takes one rank's block. */
    public long lookupSize() {
        return underHan ? bytes : collective.lookupSize(version, ranks, bytes, type);
    }

    public Call withBytes(long other) {
        return new Call(version, collective, ranks, other, type, commutative, underHan);
    }

    public Call withType(Datatype other) {
        return new Call(version, collective, ranks, bytes, other, commutative, underHan);
    }

    public Call withRanks(int other) {
        return new Call(version, collective, other, bytes, type, commutative, underHan);
    }

    public Call underHan(boolean other) {
        return new Call(version, collective, ranks, bytes, type, commutative, other);
    }
}
