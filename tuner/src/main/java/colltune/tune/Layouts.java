package colltune.tune;

import colltune.launch.LaunchOptions;
import colltune.model.Demand;
import colltune.model.Failure;
import colltune.model.Program;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.scheduler.Allocation;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Decides how the ranks of each rank count are spread over the allocation's hosts. The result is a shape: a rank count
 * with the most ranks on one host, such as 16 ranks with 4 per host. Besides tuning, commands such as
 * {@code compare}, {@code check --live} and {@code doctor} use it to plan their launches or to refuse what cannot fit.
 *
 * @param ppn the ranks per host that the user asked for; empty for the default layouts, which are full hosts and one
 *     rank per host
 * @param mapped whether the user's own mapping, such as {@code --map-by}, places the ranks instead
 */
public record Layouts(Allocation allocation, List<Integer> ppn, boolean mapped, boolean oversubscribe) {

    public static Layouts of(Allocation allocation, List<Integer> ppn, LaunchOptions options) {
        boolean mapped = !options.mapBy().isEmpty()
                || options.extra().stream()
                        .anyMatch(word -> word.matches(
                                "--?(map-by|rankfile|rf|npernode|N|m|distribution|ntasks-per-node)(=.*)?"));
        if (mapped && !ppn.isEmpty()) {
            throw Failure.usage("--ppn and a mapping such as --map-by both place the ranks; give one of them");
        }
        return new Layouts(allocation, ppn, mapped, options.oversubscribe());
    }

    /**
     * Returns layouts that match the communicators of the profiled programs, unless the user has chosen the layouts.
     */
    public Layouts serving(Demand demand) {
        List<Program.Use> uses = demand.programs().stream()
                .flatMap(demand::covered)
                .filter(use -> use.ppn() > 0)
                .toList();
        TreeSet<Integer> used = uses.stream()
                .filter(use -> use.ppn() < use.ranks())
                .map(Program.Use::ppn)
                .collect(Collectors.toCollection(TreeSet::new));
        if (mapped || !ppn.isEmpty() || (used.isEmpty() && allocation.hosts() == 1)) {
            return this;
        }
        for (Program.Use use : uses) {
            if (Math.ceilDiv(use.ranks(), use.ppn()) > allocation.hosts()) {
                throw Failure.usage("too few hosts: a profile has " + new Shape(use.ranks(), use.ppn()) + ", and there "
                        + (allocation.hosts() == 1 ? "is just 1 host" : "are " + allocation.hosts())
                        + ". Add hosts, or give --ppn to measure another layout");
            }
        }
        // A communicator within one host needs no layout of its own: 4 ranks also lie on one host under ppn 8. So the
        // largest ppn serves all such communicators.
        uses.stream().map(Program.Use::ppn).max(Integer::compare).ifPresent(used::add);
        return new Layouts(allocation, List.copyOf(used), false, oversubscribe);
    }

    /**
     * Returns the default rank counts: powers of two, the counts half-way between them, and the number of slots. For 20
     * slots these are 2, 3, 4, 6, 8, 12, 16 and 20.
     */
    public List<Integer> defaultRanks() {
        int slots = Math.min(
                Shape.MAX_RANKS, ppn.isEmpty() ? allocation.total() : Collections.max(ppn) * allocation.hosts());
        if (slots < 2 && !oversubscribe) {
            throw Failure.usage("there is only 1 slot, and tuning needs 2 ranks. Add hosts, or give --oversubscribe");
        }
        TreeSet<Integer> ranks = new TreeSet<>(List.of(2, Math.max(2, slots)));
        for (int power = 2; power <= slots; power *= 2) {
            ranks.add(power);
            ranks.add(Math.min(slots, power * 3 / 2));
        }
        if (oversubscribe) {
            ranks.addAll(List.of(3, 4));
        }
        return List.copyOf(ranks);
    }

    public List<Shape> shapes(List<Integer> rankCounts) {
        for (int perHost : ppn) {
            if (perHost < 1 || (perHost > allocation.perHost() && !oversubscribe)) {
                throw Failure.usage(
                        "--ppn " + perHost + " does not fit: a host has " + Texts.count(allocation.perHost(), "slot")
                                + ". Ask for 1 to that many, or give --oversubscribe");
            }
        }
        for (int ranks : rankCounts) {
            if (ranks < 2 || ranks > Shape.MAX_RANKS) {
                throw Failure.usage("--ranks must be from 2 to " + Shape.MAX_RANKS + ", not " + ranks);
            }
            if (ranks > allocation.total() && !oversubscribe) {
                throw Failure.usage("too few slots: " + ranks + " ranks, but " + Texts.count(allocation.total(), "slot")
                        + ". Ask for fewer, add hosts, or give --oversubscribe");
            }
            if (of(ranks).isEmpty()) {
                throw Failure.usage("too few slots: " + ranks + " ranks do not fit on "
                        + Texts.count(allocation.hosts(), "host") + " with --ppn " + Collections.max(ppn));
            }
        }
        return rankCounts.stream()
                .distinct()
                .flatMap(ranks -> of(ranks).stream())
                .sorted()
                .toList();
    }

    /**
     * Returns the shapes in which one rank count is measured. By default the ranks fill one host after another, and
     * also run one per host if there are enough hosts. On 4 hosts with 5 slots each, 4 ranks get ppn 1 and ppn 5, and 8
     * ranks get only ppn 5. With {@code --ppn}, there is a shape for each value under which the ranks fit.
     *
     * <p>A shape with a ppn of 0 leaves the placing to the launcher. It is used under the user's own mapping, on a
     * single host, and where hosts differ in size and an even spread would overfill the smallest host.
     */
    public List<Shape> of(int ranks) {
        int hosts = allocation.hosts();
        if (!ppn.isEmpty()) {
            return ppn.stream()
                    .distinct()
                    .filter(perHost -> (long) perHost * hosts >= ranks)
                    .map(perHost -> new Shape(ranks, perHost))
                    .toList();
        }
        int spread = Math.ceilDiv(ranks, hosts);
        if (mapped || hosts == 1 || (spread > allocation.perHost() && ranks <= allocation.total())) {
            return List.of(new Shape(ranks, 0));
        }
        int packed = Math.max(spread, allocation.perHost());
        return spread == 1 && packed > 1
                ? List.of(new Shape(ranks, 1), new Shape(ranks, packed))
                : List.of(new Shape(ranks, packed));
    }
}
