package colltune.execute;

import colltune.probe.CoreLimit;
import colltune.probe.Report;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Where the ranks of a launch ran. */
public record Placement(List<Report.Rank> ranks) {

    public Placement {
        ranks = ranks.stream()
                .sorted(Comparator.comparingInt(Report.Rank::rank))
                .toList();
    }

    public Map<String, List<Report.Rank>> byHost() {
        return ranks.stream()
                .collect(Collectors.groupingBy(Report.Rank::host, LinkedHashMap::new, Collectors.toList()));
    }

    /** The placement of a communicator of the first ranks. */
    public Placement first(int count) {
        return new Placement(ranks.subList(0, Math.min(count, ranks.size())));
    }

    public List<String> hosts() {
        return List.copyOf(byHost().keySet());
    }

    /** Whether the ranks of each host have neighbouring numbers. */
    boolean isInBlocks() {
        return byHost().values().stream()
                .allMatch(own -> own.getLast().rank() - own.getFirst().rank() == own.size() - 1);
    }

    /** That of most ranks. */
    public String processor() {
        return commonest(Report.Rank::processor);
    }

    public String network() {
        return commonest(Report.Rank::network);
    }

    private String commonest(Function<Report.Rank, String> fact) {
        return Collections.max(
                        ranks.stream()
                                .collect(Collectors.groupingBy(fact, TreeMap::new, Collectors.counting()))
                                .entrySet(),
                        Map.Entry.comparingByValue())
                .getKey();
    }

    public int mostOnOneHost() {
        return byHost().values().stream().mapToInt(List::size).max().orElse(0);
    }

    /** A rank on rank 0's host, or one on another. */
    public OptionalInt peer(boolean sameHost) {
        return ranks.stream()
                .skip(1)
                .filter(rank -> rank.host().equals(ranks.getFirst().host()) == sameHost)
                .mapToInt(Report.Rank::rank)
                .findFirst();
    }

    /** Only a machine that has too few cores for this launch shows a limit. */
    public CoreLimit cores() {
        return ranks.stream().collect(Collectors.groupingBy(Report.Rank::machine)).values().stream()
                .filter(own -> sharedCores(own).isPresent())
                .map(own -> new CoreLimit(
                        (int) own.stream()
                                .flatMapToInt(rank -> rank.cores().stream())
                                .distinct()
                                .count(),
                        (int) own.stream().map(Report.Rank::host).distinct().count()))
                .reduce(CoreLimit.NONE, CoreLimit::and);
    }

    /** Names the first group of a host's ranks that has fewer cores than members. */
    public Optional<String> sharedCores() {
        return byHost().values().stream()
                .flatMap(own -> sharedCores(own).stream())
                .findFirst();
    }

    private static Optional<String> sharedCores(List<Report.Rank> neighbours) {
        Map<Integer, List<Report.Rank>> byFirstCore = neighbours.stream()
                .collect(Collectors.groupingBy(rank -> rank.cores().nextSetBit(0)));
        for (BitSet cores :
                neighbours.stream().map(Report.Rank::cores).distinct().toList()) {
            List<Integer> confined = cores.stream()
                    .boxed()
                    .flatMap(core -> byFirstCore.getOrDefault(core, List.of()).stream())
                    .filter(rank -> rank.cores().stream().allMatch(cores::get))
                    .map(Report.Rank::rank)
                    .sorted()
                    .toList();
            if (confined.size() > cores.cardinality()) {
                String who = confined.size() == 2
                        ? "ranks " + confined.getFirst() + " and " + confined.getLast()
                        : confined.size() + " ranks";
                String where =
                        cores.cardinality() == 1 ? "core " + cores.nextSetBit(0) : cores.cardinality() + " cores";
                return Optional.of(
                        who + " share " + where + " on " + neighbours.getFirst().host());
            }
        }
        return Optional.empty();
    }
}
