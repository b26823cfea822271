package colltune.execute;

import colltune.Mapping;
import colltune.model.Shape;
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

    /** Nothing if no mapping could have made a difference: on one host, or with one rank on each. */
    public Optional<Mapping> mapping() {
        return Optional.of(isInBlocks() ? Mapping.BLOCK : Mapping.CYCLIC)
                .filter(_ -> hosts().size() > 1 && mostOnOneHost() > 1);
    }

    /** The ranks of each host, such as 4+2. A longer run of equal hosts is written as 63x128. */
    String counts() {
        return byHost().values().stream()
                .collect(Collectors.groupingBy(List::size, LinkedHashMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(hosts -> hosts.getValue() > 2
                        ? hosts.getValue() + "x" + hosts.getKey()
                        : String.join(
                                "+",
                                Collections.nCopies(
                                        hosts.getValue().intValue(),
                                        hosts.getKey().toString())))
                .collect(Collectors.joining("+"));
    }

    /** Whether each host has the ranks that the shape states: all are full, apart from the last. */
    boolean fills(Shape shape) {
        return hosts().size() == shape.hosts()
                && byHost().values().stream().limit(shape.hosts() - 1L).allMatch(own -> own.size() == shape.ppn());
    }

    /** How many cores the ranks are bound to: each number once, the lowest first. */
    public List<Integer> coresOfARank() {
        return ranks.stream()
                .map(rank -> rank.cores().cardinality())
                .distinct()
                .sorted()
                .toList();
    }

    /** The active InfiniBand ports of rank 0's host, as {@code device:port}. */
    public List<String> ports() {
        return ranks.getFirst().ports();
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
