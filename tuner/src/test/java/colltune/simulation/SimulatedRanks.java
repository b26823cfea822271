package colltune.simulation;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.execute.Cluster;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.probe.Contender;
import colltune.probe.Report;
import colltune.probe.Task;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.function.Consumer;

/** The ranks of one simulated launch. */
final class SimulatedRanks {
    private static final double BATCH_USEC = 500;
    private static final int BATCHES = 4;

    /** As in real ranks, a style in which all contenders are this far ahead gets a first call and one batch. */
    private static final double SAFE = 1.3;

    private final SimulatedCluster cluster;
    private final Cluster.Launch launch;
    private final Consumer<Report> reports;
    private final RuleTable rules;
    private final HanRules hanRules;
    private final double luck;
    private final boolean disturbed;
    private final Map<List<Object>, Double> algorithmLuck = new HashMap<>();

    SimulatedRanks(SimulatedCluster cluster, Cluster.Launch launch, Consumer<Report> reports) {
        this.cluster = cluster;
        this.launch = launch;
        this.reports = reports;
        boolean ignored = cluster.ignoresRules.test(launch);
        rules = ignored ? RuleTable.EMPTY : cluster.table(launch.mca().get(Mca.RULES_FILE));
        hanRules = ignored || !Mca.isTrue(launch.mca().get(Mca.USE_HAN_RULES))
                ? HanRules.EMPTY
                : HanFile.parse(SimulatedCluster.text(launch.mca().get(Mca.HAN_RULES_FILE)), cluster.version)
                        .rules();
        luck = cluster.jitter.launch() * cluster.random.nextGaussian();
        disturbed = cluster.random.nextDouble() < cluster.disturbed;
    }

    Cluster.Ending work(int index, Task task, double slowdown, boolean losesHost) {
        Shape shape = cluster.team;
        reports.accept(new Report.Begin(index, 0));
        if (losesHost) {
            return Cluster.Ending.KILLED;
        }
        switch (task) {
            case Task.Timing timing -> {
                return time(index, timing, slowdown);
            }
            case Task.Witness witness ->
                answer(
                        index,
                        Status.OK,
                        chosen(call(witness.collective(), witness.ranks(), witness.bytes()), witness.contender(), 1)
                                .hashCode());
            case Task.Canary canary ->
                answer(
                        index,
                        Status.OK,
                        chosen(call(canary.collective(), canary.ranks(), canary.bytes()), canary.contender(), 1)
                                        .equals(Choice.CANARY)
                                ? 1
                                : 0);
            case Task.HanTrace trace -> {
                Call call = call(trace.collective(), trace.ranks(), trace.bytes());
                Choice routed = routed(call, trace.contender());
                answer(
                        index,
                        Status.OK,
                        rival(call).isPresent()
                                        || !cluster.underHan(call, cluster.perHost(shape))
                                        || HanChoices.runsInTuned(routed)
                                ? -1
                                : HanChoices.number(call.collective(), routed));
            }
            case Task.OrderCheck check ->
                answer(
                        index,
                        Catalog.needs(
                                                check.collective(),
                                                rules.lookup(call(check.collective(), check.ranks(), check.bytes())))
                                        .contains(Assumption.COMMUTATIVE)
                                ? Status.WRONG
                                : Status.OK);
            case Task.LegalCalls calls -> {
                return legalCalls(index, calls);
            }
            case Task.PingPong ping ->
                answer(
                        index,
                        Status.OK,
                        noisy(cluster.slowdown(ping.from(), ping.peer()) * (1 + ping.bytes() / 1e4), List.of("ping")));
            case Task.Tail tail -> {
                Call call = call(tail.collective(), shape.ranks(), tail.bytes());
                double usec = cluster.costs.usec(call, chosen(call, Contender.CONFIGURED, 1));
                answer(index, Status.OK, usec, 1.3 * usec, 2 * usec, usec);
            }
        }
        return Cluster.Ending.FINISHED;
    }

    private Cluster.Ending legalCalls(int index, Task.LegalCalls calls) {
        Choice choice = ((Contender.Forced) calls.contender()).choice();
        for (int step = 0; step < calls.kinds().size(); step++) {
            reports.accept(new Report.Begin(index, step));
            Status status = cluster.legalCalls.of(
                    calls.collective(), choice, calls.kinds().get(step));
            if (status == Status.CRASHED || status == Status.INTERRUPTED) {
                return status == Status.CRASHED ? Cluster.Ending.CRASHED : Cluster.Ending.KILLED;
            }
            if (status != Status.OK) {
                reports.accept(new Report.Result(index, step, status, List.of()));
                return Cluster.Ending.FINISHED;
            }
        }
        answer(index, Status.OK);
        return Cluster.Ending.FINISHED;
    }

    private Cluster.Ending time(int index, Task.Timing timing, double slowdown) {
        List<Report.Result> results = new ArrayList<>();
        double batchSeconds = 0;
        for (int i = 0; i < timing.contenders().size(); i++) {
            reports.accept(new Report.Begin(index, i));
            Contender contender = timing.contenders().get(i);
            Contender.Resized calls =
                    contender instanceof Contender.Resized resized ? resized : new Contender.Resized(timing.bytes(), 1);
            Call call = call(timing.collective(), timing.ranks(), calls.bytes());
            Choice choice = chosen(call, contender, timing.seats() > 0 ? 1 : cluster.team.ranks() / timing.ranks());
            double usec = slowdown
                    * calls.calls()
                    * usec(call, choice, contender)
                    * cluster.styles.factor(call, choice, timing.style());
            Status status = usec > 1e6 * SimulatedCluster.PATIENCE ? Status.HUNG : cluster.faults.of(call, choice);
            if (status == Status.HUNG || status == Status.CRASHED) {
                cluster.clock += status == Status.HUNG ? SimulatedCluster.PATIENCE : 0;
                return status == Status.HUNG ? Cluster.Ending.HUNG : Cluster.Ending.CRASHED;
            }
            batchSeconds += Math.max(BATCH_USEC, usec) / 1e6;
            results.add(new Report.Result(
                    index, i, status, List.of(noisy(usec, List.of(call.collective(), choice.algorithm())))));
        }
        boolean safe = timing.style() != Style.PLAIN
                && results.size() > 1
                && results.stream()
                        .skip(1)
                        .allMatch(result -> SAFE * result.values().getFirst()
                                < results.getFirst().values().getFirst());
        cluster.clock += (safe ? 2 : BATCHES) * batchSeconds;
        results.forEach(reports);
        return Cluster.Ending.FINISHED;
    }

    private Call call(Collective collective, int ranks, long bytes) {
        return new Call(cluster.version, collective, ranks, bytes, launch.plan().type(), true);
    }

    private OptionalDouble rival(Call call) {
        return launch.mca().get("coll_ucc_priority").equals("29") ? OptionalDouble.empty() : cluster.ucc.apply(call);
    }

    /** Under han, the costs also see the choice of the leaders' step. */
    private double usec(Call call, Choice choice, Contender contender) {
        Call leaders = call.withRanks(Math.ceilDiv(call.ranks(), cluster.perHost(cluster.team)));
        return rival(call)
                .orElseGet(() -> cluster.costs.usec(call, choice)
                        + (choice.algorithm() == HanChoices.SIMPLE.algorithm()
                                        || (HanChoices.isOwn(choice)
                                                && call.collective().hanCallsItself())
                                ? cluster.leaders.usec(
                                        leaders,
                                        SimulatedCluster.effective(
                                                leaders,
                                                contender instanceof Contender.Stock
                                                        ? Choice.DEFAULT
                                                        : rules.lookup(leaders)))
                                : 0));
    }

    /** What han makes of a call: its own algorithm, none for its usual one, or tuned's. */
    private Choice routed(Call call, Contender contender) {
        HanRules.Entry entry =
                hanRules.lookup(call.collective(), HanRules.Level.GLOBAL_COMMUNICATOR, call.ranks(), call.bytes());
        Choice forced = contender instanceof Contender.Forced(Choice choice, _) ? choice : Choice.DEFAULT;
        if (entry.component().equals("tuned")
                || (entry.component().isEmpty()
                        && (HanChoices.runsInTuned(forced)
                                || !launch.mca()
                                        .get(Mca.hanModule(call.collective()))
                                        .isEmpty()))) {
            return HanChoices.TABLE;
        }
        return HanChoices.isOwn(forced)
                ? forced
                : entry.algorithm().isEmpty()
                        ? Choice.DEFAULT
                        : entry.algorithm().equals("simple") ? HanChoices.SIMPLE : HanChoices.INTRA;
    }

    /** What runs on one of so many interleaved communicators. */
    private Choice chosen(Call call, Contender contender, int groups) {
        Choice forced = contender instanceof Contender.Forced(Choice choice, _) ? choice : Choice.DEFAULT;
        String variable = launch.mca().get(Mca.forcedAlgorithm(call.collective()));
        if (rival(call).isPresent()) {
            return HanChoices.ADAPT;
        }
        Choice routed = routed(call, contender);
        if (!HanChoices.runsInTuned(routed)
                && cluster.underHan(call, Math.ceilDiv(cluster.perHost(cluster.team), groups))) {
            Choice own = routed.isDefault() ? HanChoices.usual(call.collective()) : routed;
            for (Parameter parameter : routed.equals(forced) && !forced.isDefault()
                    ? List.<Parameter>of()
                    : Catalog.parameters(call.collective(), own)) {
                String value = launch.mca().get(parameter.variable(call.collective()));
                own = own.with(parameter, value.isEmpty() ? parameter.builtIn() : Integer.parseInt(value));
            }
            return own;
        }
        forced = HanChoices.isOwn(forced) ? Choice.DEFAULT : forced;
        if (contender instanceof Contender.Stock || forced.equals(HanChoices.TABLE)) {
            return SimulatedCluster.effective(call, Choice.DEFAULT);
        }
        forced = forced.isDefault() && !variable.isEmpty() ? Choice.of(Integer.parseInt(variable)) : forced;
        Choice ruled = rules.lookup(call);
        return SimulatedCluster.effective(
                call,
                ruled.isDefault() || (!forced.isDefault() && cluster.version.forcedBeatsRules()) ? forced : ruled);
    }

    private double noisy(double usec, List<Object> algorithm) {
        Random random = cluster.random;
        Jitter jitter = cluster.jitter;
        double shared =
                luck + algorithmLuck.computeIfAbsent(algorithm, _ -> jitter.algorithm() * random.nextGaussian());
        return usec
                * Math.exp(shared + jitter.single() * random.nextGaussian())
                * (random.nextDouble() < jitter.outliers() ? random.nextDouble(1.5, 4) : 1)
                * (disturbed ? 5 * Math.exp(0.5 * random.nextGaussian()) : 1);
    }

    private void answer(int index, Status status, double... values) {
        reports.accept(new Report.Result(
                index, 0, status, Arrays.stream(values).boxed().toList()));
    }
}
