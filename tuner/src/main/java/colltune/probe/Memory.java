package colltune.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/**
 * Off-heap memory of a rank, for Java as a buffer and for C as an address. It holds all that a rank passes to libmpi
 * and libc by pointer, such as message buffers, handles and strings. Memory from {@link #allocate} and {@code of} is
 * never freed, so large buffers come from {@link #map}.
 */
record Memory(ByteBuffer buffer, long address) {
    private static final int PAGE = 4096;
    private static final int READ_WRITE = 0x3;
    private static final int PRIVATE_ANONYMOUS = 0x22;

    static Memory allocate(long bytes) {
        MemorySegment segment = Arena.global().allocate(Math.max(bytes, Long.BYTES), bytes >= PAGE ? PAGE : Long.BYTES);
        return at(segment.address(), segment.byteSize());
    }

    /**
     * Maps fresh pages. Unlike {@link #allocate}, this leaves malloc's heap alone, and {@link #unmap} can free them.
     */
    static Memory map(Native libc, long bytes) {
        long length = Math.max(bytes, Long.BYTES);
        long address = libc.bind("mmap", 0, length, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0)
                .pointer();
        if (address == -1) {
            throw new IllegalStateException("a rank cannot get " + length + " bytes of memory");
        }
        return at(address, length);
    }

    void unmap(Native libc) {
        libc.call("munmap", address, buffer.capacity());
    }

    /** A view of memory that already exists, such as a variable of Open MPI. */
    static Memory at(long address, long bytes) {
        return new Memory(
                MemorySegment.ofAddress(address)
                        .reinterpret(bytes)
                        .asByteBuffer()
                        .order(ByteOrder.nativeOrder()),
                address);
    }

    static String text(Native libc, long address) {
        byte[] bytes = new byte[address == 0 ? 0 : libc.call("strlen", address)];
        at(address, bytes.length).buffer().get(0, bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    /** A C string. The text must be ASCII, as one byte is reserved for each character. */
    static Memory of(String text) {
        Memory memory = allocate(text.length() + 1L);
        memory.buffer.put(0, text.getBytes(UTF_8));
        return memory;
    }

    static Memory of(int[] values) {
        Memory memory = allocate((long) Integer.BYTES * values.length);
        memory.buffer.asIntBuffer().put(values);
        return memory;
    }
}
