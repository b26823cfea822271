package colltune.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Makes tuned or han read another rules file in a running rank, so that one launch can try many files. This is how
 * proposed rules are timed against the default, and how several sets are proved in one launch. A component reads its
 * file when it is opened. So the loader points the component's variable at another file, and calls the component's open
 * function again. The same trick switches on a component's verbose output.
 *
 * <p>A communicator keeps the rules of tuned that were loaded when it was made, so tuned's rules are never freed. han
 * looks its rules up in each call. Null stands for the rules that the launch started with.
 */
final class RulesLoader {
    /** Offsets in mca_base_component_2_1_0_t, with which every component begins. */
    private static final int NAME = 84;

    private static final int RELEASE = 148;
    private static final int OPEN = 160;
    private static final int CLOSE = 168;
    private static final String TUNED = "tuned";
    private static final String HAN = "han";

    /** At this verbosity han and tuned name what they run. The han of Open MPI 5 does so from 1 on. */
    private static final int TRACING = 30;

    private final Native mpi;
    private final Variables variables;
    private final Memory devNull = Memory.of("/dev/null");
    private final Memory emptyPath = Memory.of("");

    /** For each text of rules, the path of an in-memory file that holds the text. */
    private final Map<String, Memory> files = new HashMap<>();

    private final List<Integer> descriptors = new ArrayList<>();
    private final Map<String, Long> components = new HashMap<>();
    private @Nullable String loadedTunedText;
    private @Nullable String loadedHanText;
    private int streamOfTuned = -1;

    RulesLoader(Native mpi, Variables variables) {
        this.mpi = mpi;
        this.variables = variables;
    }

    /** Loads the rules of tuned, for the communicators that are made from now on. */
    void loadForTuned(@Nullable Rules rules) {
        String text = rules == null ? null : rules.tuned();
        if (!Objects.equals(text, loadedTunedText)) {
            loadedTunedText = text;
            reopenTuned();
        }
    }

    private void reopenTuned() {
        long launchFile = variables.pointer(Mca.RULES_FILE);
        // Without a file name, tuned would keep the rules that it has.
        variables.point(
                Mca.RULES_FILE,
                loadedTunedText != null ? file(loadedTunedText) : launchFile != 0 ? launchFile : devNull.address());
        call(TUNED, OPEN);
        variables.point(Mca.RULES_FILE, launchFile);
    }

    /** Loads the rules of han, for all calls from now on. */
    void loadForHan(@Nullable Rules rules) {
        String text = rules == null ? null : rules.han();
        if (!Objects.equals(text, loadedHanText)) {
            loadedHanText = text;
            reopenHan();
        }
    }

    private void reopenHan() {
        if (component(HAN) == 0) {
            return;
        }
        long launchFile = variables.pointer(Mca.HAN_RULES_FILE);
        Map<String, Integer> old = variables.swap(Map.of(Mca.USE_HAN_RULES, 1));
        boolean hasRules = loadedHanText == null ? launchFile != 0 && old.containsValue(1) : !loadedHanText.isEmpty();
        // A file that cannot be opened leaves han without rules.
        variables.point(
                Mca.HAN_RULES_FILE,
                !hasRules ? emptyPath.address() : loadedHanText == null ? launchFile : file(loadedHanText));
        // From Open MPI 6 on, closing han also frees what only its start-up makes. There its old rules stay in memory.
        if (release(HAN) < 6) {
            call(HAN, CLOSE);
        }
        call(HAN, OPEN);
        variables.point(Mca.HAN_RULES_FILE, launchFile);
        variables.swap(old);
    }

    /** Makes a component print the algorithm of each call. Returns the output stream, for {@link #silence}. */
    int trace(Owner owner) {
        if (owner == Owner.HAN) {
            return streamOf(Mca.HAN_VERBOSE, release(HAN) < 6 ? 1 : TRACING, this::reopenHan);
        }
        // tuned never gives up its output stream, so the stream is opened only once.
        streamOfTuned = streamOfTuned < 0 ? streamOf(Mca.TUNED_VERBOSE, 1, this::reopenTuned) : streamOfTuned;
        mpi.call("opal_output_set_verbosity", streamOfTuned, TRACING);
        return streamOfTuned;
    }

    /**
     * Reopens a component with a verbosity, and returns the number of its output stream. The component takes the lowest
     * free stream, so opening and closing a stream beforehand shows which number that will be.
     */
    private int streamOf(String verbosity, int level, Runnable reopen) {
        int stream = mpi.call("opal_output_open", 0);
        mpi.call("opal_output_close", stream);
        Map<String, Integer> old = variables.swap(Map.of(verbosity, level));
        reopen.run();
        variables.swap(old);
        return stream;
    }

    void silence(Owner owner, int stream) {
        if (owner == Owner.HAN) {
            mpi.call("opal_output_close", stream);
            reopenHan();
        } else {
            mpi.call("opal_output_set_verbosity", stream, 0);
        }
    }

    /** The major release of Open MPI that a component belongs to, or 0 if the component is not in use. */
    private int release(String name) {
        long component = component(name);
        return component == 0
                ? 0
                : Memory.at(component + RELEASE, Integer.BYTES).buffer().getInt(0);
    }

    /** Goes back to the rules that the launch started with, so that the ranks of all teams agree again. */
    void reset() {
        loadForTuned(null);
        loadForHan(null);
        for (int descriptor : descriptors) {
            mpi.call("close", descriptor);
        }
        descriptors.clear();
        files.clear();
    }

    /** Puts a text into a file in memory, and returns the address of the file's path as a C string. */
    private long file(String text) {
        Memory name = files.get(text);
        if (name == null) {
            byte[] bytes = text.getBytes(UTF_8);
            Memory content = Memory.map(mpi, bytes.length);
            content.buffer().put(0, bytes);
            int descriptor = mpi.call("memfd_create", devNull.address(), 0);
            if (descriptor < 0 || mpi.call("write", descriptor, content.address(), bytes.length) != bytes.length) {
                throw new IllegalStateException("a rank cannot keep a rules file in its memory");
            }
            content.unmap(mpi);
            descriptors.add(descriptor);
            name = Memory.of("/proc/self/fd/" + descriptor);
            files.put(text, name);
        }
        return name.address();
    }

    /** Calls the function whose pointer lies at an offset in a component, such as {@link #OPEN}. */
    private void call(String name, int function) {
        long component = component(name);
        if (component == 0
                || mpi.callAt(Memory.at(component + function, Long.BYTES)
                                .buffer()
                                .getLong(0))
                        != 0) {
            throw new IllegalStateException("coll/" + name + " cannot load other rules while it runs");
        }
    }

    /** The address of a component, or 0 if it is not in use. */
    private long component(String name) {
        Long known = components.get(name);
        if (known == null) {
            known = variables.exists("coll_" + name + "_priority") ? mpi.find("mca_coll_" + name + "_component") : 0;
            if (known != 0 && !isLaidOutAsExpected(known, name)) {
                throw new IllegalStateException(
                        "coll/" + name + " has another component structure than that of MCA 2.1");
            }
            components.put(name, known);
        }
        return known;
    }

    private static boolean isLaidOutAsExpected(long component, String name) {
        ByteBuffer head = Memory.at(component, OPEN).buffer();
        byte[] found = new byte[name.length()];
        head.get(NAME, found);
        return head.getInt(0) == 2 && head.getInt(Integer.BYTES) == 1 && name.equals(new String(found, UTF_8));
    }
}
