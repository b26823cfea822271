package colltune.algorithms;

/**
 * One call of a collective, with everything that Open MPI's choice of algorithm and its fallbacks depend on.
 *
 * <p>A call is only a description, and runs nothing. It is the question that is put to rule tables and to the model of
 * Open MPI: which rule applies to an Allreduce of 64 KiB of ints on 8 ranks, and which algorithm then runs?
 *
 * @param ranks the communicator's rank count
 * @param bytes the size of one rank's block
 * @param commutative whether the operation of a reduction commutes
 * @param owner the list of rules in which the call is looked up first
 */
public record Call(
        Version version,
        Collective collective,
        int ranks,
        long bytes,
        Datatype type,
        boolean commutative,
        Owner owner) {
    /** Makes a call that is looked up in tuned's rules. */
    public Call(Version version, Collective collective, int ranks, long bytes, Datatype type, boolean commutative) {
        this(version, collective, ranks, bytes, type, commutative, Owner.TUNED);
    }

    public long count() {
        return bytes / type.bytes();
    }

    /**
     * Returns the number that Open MPI compares with the sizes in a rules file. For han it is one rank's block; for
     * tuned, see {@link Collective#lookupSize}.
     */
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

    /** Returns this call as it is looked up in another list of rules. */
    public Call in(Owner other) {
        return new Call(version, collective, ranks, bytes, type, commutative, other);
    }

    /**
     * Returns a key for this call's block of rules, that is, the rules for its collective and rank count. The key is
     * this call with size 0. A non-blocking collective has one libnbc variable for all rank counts, so its key always
     * has 2 ranks.
     */
    public Call block() {
        return withBytes(0).withRanks(collective.isBlocking() ? ranks : 2);
    }

    /**
     * Returns this call as tuned looks it up. han gets only communicators that span hosts, so a call that han passes on
     * goes to tuned's list for several hosts.
     */
    public Call inTuned() {
        return owner == Owner.HAN ? in(Owner.tuned(version, 2)) : this;
    }
}
