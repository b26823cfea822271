package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The components and algorithms that coll/han knows, in the order in which it numbers them. */
public final class HanNames {

    private HanNames() {}

    /** Numbered from 0. Variables take these numbers, and a rules file takes only the names. */
    public static List<String> components(Version version) {
        return version.atLeast(6, 0)
                ? Stream.concat(Mca.HAN_COMPONENTS.stream(), Stream.of("xhc")).toList()
                : Mca.HAN_COMPONENTS;
    }

    /** Numbered from 1, as 0 is {@code default}. Empty where han has no algorithm. */
    public static List<String> algorithms(Version version, Collective collective) {
        return switch (collective) {
            case ALLREDUCE, REDUCE -> List.of("intra", "simple", "reproducible");
            case ALLGATHER, BCAST, GATHER, SCATTER -> List.of("intra", "simple");
            case BARRIER -> version.atLeast(4, 1, 1) ? List.of("simple") : List.of();
            case ALLTOALL, ALLTOALLV -> version.atLeast(6, 0) ? List.of("smsc") : List.of();
            default -> List.of();
        };
    }

    /** The algorithm that a name or a number stands for; the empty string for {@code default}. */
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
