package colltune.probe;

import colltune.algorithms.Mca;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Reads and writes MCA variables in a running rank, directly in the memory where Open MPI keeps them. This is how one
 * launch forces one algorithm after another, and switches between rules files.
 *
 * <p>MPI_T is not used, because it refuses three writes that we need: allgatherv's variables and the switch for dynamic
 * rules are read-only, and the algorithm number of a {@link Task.Canary} is outside the enumeration. A canary forces an
 * algorithm that does not exist, so its call must fail. That proves for each collective that the direct writes take
 * effect. Starting MPI_T also loads every component, which costs each launch a fifth of a second.
 */
final class Variables {
    private static final int SETTABLE = 4;
    private static final int SOURCE_DEFAULT = 0;
    private static final int SOURCE_SET = 4;

    private final Native mpi;
    private final Map<String, Integer> indices = new HashMap<>();
    private final Memory scratch = Memory.allocate(Long.BYTES);
    private final Map<String, Optional<ByteBuffer>> known = new HashMap<>();

    private boolean layoutIsChecked;

    Variables(Native mpi) {
        this.mpi = mpi;
    }

    /** Sets variables and returns their old values. A variable whose component is not loaded is skipped. */
    Map<String, Integer> swap(Map<String, Integer> values) {
        Map<String, Integer> old = new TreeMap<>();
        for (Map.Entry<String, Integer> entry : values.entrySet()) {
            Optional<ByteBuffer> storage = storage(entry.getKey());
            if (storage.isPresent()) {
                old.put(entry.getKey(), swap(storage.get(), entry.getValue()));
                if (entry.getKey().startsWith("coll_han_use_")) {
                    markAsSet(entry.getKey(), entry.getValue());
                }
            }
        }
        return old;
    }

    boolean exists(String name) {
        return storage(name).isPresent();
    }

    /** An int variable's value, or -1 if there is no such variable. */
    int number(String name) {
        return exists(name) ? storage(name).orElseThrow().getInt(0) : -1;
    }

    /** The address of a text variable's value, or 0 if the variable is missing or null. */
    long pointer(String name) {
        return exists(name) ? storage(name).orElseThrow().getLong(0) : 0;
    }

    /** Points a text variable at a C string, which is not copied. */
    void point(String name, long text) {
        storage(name).orElseThrow().putLong(0, text);
    }

    /**
     * Records the source of one of han's algorithm variables: "set", or "default" for the value 0. han obeys the
     * variable only if its source is not the default, and then ignores its rules file.
     */
    private void markAsSet(String name, int value) {
        int index = Objects.requireNonNull(indices.get(name));
        scratch.buffer().putInt(0, value);
        mpi.require("mca_base_var_set_flag", index, SETTABLE, 1);
        mpi.require(
                "mca_base_var_set_value",
                index,
                scratch.address(),
                Integer.BYTES,
                value == 0 ? SOURCE_DEFAULT : SOURCE_SET,
                0);
    }

    private static int swap(ByteBuffer storage, int value) {
        if (storage.capacity() == 1) {
            int old = storage.get(0);
            storage.put(0, (byte) value);
            return old;
        }
        int old = storage.getInt(0);
        storage.putInt(0, value);
        return old;
    }

    /**
     * Checks the layout of han's private structure, before the first write to it. han has a segment size for each of
     * bcast, reduce and allreduce. These are variables, so their addresses are known. Each segment size must be
     * followed by the numbers of the up and low modules that han's variables name, and then by the next segment size.
     */
    private void requireHansLayout() {
        long expected = 0;
        for (String pipeline : layoutIsChecked
                ? List.<String>of()
                : List.of("coll_han_bcast_", "coll_han_reduce_", "coll_han_allreduce_")) {
            long address = address(pipeline + "segsize");
            if (address == 0) {
                return;
            }
            ByteBuffer numbers = Memory.at(address, 3 * Integer.BYTES).buffer();
            if ((expected != 0 && address != expected)
                    || numbers.getInt(Integer.BYTES) != module(pipeline + "up_module")
                    || numbers.getInt(2 * Integer.BYTES) != module(pipeline + "low_module")) {
                throw new IllegalStateException(
                        "coll/han keeps its modules elsewhere than Open MPI 5.0 and 6.0 do, so they cannot be timed");
            }
            expected = address + numbers.capacity();
        }
        layoutIsChecked = true;
    }

    /**
     * The number of the module that a text variable of han selects. The text is either the number, or the name of the
     * component that has this number in han's rules.
     */
    private int module(String variable) {
        String name = Memory.text(
                mpi, Memory.at(address(variable), Long.BYTES).buffer().getLong(0));
        return !name.isEmpty() && Character.isDigit(name.charAt(0))
                ? name.charAt(0) - '0'
                : Math.max(0, Mca.HAN_COMPONENTS.indexOf(name));
    }

    /** The address at which a variable's value is kept, or 0 if there is no such variable. */
    private long address(String name) {
        if (mpi.call("mca_base_var_find_by_name", Memory.of(name).address(), scratch.address()) != 0) {
            return 0;
        }
        indices.put(name, scratch.buffer().getInt(0));
        return mpi.call("mca_base_var_get_value", scratch.buffer().getInt(0), scratch.address(), 0, 0) == 0
                ? scratch.buffer().getLong(0)
                : 0;
    }

    /** The memory that holds a variable's value, or empty if there is no such variable. */
    private Optional<ByteBuffer> storage(String name) {
        Optional<ByteBuffer> storage = known.get(name);
        if (storage == null) {
            // han reads the names of its two modules only at start-up. Their numbers follow the segment size in memory.
            int offset =
                    name.endsWith("_up_module") ? Integer.BYTES : name.endsWith("_low_module") ? 2 * Integer.BYTES : 0;
            if (offset > 0) {
                requireHansLayout();
            }
            String registered = offset == 0 ? name : name.replaceFirst("_(up|low)_module", "_segsize");
            long address = address(registered);
            // The variables that switch rules files on are bools, and the file names are pointers. The rest are ints.
            int bytes = name.equals(Mca.USE_RULES) || name.equals(Mca.USE_HAN_RULES)
                    ? 1
                    : name.endsWith("_filename") ? Long.BYTES : Integer.BYTES;
            storage = address != 0
                    ? Optional.of(Memory.at(address + offset, bytes).buffer())
                    : Optional.empty();
            known.put(name, storage);
        }
        return storage;
    }
}
