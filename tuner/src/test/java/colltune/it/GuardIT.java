package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Mca;
import colltune.rules.McaSet;
import colltune.testing.Cli;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The guard library in real jobs, with files that are written by hand. It waits only a few seconds for a rank, so load can fail it. */
@Tag("timing")
@Tag("alone")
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

    /** The Allreduce of which_rules.c fails under this file. */
    private static final String CANARY = "1 2 1 2 3  0 0 0 0  12344 99 0 0  12345 0 0 0\n";

    private static final String ANY_JOB = "99 99 1 99";

    @TempDir
    Path folder;

    private Path guard;
    private Path top;
    private Path wide;

    @BeforeEach
    void copyTheGuard() throws IOException {
        String built = "tuner/target/classes/colltune/application/guard-" + System.getProperty("os.arch") + ".so";
        guard = Files.copy(Cli.ROOT.resolve(built), folder.resolve("guard.so"));
        top = Files.writeString(folder.resolve("top.rules"), "0\n");
        wide = folder.resolve("wide.rules");
    }

    private void offer(String release, String jobs, String rules, String... more) throws IOException {
        Files.writeString(wide, rules);
        Files.writeString(
                folder.resolve("guard.conf"),
                String.join(
                        "\n",
                        "release=" + release,
                        "jobs=" + jobs,
                        "replaces=" + top,
                        Mca.RULES_FILE + "=" + wide,
                        String.join("\n", more)));
    }

    /** The start of a rank's command. The other tests' library, if any, stays loaded. */
    private static List<String> preloading(Object libraries) {
        return List.of("env", "LD_PRELOAD=" + libraries + ":" + Objects.toString(System.getenv("LD_PRELOAD"), ""));
    }

    private static Result mpirun(Mpi mpi, Path rules, String command, Object... values) throws IOException {
        return Cli.exec(
                "%s %s --mca pml ob1 %s %s",
                mpi.mpirun(), Mpi.LOCAL, McaSet.loading(rules).arguments(), Cli.words(command, values));
    }

    private List<String> rulesOfThreeRanks(Mpi mpi, Path rules, Object libraries, String... arguments)
            throws IOException {
        return mpirun(
                        mpi,
                        rules,
                        "-np 3 %s %s %s",
                        preloading(libraries),
                        mpi.compile("which_rules"),
                        List.of(arguments))
                .succeeded()
                .out()
                .lines()
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"V4, 5", "V4, 8", "V5, 5", "V5, 8"})
    void legalProgramsAreRightUnderTheWidestRules(Mpi mpi, int ranks) throws IOException {
        offer(mpi.installation().release(), ANY_JOB, WIDEST);
        for (String program : List.of("guarded", "legal", "ignored_type", "intercomm_order")) {
            Result result =
                    mpirun(mpi, top, "-np %s %s %s 60", ranks, preloading(guard), mpi.compile(program, "-pthread"));
            assertThat(result.succeeded().err()).as(program).doesNotContain("lacks the guard");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void withoutTheGuardThoseRulesAreWrong(Mpi mpi) throws IOException {
        Files.writeString(wide, WIDEST);
        assertThat(mpirun(mpi, wide, "-np 5 %s", mpi.compile("intercomm_order")).out())
                .contains("WRONG");
    }

    @Test
    void underHanItAlsoMendsTheFaultsOfHansPipeline() throws IOException {
        offer("5.0", ANY_JOB, WIDEST, "coll_han_bcast_segsize=3000", "coll_han_reduce_segsize=4096");
        try (Hosts hosts = Hosts.up(2, 3)) {
            Result result = hosts.on(
                    "h1",
                    "%s -np 6 %s %s %s %s",
                    Mpi.V5.mpirun(),
                    hosts.mpirunOptions(Mpi.V5),
                    McaSet.loading(top).arguments(),
                    preloading(guard),
                    Mpi.V5.compile("guarded", "-pthread"));
            assertThat(result.succeeded().out()).contains("guarded: passed");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void onlyAJobThatTheSetIsForGetsTheWiderRules(Mpi mpi) throws IOException {
        String release = mpi.installation().release();
        offer(release, ANY_JOB, CANARY);
        assertThat(rulesOfThreeRanks(mpi, top, guard)).containsExactly("wide", "wide", "wide");
        Path usersOwn = Files.writeString(folder.resolve("own.rules"), "0\n");
        assertThat(rulesOfThreeRanks(mpi, usersOwn, guard)).containsExactly("top", "top", "top");
        Files.delete(wide);
        assertThat(rulesOfThreeRanks(mpi, top, guard)).containsExactly("top", "top", "top");
        offer(release.substring(0, release.length() - 1) + "9", ANY_JOB, CANARY);
        assertThat(rulesOfThreeRanks(mpi, top, guard)).containsExactly("top", "top", "top");
        offer(release, "2 99 1 99", CANARY);
        assertThat(rulesOfThreeRanks(mpi, top, guard)).containsExactly("top", "top", "top");
    }

    @ParameterizedTest
    @CsvSource({"V4, true", "V5, false"})
    void ifOneRankLacksTheGuardNoneGetsTheWiderRules(Mpi mpi, boolean first) throws IOException {
        offer(mpi.installation().release(), ANY_JOB, CANARY);
        List<String> with = Cli.words("-np 4 %s %s", preloading(guard), mpi.compile("which_rules"));
        List<String> without = Cli.words("-np 1 %s", mpi.compile("which_rules"));
        Result result = mpirun(mpi, top, "%s : %s", first ? without : with, first ? with : without)
                .succeeded();
        assertThat(result.out().lines()).isEqualTo(Collections.nCopies(5, "top"));
        assertThat(result.err()).contains("rank " + (first ? 0 : 4) + " lacks the guard");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aProfilingToolOnEitherSideSeesTheProgramsOwnCall(Mpi mpi) throws IOException {
        offer(mpi.installation().release(), ANY_JOB, CANARY);
        Path tool = mpi.compile("counting_tool", "-shared", "-fPIC");
        for (String libraries : List.of(tool + ":" + guard, guard + ":" + tool)) {
            assertThat(rulesOfThreeRanks(mpi, top, libraries))
                    .containsExactlyInAnyOrder("seen", "seen", "seen", "wide", "wide", "wide");
        }
    }

    /** The two spawned ranks by themselves would fit either set. Shared memory does not reach from one job to another. */
    @ParameterizedTest
    @CsvSource({"3, wide", "2, top"})
    void aSpawnedJobDoesAsItsParent(int mostRanks, String rules) throws IOException {
        offer("4.1", mostRanks + " 0 0 0", CANARY);
        Result result = Cli.exec(
                "%s --oversubscribe --mca btl self,tcp --mca btl_tcp_if_include lo %s -np 3 -x %s %s spawn",
                Mpi.V4.mpirun(),
                McaSet.loading(top).arguments(),
                preloading(guard).getLast(),
                Mpi.V4.compile("which_rules"));
        assertThat(result.succeeded().out().lines()).isEqualTo(Collections.nCopies(5, rules));
    }
}
