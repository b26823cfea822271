package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.model.Status;
import java.util.List;
import java.util.Optional;

/**
 * Carries out, in one rank, each {@link Plan} that colltune sends to a launch. A plan runs in turns, and in each turn
 * some {@link Team}s, which are subsets of the ranks, work at the same time. The rank runs its team's tasks, or sleeps
 * if it has no team. The team's first rank prints the results for colltune to read.
 */
final class Worker {
    private final Native mpi;
    private final Variables variables;
    private final RulesLoader loader;
    private final Payload payload;
    private final StyledCalls styled;
    private final TimedLoop loop;

    Worker(Native mpi, Binding binding, Variables variables, Datatype type) {
        this.mpi = mpi;
        this.variables = variables;
        loader = new RulesLoader(mpi, variables);
        payload = new Payload(mpi, type);
        styled = new StyledCalls(mpi, binding, type);
        loop = new TimedLoop(mpi, styled, payload, type);
    }

    void takeTurns(Control launch, Plan plan) {
        Footprint timed = new Footprint(plan, true);
        payload.reserve(timed.send(), timed.receive());
        // All ranks warm up now. If each rank did so in its first turn, teams would wait for a newcomer turn after
        // turn.
        for (Plan.Part part : plan.parts()) {
            for (Task task : part.tasks()) {
                if (task instanceof Task.Timing timing) {
                    loop.warmUp(timing.collective());
                }
            }
        }
        long start = System.nanoTime();
        for (int turn = 0; turn < plan.turns(); turn++) {
            // A team may use an equal share of the time that is left: with 12 s left for 3 turns, it gets 4 s.
            double left = plan.seconds() - launch.max((System.nanoTime() - start) / 1e9);
            Plan.Part own = null;
            for (Plan.Part part : plan.parts()) {
                own = part.turn() == turn && part.team().has(launch.world().rank()) ? part : own;
            }
            Optional<Control> team = launch.split(own == null ? Optional.empty() : Optional.of(own.team()));
            if (own != null) {
                team.orElseThrow().allow(left / (plan.turns() - turn));
                work(plan, own, team.orElseThrow());
            }
            if (own == null || own.team().ranks() < launch.world().size()) {
                if (own != null) {
                    launch.free(team.orElseThrow().world());
                }
                launch.sleepUntilAllHaveCome();
            }
        }
    }

    /** Runs a team's tasks in order. Once the turn's time is up, the remaining tasks get no result. */
    private void work(Plan plan, Plan.Part part, Control control) {
        CandidateCommunicators communicators = new CandidateCommunicators(control, variables, loader);
        Footprint inspected = new Footprint(plan, false);
        Memory send = Memory.map(mpi, inspected.send());
        Memory receive = Memory.map(mpi, inspected.receive());
        Stopwatch stopwatch = new Stopwatch(
                plan,
                plan.cores().areSharedIn(part.team()),
                new Heap(mpi),
                styled,
                loop,
                control,
                communicators,
                payload);
        Inspector inspector = new Inspector(mpi, control, communicators, loader, send, receive);
        LegalCallSuite legal = null;
        for (int done = 0; done < part.tasks().size() && !control.expired(); done++) {
            Task task = part.tasks().get(done);
            int i = part.firstTask() + done;
            if (task instanceof Task.Timing timing) {
                stopwatch.time(i, timing);
                continue;
            }
            control.begin(i, 0);
            if (task instanceof Task.Tail tail) {
                stopwatch.tail(i, tail);
            } else if (task instanceof Task.PingPong ping) {
                loop.warmUp(Collective.BARRIER);
                new PingPong(mpi, control, payload).time(i, ping);
            } else if (task instanceof Task.LegalCalls calls) {
                legal = legal == null ? new LegalCallSuite(mpi, control, communicators) : legal;
                legal.run(i, calls);
            } else if (task instanceof Task.Canary canary) {
                inspector.canary(i, canary, plan.type());
            } else if (task instanceof Task.Trace trace) {
                inspector.trace(i, trace, plan.type());
            } else if (task instanceof Task.Witness witness) {
                inspector.witness(i, witness);
            } else if (task instanceof Task.OrderCheck check) {
                inspector.order(i, check);
            } else if (task instanceof Task.Variable variable) {
                double own = variables.number(variable.name());
                double most = control.max(own, -own);
                control.report(new Report.Result(i, 0, Status.OK, List.of(most == -control.second() ? most : -1)));
            } else if (task instanceof Task.HostMemory) {
                control.report(new Report.Result(i, 0, Status.OK, List.of((double) Host.memory())));
            } else {
                // Only Task.LoadedFile is left.
                control.report(
                        new Report.Result(i, 0, Status.OK, List.of((double) Host.checksumOfRules(loadedFile()))));
            }
        }
        communicators.freeAll();
        send.unmap(mpi);
        receive.unmap(mpi);
    }

    /** The path of the rules file that tuned's variable names in this launch; empty if it names none. */
    private String loadedFile() {
        return Memory.text(mpi, variables.pointer(Mca.RULES_FILE));
    }
}
