package colltune.probe;

import colltune.algorithms.Collective;
import java.util.Optional;

/** One rank's way through a plan: in each turn it works with its team, or sleeps. */
final class Worker {
    private final Native mpi;
    private final Variables variables;
    private final Plan plan;
    private final Payload payload;
    private final StyledCalls styled;
    private final TimedLoop loop;
    private final Memory inspectedSend;
    private final Memory inspectedReceive;

    Worker(Native mpi, Binding binding, Variables variables, Plan plan) {
        this.mpi = mpi;
        this.variables = variables;
        this.plan = plan;
        Footprint timed = new Footprint(plan, true);
        Footprint inspected = new Footprint(plan, false);
        payload = new Payload(mpi, plan.type(), timed.send(), timed.receive());
        styled = new StyledCalls(mpi, binding, plan.type());
        loop = new TimedLoop(mpi, styled, payload, plan.type());
        inspectedSend = Memory.allocate(inspected.send());
        inspectedReceive = Memory.allocate(inspected.receive());
    }

    void takeTurns(Control launch) {
        long start = System.nanoTime();
        for (int turn = 0; turn < plan.turns(); turn++) {
            double left = plan.seconds() - launch.max((System.nanoTime() - start) / 1e9);
            Plan.Part own = null;
            for (Plan.Part part : plan.parts()) {
                own = part.turn() == turn && part.team().has(launch.world().rank()) ? part : own;
            }
            Optional<Control> team = launch.split(own == null ? Optional.empty() : Optional.of(own.team()));
            if (own != null) {
                team.orElseThrow().allow(left / (plan.turns() - turn));
                work(own, team.orElseThrow());
            }
            if (own == null || own.team().ranks() < plan.ranks()) {
                launch.sleepUntilAllHaveCome();
            }
        }
    }

    private void work(Plan.Part part, Control control) {
        CandidateCommunicators communicators = new CandidateCommunicators(control, variables);
        Stopwatch stopwatch = new Stopwatch(
                plan,
                part.team().perHost() > plan.cores(),
                new Heap(mpi),
                styled,
                loop,
                control,
                communicators,
                payload);
        Inspector inspector = new Inspector(mpi, control, communicators, inspectedSend, inspectedReceive);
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
            } else if (task instanceof Task.HanTrace trace) {
                inspector.trace(i, trace, plan.type());
            } else if (task instanceof Task.Witness witness) {
                inspector.witness(i, witness);
            } else if (task instanceof Task.OrderCheck check) {
                inspector.order(i, check);
            }
        }
        if (part.turn() < plan.turns() - 1) {
            communicators.freeAll();
        }
    }
}
