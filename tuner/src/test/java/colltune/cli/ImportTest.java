package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The figures in these files are made up. */
class ImportTest {
    private static final String PLAIN =
            "\n# OSU MPI Allreduce Latency Test v7.4\n# Datatype: MPI_INT.\n# Size       Avg Latency(us)\n4    2.50\n8    3.50\n";
    private static final String FULL = """
            # OSU MPI Allreduce Latency Test v7.4
            # Datatype: MPI_INT.
            # Size   Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations  Validation  P50 Tail Lat(us)  P99 Tail Lat(us)
            4   2.00   1.00   3.00   1000   Pass   1.90   7.00
            [node3:4411] 2 more processes have sent a help message
            8   4.00   3.00   5.00   1000   Fail   3.90   9.00
            """;

    @TempDir
    Path folder;

    private Path file(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    /** Each row as collective, ranks, bytes, algorithm, usec, launch and status. */
    private static List<String> rows(Result result) {
        return result.succeeded()
                .out()
                .lines()
                .skip(1)
                .map(line -> line.split(",", -1))
                .map(f -> String.join(" ", f[0], f[1], f[2], f[3], f[4], f[6], f[13]))
                .toList();
    }

    @Test
    void theSlowestRankCountsAndAFailedRowIsAFailure() throws IOException {
        assertThat(rows(Cli.offline("import %s", file("3_8ranks_run0.out", FULL.replace("\n", "\r\n")))))
                .containsExactly(
                        "allreduce 8 4 recursive_doubling 3 0 ok", "allreduce 8 8 recursive_doubling  0 wrong");
    }

    @Test
    void averagesAreNeverMixedWithSlowestTimes() throws IOException {
        Result result = Cli.offline(
                "import --pattern {algorithm}-np{ranks}.log %s %s",
                file("ring-np4.log", FULL), file("default-np4.log", PLAIN));
        assertThat(rows(result)).contains("allreduce 4 4 ring 2 0 ok", "allreduce 4 4 default 2.5 1 ok");
        assertThat(result.err()).contains("all use the average");
    }

    @Test
    void separateRunsNeverShareALaunch() throws IOException {
        assertThat(rows(Cli.offline(
                        "import %s %s %s",
                        file("0_4ranks_run0.out", PLAIN),
                        file("4_4ranks_run0.out", PLAIN),
                        file("0_4ranks_run1.out", PLAIN))))
                .containsExactly(
                        "allreduce 4 4 default 2.5 0 ok",
                        "allreduce 4 8 default 3.5 0 ok",
                        "allreduce 4 4 ring 2.5 1 ok",
                        "allreduce 4 8 ring 3.5 1 ok",
                        "allreduce 4 4 default 2.5 2 ok",
                        "allreduce 4 8 default 3.5 2 ok");
    }

    @Test
    void aJobLogGivesItsOwnRanksAlgorithmsAndRuns() throws IOException {
        String run =
                "+ mpirun -np 6 --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_allreduce_algorithm 6 ./osu_allreduce"
                        + PLAIN + "real 2.39\n16 4\n"
                        + "+ mpirun -np 2 ./osu_latency\n# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n64  1.25\n";
        assertThat(rows(Cli.offline("import %s", file("job.log", run + run))))
                .containsExactly(
                        "allreduce 6 4 rabenseifner 2.5 0 ok",
                        "allreduce 6 8 rabenseifner 3.5 0 ok",
                        "allreduce 6 4 rabenseifner 2.5 1 ok",
                        "allreduce 6 8 rabenseifner 3.5 1 ok");
    }

    @ParameterizedTest
    @CsvSource({"Non-blocking Allreduce,non-blocking", "Allreduce Persistent,persistent", "Gatherv,no collective"})
    void otherKindsOfCallAreNeverTakenForBlockingOnes(String title, String cause) throws IOException {
        Cli.offline("import --ranks 4 --algorithm 0 %s", file("osu.out", PLAIN.replace("Allreduce", title)))
                .failed(2, cause);
    }

    @Test
    void sizesBecomeOneRanksBlock() throws IOException {
        String text = """
                # OSU MPI Reduce_scatter Latency Test v5.8
                # Size  Avg Latency(us)
                8  1.00
                64  2.00
                # OSU MPI Barrier Latency Test v5.8
                # Avg Latency(us)
                  9.50
                # OSU MPI All-to-Allv Personalized Exchange Latency Test v5.8
                # Size  Avg Latency(us)
                1  3.00
                """;
        assertThat(rows(Cli.offline("import --ranks 4 --algorithm default %s", file("osu.out", text))))
                .containsExactly(
                        "reduce_scatter 4 16 default 2 0 ok",
                        "barrier 4 0 default 9.5 1 ok",
                        "alltoallv 4 1 default 3 2 ok");
    }

    @Test
    void imbHasSeveralRankCountsAndTimeOuts() throws IOException {
        String table =
                "# Benchmarking %s \n# #processes = %d \n#-----\n  #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n 0 1000 0.1 0.1 0.1\n 16 1000 1.0 3.0 2.0\n 32 time-out.; limit\n";
        Path file = file(
                "imb.out", table.formatted("Bcast", 2) + table.formatted("Ibcast", 2) + table.formatted("Bcast", 4));
        assertThat(rows(Cli.offline("import --algorithm binomial %s", file)))
                .containsExactly(
                        "bcast 2 16 binomial 3 0 ok",
                        "bcast 2 32 binomial  0 failed",
                        "bcast 4 16 binomial 3 1 ok",
                        "bcast 4 32 binomial  1 failed");
    }

    @Test
    void aLaunchLineCountsOnlyForItsOwnCollectiveAndTheOptionFillsInTheRest() throws IOException {
        String forced =
                "mpirun -np 8 -N 4 --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_bcast_algorithm 6 --mca coll_tuned_allreduce_algorithm 5"
                        + " --mca coll_tuned_allreduce_algorithm_segmentsize 64k osu_allreduce";
        Path log =
                file("job.log", forced + PLAIN + "mpirun -np 8 osu_allreduce" + PLAIN + "16  4.00[node1:12] warning\n");
        Result result =
                Cli.offline("import --algorithm default %s %s", log, log).succeeded();
        assertThat(result.out().lines())
                .hasSize(5)
                .anyMatch(row -> row.startsWith("allreduce,8,4,segmented_ring,2.5,4,0,65536,"))
                .anyMatch(row -> row.startsWith("allreduce,8,4,default,2.5,,1,"));
        assertThat(result.err()).contains("not taken as default", "the row for 16 bytes (damaged)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[1,0]<stdout>:",
                "[prterun-a-7@1,0]<stdout>: ",
                " 0: ",
                "2026-03-05T10:00:01.1234567Z ",
                "[  12.345] ",
                "\u001b[32m",
                "> > ",
                "worker-0 | ",
                "1772704801 "
            })
    void aPrefixMakesNoDifference(String prefix) throws IOException {
        String log =
                "mpirun -np 4 --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_allreduce_algorithm 3 osu_allreduce"
                        + PLAIN;
        assertThat(rows(Cli.offline("import %s", file("job.log", log.replaceAll("(?m)^", prefix)))))
                .containsExactly(
                        "allreduce 4 4 recursive_doubling 2.5 0 ok", "allreduce 4 8 recursive_doubling 3.5 0 ok");
    }

    /** The expected cells are algorithm, ppn, max_requests and mca_set. ON is the switch, and ALG the forced variable. */
    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            mpirun -np 8 --map-by ppr:4:node ON --mca ALG 6 --mca ALG_max_requests 2 APP ~ 4.1.4 ~ in-order_binary 4 2
            mpirun -H a:4,b:4 --bind-to none --mca plm_rsh_args made-up APP ~ 4.1.4 ~ default 4 0 bind-to=none
            mpirun -np 8 -H a:8,b:8 --map-by node APP ~ 4.1.4 ~ default 4 0 map-by=node
            srun -N2 -n8 --export=ALL,UCX_TLS=rc,FI_KEY=made-up APP ~ 4.1.4 ~ default 4 0 FI_KEY=...1 UCX_TLS=rc
            + OMPI_MCA_coll_tuned_use_dynamic_rules=1|+ OMPI_MCA_ALG=1|+ srun -N2 -n8 APP ~ 4.1.4 ~ linear 4 0
            export OMPI_MCA_pml=ucx|unset OMPI_MCA_pml|srun -N2 -n8 APP ~ 4.1.4 ~ default 4 0
            mpirun -np 8 -N 4 ON --mca ALG 1 APP ~ 5.0.10 ~ default 4 0
            mpirun -np 8 -N 4 ON --mca ALG 1 --mca coll ^han APP ~ 5.0.10 ~ linear 4 0 coll=^han
            mpirun -np 8 -N 4 ON --mca ALG 1 --mca coll_han_reduce_dynamic_global_communicator_module 3 APP ~ 5.0.10 ~ linear 4 0
            mpirun -np 8 -N 4 --mca coll_han_use_reduce_algorithm simple APP ~ 5.0.10 ~ han_simple 4 0
            mpirun -np 8 -N 4 ON --mca ALG 8 APP ~ 4.1.4 ~ default 4 0
            srun -N2 -n8 -m cyclic --cpu_bind=cores APP ~ 4.1.4 ~ default 4 0 cpu-bind=cores distribution=cyclic
            mpirun -np 8 -N 4 --bynode -npersocket 2 APP ~ 4.1.4 ~ default 4 0 bynode=1 npersocket=2
            mpirun -np 8 -N 4 -rf ranks --cpu-set 0-3 APP ~ 4.1.4 ~ default 4 0 cpu-set=0-3 rankfile=ranks
            mpirun -np 8 -N 4 --hostfile made-up APP ~ 4.1.4 ~ default 4 0
            export OMPI_MCA_pml=ucx UCX_TLS=rc|srun -N2 -n8 --export=NONE APP ~ 4.1.4 ~ default 4 0
            export OMPI_MCA_pml=ucx OMPI_MCA_btl=self|srun -N2 -n8 --export=UCX_TLS=rc,OMPI_MCA_pml APP ~ 4.1.4 ~ default 4 0 UCX_TLS=rc pml=ucx
            export OMPI_MCA_pml=ucx|srun -N2 -n8 --export=UCX_TLS=rc,ALL APP ~ 4.1.4 ~ default 4 0 UCX_TLS=rc pml=ucx
            export OMPI_MCA_pml=ucx|srun -N2 -n8 --export=$LIST APP ~ 4.1.4 ~ default 4 0 pml=ucx
            """)
    void whatALogStatesIsKept(String launch, String target, String expected) throws IOException {
        String log = launch.replace("ON", "--mca coll_tuned_use_dynamic_rules 1")
                        .replace("ALG", "coll_tuned_reduce_algorithm")
                        .replace("APP", "./osu_reduce")
                        .replace('|', '\n')
                + PLAIN.replace("Allreduce", "Reduce");
        Result result = Cli.offline("import --target %s %s", target, file("job.log", log))
                .succeeded();
        String[] cells = result.out().lines().toList().getLast().split(",", -1);
        assertThat(String.join(" ", cells[1], cells[3], cells[5], cells[10], cells[11])
                        .strip())
                .isEqualTo("8 " + expected);
        assertThat(result.out() + result.err()).doesNotContain("made-up");
    }

    private static List<String> sets(Result result) {
        return result.succeeded()
                .out()
                .lines()
                .skip(1)
                .map(line -> line.split(",", -1)[11])
                .distinct()
                .toList();
    }

    @Test
    void hostsTellRunsApartWhileTheLayoutIsUnknown() throws IOException {
        String run = "mpirun -np 8 HOSTS ./osu_allreduce" + PLAIN;
        Path log = file(
                "job.log",
                run.replace("HOSTS", "--hostfile one")
                        + run.replace("HOSTS", "-machinefile one")
                        + run.replace("HOSTS", "--hostfile four")
                        + run.replace("HOSTS", "-H a,b"));
        List<String> together = sets(Cli.offline("import %s", log));
        assertThat(together).extracting(set -> set.split("=#", 2)[0]).containsExactly("hostfile", "hostfile", "host");
        assertThat(sets(Cli.offline("import %s", file("alone.log", run.replace("HOSTS", "--hostfile four")))))
                .containsExactly(together.get(1));
        assertThat(sets(Cli.offline("import --ppn 4 %s", log))).containsExactly("");
    }

    @Test
    void aLogWithOneHostfileFits() throws IOException {
        String run = "mpirun -np 8 --hostfile nodes OPTIONS ./osu_allreduce" + PLAIN;
        String forcing = "--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_allreduce_algorithm 6";
        Path log = file(
                "job.log",
                run.replace("OPTIONS", "")
                        + run.replace("OPTIONS", forcing)
                                .replace(" 2.50", " 1.00")
                                .replace(" 3.50", " 1.50"));
        Path csv = file("times.csv", Cli.offline("import %s", log).succeeded().out());
        assertThat(Cli.offline("fit %s --target 4.1.4 --out %s", csv, folder.resolve("run"))
                        .succeeded()
                        .out())
                .contains("rabenseifner");
        assertThat(folder.resolve("run/mca-params.conf")).content().doesNotContain("hostfile");
    }

    @Test
    void theFirstPartOfALaunchIsNotTheWholeJob() throws IOException {
        String run = "mpirun -np 4 -H a:4 osu_allreduce : -np 4 -H b:4 osu_allreduce" + PLAIN;
        Path log = file("job.log", run + run.replace("b:4", "a:4"));
        Cli.offline("import %s", log).failed(2, "--ranks");
        Result result = Cli.offline("import --ranks 8 %s", log);
        assertThat(rows(result)).allMatch(row -> row.startsWith("allreduce 8 "));
        assertThat(sets(result)).hasSize(2).allMatch(set -> set.startsWith("host=#"));
    }

    @Test
    void theSettingsOfALaterPartTellRunsApart() throws IOException {
        String run = "mpirun -np 4 osu_allreduce : OPTIONS -np 4 osu_allreduce" + PLAIN;
        Path log = file(
                "job.log",
                run.replace("OPTIONS", "")
                        + run.replace("OPTIONS", "--mca coll_tuned_allreduce_algorithm 3")
                        + run.replace("OPTIONS", "-x UCX_TLS=tcp"));
        assertThat(sets(Cli.offline("import --ranks 8 %s", log)))
                .containsExactly("", "part2.coll_tuned_allreduce_algorithm=3", "part2.UCX_TLS=tcp");
    }

    @Test
    void hiddenValuesOfSeparateImportsAreNotPooled() throws IOException {
        String run = "mpirun -np 8 -x LD_PRELOAD=LIBRARY ./osu_allreduce" + PLAIN;
        Path one = file("one.log", run.replace("LIBRARY", "a.so"));
        Path other = file("other.log", run.replace("LIBRARY", "b.so"));
        Cli.offline(
                        "fit %s %s --target 4.1.4 --out %s",
                        file(
                                "one.csv",
                                Cli.offline("import %s", one).succeeded().out()),
                        file(
                                "other.csv",
                                Cli.offline("import %s", other).succeeded().out()),
                        folder.resolve("run"))
                .failed(2, "Give all their logs to one import");
        assertThat(sets(Cli.offline("import %s %s", one, other))).containsExactly("LD_PRELOAD=...1", "LD_PRELOAD=...2");
    }

    @ParameterizedTest
    @CsvSource({"Variant,2", "SDK,2", "Circuit,2", "Variance,1", "var_us,1", "SD (us),1", "CI95,1", "ci_low,1"})
    void onlyAColumnOfStatisticsIsPassedOver(String heading, int sets) throws IOException {
        Path table = file("table.csv", "ranks,bytes,algorithm,usec," + heading + "\n4,8,ring,2,low\n4,8,ring,3,high\n");
        assertThat(sets(Cli.offline("import --collective allreduce %s", table))).hasSize(sets);
    }

    @Test
    void anEndIsBlamedOnItsOwnRunAndATimeLimitOnlyOnItsSize() throws IOException {
        String launch = "mpirun -np 4 ./osu_allreduce";
        String log = launch + PLAIN + "mpirun -np 2 ./other\nSegmentation fault\n" + launch + PLAIN
                + "slurmstepd: error: *** JOB 7 CANCELLED AT 10:00 DUE TO TIME LIMIT ***\n";
        assertThat(rows(Cli.offline("import %s", file("job.log", log))))
                .hasSize(5)
                .endsWith("allreduce 4 16 default  1 failed");
    }

    @Test
    void aDerivedDatatypeCountsTheBytesThatAreSent() throws IOException {
        String text =
                "# OSU MPI Broadcast Latency Test v7.4\n# Size  Avg Latency(us)  Transmit Size\n2  1.00  0\n64  2.00  32\n";
        assertThat(rows(Cli.offline("import --ranks 4 --algorithm 0 %s", file("osu.out", text))))
                .containsExactly("bcast 4 32 default 2 0 ok");
    }

    @ParameterizedTest
    @CsvSource({"2018 Update 1,16", "2019,16", "2019 Update 1,64", "2021.3,64"})
    void imbCutReduceScattersSizeUntil2019Update1(String version, int bytes) throws IOException {
        String text = "#  Intel(R) MPI Benchmarks " + version
                + ", MPI-1 part\n# Benchmarking Reduce_scatter\n# #processes = 4\n"
                + "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n64 1000 1.0 3.0 2.0\n";
        assertThat(rows(Cli.offline("import --algorithm 0 %s", file("imb.out", text))))
                .containsExactly("reduce_scatter 4 " + bytes + " default 3 0 ok");
    }

    @Test
    void whatIsMissingIsNamed() throws IOException {
        Cli.offline("import %s", file("osu.out", PLAIN)).failed(2, "Give --ranks and --algorithm");
        Cli.offline("import %s", file("notes.txt", "hello")).failed(2, "no OSU or IMB results");
        Cli.offline("import %s", file("binary", "\0".repeat(200_000))).failed(2, "over the limit");
    }
}
