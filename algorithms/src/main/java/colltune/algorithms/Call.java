package colltune.algorithms;

/** One call of a collective: what Open MPI's decision and its fallbacks depend on. */
public record Call(
        Version version,
        Collective collective,
        int ranks,
        long bytes,
        Datatype type,
        boolean commutative,
        Owner owner) {
    /** A call that tuned gets. */
    public Call(Version version, Collective collective, int ranks, long bytes, Datatype type, boolean commutative) {
        this(version, collective, ranks, bytes, type, commutative, Owner.TUNED);
    }

    public long count() {
        return bytes / type.bytes();
    }

    /** The number that is compared with a rule's size. han takes one rank's block. */
    public long lookupSize() {
        return owner == Owner.HAN ? bytes : collective.lookupSize(version, ranks, bytes, type);
    }

    public Call withBytes(long other) {
        return new Call(version, collective, ranks, other, type, commutative, owner);
    }

    public Call withType(Datatype other) {
        return new Call(version, collective, ranks, bytes, other, commutative, owner);
    }

    public Call withRanks(int other) {
        return new Call(version, collective, other, bytes, type, commutative, owner);
    }

    /** The same call as it is looked up in another component's rules. */
    public Call in(Owner other) {
        return new Call(version, collective, ranks, bytes, type, commutative, other);
    }

    /** The call that stands for all those which share its block of rules. libnbc's variable is one block for all rank counts. */
    public Call block() {
        return withBytes(0).withRanks(collective.isBlocking() ? ranks : 2);
    }

    /** The same call as tuned looks it up. han gets only communicators that span hosts. */
    public Call inTuned() {
        return owner == Owner.HAN ? in(Owner.tuned(version, 2)) : this;
    }
}
