package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Hardware;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.rules.SetIndex;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.store.StoredSets;
import colltune.store.Summary;
import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A fit claims no more than its input shows: which times count, and which jobs get the rules. */
class FitScopeTest {
    private static final Audience ONE_HOST = new Audience(Integer.MAX_VALUE, 0, 0, 0);

    @TempDir
    Path folder;

    /** Rows on 8 ranks in which one algorithm halves the default's time. */
    private static String rows(String collective, String algorithm, String ppn, String statistic) {
        StringBuilder rows = new StringBuilder();
        for (int bytes = 16384; bytes <= 65536; bytes *= 2) {
            String row = String.join(",", collective, "8", ppn, statistic, Integer.toString(bytes));
            rows.append(row + ",default,100\n" + row + "," + algorithm + ",50\n");
        }
        return rows.toString();
    }

    private Path table(String rows) throws IOException {
        return Files.writeString(
                folder.resolve("times.csv"), "collective,ranks,ppn,statistic,bytes,algorithm,usec\n" + rows);
    }

    private Result fit(String out, String arguments, Object... values) {
        return Cli.offline("fit --target 4.1.4 %s --out %s", Cli.words(arguments, values), folder.resolve(out));
    }

    private RuleTable rules(String set) throws IOException {
        return RulesFile.read(folder.resolve(set).resolve(Deployment.RULES), Version.parse("4.1.4"))
                .table();
    }

    private SetIndex index(String set) throws IOException {
        return Json.read(folder.resolve(set).resolve(SetIndex.FILE), SetIndex.class);
    }

    private Audience audience(String set) throws IOException {
        return index(set).sets().getFirst().audience();
    }

    /** The sample run, as if it had been measured in a batch job. */
    private Path runIn(String partition) throws IOException {
        Path run = folder.resolve(partition);
        Cli.exec("cp -r %s %s", Cli.ROOT.resolve("samples/run"), run).succeeded();
        Path index = run.resolve(SetIndex.FILE);
        Files.writeString(
                index,
                Files.readString(index)
                        .replace("\"partition\" : \"\"", "\"partition\" : \"" + partition + "\"")
                        .replace("\"scheduled\" : false", "\"scheduled\" : true"));
        return run;
    }

    @ParameterizedTest
    @CsvSource({"reduce,in_order_binary", "bcast,chain", "scan,recursive_doubling"})
    void averagesGiveNoRulesWhereRanksLeaveEarlyUnlessTheUserAsks(String collective, String algorithm)
            throws IOException {
        Path times = table(rows(collective, algorithm, "4", "avg") + rows("allreduce", "3", "4", "avg"));
        assertThat(fit("plain", "%s --assume uniform-calls", times).succeeded().out())
                .contains("osu_" + collective + " -f", "--trust-averages");
        assertThat(rules("plain").hasRules(Collective.parse(collective), 8)).isFalse();
        assertThat(rules("plain").hasRules(Collective.ALLREDUCE, 8)).isTrue();

        assertThat(fit("asked", "%s --assume uniform-calls --trust-averages", times)
                        .succeeded()
                        .out())
                .contains("the slowest rank may lose");
        assertThat(rules("asked").hasRules(Collective.parse(collective), 8)).isTrue();
    }

    @Test
    void averagesReachNoOptInSetAndDoNotShowThatTheDefaultIsBest() throws IOException {
        Path times = table(rows("reduce", "binomial", "4", "avg")
                + rows("reduce", "binomial", "2", "max")
                + rows("gather", "1", "4", "avg"));
        assertThat(fit("fit", "%s", times).succeeded().out()).doesNotContain("already best", "uniform-calls");
        assertThat(rules("fit/commutative")).isEqualTo(RuleTable.EMPTY);
        assertThat(folder.resolve("fit/ppn-4")).doesNotExist();
        assertThat(folder.resolve("fit/commutative/ppn-4")).doesNotExist();

        fit("slower", "%s", table(rows("reduce", "6", "4", "avg").replace(",50", ",500")))
                .succeeded();
        assertThat(Files.readString(folder.resolve("slower/report.html"))).doesNotContain("already best");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            Size,Avg Latency(us)|8,5|16,6 ~ 5 ~ avg
            bytes,t_avg[usec]|8,5|16,6 ~ 5 ~ avg
            Size,Avg Latency(us),Max Latency(us)|8,5,9|16,6,10 ~ 9 ~ max
            '#Nnodes Message_size 0 1|8 8 5(0.1) 7(0.1)|8 16 6(0.1) 7(0.1)' ~ 5 ~ avg
            '# OSU MPI Reduce Latency Test v7.3|# Size Avg Latency(us)|8 5.00' ~ 5 ~ avg
            '# OSU MPI Reduce Latency Test v7.3|# Size Avg Latency(us) Min Latency(us) Max Latency(us) Iterations|8 5.00 1.00 9.00 100' ~ 9 ~ max
            '# Benchmarking Reduce|# #processes = 8|#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]|8 1000 1.00 9.00 5.00' ~ 9 ~ max
            """)
    void importTakesTheMaximumOrMarksTheAverage(String text, int usec, String statistic) throws IOException {
        Result result = Cli.offline(
                        "import --collective reduce --ranks 8 --algorithm default %s",
                        Files.writeString(folder.resolve("times.txt"), text.replace('|', '\n') + "\n"))
                .succeeded();
        assertThat(result.out().lines().toList().get(1))
                .startsWith("reduce,8,8,default," + usec + ",")
                .endsWith("," + statistic);
        assertThat(result.err().contains("osu_reduce -f")).isEqualTo(statistic.equals("avg"));
    }

    @Test
    void theFitOfARunIsForTheJobsAndTheHardwareOfThatRun() throws IOException {
        fit("fit", "%s", runIn("fat")).succeeded();
        fit("again", "%s", folder.resolve("fit")).succeeded();
        for (String set : new String[] {"fit", "fit/commutative", "again"}) {
            assertThat(audience(set)).isEqualTo(ONE_HOST);
            assertThat(index(set).origin())
                    .isEqualTo(new Offers.Origin(
                            "4.1.4", "/usr/bin/ompi_info", new Hardware("fat", "AMD EPYC", "no RDMA"), true));
        }
    }

    @ParameterizedTest
    @CsvSource({"format-1/run", "format-1/unfinished"})
    void aRunWithNoIndexStillNamesItsOneHost(String run) throws IOException {
        fit("fit", "%s", Cli.ROOT.resolve("tuner/src/test").resolve(run)).succeeded();
        assertThat(audience("fit")).isEqualTo(ONE_HOST);
    }

    @Test
    void runsOnOtherHardwareAreNotPooled() throws IOException {
        fit("fit", "%s %s", runIn("fat"), runIn("thin")).failed(2, "partition was 'fat' and is now 'thin'");
        assertThat(folder.resolve("fit")).doesNotExist();
    }

    @Test
    void aTableAddsItsLayoutsToThoseOfARun() throws IOException {
        fit("fit", "%s %s", runIn("fat"), table(rows("allreduce", "3", "4", "max")))
                .succeeded();
        assertThat(audience("fit")).isEqualTo(new Audience(Integer.MAX_VALUE, 2, 4, 4));
    }

    @Test
    void rulesOfAnUnknownLayoutAreOfferedToNoJob() throws IOException {
        Path times = table(rows("allreduce", "3", "", "max")
                + rows("allreduce", "3", "2", "max")
                + rows("allreduce", "3", "4", "max"));
        assertThat(fit("fit", "%s", times).succeeded().out()).contains("colltune import --ppn", "--tune");
        fit("again", "%s", folder.resolve("fit")).succeeded();
        for (String fit : new String[] {"fit", "again"}) {
            assertThat(rules(fit).hasRules(Collective.ALLREDUCE, 8)).isTrue();
            assertThat(audience(fit)).isEqualTo(Audience.NOBODY);
            assertThat(audience(fit + "/commutative")).isEqualTo(Audience.NOBODY);
            assertThat(audience(fit + "/ppn-4")).isEqualTo(new Audience(0, 2, 4, 4));
        }
    }

    /** Ring needs a commutative operation. It halves the time with 4 ranks a host, and triples it with 2. */
    private Path fitOfARingForOneLayout() throws IOException {
        fit(
                        "fit",
                        "%s",
                        table(rows("allreduce", "ring", "4", "max")
                                + rows("allreduce", "ring", "2", "max").replace(",50", ",300")))
                .succeeded();
        return folder.resolve("fit").toRealPath();
    }

    @Test
    void anOptInSetCanBeForOneLayout() throws IOException {
        Path fit = fitOfARingForOneLayout();
        assertThat(List.of(rules("fit"), rules("fit/commutative"))).containsOnly(RuleTable.EMPTY);
        assertThat(rules("fit/commutative/ppn-4").block(Collective.ALLREDUCE, 8))
                .isEqualTo(RuleTable.FENCE.with(16384, 65537, Choice.of(4)));
        assertThat(Stream.of("ppn-2", "ppn-4", "commutative/ppn-2").map(fit::resolve))
                .noneMatch(Files::exists);
        assertThat(new StoredSets(fit).audiences()).containsOnlyKeys("");
        assertThat(new StoredSets(fit.resolve("commutative")).audiences())
                .containsOnlyKeys("", "ppn-4")
                .containsEntry("ppn-4", new Audience(0, 2, 4, 4));
        assertThat(Json.read(fit.resolve(RunFolder.SUMMARY), Summary.class).extras())
                .extracting(extra -> extra.name() + " " + extra.rules() + " " + extra.speedup())
                .containsExactly(
                        "commutative/ 0 1.0", "commutative/ppn-4/ 1 2.0", "guarded/ 0 1.0", "guarded/ppn-4/ 1 2.0");
    }

    @Test
    void suchASetIsExportedOnlyToJobsThatOptIn() throws IOException {
        Path fit = fitOfARingForOneLayout();
        Path set = fit.resolve("commutative/ppn-4");
        String file = set.resolve(Deployment.RULES).toString();
        assertThat(Cli.offline("export %s --format mca", set).succeeded().out()).contains(Mca.RULES_FILE + "=" + file);
        assertThat(Cli.offline("export %s --format env", set).succeeded().out()).contains(file, "release=4.1");
        assertThat(Cli.offline("export %s --format env", set.getParent())
                        .succeeded()
                        .out())
                .contains(file);
        assertThat(Cli.offline("export %s --format env", fit).succeeded().out()).doesNotContain(file);
    }

    @Test
    void suchASetIsDeletedWithItsRunButAUsersFileInItIsNot() throws IOException {
        Path fit = fitOfARingForOneLayout();
        Path notes = Files.createFile(fit.resolve("commutative/ppn-4/notes"));
        RunFolder.delete(fit);
        try (Stream<Path> left = Files.walk(fit)) {
            assertThat(left).containsExactly(fit, fit.resolve("commutative"), notes.getParent(), notes);
        }
    }

    @Test
    void importStatesTheLayoutOfATable() throws IOException {
        String stated = Cli.offline("import --ppn 2 %s", table(rows("allreduce", "3", "", "max")))
                .succeeded()
                .out();
        fit("fit", "%s", Files.writeString(folder.resolve("stated.csv"), stated))
                .succeeded();
        assertThat(audience("fit")).isEqualTo(new Audience(0, 4, 2, 2));
    }
}
