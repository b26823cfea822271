package colltune.tune;

import colltune.scheduler.Allocation;
import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import java.util.stream.Collectors;
import colltune.measure.Failure;
import colltune.measure.Grid;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import colltune.measure.Shape;
import colltune.measure.Texts;
import java.util.TreeSet;
/**
 * What a run tunes.
 *
 * @param budget the seconds by which it must be over, counted on the cluster's clock
 */
public record Settings(List<Collective> collectives, List<Shape> shapes, Layouts layouts, Grid grid, Set<Assumption> assumed, boolean explore, double budget) {
    /** Counts are ints, and so are the offsets of the Java bindings. */
    private static final long MAX_BUFFER = Integer.MAX_VALUE - 64;

    private static final long RANK_BYTES = 80L << 20;

    public Settings withBudget(double seconds) {
        return new Settings(collectives, shapes, layouts, grid, assumed, explore, seconds);
    }

    public NavigableSet<Integer> rankCounts() {
        return shapes.stream().map(Shape::ranks).collect(Collectors.toCollection(TreeSet::new));
    }

    /** Refuses sizes that a call cannot carry or a host cannot hold. */
    public static void checkMemory(List<Collective> collectives, List<Shape> shapes, long bytes, Allocation allocation, long hostMemory) {
        for (Collective collective : collectives.stream().filter(each -> !each.has(Collective.Trait.NO_DATA)).toList()) {
            for (Shape shape : shapes) {
                long send = collective.sendBytes(shape.ranks(), bytes);
                long receive = collective.receiveBytes(shape.ranks(), bytes);
                int perHost = Math.min(shape.ranks(), shape.ppn() > 0 ? shape.ppn() : Math.max(allocation.perHost(), Math.ceilDiv(shape.ranks(), allocation.hosts())));
                // Algorithms take about one more buffer of the larger kind.
                double needed = (double) perHost * (send + receive + Math.max(send, receive) + RANK_BYTES);
                String what = collective + " of " + Texts.size(bytes) + " on " + shape;
                if (needed > 0.9 * hostMemory) {
                    throw Failure.usage("sizes beyond memory: " + what + " needs about " + gib(needed) + " on a host, and this one has " + gib((double) hostMemory) + ". Ask for smaller sizes");
                }
                if (Math.max(send, receive) > MAX_BUFFER) {
                    throw Failure.usage(what + " needs a buffer beyond the limit of 2 GiB of memory for one call. Ask for smaller sizes");
                }
            }
        }
    }

    private static String gib(double bytes) {
        return Texts.decimal(bytes / (1 << 30), 1) + " GiB";
    }

    public Map<String, String> describe() {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("collectives", Texts.list(collectives));
        settings.put("ranks", Texts.list(rankCounts()));
        settings.put("ppn", Texts.list(shapes.stream().map(Shape::ppn).filter(ppn -> ppn > 0).distinct().sorted().toList()));
        settings.put("sizes", grid.toString());
        settings.put("assume", Texts.list(assumed));
        settings.put("explore", explore ? "yes" : "");
        return settings;
    }
}
