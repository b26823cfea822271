package colltune.algorithms;

/** One call of a collective: what Open MPI's decision and its fallbacks depend on. */
public record Call(Version version, Collective collective, int ranks, long bytes, Datatype type, boolean commutative) {

    public long count() {
        return bytes / type.bytes();
    }

    public long lookupSize() {
        return collective.lookupSize(version, ranks, bytes, type);
    }

    public Call withBytes(long other) {
        return new Call(version, collective, ranks, other, type, commutative);
    }

    public Call withType(Datatype other) {
        return new Call(version, collective, ranks, bytes, other, commutative);
    }
}
