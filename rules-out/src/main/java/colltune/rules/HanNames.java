package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The components and algorithms that coll/han knows, in the order in which it numbers them. The parser of han's rules
 * file, the checks of han's variables and the model of han's choice use them to turn numbers into names, and to tell
 * which names a release of Open MPI accepts.
 */
public final class HanNames {

    private HanNames() {}

    /**
     * The names of the components, numbered from 0. han's variables take the numbers, and its rules file takes only the
     * names.
     */
    public static List<String> components(Version version) {
        return version.atLeast(6, 0)
                ? Stream.concat(Mca.HAN_COMPONENTS.stream(), Stream.of("xhc")).toList()
                : Mca.HAN_COMPONENTS;
    }

    /**
     * The names of han's algorithms for a collective, numbered from 1 because 0 is {@code default}. The list is empty
     * if han has no algorithm for the collective.
     */
    public static List<String> algorithms(Version version, Collective collective) {
        return switch (collective) {
            case ALLREDUCE, REDUCE -> List.of("intra", "simple", "reproducible");
            case ALLGATHER, BCAST, GATHER, SCATTER -> List.of("intra", "simple");
            case BARRIER -> version.atLeast(4, 1, 1) ? List.of("simple") : List.of();
            case ALLTOALL, ALLTOALLV -> version.atLeast(6, 0) ? List.of("smsc") : List.of();
            default -> List.of();
        };
    }

    /**
     * The name of the algorithm that a word gives by name or by number. Returns the empty string for {@code default} or
     * 0, and an empty result if there is no such algorithm.
     */
    static Optional<String> algorithm(List<String> algorithms, String word) {
        if (word.equals("default")) {
            return Optional.of("");
        }
        if (word.matches("\\+?\\d{1,9}")) {
            int number = Integer.parseInt(word);
            return number > algorithms.size()
                    ? Optional.empty()
                    : Optional.of(number == 0 ? "" : algorithms.get(number - 1));
        }
        return Optional.of(word).filter(algorithms::contains);
    }
}
