package colltune.probe;

import colltune.model.Style;

/**
 * Puts glibc's malloc in a known state in a rank, before each timing of a collective. malloc may give Open MPI's
 * temporary buffers back to the kernel after each call, so that the next call pays for page faults. Whether malloc does
 * so depends on all that the process did before, and can change an algorithm's time threefold.
 *
 * <p>There are two states. Most timings use a fresh heap, on which large buffers cost page faults. One calling style
 * has a used heap, which keeps freed memory as in a program that has run for a while.
 */
final class Heap {
    private static final int M_TRIM_THRESHOLD = -1;
    private static final int M_MMAP_THRESHOLD = -3;
    /**
     * glibc raises its mmap threshold as a program frees large blocks, from FIRST_THRESHOLD up to LAST_THRESHOLD. It
     * trims the heap when twice the raised threshold is free at the top.
     */
    private static final long FIRST_THRESHOLD = 128 << 10;

    private static final long LAST_THRESHOLD = 32 << 20;
    private static final long PAGE = 4096;

    /** The bytes of each block with which holes are filled. */
    private static final long PLUG = 48 << 10;

    private static final long CHUNK_HEADER = 16;

    private final Native libc;
    private final long[] plugs = new long[(int) (3 * LAST_THRESHOLD / PLUG)];

    /** Whether this timing's temporary buffers can go back to the kernel, so that holes in the heap matter. */
    private boolean trims;

    Heap(Native libc) {
        this.libc = libc;
    }

    /**
     * Sets malloc's thresholds. A used heap keeps all memory that is freed. A fresh heap behaves as in a program whose
     * largest freed block has {@code messageBytes}.
     */
    void prepare(boolean used, long messageBytes) {
        long freed = used ? LAST_THRESHOLD : Math.min(messageBytes + PAGE, LAST_THRESHOLD);
        libc.call("mallopt", M_MMAP_THRESHOLD, LAST_THRESHOLD);
        libc.call("mallopt", M_TRIM_THRESHOLD, !used && messageBytes < FIRST_THRESHOLD ? FIRST_THRESHOLD : 2 * freed);
        trims = messageBytes >= Style.HEAP_MATTERS && freed < LAST_THRESHOLD;
    }

    /**
     * Fills the free holes in the heap. Only the top of the heap goes back to the kernel, so a hole that happens to fit
     * a temporary buffer would hide the cost of page faults. This allocates until the heap grows, and then frees just
     * the blocks that came from the top.
     */
    void plugHoles() {
        if (!trims) {
            return;
        }
        Native.Bound malloc = libc.bind("malloc", PLUG);
        Native.Bound end = libc.bind("sbrk", 0);
        long before = end.pointer();
        int count = 0;
        while (count < plugs.length && end.pointer() == before) {
            plugs[count++] = malloc.pointer();
        }
        // The blocks from the top are adjacent, so freeing stops at the first gap. An allocator other than glibc's may
        // never move the end of the heap; then all blocks are freed.
        boolean grew = count < plugs.length;
        for (int i = count - 1; i >= 0; i--) {
            libc.call("free", plugs[i]);
            if (grew && i > 0 && plugs[i - 1] + PLUG + CHUNK_HEADER != plugs[i]) {
                return;
            }
        }
    }
}
