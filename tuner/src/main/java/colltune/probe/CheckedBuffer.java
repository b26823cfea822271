package colltune.probe;

import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** A buffer of a legal call, beside an image of what it should hold. Gaps and a margin on both sides must stay untouched. */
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

    /** Starts over with a blank image, and a datatype to match. */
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

    long address() {
        return memory.address() + Integer.BYTES * MARGIN - packing.origin();
    }

    long type() {
        return type;
    }

    int count(int someItems) {
        return packing.count(someItems);
    }

    /** Puts a block into the image. Its nth int is the nth value. */
    void put(int firstItem, int blockItems, IntUnaryOperator values) {
        for (int n = 0; packing != Packing.EMPTY && n < blockItems * Packing.PARTS; n++) {
            image[MARGIN + packing.position(firstItem + n / Packing.PARTS, n % Packing.PARTS, items)] =
                    values.applyAsInt(n);
        }
    }

    /** Makes the buffer what the image is. */
    void load() {
        ints.put(0, image, 0, length());
    }

    /** Accepts whatever the call has left in the items from this one on, where MPI defines no result. */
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
