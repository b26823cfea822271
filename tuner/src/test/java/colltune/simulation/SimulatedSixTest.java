package colltune.simulation;

import static colltune.algorithms.Collective.ALLGATHER;
import static colltune.algorithms.Collective.ALLREDUCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Grid;
import colltune.model.Layout;
import colltune.model.LoadedSet;
import colltune.model.Platform;
import colltune.model.Route;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.store.Summary;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Open MPI 6 can give a rank count one list of rules within a host, and another across hosts. */
class SimulatedSixTest {
    private static final Choice LINEAR = Choice.of(1);
    private static final Choice RABENSEIFNER = Choice.of(6);
    private static final Shape ONE_HOST = new Shape(4, 4);
    private static final Shape FOUR_HOSTS = new Shape(4, 1);

    @TempDir
    Path folder;

    /** On 4 ranks, linear takes half the time within a host and twice the time across hosts. With rabenseifner it is the reverse. */
    private static SimulatedCluster cluster(String version) {
        SimulatedCluster cluster = new SimulatedCluster(version, 4, 4, Costs.EQUAL, Jitter.SLIGHT, 1);
        cluster.costs = (call, choice) -> {
            if (call.ranks() != 4
                    || call.collective() != ALLREDUCE
                    || !List.of(LINEAR, RABENSEIFNER).contains(choice)) {
                return 100;
            }
            return choice.equals(LINEAR) == (cluster.team.ppn() == 4) ? 50 : 200;
        };
        return cluster;
    }

    private static SimulatedRun run(SimulatedCluster cluster, Integer... ranks) {
        SimulatedRun run = new SimulatedRun(cluster, ranks);
        run.grid = new Grid(256, 2048, Datatype.INT);
        return run;
    }

    private static List<Choice> inFile(SimulatedCluster cluster, Path set) throws IOException {
        RuleTable table =
                RulesFile.read(set.resolve(Deployment.RULES), cluster.version).table();
        return Stream.of(ONE_HOST, FOUR_HOSTS)
                .map(shape -> table.lookup(cluster.call(new Series(ALLREDUCE, shape), 1024, Datatype.INT)))
                .toList();
    }

    @Test
    void eachLayoutGetsItsOwnWinner() throws IOException {
        SimulatedCluster cluster = cluster("6.0.0");
        Summary summary = run(cluster, 4).into(folder.resolve("run"));
        assertThat(inFile(cluster, folder.resolve("run"))).containsExactly(LINEAR, RABENSEIFNER);
        assertThat(summary.speedup()).isBetween(1.9, 2.1);
        assertThat(summary.ruleList())
                .extracting(Summary.Rule::onOneHost)
                .containsExactly(Optional.of(true), Optional.of(false));
        assertThat(folder.resolve("run/report.html"))
                .content()
                .contains("allreduce within a host", "allreduce across hosts");
        // MPI_COMM_WORLD would not match it.
        assertThat(folder.resolve("run/tuned.rules")).content().doesNotContain("one-per-node");
    }

    @Test
    void underFiveBothShareARuleAndSoGetNone() throws IOException {
        SimulatedCluster cluster = cluster("5.0.11");
        run(cluster, 4).into(folder.resolve("run"));
        assertThat(inFile(cluster, folder.resolve("run"))).containsExactly(Choice.DEFAULT, Choice.DEFAULT);
    }

    @Test
    void aFitOfTheRunGivesTheSameRules() throws IOException {
        SimulatedCluster cluster = cluster("6.0.0");
        run(cluster, 4).into(folder.resolve("run"));
        Cli.offline("fit %s --out %s", folder.resolve("run"), folder.resolve("fit"))
                .succeeded();
        assertThat(inFile(cluster, folder.resolve("fit"))).containsExactly(LINEAR, RABENSEIFNER);
    }

    /** The default runs knomial at these sizes, so the radix would reach the hosts' communicators without any rule. */
    @Test
    void aRadixThatWinsWithinAHostMustNotLoseAcrossHosts() throws IOException {
        StringBuilder table = new StringBuilder("collective,ranks,ppn,bytes,algorithm,radix,usec,launch\n");
        for (int ppn : List.of(1, 8)) {
            for (int bytes = 64; bytes <= 512; bytes *= 2) {
                for (int launch = 1; launch <= 5; launch++) {
                    for (String times :
                            List.of("default,0,100", "knomial,4,100", ppn == 8 ? "knomial,8,50" : "knomial,8,200")) {
                        table.append("bcast,8,%d,%d,%s.%d,%d\n".formatted(ppn, bytes, times, launch, launch));
                    }
                }
            }
        }
        Path fit = folder.resolve("fit");
        Cli.offline("fit %s --target 6.0.0 --out %s", Files.writeString(folder.resolve("times.csv"), table), fit)
                .succeeded();
        assertThat(fit.resolve("mca-params.conf")).content().doesNotContain("radix");
        Path own = fit.resolve("ppn-8/mca-params.conf");
        assertThat(own).content().contains("knomial_radix=8");
        assertThat(Cli.offline(
                                "explain --collective bcast --ranks 8 --size 128 --target 6.0.0 --command %s",
                                "mpirun --tune " + own + " ./app")
                        .succeeded()
                        .out())
                .contains("radix=8");
    }

    @Test
    void aRunThatDidNotRecordItsMappingPoolsWithOneThatDid() throws IOException {
        Path newer = folder.resolve("newer");
        Path older = folder.resolve("older");
        run(cluster("6.0.0"), 8).into(newer);
        run(cluster("6.0.0"), 8).into(older);
        String info = Files.readString(older.resolve("run.json"));
        assertThat(info).contains("\"mapping\"");
        Files.writeString(older.resolve("run.json"), info.replaceAll(",\\s*\"mapping\" ?: \"block\"", ""));
        assertThat(older.resolve("run.json")).content().doesNotContain("\"mapping\"");
        Cli.offline("fit %s %s --out %s", older, newer, folder.resolve("fit")).succeeded();
    }

    @Test
    void aNightWithdrawsTheRuleOfOneLayoutAndKeepsTheOther() throws IOException {
        SimulatedCluster cluster = cluster("6.0.0");
        run(cluster, 4, 16).night(folder, 30, 1);
        assertThat(inFile(cluster, folder.resolve("current"))).containsExactly(LINEAR, RABENSEIFNER);
        Costs before = cluster.costs;
        cluster.costs = (call, choice) -> choice.equals(LINEAR) ? 200 : before.usec(call, choice);
        run(cluster, 4, 16).night(folder, 30, 2);
        assertThat(inFile(cluster, folder.resolve("current"))).containsExactly(Choice.DEFAULT, RABENSEIFNER);
    }

    @Test
    void aSitesOwnRuleForOneHostStays() throws IOException {
        SimulatedCluster cluster = cluster("6.0.0");
        Path own = Files.writeString(folder.resolve("site.json"), """
                {"collectives": {"allreduce": [{"comm_rank_distribution": "single-node", "rules": [{"alg": 1}]}]}}""");
        cluster.environment.putAll(
                Map.of("OMPI_MCA_" + Mca.USE_RULES, "1", "OMPI_MCA_" + Mca.RULES_FILE, own.toString()));
        Summary summary = run(cluster, 4).into(folder.resolve("run"));
        assertThat(inFile(cluster, folder.resolve("run"))).containsExactly(LINEAR, RABENSEIFNER);
        assertThat(summary.ruleList()).extracting(Summary.Rule::onOneHost).containsExactly(Optional.of(false));
    }

    @Test
    void allgatherReduceObeysTheRulesOfAllgather() {
        Version six = Version.parse("6.0.0");
        Platform platform = Platform.assumed(six);
        RuleTable table = RuleTable.EMPTY
                .with(ALLREDUCE, 4, 5, Steps.of(Choice.of(7)))
                .with(ALLGATHER, 4, 5, Steps.of(Choice.of(4)));
        Route route = new LoadedSet(platform, platform.unchanged().with(table))
                .router()
                .route(ALLREDUCE, Layout.oneHost(4), 64, Datatype.INT);
        assertThat(route.steps())
                .extracting(step -> step.call().collective(), Route::choice)
                .containsExactly(tuple(ALLGATHER, Choice.of(4)));
        assertThat(Collective.stages(six, List.of(ALLREDUCE, ALLGATHER, Collective.BCAST)))
                .containsExactly(List.of(Collective.BCAST), List.of(ALLGATHER), List.of(ALLREDUCE));
    }
}
