package colltune.simulation;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.execute.Cluster;
import colltune.model.Layout;
import colltune.model.McaValues;
import colltune.model.Route;
import colltune.model.Status;
import colltune.model.Style;
import colltune.probe.Contender;
import colltune.probe.Host;
import colltune.probe.Report;
import colltune.probe.Task;
import colltune.probe.Team;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The ranks of one simulated launch: how they answer each task. A launch keeps its luck through all of its plans. */
final class SimulatedRanks {
    private static final double BATCH_USEC = 500;
    private static final int BATCHES = 4;

    /** As in real ranks, a style in which all contenders are this far ahead gets a first call and one batch. */
    private static final double SAFE = 1.3;

    /** A team at work on a plan, slowed down by so much through other teams. */
    record Seat(Team team, Datatype type, double slowdown, Consumer<Report> reports) {
        void answer(int task, Status status, double... values) {
            reports.accept(new Report.Result(
                    task, 0, status, Arrays.stream(values).boxed().toList()));
        }
    }

    /** So many ranks of a team, from its first on, taking one in every {@code stride}. */
    private record Members(Team team, int ranks, int stride) {}

    private record Channel(Collective collective, Contender contender) {}

    private final SimulatedCluster cluster;
    private final Cluster.Launch launch;
    private final SimulatedMpi.Setup setup;
    private final long loadedChecksum;
    private final boolean guarded;
    private final double luck;
    private final boolean disturbed;
    private final Map<List<Object>, Double> algorithmLuck = new HashMap<>();
    private final Map<Members, Layout> layouts = new HashMap<>();
    private final Map<Channel, SimulatedRoutes> channels = new HashMap<>();

    SimulatedRanks(SimulatedCluster cluster, Cluster.Launch launch) {
        this.cluster = cluster;
        this.launch = launch;
        McaSet parameters = cluster.inherited().with(launch.mca());
        if (cluster.ignoresRules.test(launch)) {
            parameters = parameters.with(Mca.RULES_FILE, "").with(Mca.HAN_RULES_FILE, "");
        }
        Optional<Guard> guard = guardOf(parameters)
                .filter(own -> launch.shape().ppn() == 0
                        || own.audience()
                                .fits(
                                        launch.shape().hosts(),
                                        launch.shape().stated().perHost()))
                .filter(_ -> cluster.guardActs.test(launch) && !cluster.ignoresRules.test(launch));
        guarded = guard.isPresent();
        parameters = parameters.with(guard.map(Guard::changes).orElse(McaSet.EMPTY));
        setup = SimulatedMpi.Setup.of(parameters);
        loadedChecksum = Host.checksumOfRules(parameters.get(Mca.RULES_FILE));
        luck = cluster.jitter.launch() * cluster.random.nextGaussian();
        disturbed = cluster.random.nextDouble() < cluster.disturbed;
    }

    Cluster.Ending work(Seat seat, int index, Task task) {
        switch (task) {
            case Task.Timing timing -> {
                return time(seat, index, timing);
            }
            case Task.LegalCalls calls -> {
                return legalCalls(seat, index, calls);
            }
            case Task.Variable variable ->
                seat.answer(index, Status.OK, McaValues.of(setup.variables()).number(variable.name(), 0));
            case Task.HostMemory _ -> seat.answer(index, Status.OK, (double) cluster.memory);
            case Task.Witness witness -> {
                if (!cluster.waitsFor(cluster.usec(route(seat, witness)))) {
                    return Cluster.Ending.HUNG;
                }
                seat.answer(index, Status.OK, fingerprint(seat, witness));
            }
            case Task.Canary canary -> {
                SimulatedRoutes routes = routes(canary.collective(), canary.contender());
                Route route =
                        routes.route(canary.collective(), layout(seat, canary.ranks(), 1), canary.bytes(), seat.type());
                seat.answer(index, Status.OK, ucc(routes, route).isEmpty() && routes.reachesCanary(route) ? 1 : 0);
            }
            case Task.Trace trace -> {
                SimulatedRoutes routes = routes(trace.collective(), trace.contender());
                Route route =
                        routes.route(trace.collective(), layout(seat, trace.ranks(), 1), trace.bytes(), seat.type());
                seat.answer(
                        index,
                        Status.OK,
                        ucc(routes, route).isPresent()
                                ? -1
                                : trace.owner() == Owner.HAN ? routes.loggedByHan(route) : routes.loggedByTuned(route));
            }
            case Task.OrderCheck check -> {
                Route route = routes(check.collective(), check.contender())
                        .nonCommutative(
                                check.collective(), layout(seat, check.ranks(), 1), check.bytes(), Datatype.INT);
                if (!cluster.waitsFor(cluster.usec(route))) {
                    return Cluster.Ending.HUNG;
                }
                seat.answer(
                        index,
                        !guarded && breaksOrder(routes(check.collective(), check.contender()), route)
                                ? Status.WRONG
                                : Status.OK);
            }
            case Task.LoadedFile _ -> seat.answer(index, Status.OK, (double) loadedChecksum);
            case Task.PingPong ping ->
                seat.answer(
                        index,
                        Status.OK,
                        noisy(cluster.slowdown(ping.from(), ping.peer()) * (1 + ping.bytes() / 1e4), List.of("ping")));
            case Task.Tail tail -> {
                SimulatedRoutes routes = routes(tail.collective(), Contender.CONFIGURED);
                Route route = routes.route(
                        tail.collective(), layout(seat, seat.team().ranks(), 1), tail.bytes(), seat.type());
                double usec = ucc(routes, route).orElseGet(() -> cluster.usec(route));
                seat.answer(index, Status.OK, usec, 1.3 * usec, 2 * usec, usec);
            }
        }
        return Cluster.Ending.FINISHED;
    }

    private Route route(Seat seat, Task.Witness witness) {
        SimulatedRoutes routes = routes(witness.collective(), witness.contender());
        Layout layout = layout(seat, witness.ranks(), 1);
        return witness.commutative()
                ? routes.route(witness.collective(), layout, witness.bytes(), witness.type())
                : routes.nonCommutative(witness.collective(), layout, witness.bytes(), witness.type());
    }

    private int fingerprint(Seat seat, Task.Witness witness) {
        Route route = route(seat, witness);
        return ucc(routes(witness.collective(), witness.contender()), route).isPresent()
                ? 0
                : reductions(route).map(SimulatedCluster::code).toList().hashCode();
    }

    private static Optional<Guard> guardOf(McaSet parameters) {
        try {
            return Guard.of(parameters);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean breaksOrder(SimulatedRoutes routes, Route route) {
        return ucc(routes, route).isEmpty()
                && reductions(route)
                        .anyMatch(each -> Catalog.needs(each.call().collective(), SimulatedCluster.code(each))
                                .contains(Assumption.COMMUTATIVE));
    }

    private static Stream<Route> reductions(Route route) {
        return route.calls().filter(each -> each.call().collective().has(Collective.Trait.REDUCES));
    }

    private Cluster.Ending legalCalls(Seat seat, int index, Task.LegalCalls calls) {
        Choice choice = ((Contender.Forced) calls.contender()).choice();
        for (int step = 0; step < calls.kinds().size(); step++) {
            seat.reports().accept(new Report.Begin(index, step));
            Status status = cluster.legalCalls.of(
                    calls.collective(), choice, calls.kinds().get(step));
            if (status == Status.CRASHED || status == Status.INTERRUPTED) {
                return status == Status.CRASHED ? Cluster.Ending.CRASHED : Cluster.Ending.KILLED;
            }
            if (status != Status.OK) {
                seat.reports().accept(new Report.Result(index, step, status, List.of()));
                return Cluster.Ending.FINISHED;
            }
        }
        seat.answer(index, Status.OK);
        return Cluster.Ending.FINISHED;
    }

    private Cluster.Ending time(Seat seat, int index, Task.Timing timing) {
        Layout layout = layout(
                seat, timing.ranks(), timing.seats() > 0 ? 1 : seat.team().ranks() / timing.ranks());
        List<Report.Result> results = new ArrayList<>();
        double batchSeconds = 0;
        for (int i = 0; i < timing.contenders().size(); i++) {
            seat.reports().accept(new Report.Begin(index, i));
            Contender contender = timing.contenders().get(i);
            Contender.Resized calls =
                    contender instanceof Contender.Resized resized ? resized : new Contender.Resized(timing.bytes(), 1);
            SimulatedRoutes routes = routes(timing.collective(), contender);
            Route route = routes.route(timing.collective(), layout, calls.bytes(), seat.type());
            Call call = route.call();
            OptionalDouble ucc = ucc(routes, route);
            // ucc runs none of tuned's algorithms, and so goes by the number of another foreign component.
            Choice choice = ucc.isPresent() ? HanChoices.ADAPT : SimulatedCluster.code(route);
            double usec = seat.slowdown()
                    * calls.calls()
                    * ucc.orElseGet(() -> cluster.usec(route))
                    * cluster.styles.factor(call, choice, timing.style());
            cluster.longestSilence = Math.max(cluster.longestSilence, usec / 1e6);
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
        results.forEach(seat.reports());
        return Cluster.Ending.FINISHED;
    }

    private SimulatedRoutes routes(Collective collective, Contender contender) {
        return channels.computeIfAbsent(
                new Channel(collective, contender),
                _ -> cluster.mpi.routes(
                        contender instanceof Contender.Forced forced ? setup.with(collective, forced) : setup));
    }

    /** Where several communicators work at once, the first stands for all. */
    private Layout layout(Seat seat, int ranks, int stride) {
        Team team = seat.team();
        return layouts.computeIfAbsent(
                new Members(team, ranks, stride),
                _ -> cluster.layout(
                        launch.shape(),
                        IntStream.range(0, ranks)
                                .map(member -> member * stride)
                                .map(inTeam -> team.first()
                                        + inTeam / team.perHost() * team.stride()
                                        + inTeam % team.perHost())));
    }

    /** The time of a call that ucc takes. */
    private OptionalDouble ucc(SimulatedRoutes routes, Route route) {
        return routes.uccOutranksTuned() ? cluster.ucc.apply(route.call()) : OptionalDouble.empty();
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
}
