package colltune.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Off-heap memory, for Java as a buffer and for C as an address. */
record Memory(ByteBuffer buffer, long address) {
    private static final int PAGE = 4096;

    static Memory allocate(long bytes) {
        MemorySegment segment = Arena.global().allocate(Math.max(bytes, Long.BYTES), bytes >= PAGE ? PAGE : Long.BYTES);
        return at(segment.address(), segment.byteSize());
    }

    static Memory at(long address, long bytes) {
        return new Memory(
                MemorySegment.ofAddress(address)
                        .reinterpret(bytes)
                        .asByteBuffer()
                        .order(ByteOrder.nativeOrder()),
                address);
    }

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
