package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.execute.Cluster;
import colltune.launch.LaunchOptions.Launcher;
import colltune.launch.LaunchOptions.RankBinding;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.platform.Machine;
import colltune.probe.Contender;
import colltune.probe.CoreLimit;
import colltune.probe.Plan;
import colltune.probe.Task;
import colltune.probe.Team;
import colltune.rules.McaSet;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LostHostIT {
    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void launchesGoOnWithoutAHostThatHasGone(Mpi mpi) throws Exception {
        try (Hosts hosts = Hosts.up(3, 1)) {
            hosts.lose("h2");
            List<String> options = hosts.mpirunOptions(mpi);
            String out = hosts.on(
                            "h1",
                            "%s -XX:TieredStopAtLevel=1 -cp %s %s MPIRUN %s %s %s",
                            Programs.java(),
                            System.getProperty("java.class.path"),
                            OnFirstHost.class.getName(),
                            mpi.installation().bin().getParent(),
                            options.get(1),
                            options.subList(2, options.size()))
                    .succeeded()
                    .out();
            assertThat(out).contains("before: CRASHED", "lost [h2], left 2 hosts and 2 slots", "after: FINISHED");
        }
    }

    /** The test's own process cannot reach the hosts. Takes the launcher, the prefix, the host file and more options. */
    static final class OnFirstHost {
        private OnFirstHost() {}

        public static void main(String[] arguments) throws IOException {
            LaunchOptions options = new LaunchOptions(
                    arguments[1],
                    Optional.of(RankBinding.NATIVE),
                    Launcher.valueOf(arguments[0]),
                    McaSet.EMPTY.with("pml", "ob1").with("btl", "self,tcp").with("mpi_yield_when_idle", "1"),
                    List.of(),
                    "",
                    arguments[2],
                    "",
                    "",
                    false,
                    false,
                    List.of(arguments).subList(3, arguments.length),
                    Duration.ofSeconds(60),
                    System.getenv());
            Cluster cluster = Machine.open(options, System.nanoTime()).cluster();
            System.out.println("before: " + fill(cluster));
            System.out.println("lost " + cluster.dropLostHosts() + ", left " + cluster.hosts() + " hosts and "
                    + cluster.slots() + " slots");
            System.out.println("after: " + fill(cluster));
        }

        private static String fill(Cluster cluster) {
            Task timing = new Task.Timing(Collective.ALLREDUCE, 2, 8, Style.PLAIN, List.of(Contender.CONFIGURED));
            Plan plan = new Plan(
                    Datatype.INT,
                    1,
                    600,
                    false,
                    CoreLimit.NONE,
                    List.of(new Plan.Part(0, Team.leading(2), 0, List.of(timing))));
            try (Cluster.LiveJob job =
                    cluster.start(new Cluster.Launch(new Shape(cluster.slots(), 0), McaSet.EMPTY, false))) {
                Cluster.Outcome outcome = job.ask(plan, cluster.now() + 120, _ -> {});
                return outcome.ending() + " " + outcome.log();
            }
        }
    }
}
