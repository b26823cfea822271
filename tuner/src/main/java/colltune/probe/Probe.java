package colltune.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.List;

/**
 * The main class of every rank that colltune launches, whether to time collectives or to check what Open MPI does. The
 * controller, which is the colltune process that the user started, writes one {@link Plan} after another to rank 0's
 * standard input. Rank 0 broadcasts each plan, all ranks carry it out, and the answers are printed as {@link Report}s.
 * An empty plan ends the job.
 *
 * <p>The arguments are the binding (java or native), the path of libmpi, and then {@link Wire#arguments}. The
 * environment variable PARENT holds the process ID of the rank's launcher.
 */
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
            run(mpi, binding, Arrays.asList(arguments).subList(2, arguments.length));
        } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError e) {
            System.out.println(Wire.line(new Report.Abort(
                    e instanceof IllegalStateException ? String.valueOf(e.getMessage()) : e.toString())));
            Runtime.getRuntime().halt(1);
        }
    }

    private static void run(Native mpi, Binding binding, List<String> jobArguments) throws IOException {
        binding.start();
        Variables variables = new Variables(mpi);
        Control launch = Control.ofLaunch(mpi, variables);
        int rank = launch.world().rank();
        Report.Rank self = Host.describe(launch.world(), Wire.files(jobArguments));
        System.out.println(Wire.line(self));
        // Ranks that read different rules would hang at the first task. So the job ends here unless the highest
        // checksum equals the lowest, and the rank count is right. The controller finds the cause in the ranks' lines.
        boolean sameFiles = launch.max((double) self.checksum(), (double) -self.checksum()) == -launch.second();
        boolean asAskedFor = sameFiles && self.worldSize() == Integer.parseInt(jobArguments.getFirst());
        if (!asAskedFor) {
            launch.report(new Report.End(0));
        }
        BufferedReader reader = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Worker worker = null;
        while (asAskedFor) {
            byte[] own = rank == 0 ? nextPlan(reader) : new byte[0];
            launch.sleepUntilAllHaveCome();
            String text = new String(launch.share(own), UTF_8);
            if (text.isEmpty()) {
                break;
            }
            Plan plan = Wire.plan(text, rank);
            worker = worker == null ? new Worker(mpi, binding, variables, plan.type()) : worker;
            worker.takeTurns(launch, plan);
            launch.report(new Report.End((long) launch.max((double) Host.peakResidentKib())));
        }
        binding.finish();
    }

    /** Waits for the text of the next plan, which ends at an empty line. */
    private static byte[] nextPlan(BufferedReader reader) throws IOException {
        StringBuilder text = new StringBuilder();
        for (String line = reader.readLine(); line != null; line = reader.readLine()) {
            if (line.isEmpty()) {
                return text.toString().getBytes(UTF_8);
            }
            text.append(line).append('\n');
        }
        throw new IllegalStateException(
                "rank 0 got no whole plan. The launcher must forward its standard input to rank 0");
    }
}
