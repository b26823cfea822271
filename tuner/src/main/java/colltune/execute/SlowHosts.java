package colltune.execute;

import colltune.model.Shape;
import colltune.probe.Task;
import colltune.stats.Thresholds;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Finds the hosts whose network links are slower than the other hosts' links, before a night measures on them. The
 * night leaves those hosts out, so that one bad link does not shape or withdraw the rules of the whole site. It takes
 * three hosts to tell which end of a link is to blame, so fewer hosts are not checked.
 */
public final class SlowHosts {
    private static final long BYTES = 1 << 20;

    private SlowHosts() {}

    /**
     * Returns each slow host, and how many times as long its links take as a good link. A host counts as slow only if a
     * second launch agrees.
     */
    public static SortedMap<String, Double> find(Testbed testbed, int hosts, double deadline) {
        SortedMap<String, Double> slow = hosts < 3 ? new TreeMap<>() : timeRing(testbed, hosts, deadline);
        if (!slow.isEmpty()) {
            slow.keySet().retainAll(timeRing(testbed, hosts, deadline).keySet());
        }
        return slow;
    }

    /**
     * Times a ping-pong between each host and the next, in a ring, and returns the slow hosts. A host is judged by the
     * faster of its two links.
     */
    private static SortedMap<String, Double> timeRing(Testbed testbed, int hosts, double deadline) {
        Shape ring = new Shape(hosts, 1);
        List<Reading> links = testbed.executor()
                .launch(
                        "links",
                        ring,
                        testbed.base(),
                        IntStream.range(0, hosts)
                                .mapToObj(host -> new Task.PingPong(host, (host + 1) % hosts, BYTES))
                                .toList(),
                        deadline);
        SortedMap<String, Double> slow = new TreeMap<>();
        if (links.size() == hosts && links.stream().allMatch(Reading::ok)) {
            // A slow host spoils two links, so a good link is taken from a third of the way up, and not at the median.
            double good = links.stream().mapToDouble(Reading::value).sorted().toArray()[(hosts - 1) / 3];
            List<String> names =
                    testbed.executor().placement(ring).orElseThrow().hosts();
            for (int host = 0; host < hosts; host++) {
                double factor = Math.min(
                                links.get(host).value(),
                                links.get(Math.floorMod(host - 1, hosts)).value())
                        / good;
                if (factor > Thresholds.SLOW_HOST) {
                    slow.put(names.get(host), factor);
                }
            }
        }
        return slow;
    }
}
