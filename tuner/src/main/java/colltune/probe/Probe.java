package colltune.probe;

import colltune.algorithms.Collective;
import java.util.Arrays;

/** A rank. Its arguments are the binding, the path of libmpi, and the plan. PARENT holds its launcher's process ID. */
public final class Probe {
    private static final int PR_SET_PDEATHSIG = 1;
    private static final int SIGKILL = 9;

    private Probe() {}

    public static void main(String[] arguments) {
        try {
            Native mpi = new Native(arguments[1]);
            // A rank must not outlive its launcher, which may have died before this line.
            mpi.call("prctl", PR_SET_PDEATHSIG, SIGKILL);
            if (mpi.call("getppid") != Integer.parseInt(System.getenv("PARENT"))) {
                throw new IllegalStateException("the launcher has gone");
            }
            Binding binding = arguments[0].equals("java") ? new JavaBinding() : new NativeBinding(mpi);
            run(mpi, binding, Wire.plan(Arrays.asList(arguments).subList(2, arguments.length)));
        } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
            System.out.println(Wire.line(new Report.Abort(
                    e instanceof IllegalStateException ? String.valueOf(e.getMessage()) : e.toString())));
            Runtime.getRuntime().halt(1);
        }
    }

    private static void run(Native mpi, Binding binding, Plan plan) {
        binding.start();
        Variables variables = new Variables(mpi);
        Control control = new Control(mpi, variables, plan.seconds());
        Report.Rank self = Host.describe(control.world(), plan.files());
        System.out.println(Wire.line(self));
        // Ranks that read different rules would hang at the first task.
        boolean sameFiles = control.max((double) self.checksum(), (double) -self.checksum()) == -control.second();
        if (sameFiles && self.worldSize() == plan.ranks()) {
            work(mpi, binding, plan, control, new CandidateCommunicators(control, variables));
        }
        control.report(new Report.End((long) control.max((double) Host.peakResidentKib())));
        binding.finish();
    }

    private static void work(
            Native mpi, Binding binding, Plan plan, Control control, CandidateCommunicators communicators) {
        Footprint timed = new Footprint(plan, true);
        Footprint inspected = new Footprint(plan, false);
        Payload payload = new Payload(mpi, plan.type(), control.world().rank(), timed.send(), timed.receive());
        Stopwatch stopwatch = new Stopwatch(plan, mpi, binding, control, communicators, payload);
        Inspector inspector = new Inspector(mpi, control, communicators, inspected.send(), inspected.receive());
        LegalCallSuite legal = null;
        for (int i = 0; i < plan.tasks().size() && !control.expired(); i++) {
            Task task = plan.tasks().get(i);
            if (task instanceof Task.Timing timing) {
                stopwatch.time(i, timing);
                continue;
            }
            control.begin(i, 0);
            if (task instanceof Task.Tail tail) {
                stopwatch.tail(i, tail);
            } else if (task instanceof Task.PingPong ping) {
                stopwatch.warmUp(Collective.BARRIER);
                new PingPong(mpi, control, payload).time(i, ping);
            } else if (task instanceof Task.LegalCalls calls) {
                legal = legal == null ? new LegalCallSuite(mpi, control, communicators) : legal;
                legal.run(i, calls);
            } else if (task instanceof Task.Canary canary) {
                inspector.canary(i, canary, plan.type());
            } else if (task instanceof Task.Witness witness) {
                inspector.witness(i, witness);
            } else if (task instanceof Task.OrderCheck check) {
                inspector.order(i, check);
            }
        }
    }
}
