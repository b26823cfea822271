package colltune.execute;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.model.Failure;
import colltune.model.Layout;
import colltune.model.LoadedSet;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.probe.CallKind;
import colltune.probe.Contender;
import colltune.probe.Rules;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Runs every algorithm that a set of rules may name through awkward but legal calls, on the installation at hand. Bugs
 * with derived datatypes come and go between patch releases, so the catalog's list of faults is not enough.
 *
 * <p>A run makes this check before its search, and bars each algorithm that fails from all rules. The algorithms of the
 * guarded sets are tried again at the end of the run, with the guard loaded. A shape is a rank count with the most
 * ranks on one host.
 *
 * <p>A faulty algorithm may have written outside its buffers, so a job in which an algorithm has failed is ended.
 */
public final class LegalityCheck {
    /** Algorithms have their own code for two ranks, for powers of two, and for other odd and even counts. */
    private static final List<Integer> RANK_COUNTS = List.of(2, 3, 4, 6, 7, 8);

    /** A segment size in bytes that cuts the calls' buffers into several segments, and is no multiple of an element. */
    private static final int SEGMENT = 64;

    /**
     * An algorithm that failed a kind of call. A finding whose choice is the default blames no algorithm: the default
     * failed this kind of call, and no algorithm passed it. See {@link LegalCallBlame}.
     */
    public record Finding(Collective collective, Choice choice, Status status, CallKind kind) {
        @Override
        public String toString() {
            return collective + " "
                    + (HanChoices.isOwn(choice)
                            ? Catalog.describe(collective, choice)
                            : Catalog.label(collective, choice.algorithm()))
                    + ", which " + pastTense() + " in a legal call with " + kind;
        }

        public String pastTense() {
            return status == Status.WRONG || status == Status.HUNG
                    ? status.pastTense()
                    : "crashed or returned an error";
        }
    }

    private LegalityCheck() {}

    /**
     * Tries every algorithm, and returns the failures. It runs in the largest of the run's shapes that the hosts can
     * hold, cut down to at most 8 ranks.
     */
    public static List<Finding> run(
            Testbed testbed, List<Shape> shapes, Collection<Collective> collectives, Set<Assumption> assumed) {
        return run(
                testbed,
                shapes,
                collectives,
                (collective, choice) -> kinds(testbed.platform(), collective, choice, assumed));
    }

    /** Tries the algorithms of guarded sets on every kind of call. The testbed's parameters load the guard. */
    public static List<Finding> underTheGuard(Testbed testbed, List<Shape> shapes, List<RuleTable> rules) {
        List<Collective> collectives = rules.stream()
                .flatMap(table -> table.steered().stream())
                .distinct()
                .toList();
        return run(
                testbed,
                shapes,
                collectives,
                (collective, choice) -> rules.stream()
                                .flatMap(table -> table.choices(collective))
                                .anyMatch(held -> held.algorithm() == choice.algorithm())
                        ? CallKind.of(collective, Set.of())
                        : List.of());
    }

    /** Says which kinds of call a choice is tried on. A choice with no kinds is not tried. */
    private interface Kinds {
        List<CallKind> of(Collective collective, Choice choice);
    }

    private static List<Finding> run(
            Testbed testbed, List<Shape> shapes, Collection<Collective> collectives, Kinds kinds) {
        for (Shape largest : shapes.reversed()) {
            Shape shape = cutDown(testbed, largest);
            Optional<Layout> underHan = testbed.hanLayout(shape);
            Platform platform = testbed.platform();
            // han's algorithms split a call into steps. These rules keep the steps away from tuned's unsafe algorithms,
            // as the written rules would.
            LoadedSet safeSteps = new LoadedSet(
                    platform,
                    new Deployment(RuleTable.EMPTY, platform.version())
                            .forForcing(
                                    collectives,
                                    underHan.isPresent() ? Owner.HAN : Owner.TUNED,
                                    platform.han().choosable()));
            List<Finding> findings = new LegalCallBlame(
                            platform, tasks -> run(testbed, testbed.rules(safeSteps), shape, tasks))
                    .of(tasks(
                            platform,
                            collectives,
                            shape.ranks(),
                            underHan.map(Layout::perHost).orElse(shape.ranks()),
                            kinds));
            // If lost hosts have left too little room for the shape, tasks may not have run. The next shape is tried.
            if (testbed.executor().fits(shape)) {
                return findings;
            }
        }
        throw Failure.machine("too few hosts are left to go on: nothing starts on "
                + Texts.list(testbed.executor().lostHosts()));
    }

    /**
     * Cuts a shape down to at most 8 ranks. If han serves the whole shape, han must serve the few ranks too, so they
     * are spread over several hosts with at least 2 ranks per host.
     */
    private static Shape cutDown(Testbed testbed, Shape largest) {
        int ranks = Math.min(largest.ranks(), RANK_COUNTS.getLast());
        return new Shape(
                ranks,
                largest.ppn() > 0 && testbed.hanLayout(largest).isPresent()
                        ? Math.max(2, Math.ceilDiv(ranks, largest.hosts()))
                        : largest.ppn());
    }

    /**
     * Returns the tasks that try each algorithm: one with its stock parameters, one with its smallest parameters, and
     * one for each module that han can use in it.
     *
     * @param withoutHan the most ranks of a communicator that han does not serve
     */
    public static List<Task.LegalCalls> tasks(
            Platform platform, Collection<Collective> collectives, int ranks, int withoutHan, Set<Assumption> assumed) {
        return tasks(
                platform,
                collectives,
                ranks,
                withoutHan,
                (collective, choice) -> kinds(platform, collective, choice, assumed));
    }

    private static List<Task.LegalCalls> tasks(
            Platform platform, Collection<Collective> collectives, int ranks, int withoutHan, Kinds kinds) {
        List<Task.LegalCalls> tasks = new ArrayList<>();
        for (Collective collective : collectives) {
            Call call = new Call(
                    platform.version(),
                    collective,
                    ranks,
                    0,
                    Datatype.INT,
                    true,
                    withoutHan < ranks && collective.has(Collective.Trait.HAN) ? Owner.HAN : Owner.TUNED);
            for (Algorithm algorithm : Stream.concat(
                            platform.algorithms(collective).stream(), platform.candidates(call).stream())
                    .distinct()
                    .toList()) {
                int most = HanChoices.reachesHansReduce(call, algorithm.id()) ? withoutHan : ranks;
                List<Integer> counts = Stream.concat(RANK_COUNTS.stream(), Stream.of(ranks))
                        .filter(count -> count <= most)
                        .distinct()
                        .toList();
                variants(platform, call, algorithm)
                        .filter(choice -> platform.fault(collective, choice).isEmpty())
                        .forEach(choice -> tasks.add(new Task.LegalCalls(
                                collective,
                                new Contender.Forced(choice),
                                counts.stream()
                                        .filter(count -> Catalog.suits(collective, choice, count))
                                        .toList(),
                                kinds.of(collective, choice))));
            }
        }
        tasks.removeIf(task -> task.kinds().isEmpty() || task.rankCounts().isEmpty());
        return tasks;
    }

    /**
     * Returns the kinds of call that a choice must get right in a set without the guard. Returns none if the choice
     * needs the guard.
     */
    private static List<CallKind> kinds(
            Platform platform, Collective collective, Choice choice, Set<Assumption> assumed) {
        Set<Assumption> condition = platform.needs(collective, choice);
        if (condition.contains(Assumption.GUARD)) {
            return List.of();
        }
        condition.addAll(assumed);
        if (choice.algorithm() == HanChoices.INTRA.algorithm() && collective.has(Collective.Trait.REDUCES)) {
            // han's pipelined algorithm fails non-commutative calls with any parameters, and it is the default anyway.
            condition.add(Assumption.COMMUTATIVE);
        }
        return CallKind.of(collective, condition);
    }

    /**
     * Returns the choices to try for an algorithm: its stock parameters; its smallest parameters, which are segments of
     * 64 bytes and 2 for any other number; and each module. A module is a component that runs one of han's steps, such
     * as libnbc or adapt between hosts.
     *
     * <p>Two choices are left out. One is han's default. The other is tuned's built-in table, which only picks among
     * algorithms that are tried one by one. No rule leads to the table at a size where it picks one that failed.
     */
    private static Stream<Choice> variants(Platform platform, Call call, Algorithm algorithm) {
        Choice stock = platform.forced(call.collective(), algorithm);
        Choice smallest = stock;
        List<Choice> modules = new ArrayList<>();
        for (Parameter parameter : algorithm.parameters()) {
            switch (parameter) {
                case SEGSIZE, HAN_SEGSIZE -> smallest = smallest.with(parameter, SEGMENT);
                case HAN_UP_MODULE, HAN_LOW_MODULE ->
                    platform.han().modules(parameter).forEach(module -> modules.add(stock.with(parameter, module)));
                default -> smallest = smallest.with(parameter, 2);
            }
        }
        return Stream.concat(Stream.of(stock, smallest), modules.stream())
                .distinct()
                .filter(choice -> !choice.equals(HanChoices.TABLE)
                        && !(HanChoices.isOwn(choice)
                                && platform.standard().choice(call).equals(choice)));
    }

    /**
     * Runs the tasks under the given rules, and returns the failures. There is no deadline, since no rule may be
     * written without this check.
     */
    public static List<Finding> run(Testbed testbed, Rules rules, Shape shape, List<Task.LegalCalls> tasks) {
        List<Task.LegalCalls> ruled = tasks.stream()
                .map(task -> new Task.LegalCalls(
                        task.collective(), new Contender.Forced(choice(task), rules), task.rankCounts(), task.kinds()))
                .toList();
        Shape job = testbed.jobs().of(List.of(shape)).firstKey();
        List<Finding> findings = new ArrayList<>();
        for (Reading reading : testbed.executor()
                .answers("legal calls", job, testbed.base(), Work.of(shape, ruled), Executor.NO_DEADLINE)) {
            if (!reading.ok() && reading.task() instanceof Task.LegalCalls task) {
                findings.add(new Finding(
                        task.collective(),
                        choice(task),
                        reading.status(),
                        task.kinds().get(reading.step())));
            }
        }
        if (!findings.isEmpty()) {
            testbed.executor().endLaunch();
        }
        return findings;
    }

    static Choice choice(Task.LegalCalls task) {
        return ((Contender.Forced) task.contender()).choice();
    }
}
