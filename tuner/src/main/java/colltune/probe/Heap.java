package colltune.probe;

import colltune.model.Style;

/**
 * Puts glibc's malloc in a known state. Whether it gives Open MPI's temporary buffers back to the kernel after each
 * call depends on all that a process did before, and can change an algorithm's time threefold.
 */
final class Heap {
    private static final int M_TRIM_THRESHOLD = -1;
    private static final int M_MMAP_THRESHOLD = -3;
    /** Where glibc's own adjustment of the mmap threshold starts and ends. It trims at twice the adjusted value. */
    private static final long FIRST_THRESHOLD = 128 << 10;

    private static final long LAST_THRESHOLD = 32 << 20;
    private static final long PAGE = 4096;
    private static final long PLUG = 48 << 10;
    private static final long CHUNK_HEADER = 16;

    private final Native libc;
    private final long[] plugs = new long[(int) (3 * LAST_THRESHOLD / PLUG)];
    private boolean trims;

    Heap(Native libc) {
        this.libc = libc;
    }

    /** A used heap keeps all that is freed. A fresh one is that of a program whose largest freed block is this message. */
    void prepare(boolean used, long messageBytes) {
        long freed = used ? LAST_THRESHOLD : Math.min(messageBytes + PAGE, LAST_THRESHOLD);
        libc.call("mallopt", M_MMAP_THRESHOLD, LAST_THRESHOLD);
        libc.call("mallopt", M_TRIM_THRESHOLD, !used && messageBytes < FIRST_THRESHOLD ? FIRST_THRESHOLD : 2 * freed);
        trims = messageBytes >= Style.HEAP_MATTERS && freed < LAST_THRESHOLD;
    }

    /**
     * Only the top of the heap goes back to the kernel, so a hole that happens to fit a buffer would hide the cost.
     * This allocates until the heap grows, and frees just the blocks that came from its top.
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
        // Another allocator may never move the break; then nothing is kept.
        boolean grew = count < plugs.length;
        for (int i = count - 1; i >= 0; i--) {
            libc.call("free", plugs[i]);
            if (grew && i > 0 && plugs[i - 1] + PLUG + CHUNK_HEADER != plugs[i]) {
                return;
            }
        }
    }
}
