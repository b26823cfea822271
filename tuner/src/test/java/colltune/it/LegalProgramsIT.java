package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.decide.Candidates;
import colltune.decide.Policy;
import colltune.decide.SetPlan;
import colltune.execute.Executor;
import colltune.execute.Reading;
import colltune.model.Journal;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesCheck;
import colltune.rules.RulesFile;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The catalog's line between safe and unsafe choices, against an awkward but legal C program. */
class LegalProgramsIT {
    @TempDir
    Path folder;

    private Result run(Mpi mpi, int ranks, String rules, int seconds) throws IOException {
        return run(mpi, ranks, rules, "legal", seconds);
    }

    private Result run(Mpi mpi, int ranks, String rules, String program, Object... arguments) throws IOException {
        Path file = Files.writeString(folder.resolve("test.rules"), rules);
        Path parameters = Files.writeString(
                folder.resolve("mca-params.conf"), McaSet.loading(file).parameterFile());
        return Cli.exec(
                "%s -np %s %s --mca pml ob1 --tune %s %s %s",
                mpi.mpirun(), ranks, Mpi.LOCAL, parameters, mpi.compile(program), List.of(arguments));
    }

    /** Each file names another of the safe choices for each range, so that together they name all of them everywhere. */
    @ParameterizedTest
    @EnumSource
    void everyChoiceThatTuneMayWritePassesOn2To9Ranks(Mpi mpi) throws IOException {
        Platform platform = mpi.installation().platform();
        Policy policy = new Policy(platform, new Journal(), new SetPlan(SetPlan.TOP, Set.of(), 0, 1, 9), _ -> true);
        for (int turn = 0; turn < 6; turn++) {
            RuleTable table = RuleTable.EMPTY;
            for (Collective collective : Collective.BLOCKING) {
                for (int ranks = 2; ranks <= 9; ranks++) {
                    Call call = new Call(mpi.version(), collective, ranks, 0, Datatype.INT, true);
                    List<Choice> safe = Candidates.starting(platform, call).stream()
                            .filter(choice -> policy.allows(call, choice))
                            .toList();
                    assertThat(safe).hasSizeLessThanOrEqualTo(6);
                    if (!safe.isEmpty()) {
                        table = table.with(
                                collective,
                                ranks,
                                ranks + 1,
                                Steps.of(safe.get(turn % safe.size()))
                                        .with(1000, Steps.END, safe.get((turn + 1) % safe.size())));
                    }
                }
            }
            String rules = new Deployment(table, mpi.version()).ruleFiles().get(Deployment.RULES);
            assertThat(Finding.anyError(
                            RulesCheck.check(RulesFile.parse(rules, mpi.version()), mpi.version(), Set.of())))
                    .isFalse();
            assertThat(run(mpi, 9, rules, 120).succeeded().out()).contains("legal: passed");
            run(mpi, 8, rules, "transpose").succeeded();
            run(mpi, 3, rules, "ignored_type").succeeded();
            run(mpi, 3, rules, "empty_type").succeeded();
        }
    }

    static Stream<Object[]> unsafe() {
        return Mpi.CURRENT.stream()
                .flatMap(mpi -> Stream.of(
                                "2 1 2 1 0 4 0 0",
                                "2 1 2 1 0 5 0 64",
                                "11 1 2 1 0 2 4 0",
                                "11 1 2 1 0 3 0 0",
                                "11 1 2 1 0 4 0 0",
                                "11 1 2 1 0 5 0 0",
                                "12 1 2 1 0 2 0 0",
                                "12 1 2 1 0 3 0 0",
                                "0 1 2 1 0 6 0 0",
                                "1 1 2 1 0 5 0 0",
                                "3 1 2 1 0 5 0 0",
                                "6 1 2 1 0 5 0 0",
                                "7 1 2 1 0 3 0 1024",
                                "7 1 2 1 0 4 0 0",
                                "7 1 2 1 0 8 0 0",
                                "7 1 2 1 0 9 0 0",
                                "9 1 2 1 0 3 0 1024",
                                "9 1 2 2 0 1 0 0 64 2 0 0",
                                "15 1 2 2 0 1 0 0 64 2 0 0",
                                "0 1 2 2 0 2 0 0 64 4 0 0",
                                "1 1 2 2 0 2 0 0 12 3 0 0")
                        .map(section -> new Object[] {mpi, "1 " + section}));
    }

    @ParameterizedTest
    @MethodSource("unsafe")
    void everyChoiceThatCheckCallsUnsafeFails(Mpi mpi, String rules) throws IOException {
        assertThat(Finding.anyError(RulesCheck.check(RulesFile.parse(rules, mpi.version()), mpi.version(), Set.of())))
                .isTrue();
        Result result = run(mpi, 5, rules, 4);
        assertThat(result.code()).isNotZero();
        assertThat(result.out()).doesNotContain("legal: passed");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    @Tag("timing")
    void withNoRulesItPassesWithinTheSameTime(Mpi mpi) throws IOException {
        assertThat(run(mpi, 5, "0", 4).succeeded().out()).contains("legal: passed");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void theProbesOwnOrderCheckCatchesRing(Mpi mpi) throws IOException {
        Path ring = Files.writeString(folder.resolve("ring.rules"), "1 2 1 2 2 0 3 0 0 1024 4 0 0");
        assertThat(mpi.executor(Datatype.INT)
                        .launch(
                                "test",
                                new Shape(3, 0),
                                McaSet.loading(ring),
                                List.of(
                                        new Task.OrderCheck(Collective.ALLREDUCE, 3, 1020, Contender.CONFIGURED),
                                        new Task.OrderCheck(Collective.ALLREDUCE, 3, 1024, Contender.CONFIGURED)),
                                Executor.NO_DEADLINE))
                .extracting(Reading::status)
                .containsExactly(Status.OK, Status.WRONG);
    }

    @ParameterizedTest
    @CsvSource({
        "V4,8,transpose,1 3 1 1 1 0 3 0 0",
        "V4,3,ignored_type,1 3 1 64 1 0 0 0 0",
        "V5,3,ignored_type,1 3 1 64 1 0 2 0 0",
        "OLD,3,empty_type,1 4 1 1 1 0 1 0 0"
    })
    void checkGivesAnErrorForRulesThatBreakDerivedOrIgnoredTypes(Mpi mpi, int ranks, String program, String rules)
            throws IOException {
        assertThat(Finding.anyError(RulesCheck.check(RulesFile.parse(rules, mpi.version()), mpi.version(), Set.of())))
                .isTrue();
        assertThat(run(mpi, ranks, rules, program).code()).isNotZero();
        run(mpi, ranks, "0", program).succeeded();
    }
}
