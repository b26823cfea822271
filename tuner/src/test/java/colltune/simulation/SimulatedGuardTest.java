package colltune.simulation;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.decide.SetPlan;
import colltune.launch.Libraries;
import colltune.model.Grid;
import colltune.model.Status;
import colltune.probe.CallKind;
import colltune.report.SummaryText;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.site.Nightly;
import colltune.store.Summary;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a run and a night make of the guard, on the simulated cluster. */
class SimulatedGuardTest {
    private static final Choice RING = Choice.of(4);
    private static final Costs RING_WINS = (_, choice) -> choice.algorithm() == 4 ? 100 : 300;

    @TempDir
    Path folder;

    private final SimulatedCluster cluster = new SimulatedCluster(RING_WINS, Jitter.SLIGHT, 1);

    private SimulatedRun run() {
        SimulatedRun run = new SimulatedRun(cluster, 8);
        run.grid = new Grid(8192, 32768, Datatype.INT);
        return run;
    }

    private Choice choice(Path rules) throws IOException {
        return RulesFile.read(rules.resolve("tuned.rules"), cluster.version)
                .table()
                .block(Collective.ALLREDUCE, 8)
                .at(16384);
    }

    @Test
    void onlyTheGuardNamesTheWiderRulesAndTheSummaryEndsWithItsLine() throws IOException {
        Summary summary = run().into(folder);
        Path guarded = folder.toRealPath().resolve("guarded");
        assertThat(List.of(choice(folder), choice(guarded))).containsExactly(Choice.DEFAULT, RING);
        assertThat(SummaryText.of(summary, folder)).endsWith(Deployment.sourcing(folder.resolve("guarded")) + "\n");
        assertThat(Guard.in(guarded).orElseThrow().changes().values())
                .isEqualTo(Map.of(Mca.RULES_FILE, guarded + "/tuned.rules"));
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                        .as("%s", file)
                        .doesNotContain("guarded/tuned.rules");
            }
        }
        assertThat(folder.resolve("env.sh")).content().doesNotContain(Guard.LIBRARY);
    }

    @Test
    void anAlgorithmThatFailsALegalCallUnderTheGuardIsBarred() {
        cluster.legalCalls = (_, choice, kind) ->
                choice.algorithm() == 4 && kind == CallKind.NON_COMMUTATIVE ? Status.WRONG : Status.OK;
        SimulatedRun.Outcome outcome = run().run();
        assertThat(outcome.sets().table(SetPlan.GUARDED).choices(Collective.ALLREDUCE))
                .doesNotContain(RING);
        assertThat(outcome.notes()).anyMatch(note -> note.startsWith("Left out allreduce ring"));
    }

    @Test
    void whereTheGuardDoesNotActItsSetHasTheTopLevelRules() {
        cluster.guardActs = _ -> false;
        SimulatedRun.Outcome outcome = run().run();
        assertThat(outcome.sets().table(SetPlan.GUARDED)).isEqualTo(outcome.table());
        assertThat(outcome.sets().table(SetPlan.COMMUTATIVE).choices(Collective.ALLREDUCE))
                .contains(RING);
        assertThat(outcome.notes().getFirst()).startsWith("The guard did not act");
    }

    @Test
    void aRunInWhichTheGuardDoesNotActKeepsTheDeployedGuardedRules() throws IOException {
        var _ = run().night(folder, 30, 1);
        cluster.guardActs = launch -> launch.mca().get(Guard.PARAMETER).contains("releases");
        SimulatedRun wider = run();
        wider.grid = new Grid(8192, 131072, Datatype.INT);
        var _ = wider.night(folder, 1, 2);
        assertThat(RulesFile.read(folder.resolve("current/guarded/tuned.rules"), cluster.version)
                        .table()
                        .block(Collective.ALLREDUCE, 8))
                .satisfies(block ->
                        assertThat(List.of(block.at(16384), block.at(131072))).containsExactly(RING, Choice.DEFAULT));
    }

    @Test
    void noSetSplitsABroadcastOfNothing() throws IOException {
        Path times = Files.writeString(
                folder.resolve("times.csv"),
                "collective,ranks,bytes,algorithm,segsize,usec\n"
                        + Stream.of(0, 4, 8, 16)
                                .map(size -> "bcast,8,%d,0,0,100\nbcast,8,%d,4,1024,10\n".formatted(size, size))
                                .collect(joining()));
        Cli.offline("fit %s --target 4.1.4 --out %s", times, folder.resolve("fit"))
                .succeeded();
        assertThat(RulesFile.read(folder.resolve("fit/guarded/tuned.rules"), cluster.version)
                        .table()
                        .block(Collective.BCAST, 8)
                        .at(0))
                .isEqualTo(Choice.DEFAULT);
    }

    @Test
    void noSetCutsABroadcastBetweenTwoRanks() throws IOException {
        Path times = Files.writeString(
                folder.resolve("times.csv"),
                "collective,ranks,bytes,algorithm,segsize,usec\n"
                        + Stream.of("2,4096", "2,8192", "2,16384", "3,4096", "3,8192", "3,16384")
                                .map(point -> "bcast,%s,0,0,100\nbcast,%s,3,1024,10\n".formatted(point, point))
                                .collect(joining()));
        Cli.offline("fit %s --target 4.1.4 --out %s", times, folder.resolve("fit"))
                .succeeded();
        RuleTable table = RulesFile.read(folder.resolve("fit/guarded/tuned.rules"), cluster.version)
                .table();
        assertThat(Stream.of(2, 3)
                        .map(ranks ->
                                table.block(Collective.BCAST, ranks).at(8192).segsize()))
                .containsExactly(0, 1024);
    }

    @Test
    void aNightPublishesTheGuardedSetMendsItsLibraryAndWithdrawsWhatLoses() throws IOException {
        Path guarded = folder.resolve("current/guarded");
        Nightly.Result first = run().night(folder, 30, 1);
        assertThat(first.deployGuarded()).hasValue(Deployment.sourcing(guarded));
        for (Path page : List.of(folder.resolve("index.html"), Path.of(first.run(), "report.html"))) {
            assertThat(page).content().contains("current/guarded/env.sh");
        }
        assertThat(List.of(choice(folder.resolve("current")), choice(guarded))).containsExactly(Choice.DEFAULT, RING);
        Files.writeString(guarded.resolve(Guard.LIBRARY), "damaged");
        var _ = run().night(folder, 30, 2);
        assertThat(guarded.resolve(Guard.LIBRARY))
                .hasBinaryContent(Libraries.read("guard", false).orElseThrow());
        assertThat(choice(guarded)).isEqualTo(RING);
        cluster.costs = (_, choice) -> choice.algorithm() == 4 ? 900 : 300;
        assertThat(run().night(folder, 30, 3).deployGuarded()).isEmpty();
        assertThat(choice(guarded)).isEqualTo(Choice.DEFAULT);
    }
}
