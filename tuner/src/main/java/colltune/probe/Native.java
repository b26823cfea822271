package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Calls functions of libmpi and libc by name, in a rank. Everything that a rank asks of MPI goes through here, except
 * what {@link JavaBinding} does through Open MPI's Java bindings.
 *
 * <p>Linking a foreign signature costs every rank tens of milliseconds, so all calls share one signature of nine longs.
 * That works on 64-bit Linux, where each integer or pointer argument takes one register or stack slot, and spare
 * arguments are ignored.
 */
final class Native {
    static final int MAX_ARGUMENTS = 9;

    private static final MethodHandle CALL = Linker.nativeLinker().downcallHandle(signature());

    /** A launch that has the guard calls MPI as a program does: through the preloaded library. */
    private static final boolean GUARDED = System.getenv(Mca.ENVIRONMENT_PREFIX + "colltune_guard") != null;

    private final SymbolLookup library;
    private final Map<String, MemorySegment> symbols = new HashMap<>();

    Native(String libmpi) {
        library = SymbolLookup.libraryLookup(Path.of(libmpi), Arena.global());
    }

    private static FunctionDescriptor signature() {
        MemoryLayout[] arguments = new MemoryLayout[MAX_ARGUMENTS];
        Arrays.fill(arguments, ValueLayout.JAVA_LONG);
        return FunctionDescriptor.of(ValueLayout.JAVA_LONG, arguments);
    }

    /** A call whose arguments are fixed, so that running it allocates nothing. */
    static final class Bound implements Binding.Operation {
        private final MemorySegment function;
        private final long[] a;

        private Bound(MemorySegment function, long[] arguments) {
            this.function = function;
            this.a = Arrays.copyOf(arguments, MAX_ARGUMENTS);
        }

        @Override
        public int run() {
            return (int) pointer();
        }

        /**
         * Makes the call and returns the whole result register. A function that returns an int sets only the lower
         * half.
         */
        long pointer() {
            try {
                return (long) CALL.invokeExact(function, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
            } catch (Throwable e) {
                throw new IllegalStateException(e);
            }
        }
    }

    Bound bind(String function, long... arguments) {
        return new Bound(symbol(function), arguments);
    }

    /** Prepares a call of a collective. A non-blocking call gets a request as its last argument, and is waited for. */
    Binding.Operation collective(Collective collective, boolean overlapped, long... arguments) {
        return collective.isBlocking()
                ? bind(collective.function(), arguments)
                : new NonBlockingCall(this, collective, overlapped, arguments);
    }

    void require(Collective collective, long... arguments) {
        require(collective.function(), collective(collective, false, arguments));
    }

    int call(String function, long... arguments) {
        return bind(function, arguments).run();
    }

    /** Calls a function, and throws unless it returns 0. The exception ends the launch. */
    void require(String function, long... arguments) {
        require(function, bind(function, arguments));
    }

    private static void require(String function, Binding.Operation call) {
        int code = call.run();
        if (code != 0) {
            throw new IllegalStateException(function + " failed with code " + code);
        }
    }

    /** Calls a function that takes no argument, by its address. */
    int callAt(long function) {
        return new Bound(MemorySegment.ofAddress(function), new long[0]).run();
    }

    /** The address of a symbol of libmpi or of a component that it has loaded, or 0. */
    long find(String name) {
        Optional<MemorySegment> own = library.find(name);
        return own.isPresent() ? own.get().address() : findInProcess(name);
    }

    private long findInProcess(String name) {
        return bind("dlsym", 0, Memory.of(name).address()).pointer();
    }

    /** Open MPI's predefined handles are the addresses of exported symbols. */
    long handle(String name) {
        return symbol(name).address();
    }

    private MemorySegment symbol(String name) {
        MemorySegment symbol = symbols.get(name);
        if (symbol == null) {
            long preloaded = GUARDED && name.startsWith("MPI_") ? findInProcess(name) : 0;
            symbol = preloaded != 0 ? MemorySegment.ofAddress(preloaded) : library.findOrThrow(name);
            symbols.put(name, symbol);
        }
        return symbol;
    }
}
