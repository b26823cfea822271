package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.execute.Cluster;
import colltune.launch.LaunchOptions.RankBinding;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.probe.Contender;
import colltune.probe.CoreLimit;
import colltune.probe.Plan;
import colltune.probe.Task;
import colltune.probe.Team;
import colltune.probe.Wire;
import colltune.rules.McaSet;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RankCommandIT {

    /** A compilation among the timings stalls the same size in every launch, which looks like a real loss. */
    @ParameterizedTest
    @EnumSource(RankBinding.class)
    void whatTheTimedLoopCallsIsCompiledBeforeTheFirstTiming(RankBinding binding) throws IOException {
        Cli.need(
                binding == RankBinding.NATIVE
                        || Mpi.V4
                                .installation()
                                .mpiJar(Mpi.V4.options(binding).cache())
                                .isPresent(),
                "Open MPI's Java bindings");
        Task timing = new Task.Timing(Collective.ALLREDUCE, 1, 8, Style.PLAIN, List.of(Contender.CONFIGURED));
        Plan plan = new Plan(
                Datatype.INT,
                1,
                600,
                false,
                CoreLimit.NONE,
                List.of(new Plan.Part(0, Team.leading(1), 0, Collections.nCopies(60, timing))));
        List<String> rank = new ArrayList<>(new RankCommand(Mpi.V4.installation(), Mpi.V4.options(binding))
                .of(new Cluster.Launch(new Shape(1, 0), McaSet.EMPTY, false)));
        rank.replaceAll(word -> word.replace(" -Xbatch ", " -Xbatch -XX:+PrintCompilation "));
        String out = Cli.exec(
                        "sh -c 'printf %%s \"$0\" | \"$@\"' %s %s -np 1 %s %s",
                        Wire.input(plan) + "\n", Mpi.V4.mpirun(), Mpi.LOCAL, rank)
                .succeeded()
                .out();
        int first = out.indexOf(Wire.MARK + "begin 0 -1");
        assertThat(out.substring(0, first)).contains("TimedLoop::backToBack", "Native$Bound::run");
        assertThat(out.substring(first, out.indexOf(Wire.MARK + "end")).lines())
                .noneMatch(line ->
                        line.matches(".*(TimedLoop::(run|backToBack)|Bound::|Prepared::run|DowncallStub| mpi\\.).*"));
    }
}
