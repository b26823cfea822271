package colltune.rules;

import colltune.algorithms.Call;
import colltune.algorithms.Mca;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;

/** Reads which component a coll/han rules file names for a whole communicator. */
public final class HanFile {
    private final Deque<String> words = new ArrayDeque<>();

    private HanFile(String text) {
        // A component may be followed by @algorithm and by [segment sizes], which do not change who gets the call.
        for (String word : text.replaceAll("#.*|@\\s*\\S+|\\[[^\\]]*\\]", " ").split("\\s+", -1)) {
            if (!word.isEmpty()) {
                words.add(word);
            }
        }
    }

    /** Whether the file passes this call on to tuned. One that cannot be read passes on nothing, as han drops it. */
    public static boolean handsToTuned(String text, Call call) {
        try {
            return Set.of("tuned", Integer.toString(Mca.HAN_TO_TUNED)).contains(new HanFile(text).owner(call));
        } catch (NumberFormatException _) {
            return false;
        }
    }

    private String owner(Call call) {
        String owner = "han";
        for (long collectives = number(); collectives > 0; collectives--) {
            boolean ours = Set.of(
                            call.collective().toString(),
                            Integer.toString(call.collective().id()))
                    .contains(word());
            for (long levels = number(); levels > 0; levels--) {
                boolean global = Set.of("2", "global_communicator").contains(word());
                for (long blocks = number(); blocks > 0; blocks--) {
                    boolean reached = number() <= call.ranks();
                    for (long rules = number(); rules > 0; rules--) {
                        boolean applies = number() <= call.bytes();
                        String component = word();
                        owner = ours && global && reached && applies ? component : owner;
                    }
                }
            }
        }
        return owner;
    }

    private String word() {
        return words.isEmpty() ? "" : words.removeFirst();
    }

    private long number() {
        return Long.parseLong(word());
    }
}
