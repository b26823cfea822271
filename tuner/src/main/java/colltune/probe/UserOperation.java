package colltune.probe;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * Registers a Java method with MPI as a reduction operation, once as commutative and once as non-commutative. Also
 * supplies non-commutative arithmetic, which shows whether an algorithm reduces in rank order. Ranks use such
 * operations for the legal calls, and to see which algorithm a reduction runs. Timed calls use only predefined
 * operations.
 */
final class UserOperation {
    /** What MPI calls with its two buffers and their count. */
    interface Body {
        void reduce(long in, long inOut, int count);
    }

    private final Body body;
    private final long commutative;
    private final long ordered;

    UserOperation(Native mpi, Body body) {
        this.body = body;
        FunctionDescriptor signature =
                FunctionDescriptor.ofVoid(ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG);
        long callback;
        try {
            MethodHandle target = MethodHandles.lookup().bind(this, "call", signature.toMethodType());
            callback = Linker.nativeLinker()
                    .upcallStub(target, signature, Arena.global())
                    .address();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
        Memory handles = Memory.allocate(2 * Long.BYTES);
        mpi.require("MPI_Op_create", callback, 1, handles.address());
        mpi.require("MPI_Op_create", callback, 0, handles.address() + Long.BYTES);
        commutative = handles.buffer().getLong(0);
        ordered = handles.buffer().getLong(Long.BYTES);
    }

    long handle(boolean commutes) {
        return commutes ? commutative : ordered;
    }

    /** The MPI_User_function. MPI calls it through the method handle that the constructor looks up by name. */
    void call(long in, long inOut, long countAddress) {
        body.reduce(in, inOut, Memory.at(countAddress, Integer.BYTES).buffer().getInt(0));
    }

    /**
     * The test value of a rank at an index. The int encodes the map {@code x -> a x + b} modulo 2^16, with an odd a in
     * its high half and b in its low half. Composing such maps is associative but does not commute.
     */
    static int map(int rank, int index) {
        return ((2 * (rank + index % 5) + 3) << 16) | ((rank * rank + 31 * index + 7) & 0xffff);
    }

    /** The map that applies {@code first} and then {@code second}. */
    static int compose(int first, int second) {
        int factor = second >>> 16;
        return ((factor * (first >>> 16)) << 16) | ((factor * first + second) & 0xffff);
    }
}
