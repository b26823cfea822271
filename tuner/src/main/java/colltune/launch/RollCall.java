package colltune.launch;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/**
 * Finds the hosts on which no process can be started, so that a command can go on without them. It runs after several
 * launches in a row have failed. If it finds no lost host, the command fails with the launch's error.
 *
 * <p>It tries many groups of hosts at once, and splits the groups that fail. 256 hosts are tried in 64 groups of 4, and
 * then the 4 hosts of a failed group are each tried alone.
 */
final class RollCall {
    /** The most groups to try at once. Each try is a process of the launcher on this machine. */
    private static final int AT_ONCE = 64;

    /** Bounds the time of a roll call, as each round takes at most one timeout. */
    private static final int MAX_ROUNDS = 6;

    /** What came of starting a command on each host of a group. */
    enum Answer {
        ALL_STARTED,
        FAILED,
        TIMED_OUT
    }

    /** Hosts to try together. {@code again} marks the second try of a single host that has failed alone before. */
    private record Group(List<String> hosts, boolean again) {}

    private RollCall() {}

    /**
     * Returns the hosts that are lost. A host is lost if, tried alone, it fails twice or times out once. If no host
     * answers at all, none counts as lost, as the fault then lies elsewhere. Hosts that are still in doubt after the
     * last round are left for the next call.
     */
    static List<String> lost(List<String> hosts, Function<List<String>, Answer> start) {
        List<String> lost = new ArrayList<>();
        boolean anyAnswer = false;
        List<Group> waiting = split(hosts);
        for (int round = 0; round < MAX_ROUNDS && !waiting.isEmpty(); round++) {
            List<Group> tried = waiting.stream().limit(AT_ONCE).toList();
            List<Answer> answers = tried.stream()
                    .gather(Gatherers.mapConcurrent(AT_ONCE, group -> start.apply(group.hosts())))
                    .toList();
            List<Group> next = new ArrayList<>();
            for (int i = 0; i < tried.size(); i++) {
                Group group = tried.get(i);
                if (answers.get(i) == Answer.ALL_STARTED) {
                    anyAnswer = true;
                } else if (group.hosts().size() > 1) {
                    next.addAll(split(group.hosts()));
                } else if (group.again() || answers.get(i) == Answer.TIMED_OUT) {
                    lost.addAll(group.hosts());
                } else {
                    next.add(new Group(group.hosts(), true));
                }
            }
            next.addAll(waiting.subList(tried.size(), waiting.size()));
            waiting = next;
        }
        return anyAnswer ? hosts.stream().filter(lost::contains).toList() : List.of();
    }

    private static List<Group> split(List<String> hosts) {
        int size = hosts.size();
        int parts = Math.min(size, AT_ONCE);
        return IntStream.range(0, parts)
                .mapToObj(i -> new Group(hosts.subList(i * size / parts, (i + 1) * size / parts), false))
                .toList();
    }
}
