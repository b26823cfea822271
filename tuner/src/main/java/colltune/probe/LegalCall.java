package colltune.probe;

import colltune.algorithms.Collective;
import java.nio.IntBuffer;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Makes one call of a collective with awkward but legal arguments, and checks every int of both buffers. The ranks make
 * many such calls with each algorithm before a run's search, and again under the guard for the guarded set. An
 * algorithm that fails is kept out of the rules. {@link LegalCallSuite} chooses the arguments.
 *
 * <p>Data is counted in items of three ints, which a {@link Packing} lays out in memory. Each {@link CheckedBuffer} has
 * an image of what it should hold. A call writes its input into the images and loads them into the buffers. It then
 * adds the expected result to the receive buffer's image only.
 */
final class LegalCall {
    private static final long IN_PLACE = 1;

    /** Makes the data differ between the blocks that one rank sends to different ranks. */
    private static final int BLOCK_TAG = 1009;

    /**
     * The arguments of one rank.
     *
     * @param items the items in each rank's block; with uneven counts a block has up to two more, or none
     */
    record Arguments(
            Collective collective,
            Communicator communicator,
            CallKind kind,
            Packing send,
            Packing receive,
            int items,
            boolean inPlace,
            int root) {}

    private final Native mpi;
    private final CheckedBuffer send;
    private final CheckedBuffer receive;

    /** Four arrays with an int for each rank: send counts and displacements, then receive counts and displacements. */
    private final Memory arrays;

    private @Nullable UserOperation operation;
    private Packing reducedPacking = Packing.PLAIN;

    /** Whether the reduction under way uses the non-commutative operation instead of a sum. */
    private boolean composing;

    LegalCall(Native mpi, int mostRanks, int mostItems) {
        this.mpi = mpi;
        send = new CheckedBuffer(mpi, mostRanks * (mostItems + 3));
        receive = new CheckedBuffer(mpi, mostRanks * (mostItems + 3));
        arrays = Memory.allocate(4L * Integer.BYTES * mostRanks);
    }

    /**
     * Makes the call and returns whether this rank's result is right. An MPI error becomes an exception that ends the
     * launch, since other ranks may be waiting for this rank.
     */
    boolean run(Arguments a) {
        if (a.collective() == Collective.BARRIER) {
            mpi.require("MPI_Barrier", a.communicator().handle());
            return true;
        }
        if (a.collective().blocking() == Collective.BCAST) {
            broadcast(a);
            return receive.matchesImage();
        }
        if (a.collective().has(Collective.Trait.REDUCES)) {
            reduction(a);
        } else {
            exchange(a);
        }
        return send.matchesImage() && receive.matchesImage();
    }

    private void broadcast(Arguments a) {
        receive.reset(a.receive(), a.items());
        if (a.communicator().rank() != a.root()) {
            receive.load();
        }
        receive.put(0, a.items(), block(a.root(), 0));
        if (a.communicator().rank() == a.root()) {
            receive.load();
        }
        mpi.require(
                a.collective(),
                receive.address(),
                receive.count(a.items()),
                receive.type(),
                a.root(),
                a.communicator().handle());
    }

    /** The ints of a block that a rank sends. The tag is the receiver if each rank gets a different block, else 0. */
    private static IntUnaryOperator block(int source, int tag) {
        return n -> UserOperation.map(source, tag * BLOCK_TAG + n);
    }

    /** The items that one rank sends to another. A third of uneven blocks are empty. */
    private static int items(Arguments a, int from, int to) {
        int turn = a.collective() == Collective.ALLGATHERV
                ? from
                : a.collective() == Collective.ALLTOALLV ? from + to : to;
        return a.kind() != CallKind.UNEVEN ? a.items() : (turn + a.root()) % 3 == 1 ? 0 : a.items() + turn % 3;
    }

    /** Where a rank's block starts in a buffer. Uneven blocks lie in reverse order, with holes. */
    private static int start(Arguments a, int rank) {
        return a.kind() == CallKind.UNEVEN ? (a.communicator().size() - 1 - rank) * (a.items() + 3) : rank * a.items();
    }

    /** Makes a call that only moves blocks: a gather, allgather, scatter or all-to-all. */
    private void exchange(Arguments a) {
        Collective collective = a.collective();
        int rank = a.communicator().rank();
        int size = a.communicator().size();
        boolean personal = collective.has(Collective.Trait.SENDS_ALL);
        boolean scatter = collective == Collective.SCATTER;
        boolean rooted = scatter || collective == Collective.GATHER;
        boolean inPlace = a.inPlace() && (!rooted || rank == a.root());
        boolean sends = scatter ? rank == a.root() : !inPlace;
        boolean receives = scatter ? !inPlace : !rooted || rank == a.root();
        int all = size * (a.kind() == CallKind.UNEVEN ? a.items() + 3 : a.items());
        // Against an empty type, the other side passes a count of 0. These two factors multiply the counts.
        int sent = a.receive() == Packing.EMPTY && a.send() != Packing.EMPTY ? 0 : 1;
        int received = a.send() == Packing.EMPTY && a.receive() != Packing.EMPTY ? 0 : 1;

        send.reset(a.send(), personal ? all : items(a, rank, 0));
        receive.reset(a.receive(), scatter ? a.items() : all);
        IntBuffer vectors = arrays.buffer().asIntBuffer();
        for (int peer = 0; peer < size; peer++) {
            vectors.put(peer, send.count(sent * items(a, rank, peer)));
            vectors.put(size + peer, send.count(start(a, peer)));
            vectors.put(2 * size + peer, receive.count(received * items(a, peer, rank)));
            vectors.put(3 * size + peer, receive.count(start(a, peer)));
            if (sends && (personal || peer == 0)) {
                send.put(personal ? start(a, peer) : 0, items(a, rank, peer), block(rank, peer));
            } else if (inPlace && !scatter && (personal || peer == rank)) {
                receive.put(start(a, peer), received * items(a, rank, peer), block(rank, personal ? peer : 0));
            }
        }
        send.load();
        receive.load();
        for (int peer = 0; receives && peer < size; peer++) {
            if (!scatter || peer == a.root()) {
                receive.put(
                        scatter ? 0 : start(a, peer),
                        received * items(a, peer, rank),
                        block(peer, personal ? rank : 0));
            }
        }

        // These factors zero the arguments that MPI ignores on this rank, if that is the kind of call to try.
        int useSend = sends || a.kind() != CallKind.NULL_WHERE_IGNORED ? 1 : 0;
        int useReceive = receives || a.kind() != CallKind.NULL_WHERE_IGNORED ? 1 : 0;
        long from = sends ? send.address() : scatter ? 0 : IN_PLACE;
        long to = receives ? receive.address() : scatter ? IN_PLACE : 0;
        long sendCount = (long) useSend * vectors.get(0);
        long receiveCount = (long) useReceive * vectors.get(2 * size);
        long sendType = useSend * send.type();
        long receiveType = useReceive * receive.type();
        long vector = (long) Integer.BYTES * size;
        long first = arrays.address();
        long comm = a.communicator().handle();
        switch (collective) {
            case ALLGATHERV ->
                mpi.require(
                        "MPI_Allgatherv",
                        from,
                        sendCount,
                        sendType,
                        to,
                        first + 2 * vector,
                        first + 3 * vector,
                        receiveType,
                        comm);
            case ALLTOALLV ->
                mpi.require(
                        "MPI_Alltoallv",
                        from,
                        useSend * first,
                        useSend * (first + vector),
                        sendType,
                        to,
                        first + 2 * vector,
                        first + 3 * vector,
                        receiveType,
                        comm);
            case GATHER, SCATTER ->
                mpi.require(collective, from, sendCount, sendType, to, receiveCount, receiveType, a.root(), comm);
            default -> mpi.require(collective, from, sendCount, sendType, to, receiveCount, receiveType, comm);
        }
    }

    private void reduction(Arguments a) {
        Collective collective = a.collective().blocking();
        int rank = a.communicator().rank();
        int size = a.communicator().size();
        boolean scatters = collective.has(Collective.Trait.SENDS_ALL);
        int total = scatters ? 0 : a.items();
        int before = 0;
        for (int peer = 0; scatters && peer < size; peer++) {
            before += peer < rank ? items(a, 0, peer) : 0;
            total += items(a, 0, peer);
            arrays.buffer().asIntBuffer().put(peer, a.send().count(items(a, 0, peer)));
        }
        int own = items(a, 0, rank);
        boolean receives = collective != Collective.REDUCE || rank == a.root();
        boolean inPlace = a.inPlace() && receives;
        send.reset(a.send(), total);
        receive.reset(a.send(), inPlace ? total : own);
        (inPlace ? receive : send).put(0, total, block(rank, 0));
        send.load();
        receive.load();

        reducedPacking = a.send();
        composing = a.kind() == CallKind.NON_COMMUTATIVE;
        long op = a.kind() == CallKind.PREDEFINED
                ? mpi.handle("ompi_mpi_op_sum")
                : userOperation().handle(!composing);
        long from = inPlace ? IN_PLACE : send.address();
        long count = collective == Collective.REDUCE_SCATTER ? arrays.address() : send.count(own);
        long comm = a.communicator().handle();
        if (collective == Collective.REDUCE) {
            mpi.require(a.collective(), from, receives ? receive.address() : 0, count, send.type(), op, a.root(), comm);
        } else {
            mpi.require(a.collective(), from, receive.address(), count, send.type(), op, comm);
        }

        int contributors =
                collective == Collective.SCAN ? rank + 1 : collective == Collective.EXSCAN ? rank : receives ? size : 0;
        int offset = before * Packing.PARTS;
        if (contributors > 0) {
            receive.put(0, own, n -> result(contributors, offset + n));
        }
        if (receives) {
            receive.acceptFrom(contributors > 0 ? own : 0);
        }
    }

    /** The int that reducing ranks 0 to {@code contributors - 1} in rank order gives at an index. */
    private int result(int contributors, int index) {
        int result = UserOperation.map(0, index);
        for (int rank = 1; rank < contributors; rank++) {
            result = combine(result, UserOperation.map(rank, index));
        }
        return result;
    }

    private int combine(int first, int second) {
        return composing ? UserOperation.compose(first, second) : first + second;
    }

    private UserOperation userOperation() {
        if (operation == null) {
            operation = new UserOperation(mpi, this::reduce);
        }
        return operation;
    }

    /** The user operation that MPI calls. It combines only the items' parts, and keeps the values in the gaps. */
    private void reduce(long in, long inOut, int count) {
        int parts =
                reducedPacking == Packing.EMPTY ? 0 : reducedPacking == Packing.PLAIN ? count : count * Packing.PARTS;
        int span = reducedPacking == Packing.PLAIN ? count : reducedPacking.span(count);
        int[] earlier = new int[span];
        int[] later = new int[span];
        IntBuffer target = Memory.at(inOut + reducedPacking.origin(), (long) Integer.BYTES * span)
                .buffer()
                .asIntBuffer();
        // The padding after the last item need not exist.
        int length = parts == 0
                ? 0
                : reducedPacking == Packing.PADDED || reducedPacking == Packing.SHIFTED ? span - 2 : span;
        Memory.at(in + reducedPacking.origin(), (long) Integer.BYTES * span)
                .buffer()
                .asIntBuffer()
                .get(0, earlier, 0, length);
        target.get(0, later, 0, length);
        for (int n = 0; n < parts; n++) {
            int at = reducedPacking.position(n / Packing.PARTS, n % Packing.PARTS, count);
            later[at] = combine(earlier[at], later[at]);
        }
        target.put(0, later, 0, length);
    }
}
