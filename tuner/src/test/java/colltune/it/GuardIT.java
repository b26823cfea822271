package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.execute.Executor;
import colltune.execute.LegalityCheck;
import colltune.execute.Testbed;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.rules.Audience;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.store.Staging;
import colltune.testing.Cli;
import colltune.testing.HandMade;
import colltune.testing.Hosts;
import colltune.testing.Languages;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the guard does to the calls of real programs. It waits only a few seconds for a rank, so load can fail it. */
@Tag("timing")
class GuardIT {
    /** Each collective changes its algorithm with size, to ones that break some legal call. */
    private static final String WIDEST = """
            10
            0 1 2 2  0 1 0 0  1024 4 0 0
            1 1 2 2  0 2 0 0  1024 3 0 0
            2 1 2 2  0 4 0 0  65536 5 0 4096
            3 1 2 2  0 1 0 0  1024 2 0 0
            7 1 2 4  0 6 0 36  1024 8 0 0  16384 4 0 1000  100000 9 0 0
            9 1 2 2  0 1 0 0  1024 3 0 0
            11 1 2 2  0 5 0 0  1024 2 2 4096
            12 1 2 2  0 2 0 0  1024 3 0 0
            13 1 2 1  0 1 0 0
            15 1 2 2  0 1 0 0  1024 2 0 0
            """;

    private static final String ACTED = "has loaded its rules";

    @TempDir
    Path folder;

    private static RuleTable widest(Mpi mpi) {
        RuleTable read = RulesFile.parse(WIDEST, mpi.version()).table();
        RuleTable table = RuleTable.EMPTY;
        for (Collective collective : read.steered()) {
            table = table.with(collective, collective == Collective.BCAST ? 3 : 2, 9, read.block(collective, 2));
        }
        return Platform.assumed(mpi.version()).complete(table, McaSet.EMPTY);
    }

    private Path write(Mpi mpi, Audience audience, RuleTable wide) throws IOException {
        return HandMade.guarded(folder.resolve("run"), HandMade.origin(mpi), audience, wide, Optional.empty());
    }

    /** The start of a command that runs after env.sh. */
    private static List<String> under(Mpi mpi, Path set) {
        return Cli.words(
                "env COLLTUNE_VERBOSE=1 %s sh -c %s %s",
                mpi.variable(), ". \"$0\" && exec \"$@\"", set.resolve("env.sh"));
    }

    private static Result mpirun(Mpi mpi, Path set, String command, Object... values) throws IOException {
        Result result = Cli.exec(
                        "%s %s %s --mca pml ob1 %s",
                        under(mpi, set), mpi.mpirun(), Mpi.LOCAL, Cli.words(command, values))
                .succeeded();
        assertThat(result.err()).contains(ACTED);
        return result;
    }

    @ParameterizedTest
    @CsvSource({"V4, 5", "V4, 8", "V5, 5", "V5, 8"})
    void legalProgramsAreRightUnderTheWidestRules(Mpi mpi, int ranks) throws IOException {
        Path set = write(mpi, HandMade.ONE_HOST, widest(mpi));
        for (String program : List.of(
                "guarded", "legal", "ignored_type", "intercomm_order", "transpose", "empty_type", "large_counts")) {
            mpirun(
                    mpi,
                    set,
                    "-np %s %s %s 120",
                    ranks,
                    program.equals("guarded") ? mpi.forThreads() : List.of(),
                    mpi.compile(program, "-pthread"));
        }
        mpirun(mpi, set, "-np %s %s %s", ranks, mpi.compile("collective_io"), folder.resolve("file"));
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void withoutTheGuardThoseRulesAreWrong(Mpi mpi) throws IOException {
        McaSet wide = McaSet.loading(write(mpi, HandMade.ONE_HOST, widest(mpi)).resolve("tuned.rules"));
        assertThat(Cli.exec(
                                "%s %s --mca pml ob1 %s -np 5 %s",
                                mpi.mpirun(), Mpi.LOCAL, wide.arguments(), mpi.compile("intercomm_order"))
                        .out())
                .contains("WRONG");
    }

    @Test
    void messagesOfOver2GibArriveWhole() throws IOException {
        mpirun(Mpi.V4, write(Mpi.V4, HandMade.ONE_HOST, widest(Mpi.V4)), "-np 3 %s", Mpi.V4.compile("huge"));
    }

    @Test
    void underHanItAlsoMendsTheFaultsOfHansPipeline() throws IOException {
        RuleTable table = widest(Mpi.V5);
        for (Collective collective : List.of(Collective.BCAST, Collective.REDUCE)) {
            Choice segmented = HanChoices.own(collective).getFirst().forced().with(Parameter.HAN_SEGSIZE, 4096);
            table = table.with(collective, Owner.HAN, Steps.of(RuleTable.FENCE).with(6, 7, Steps.of(segmented)));
        }
        Path set = write(Mpi.V5, Audience.EVERYBODY, table);
        try (Hosts hosts = Hosts.up(2, 3)) {
            for (String program : List.of("guarded", "collective_io")) {
                Result result = hosts.on(
                        "h1",
                        "%s %s %s -np 6 %s %s %s",
                        under(Mpi.V5, set),
                        Mpi.V5.mpirun(),
                        Mpi.V5.forThreads(),
                        hosts.mpirunOptions(Mpi.V5),
                        Mpi.V5.compile(program, "-pthread"),
                        folder.resolve("file"));
                assertThat(result.succeeded().err()).contains(ACTED);
            }
        }
    }

    /** The calls of MPI_COMM_WORLD meet the wider rules only if they pass the guard. */
    @ParameterizedTest
    @CsvSource({"V4, c++", "V4, MPIF_H", "V4, USE_MPI", "V4, USE_F08", "V4, python", "V5, USE_F08", "V5, python"})
    void theCallsOfEveryLanguagePassTheGuard(Mpi mpi, String language) throws IOException {
        assertThat(mpirun(
                                mpi,
                                write(mpi, HandMade.ONE_HOST, HandMade.CANARY),
                                "-np 2 %s",
                                Languages.program("which_rules", mpi, language, folder))
                        .out()
                        .lines())
                .containsExactly("wide", "wide");
    }

    @Test
    void aProgramWithAddressSanitizerStillStarts() throws IOException {
        Path program = folder.resolve("sanitized");
        Cli.exec("mpicc -fsanitize=address %s -o %s", Cli.ROOT.resolve("tuner/src/test/c/which_rules.c"), program)
                .succeeded();
        assertThat(mpirun(
                                Mpi.V4,
                                write(Mpi.V4, HandMade.ONE_HOST, HandMade.CANARY),
                                "-np 2 -x ASAN_OPTIONS=detect_leaks=0 %s",
                                program)
                        .out()
                        .lines())
                .containsExactly("wide", "wide");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aProfilingToolOnEitherSideSeesTheProgramsOwnCall(Mpi mpi) throws IOException {
        Path set = write(mpi, HandMade.ONE_HOST, HandMade.CANARY);
        Path guard = set.resolve(Guard.LIBRARY);
        Path tool = mpi.compile("counting_tool", "-shared", "-fPIC");
        for (String libraries : List.of(tool + ":" + guard, guard + ":" + tool)) {
            assertThat(mpirun(mpi, set, "-np 3 env %s %s", "LD_PRELOAD=" + libraries, mpi.compile("which_rules"))
                            .out()
                            .lines())
                    .containsExactlyInAnyOrder("seen", "seen", "seen", "wide", "wide", "wide");
        }
    }

    /** The two spawned ranks by themselves would fit either set. Shared memory does not reach from one job to another. */
    @ParameterizedTest
    @CsvSource({"3, wide", "2, top"})
    void aSpawnedJobDoesAsItsParent(int mostRanks, String rules) throws IOException {
        Result result = Cli.exec(
                "%s %s --oversubscribe --mca btl self,tcp --mca btl_tcp_if_include lo -np 3 %s spawn",
                under(Mpi.V4, write(Mpi.V4, new Audience(mostRanks, 0, 0, 0), HandMade.CANARY)),
                Mpi.V4.mpirun(),
                Mpi.V4.compile("which_rules"));
        assertThat(result.succeeded().out().lines()).isEqualTo(Collections.nCopies(5, rules));
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void everyAlgorithmThatAGuardedSetMayHoldPassesEveryKindOfLegalCall(Mpi mpi) throws IOException {
        Platform platform = mpi.installation().platform();
        List<RuleTable> each = Collective.BLOCKING.stream()
                .flatMap(collective -> platform.algorithms(collective).stream()
                        .map(Algorithm::forced)
                        .filter(choice -> !platform.needs(collective, choice).isEmpty())
                        .map(choice -> RuleTable.EMPTY.with(collective, 2, 9, Steps.of(choice))))
                .toList();
        Shape shape = new Shape(7, 0);
        try (Executor executor = mpi.executor(Datatype.INT)) {
            McaSet loading = platform.neutral()
                    .with(new Staging(folder).stageGuarded(platform.unchanged(), platform.unchanged()));
            var _ = executor.survey(shape, loading, List.of(), Executor.NO_DEADLINE, _ -> {});
            Testbed testbed = new Testbed(
                    executor, platform, loading, executor.placement(shape).orElseThrow());
            assertThat(LegalityCheck.underTheGuard(testbed, List.of(shape), each))
                    .isEmpty();
        }
    }

    @Test
    void theCommandsKnowAGuardedSet() throws IOException {
        Path set = write(
                Mpi.V4,
                HandMade.ONE_HOST,
                RuleTable.EMPTY.with(Collective.ALLREDUCE, 3, 4, RuleTable.FENCE.with(1024, 4097, Choice.of(4))));
        assertThat(Cli.exec("%s check %s --target 4.1.4", Cli.jar(), set)
                        .succeeded()
                        .out())
                .doesNotContain("corrupts");
        assertThat(Cli.exec("%s check %s --live --ranks 3 --sizes 512:8K %s", Cli.jar(), set, Mpi.V4.local())
                        .out())
                .contains("In effect: Open MPI loads the file", "non-commutative operation is right");
        assertThat(Cli.exec(
                                "%s %s explain --ranks 3 --size 2K --live %s",
                                under(Mpi.V4, set), Cli.jar(), Mpi.V4.local())
                        .succeeded()
                        .out())
                .contains("ring (4)", "guarded/tuned.rules", "confirmed");
        assertThat(Cli.exec(
                                "%s compare default %s --ranks 3 --sizes 2K:2K --json --out %s %s",
                                Cli.jar(), set, folder.resolve("compared"), Mpi.V4.local())
                        .succeeded()
                        .json()
                        .at("/b/parameters")
                        .toString())
                .contains("guarded/guard.so");
        Cli.exec("%s export %s --format v1", Cli.jar(), set).failed(2, "safe only under the guard");
    }
}
