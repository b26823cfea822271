package colltune.probe;

/**
 * A memory layout for the buffers of a {@link LegalCall}, with the MPI datatype that describes it. Each algorithm is
 * tried on these datatypes before a run's search, so that no rule names an algorithm that mishandles them.
 *
 * <p>A buffer holds items, and an item has three parts, each an unsigned int. For example, {@link #GAPS} puts the parts
 * at ints 0, 2 and 5 of every 6. All packings but {@link #EMPTY} can describe the same data, so a sender and a receiver
 * may use different packings.
 */
enum Packing {
    /** Three elements of MPI_UNSIGNED for each item. The other packings are derived types with one element an item. */
    PLAIN(0, 1, 2, 3),
    CONTIGUOUS(0, 1, 2, 3),
    GAPS(0, 2, 5, 6),
    REORDERED(2, 0, 1, 3),
    PADDED(0, 1, 2, 5),
    /** Like PADDED, but resized to a lower bound of one int before the data. */
    SHIFTED(0, 1, 2, 5),
    /** The data lies 1 TiB above the buffer's address. In FAR_BELOW it lies as far below. */
    FAR_ABOVE(0, 1, 3, 4),
    FAR_BELOW(0, 1, 3, 4),
    /** The items are the columns of a matrix with three rows. */
    COLUMNS(0, 1, 2, 1),
    EMPTY(0, 0, 0, 0);

    static final int PARTS = 3;

    /** The most ints that one item spans in any packing. */
    static final int WIDEST = 6;

    /**
     * The offset of the data in FAR_ABOVE and FAR_BELOW, as large as the offset of real data from MPI_BOTTOM. An
     * algorithm that forgets the lower bound crashes at once.
     */
    private static final long FAR = 1L << 40;

    private final int first;
    private final int second;
    private final int third;
    private final int stride;

    /** Takes the positions of an item's three parts, and the distance between items, all in ints. */
    Packing(int first, int second, int third, int stride) {
        this.first = first;
        this.second = second;
        this.third = third;
        this.stride = stride;
    }

    /** Where a part of an item lies in a buffer of so many items, in ints from the first datum. */
    int position(int item, int part, int items) {
        int offset = part == 0 ? first : part == 1 ? second : third;
        return item * stride + (this == COLUMNS ? offset * items : offset);
    }

    /** The ints that so many items span. */
    int span(int items) {
        return items * (this == COLUMNS ? PARTS : stride);
    }

    /** The bytes from a buffer's address to its first datum. */
    long origin() {
        return this == FAR_ABOVE ? FAR : this == FAR_BELOW ? -FAR : 0;
    }

    /** The count argument for so many items. */
    int count(int items) {
        return this == PLAIN ? PARTS * items : items;
    }

    /** The MPI datatype for a buffer of so many items. Unless this is {@link #PLAIN}, the caller frees it. */
    long create(Native mpi, Memory scratch, int items) {
        long unsigned = mpi.handle("ompi_mpi_unsigned");
        if (this == PLAIN) {
            return unsigned;
        }
        long type = scratch.address();
        for (int part = 0; part < PARTS; part++) {
            scratch.buffer()
                    .putLong(Long.BYTES * (1 + part), origin() + (long) Integer.BYTES * position(0, part, items));
        }
        if (this == EMPTY || this == CONTIGUOUS) {
            mpi.require("MPI_Type_contiguous", this == EMPTY ? 0 : PARTS, unsigned, type);
        } else {
            mpi.require("MPI_Type_create_hindexed_block", PARTS, 1, type + Long.BYTES, unsigned, type);
        }
        if (this == PADDED || this == SHIFTED || this == COLUMNS) {
            long inner = scratch.buffer().getLong(0);
            scratch.buffer().putLong(Long.BYTES, inner);
            mpi.require(
                    "MPI_Type_create_resized",
                    inner,
                    this == SHIFTED ? -Integer.BYTES : 0,
                    (long) Integer.BYTES * stride,
                    type);
            mpi.require("MPI_Type_free", type + Long.BYTES);
        }
        mpi.require("MPI_Type_commit", type);
        return scratch.buffer().getLong(0);
    }
}
