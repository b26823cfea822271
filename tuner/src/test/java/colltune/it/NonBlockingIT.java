package colltune.it;

import static colltune.algorithms.Collective.IALLREDUCE;
import static colltune.algorithms.Collective.IREDUCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Safety;
import colltune.algorithms.Steps;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.RuleTable;
import colltune.store.JobProfile;
import colltune.store.Json;
import colltune.store.Staging;
import colltune.testing.Cli;
import colltune.testing.HandMade;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** libnbc's algorithms and the recording of non-blocking calls, on real Open MPI. */
class NonBlockingIT {
    /** The built-in choice for Ireduce breaks a datatype with a lower bound. */
    private static final RuleTable SOUND = with(RuleTable.EMPTY, IREDUCE, 2);

    @TempDir
    Path folder;

    private static RuleTable with(RuleTable table, Collective collective, int algorithm) {
        return table.with(collective, 2, Steps.END, Steps.of(Choice.of(algorithm)));
    }

    private static boolean passes(Mpi mpi, int ranks, RuleTable table) throws IOException {
        return Cli.exec(
                        "timeout --signal KILL 120 %s -np %s %s %s %s awkward",
                        mpi.mpirun(),
                        ranks,
                        Mpi.LOCAL,
                        new Deployment(table, mpi.version()).variables().arguments(),
                        mpi.compile("nonblocking"))
                .out()
                .contains("passed");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void exactlyTheAlgorithmsThatTheCatalogObjectsToFail(Mpi mpi) throws IOException {
        for (int algorithm = 1; algorithm <= 4; algorithm++) {
            RuleTable safe = SOUND;
            for (Collective collective : Collective.NON_BLOCKING) {
                Choice choice = Choice.of(algorithm);
                if (!Catalog.exists(mpi.version(), collective, choice)) {
                    continue;
                }
                if (Safety.objection(mpi.version(), collective, choice, Set.of())
                        .isEmpty()) {
                    safe = with(safe, collective, algorithm);
                } else {
                    assertThat(passes(mpi, 3, with(SOUND, collective, algorithm)))
                            .as("%s %s", collective, algorithm)
                            .isFalse();
                }
            }
            for (int ranks : List.of(4, 5)) {
                assertThat(passes(mpi, ranks, safe))
                        .as("%s on %s ranks", safe, ranks)
                        .isTrue();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"V4,1", "V4,3", "V5,1", "V5,3"})
    void underTheGuardRingAndRabenseifnerAreRight(Mpi mpi, int algorithm) throws IOException {
        Path set = HandMade.guarded(
                folder, HandMade.origin(mpi), HandMade.ONE_HOST, with(SOUND, IALLREDUCE, algorithm), Optional.empty());
        assertThat(set.resolve(Guard.SETTINGS)).content().contains("coll_libnbc_iallreduce_algorithm");
        assertThat(set.resolve(Deployment.PARAMETERS)).content().doesNotContain("libnbc");
        for (String calls : List.of("awkward", "threads")) {
            Result result = Cli.exec(
                    "env %s COLLTUNE_VERBOSE=1 bash -c %s %s %s -np %s %s %s %s %s",
                    mpi.variable(),
                    ". \"$0\"; exec \"$@\"",
                    set.resolve("env.sh"),
                    mpi.mpirun(),
                    calls.equals("threads") ? 3 : 5,
                    Mpi.LOCAL,
                    mpi.forThreads(),
                    mpi.compile("nonblocking"),
                    calls);
            assertThat(result.succeeded().out()).contains("passed");
            assertThat(result.err()).contains("has loaded its rules");
        }
    }

    /** From 8 ranks on, the guard would divert a Reduce to libnbc. */
    @Test
    void aSitesUnsafeIreduceDoesNotReachTheCallsThatTheGuardDiverts() throws IOException {
        Path set = HandMade.guarded(
                folder,
                HandMade.origin(Mpi.V4),
                HandMade.ONE_HOST,
                with(RuleTable.EMPTY, IALLREDUCE, 4),
                Optional.empty());
        Result result = Cli.exec(
                "env COLLTUNE_VERBOSE=1 OMPI_MCA_coll_libnbc_ireduce_algorithm=1 bash -c %s %s %s -np 8 %s %s reduce",
                ". \"$0\"; exec \"$@\"",
                set.resolve("env.sh"),
                Mpi.V4.mpirun(),
                Mpi.LOCAL,
                Mpi.V4.compile("nonblocking"));
        assertThat(result.succeeded().err()).contains("has loaded its rules");
    }

    @Test
    @Tag("timing")
    void checkLiveTimesAndProvesTheVariable() throws IOException {
        Path file = Files.writeString(
                folder.resolve("own.conf"),
                new Staging(folder.resolve("set"))
                        .stage(new Deployment(with(RuleTable.EMPTY, IALLREDUCE, 4), Mpi.V4.version()))
                        .parameterFile());
        assertThat(Cli.run("check %s --live --ranks 2 --sizes 64:64 %s", file, Mpi.V4.local())
                        .out())
                .contains("iallreduce", "recursive_doubling")
                .doesNotContain("no rule applies", "not in effect");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aRunTimesEachAlgorithmThatASetMayHoldAndBarsNone(Mpi mpi) throws IOException {
        Path run = folder.resolve("run");
        Cli.run(
                        "tune --collectives iallgather,iallreduce,ibcast,iexscan,ireduce,iscan --ranks 4 --sizes 64:64 --out %s %s",
                        run, mpi.local())
                .succeeded();
        String times = Files.readString(run.resolve("measurements.csv"));
        assertThat(times)
                .containsPattern("iallreduce,.*,ring,")
                .containsPattern("ibcast,.*,knomial,")
                .doesNotContainPattern("ibcast,.*,chain,");
        assertThat(times + Files.readString(run.resolve("comparisons.csv")))
                .doesNotContainPattern(",(wrong|error|hung|crashed),");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    @Tag("timing")
    void theTimeInWaitAndTestGoesToTheCollective(Mpi mpi) throws IOException {
        Path out = folder.resolve("job.json");
        try (Hosts hosts = Hosts.up(3, 1).shape("100mbit")) {
            for (String how : List.of("wait", "test", "any", "some", "persistent")) {
                Result result = hosts.on(
                        "h1",
                        "%s profile --out %s -- %s -np 3 %s %s %s",
                        Cli.jar(),
                        out,
                        mpi.mpirun(),
                        hosts.mpirunOptions(mpi),
                        mpi.compile("nonblocking"),
                        how);
                double own = Double.parseDouble(result.succeeded().out().strip());
                List<JobProfile.Calls> calls = Json.read(out, JobProfile.class).calls().stream()
                        .filter(each -> each.collective().equals("iallreduce"))
                        .toList();
                assertThat(calls)
                        .as(how)
                        .extracting(JobProfile.Calls::bytes, JobProfile.Calls::count, JobProfile.Calls::tunable)
                        .containsExactlyInAnyOrder(tuple(65536L, 20L, true), tuple(262144L, 20L, true));
                assertThat(calls.stream().mapToDouble(JobProfile.Calls::seconds).sum())
                        .as(how)
                        .isCloseTo(own, withinPercentage(30));
            }
        }
    }
}
