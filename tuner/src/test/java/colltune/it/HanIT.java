package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.store.Staging;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sets with han's own choices, on real hosts. */
class HanIT {
    @TempDir
    Path folder;

    /** The parameters of a set that names a choice for every size at which it is safe, on 3 to 8 ranks. */
    private List<String> set(String name, Map<Collective, Choice> choices) throws IOException {
        RuleTable table = RuleTable.EMPTY;
        for (Map.Entry<Collective, Choice> own : choices.entrySet()) {
            for (int ranks = 3; ranks <= 8; ranks++) {
                Call call = new Call(Mpi.V5.version(), own.getKey(), ranks, 0, Datatype.INT, true, Owner.HAN);
                Choice choice = own.getValue();
                Steps<Boolean> unsafe =
                        choice.equals(HanChoices.TABLE) ? HanChoices.unsafeInTable(call) : Steps.of(false);
                table = table.withBySize(call, unsafe.map(barred -> barred ? Choice.DEFAULT : choice));
            }
        }
        return new Staging(folder.resolve(name))
                .stage(new Deployment(table, Mpi.V5.version()))
                .arguments();
    }

    private static Result run(Hosts hosts, int ranks, List<String> set, String program, Object... arguments)
            throws IOException {
        return hosts.on(
                "h1",
                "%s -np %s %s %s %s %s",
                Mpi.V5.mpirun(),
                ranks,
                hosts.mpirunOptions(Mpi.V5),
                set,
                Mpi.V5.compile(program),
                List.of(arguments));
    }

    @Test
    void theSafeStepsKeepSimpleRightWhereTheVariableCrashes() throws IOException {
        try (Hosts hosts = Hosts.up(4, 2)) {
            // mpirun 5.0 does not always end after a rank on another host has crashed.
            Result crash = hosts.on(
                    "h1",
                    "timeout --signal KILL 60 %s -np 4 %s --mca %s simple %s allreduce 100000000 1500",
                    Mpi.V5.mpirun(),
                    hosts.mpirunOptions(Mpi.V5),
                    Mca.hanAlgorithm(Collective.ALLREDUCE),
                    Mpi.V5.compile("lower_bound"));
            assertThat(crash.out()).doesNotContain("passed");
            List<String> simple = set("simple", Map.of(Collective.ALLREDUCE, HanChoices.SIMPLE));
            for (int ranks : List.of(4, 5, 8)) {
                Result result = run(
                                hosts,
                                ranks,
                                simple,
                                "lower_bound",
                                "allreduce",
                                100_000_000,
                                1,
                                3,
                                100,
                                1500,
                                5000,
                                40_000,
                                100_000)
                        .succeeded();
                assertThat(result.out()).contains("passed");
                assertThat(result.err()).doesNotContainIgnoringCase("deprecated");
            }
        }
    }

    @Test
    void anAwkwardProgramPassesUnderHansChoicesOnEvenAndUnevenHosts() throws IOException {
        List<String> set = set(
                "mixed",
                Map.of(
                        Collective.ALLREDUCE,
                        HanChoices.SIMPLE,
                        Collective.GATHER,
                        HanChoices.INTRA,
                        Collective.SCATTER,
                        HanChoices.SIMPLE,
                        Collective.ALLGATHER,
                        HanChoices.SIMPLE,
                        Collective.BCAST,
                        HanChoices.SIMPLE,
                        Collective.REDUCE,
                        HanChoices.TABLE,
                        Collective.BARRIER,
                        Choice.of(3)));
        try (Hosts hosts = Hosts.up(3, 2)) {
            for (int ranks : List.of(5, 6)) {
                assertThat(run(hosts, ranks, set, "legal", 60).succeeded().out())
                        .contains("legal: passed");
            }
        }
    }
}
