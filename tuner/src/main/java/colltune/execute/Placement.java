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

/**
 * Where the ranks of a launch ran, as they reported it: their hosts, cores and hardware. Every launch is checked
 * against it, to be sure that the launcher gave the layout that was asked for. A run also learns from it which layouts
 * han serves and which hardware its sets are for. {@code doctor} and {@code investigate} look in it for ranks that
 * share cores.
 */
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

    /**
     * Returns whether the ranks were mapped in blocks or cyclically. Empty if the mapping can make no difference: on
     * one host, or with one rank on each host.
     */
    public Optional<Mapping> mapping() {
        return Optional.of(isInBlocks() ? Mapping.BLOCK : Mapping.CYCLIC)
                .filter(_ -> hosts().size() > 1 && mostOnOneHost() > 1);
    }

    /** Returns the rank count of each host as text, such as 4+2. More than two equal hosts are written as 63x128. */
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

    /** Returns the distinct numbers of cores that a rank is bound to, the lowest first. */
    public List<Integer> coresPerRank() {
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

    /** Returns the processor model that most ranks report. */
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

    /**
     * Returns the first rank after rank 0 that is on rank 0's host, or on another host if {@code sameHost} is false.
     */
    public OptionalInt peer(boolean sameHost) {
        return ranks.stream()
                .skip(1)
                .filter(rank -> rank.host().equals(ranks.getFirst().host()) == sameHost)
                .mapToInt(Report.Rank::rank)
                .findFirst();
    }

    /**
     * Returns how many cores a machine gives to the ranks. Only a machine with too few cores for this launch reveals
     * its limit, so the result is {@link CoreLimit#NONE} if no ranks share cores.
     */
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

    /**
     * Describes the first group of a host's ranks that has fewer cores than ranks, such as "ranks 0 and 1 share core 3
     * on node1". Empty if there is no such group.
     */
    public Optional<String> sharedCores() {
        return byHost().values().stream()
                .flatMap(own -> sharedCores(own).stream())
                .findFirst();
    }

    /** For each set of cores that some rank is bound to, counts the ranks that are confined to that set. */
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
