package colltune.probe;

import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/**
 * A send or receive buffer of a {@link LegalCall}, together with its image: a Java array of what the buffer should
 * hold. If the two differ after the call, the algorithm has failed the check of legal calls, and is kept out of the
 * rules. The comparison also finds writes into the datatype's gaps, or into a margin of 64 ints on either side of the
 * buffer. Data is counted in items of three ints, which a {@link Packing} lays out in memory.
 */
final class CheckedBuffer {
    private static final int MARGIN = 64;
    private static final int UNTOUCHED = 0x5a5a5a5a;

    private final Native mpi;
    private final Memory memory;
    private final Memory scratch = Memory.allocate(4 * Long.BYTES);
    private final IntBuffer ints;
    private final int[] image;
    private final int[] found;
    private Packing packing = Packing.PLAIN;
    private int items;
    private long type;

    CheckedBuffer(Native mpi, int mostItems) {
        this.mpi = mpi;
        image = new int[mostItems * Packing.WIDEST + 2 * MARGIN];
        found = new int[image.length];
        memory = Memory.allocate((long) Integer.BYTES * image.length);
        ints = memory.buffer().asIntBuffer();
    }

    /** Blanks the image, and creates the MPI datatype for {@code nextItems} items in the given packing. */
    void reset(Packing next, int nextItems) {
        if (packing != Packing.PLAIN) {
            scratch.buffer().putLong(0, type);
            mpi.require("MPI_Type_free", scratch.address());
        }
        packing = next;
        items = nextItems;
        type = packing.create(mpi, scratch, items);
        Arrays.fill(image, 0, length(), UNTOUCHED);
    }

    private int length() {
        return packing.span(items) + 2 * MARGIN;
    }

    /** The buffer argument for MPI. If the datatype has a distant lower bound, this lies far outside the memory. */
    long address() {
        return memory.address() + Integer.BYTES * MARGIN - packing.origin();
    }

    long type() {
        return type;
    }

    int count(int someItems) {
        return packing.count(someItems);
    }

    /** Writes consecutive items into the image. Their nth int is {@code values.applyAsInt(n)}. */
    void put(int firstItem, int blockItems, IntUnaryOperator values) {
        for (int n = 0; packing != Packing.EMPTY && n < blockItems * Packing.PARTS; n++) {
            image[MARGIN + packing.position(firstItem + n / Packing.PARTS, n % Packing.PARTS, items)] =
                    values.applyAsInt(n);
        }
    }

    /** Copies the image into the buffer. */
    void load() {
        ints.put(0, image, 0, length());
    }

    /**
     * Copies the items from {@code firstItem} on into the image, so that any value passes where MPI defines no result.
     */
    void acceptFrom(int firstItem) {
        put(
                firstItem,
                items - firstItem,
                n -> ints.get(MARGIN + packing.position(firstItem + n / Packing.PARTS, n % Packing.PARTS, items)));
    }

    boolean matchesImage() {
        ints.get(0, found, 0, length());
        return Arrays.equals(found, 0, length(), image, 0, length());
    }
}
