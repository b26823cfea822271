package colltune.probe;

import colltune.algorithms.Mca;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Reads and writes MCA variables in a running rank, in the storage that MPI_T's control variables stand for.
 *
 * <p>MPI_T itself refuses three writes that we need: allgatherv's variables and the switch for dynamic rules are
 * read-only, and a canary is outside the enumeration. Starting it also loads every component, which costs each launch
 * a fifth of a second. A canary proves for each collective that these writes take effect.
 */
final class Variables {
    private final Native mpi;
    private final Memory scratch = Memory.allocate(Long.BYTES);
    private final Map<String, Optional<ByteBuffer>> known = new HashMap<>();

    Variables(Native mpi) {
        this.mpi = mpi;
    }

    /** Sets variables and returns their old values. One whose component is not loaded is passed over. */
    Map<String, Integer> swap(Map<String, Integer> values) {
        Map<String, Integer> old = new TreeMap<>();
        for (Map.Entry<String, Integer> entry : values.entrySet()) {
            Optional<ByteBuffer> storage = storage(entry.getKey());
            if (storage.isPresent()) {
                old.put(entry.getKey(), swap(storage.get(), entry.getValue()));
            }
        }
        return old;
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

    private Optional<ByteBuffer> storage(String name) {
        Optional<ByteBuffer> storage = known.get(name);
        if (storage == null) {
            boolean found = mpi.call(
                                    "mca_base_var_find_by_name", Memory.of(name).address(), scratch.address())
                            == 0
                    && mpi.call("mca_base_var_get_value", scratch.buffer().getInt(0), scratch.address(), 0, 0) == 0
                    && scratch.buffer().getLong(0) != 0;
            // The switch is the only bool; the rest are ints.
            int bytes = name.equals(Mca.USE_RULES) ? 1 : Integer.BYTES;
            storage = found
                    ? Optional.of(Memory.at(scratch.buffer().getLong(0), bytes).buffer())
                    : Optional.empty();
            known.put(name, storage);
        }
        return storage;
    }
}
