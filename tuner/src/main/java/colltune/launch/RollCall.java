package colltune.launch;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/** Finds the hosts on which nothing starts, by trying many groups of hosts at once and splitting those that fail. */
final class RollCall {
    /** Each try is a launcher's process on this machine. */
    private static final int AT_ONCE = 64;

    /** With each round as long as one timeout at most, this bounds the time. */
    private static final int MAX_ROUNDS = 6;

    /** What came of starting a command on each host of a group. */
    enum Answer {
        ALL_STARTED,
        FAILED,
        TIMED_OUT
    }

    /** Hosts to try together. {@code again} is for a single host that has failed alone before. */
    private record Group(List<String> hosts, boolean again) {}

    private RollCall() {}

    /**
     * The hosts that failed alone: twice, or once for a whole timeout. There are none if no host answers, as the fault
     * is then not the hosts'. Hosts that are still in doubt after the last round are left for the next call.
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
