package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The names of coll/tuned's variables, and which of them a misspelt one stands for. */
final class TunedNames {
    private static final int LONGEST = 80;
    private static final List<String> ALL = names();
    /** Two names are a slip apart if they are equal once each has lost a letter at most. */
    private static final Map<String, String> SLIPS = new HashMap<>();

    static {
        ALL.forEach(name -> slips(name).forEach(slip -> SLIPS.putIfAbsent(slip, name)));
        ALL.forEach(name -> SLIPS.put(name, name));
    }

    private TunedNames() {}

    private static List<String> names() {
        List<String> names = new ArrayList<>(List.of(Mca.USE_RULES, Mca.RULES_FILE));
        Stream.of("priority", "verbose", "init_tree_fanout", "init_chain_fanout", "alltoall_small_msg")
                .forEach(name -> names.add("coll_tuned_" + name));
        for (String collective : List.of("alltoall", "scatter")) {
            Stream.of("_intermediate_msg", "_large_msg", "_min_procs")
                    .forEach(name -> names.add("coll_tuned_" + collective + name));
        }
        for (Collective collective : Collective.values()) {
            Stream.of("", "_count", "_segmentsize", "_tree_fanout", "_chain_fanout", "_max_requests", "_knomial_radix")
                    .forEach(suffix -> names.add(Mca.forcedAlgorithm(collective) + suffix));
        }
        return names;
    }

    private static Stream<String> slips(String name) {
        return Stream.concat(
                Stream.of(name),
                IntStream.range(0, name.length()).mapToObj(i -> name.substring(0, i) + name.substring(i + 1)));
    }

    /** Why a name sets nothing, if it was meant for tuned and tuned has no such variable. */
    static Optional<String> objection(String name) {
        if (name.equals(SLIPS.get(name))) {
            return Optional.empty();
        }
        String plain = name.toLowerCase(Locale.ROOT).replace('-', '_');
        Optional<String> meant = name.length() > LONGEST
                ? Optional.empty()
                : slips(plain).map(SLIPS::get).filter(Objects::nonNull).findFirst();
        return meant.isPresent() || plain.startsWith("coll_tuned_")
                ? Optional.of("coll/tuned has no variable " + name.replaceFirst("(?s)[=\\s].*", "")
                        + ", so this has no effect. Is it misspelt?"
                        + meant.map(known -> " The nearest is " + known).orElse(""))
                : Optional.empty();
    }
}
