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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The names of the MCA variables of coll/tuned and coll/libnbc. It finds misspelt names, which Open MPI ignores in
 * silence, and suggests the right one. The result is a warning wherever a job's settings are checked: in {@code check},
 * {@code doctor}, {@code explain} and {@code import}.
 */
final class TunedNames {
    private static final int MAX_NAME_LENGTH = 80;

    /** Matches a name that is shaped like the variable that forces an algorithm. Group 1 is the collective. */
    private static final Pattern FORCING = Pattern.compile("coll_(?:tuned|libnbc)_([a-z_]+)_algorithm");

    private static final List<String> ALL = names();
    /**
     * Maps each valid name, and each form of it with one letter removed, to the valid name. A misspelt name is looked
     * up in the same forms, which finds a letter that is missing, added, wrong or swapped with its neighbour.
     */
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
        for (Collective collective : Collective.BLOCKING) {
            Stream.of("", "_count", "_segmentsize", "_tree_fanout", "_chain_fanout", "_max_requests", "_knomial_radix")
                    .forEach(suffix -> names.add(Mca.forcedAlgorithm(collective) + suffix));
        }
        Collective.NON_BLOCKING.stream().map(Mca::forcedAlgorithm).forEach(names::add);
        return names;
    }

    private static Stream<String> slips(String name) {
        return Stream.concat(
                Stream.of(name),
                IntStream.range(0, name.length()).mapToObj(i -> name.substring(0, i) + name.substring(i + 1)));
    }

    /**
     * The warning for a name that was meant for tuned or libnbc and is not one of their variables. Empty for a valid
     * name, and for a name that seems to belong to another component.
     */
    static Optional<String> objection(String name) {
        if (name.equals(SLIPS.get(name))) {
            return Optional.empty();
        }
        Matcher forcing = FORCING.matcher(name);
        if (forcing.matches()) {
            Optional<String> own = Collective.anyNamed(forcing.group(1)).map(Mca::forcedAlgorithm);
            Optional<String> cause = Collective.lacksChoice(forcing.group(1))
                    .or(() -> own.filter(known -> !known.equalsIgnoreCase(name))
                            .map(known -> "the variable for " + forcing.group(1) + " is " + known));
            if (cause.isPresent()) {
                return Optional.of(name + " has no effect: " + cause.get());
            }
        }
        String plain = name.toLowerCase(Locale.ROOT).replace('-', '_');
        Optional<String> meant = name.length() > MAX_NAME_LENGTH
                ? Optional.empty()
                : slips(plain).map(SLIPS::get).filter(Objects::nonNull).findFirst();
        return meant.isPresent() || plain.startsWith("coll_tuned_")
                ? Optional.of((plain.startsWith("coll_libnbc") ? "coll/libnbc" : "coll/tuned") + " has no variable "
                        + name.replaceFirst("(?s)[=\\s].*", "")
                        + ", so this has no effect. Is it misspelt?"
                        + meant.map(known -> " The nearest is " + known).orElse(""))
                : Optional.empty();
    }
}
