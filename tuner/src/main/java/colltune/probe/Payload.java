package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Style;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * A rank's send and receive buffers for timed calls, and the check that a collective delivered the right data. Each
 * algorithm's first call at a size is checked, and a wrong result is reported instead of a time.
 *
 * <p>For plain calls, on a fresh or a used heap, the send buffer holds a pattern: element i of rank r is {@code i %
 * PERIOD + r % SPREAD}. So every sum is exact in a float and has a closed form. The other calling styles send zeros,
 * and their results are not checked.
 */
final class Payload {
    private static final int PERIOD = 251;
    private static final int SPREAD = 127;

    private final Native mpi;
    private final Datatype type;

    private Memory send;
    private Memory receive;
    private final Map<String, Memory> patterns = new HashMap<>();

    /** The bytes at the start of the send buffer that hold the pattern. */
    private long patternBytes;

    /** The rank whose pattern the send buffer holds. A process has a different rank in each team. */
    private int patternRank;

    Payload(Native mpi, Datatype type) {
        this.mpi = mpi;
        this.type = type;
        send = Memory.map(mpi, 0);
        receive = Memory.map(mpi, 0);
    }

    /** Lets the buffers grow to these sizes. */
    void reserve(long sendBytes, long receiveBytes) {
        patternBytes = 0;
        send = grown(send, sendBytes, 0);
        receive = grown(receive, receiveBytes, -1);
    }

    /**
     * Returns the buffer, or a larger one if it is too small. A new buffer is filled, because pages that were never
     * written all map to one page, which makes large messages look too fast.
     */
    private Memory grown(Memory buffer, long bytes, int filling) {
        if (bytes <= buffer.buffer().capacity()) {
            return buffer;
        }
        buffer.unmap(mpi);
        Memory larger = Memory.map(mpi, bytes);
        mpi.call("memset", larger.address(), filling, bytes);
        return larger;
    }

    /** Makes sure that the send buffer starts with this much of the pattern. */
    private void writePattern(int rank, long bytes) {
        if (bytes > patternBytes || rank != patternRank) {
            patternRank = rank;
            long filled = Math.min(bytes, (long) PERIOD * type.bytes());
            mpi.call("memcpy", send.address(), pattern(1, 0, rank % SPREAD).address(), filled);
            for (; filled < bytes; filled *= 2) {
                mpi.call("memcpy", send.address() + filled, send.address(), Math.min(filled, bytes - filled));
            }
            patternBytes = bytes;
        }
    }

    /**
     * Fills the buffers for a call, with the pattern if the calling style has one and otherwise with zeros. Zeros keep
     * repeated sums in place finite, and are valid numbers of every type.
     */
    Operands operands(Collective collective, Communicator communicator, long bytes, Style style) {
        long span = style.span(type, bytes);
        long sent = collective.sendBytes(communicator.size(), span);
        if (style.hasPattern()) {
            writePattern(communicator.rank(), sent);
        } else {
            patternBytes = 0;
            mpi.call("memset", send.address(), 0, sent);
            mpi.call(
                    "memset",
                    receive.address(),
                    0,
                    Math.max(style == Style.IN_PLACE ? sent : 0, collective.receiveBytes(communicator.size(), span)));
        }
        return new Operands(collective, communicator, send, receive, style.count(type, bytes), style == Style.IN_PLACE);
    }

    /** Overwrites the receive buffer, so that the result of an earlier call cannot pass the check. */
    void clear(Operands operands) {
        long bytes = (long) operands.count() * type.bytes();
        mpi.call(
                "memset",
                receive.address(),
                -1,
                operands.collective().receiveBytes(operands.communicator().size(), bytes));
    }

    /** Whether this rank has received what it should. */
    boolean isRight(Operands operands) {
        int rank = operands.communicator().rank();
        int size = operands.communicator().size();
        long count = operands.count();
        return switch (operands.collective()) {
            case BARRIER -> true;
            case BCAST, IBCAST -> rank == 0 || holds(0, count, 1, 0, 0);
            case SCATTER -> holds(0, count, 1, rank * count, 0);
            case GATHER -> rank != 0 || holdsBlocks(size, count, 0);
            case ALLGATHER, IALLGATHER, ALLGATHERV -> holdsBlocks(size, count, 0);
            case ALLTOALL, ALLTOALLV -> holdsBlocks(size, count, rank * count);
            case REDUCE, IREDUCE, ALLREDUCE, IALLREDUCE, SCAN, ISCAN, EXSCAN, IEXSCAN ->
                holdsSum(contributors(operands), count, 0);
            case REDUCE_SCATTER, REDUCE_SCATTER_BLOCK -> holdsSum(size, count, rank * count);
        };
    }

    /** How many ranks, counted from rank 0, contribute to this rank's result of a reduction; 0 if it gets no result. */
    static int contributors(Operands operands) {
        int rank = operands.communicator().rank();
        return switch (operands.collective().blocking()) {
            case SCAN -> rank + 1;
            case EXSCAN -> rank;
            case REDUCE -> rank == 0 ? operands.communicator().size() : 0;
            default -> operands.communicator().size();
        };
    }

    private boolean holdsBlocks(int ranks, long count, long offset) {
        for (int source = 0; source < ranks; source++) {
            if (!holds(source * count, count, 1, offset, source % SPREAD)) {
                return false;
            }
        }
        return true;
    }

    private boolean holdsSum(int ranks, long count, long offset) {
        long shift = 0;
        for (int source = 0; source < ranks; source++) {
            shift += source % SPREAD;
        }
        return ranks == 0 || holds(0, count, ranks, offset, shift);
    }

    /**
     * Whether {@code count} received elements, from {@code start} on, follow {@link #pattern}. The first period is
     * compared with the pattern, and the rest with the period before.
     */
    private boolean holds(long start, long count, int scale, long offset, long shift) {
        long first = receive.address() + start * type.bytes();
        long period = Math.min(count, PERIOD) * type.bytes();
        return mpi.call("memcmp", first, pattern(scale, offset % PERIOD, shift).address(), period) == 0
                && mpi.call("memcmp", first, first + period, count * type.bytes() - period) == 0;
    }

    /** One period of {@code scale * ((offset + i) % PERIOD) + shift}. */
    private Memory pattern(int scale, long offset, long shift) {
        String key = scale + " " + offset + " " + shift;
        Memory pattern = patterns.get(key);
        if (pattern == null) {
            pattern = Memory.allocate((long) PERIOD * type.bytes());
            fill(pattern.buffer(), scale, offset, shift);
            patterns.put(key, pattern);
        }
        return pattern;
    }

    private void fill(ByteBuffer buffer, int scale, long offset, long shift) {
        for (int i = 0; i < PERIOD; i++) {
            long value = scale * ((offset + i) % PERIOD) + shift;
            switch (type) {
                case INT -> buffer.putInt(i * Integer.BYTES, (int) value);
                case FLOAT -> buffer.putFloat(i * Float.BYTES, (float) value);
                case LONG -> buffer.putLong(i * Long.BYTES, value);
                case DOUBLE -> buffer.putDouble(i * Double.BYTES, (double) value);
                default -> buffer.put(i, (byte) value); // Plans of other types time nothing.
            }
        }
    }
}
