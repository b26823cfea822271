package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.rules.Audience;
import colltune.rules.McaFile;
import colltune.rules.Shell;
import colltune.store.JournalFiles;
import colltune.store.Json;
import colltune.store.RunInfo;
import colltune.store.StoredSets;
import colltune.testing.Cli;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Several hosts with shaped links, and a real Slurm. The links make these times repeatable. */
class ClusterIT {
    @TempDir
    Path folder;

    private static List<Double> timeFromC(Hosts hosts, Mpi mpi, List<String> launch, long... sizes) throws IOException {
        return hosts.on(
                        "h1",
                        "%s %s %s",
                        launch,
                        mpi.compile("stopwatch"),
                        Arrays.stream(sizes).boxed().toList())
                .succeeded()
                .out()
                .lines()
                .filter(line -> line.matches("[\\d.]+"))
                .map(Double::valueOf)
                .toList();
    }

    @Test
    @Tag("timing")
    void spikeAIsASwitchThatOnlyRingAvoids() throws IOException {
        try (Hosts hosts = Hosts.up(3, 1).shape("200mbit")) {
            JsonNode spike = hosts.colltune(
                            Mpi.V4, "investigate --json --ranks 3 --size 256K --out %s", folder.resolve("a"))
                    .succeeded()
                    .json();
            assertThat(spike.get("cause").asText()).isEqualTo("algorithm");
            assertThat(spike.at("/fixes/0/caveat").asText()).contains("safe for every program", "fix/guarded/env.sh");
        }
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void spikeBHasItsSlowSideBelow8KibAndTheFixWorksFromC() throws IOException {
        try (Hosts hosts = Hosts.up(2, 4).shape("200mbit")) {
            JsonNode spike = hosts.colltune(
                            Mpi.V4, "investigate --json --ranks 8 --size 8188 --out %s", folder.resolve("b"))
                    .succeeded()
                    .json();
            assertThat(List.of(
                            spike.at("/edges/0/above").asText(),
                            spike.at("/edges/0/slow_side").asText()))
                    .containsExactly("8192", "below");
            List<String> fix = Shell.split(spike.at("/fixes/0/command").asText());
            double stock = timeFromC(
                            hosts, Mpi.V4, Cli.words("%s -np 8 %s", Mpi.V4.mpirun(), hosts.mpirunOptions(Mpi.V4)), 8188)
                    .getFirst();
            assertThat(timeFromC(hosts, Mpi.V4, fix.subList(0, fix.size() - 1), 8188)
                            .getFirst())
                    .isLessThan(stock);
        }
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void hanHandsOverOnlyTheVerifiedRanges() throws IOException {
        Path run = folder.resolve("run");
        try (Hosts hosts = Hosts.up(4, 2).shape("200mbit")) {
            assertThat(hosts.colltune(Mpi.V5, "tune --ranks 8 --sizes 48K:96K --out %s", run)
                            .succeeded()
                            .out())
                    .containsPattern("48 KiB - .* han ");
            List<String> set = McaFile.read(run.resolve("mca-params.conf")).arguments();
            assertThat(set)
                    .contains(Mca.HAN_RULES_FILE)
                    .doesNotContain("coll", "coll_han_priority", Mca.hanModule(Collective.ALLREDUCE));
            // Ranks, size, who runs the call, and ranks a host. 12 ranks lie beyond the counts that the run decides.
            for (String point : List.of("8 65536 tuned 2", "8 131072 han 2", "12 65536 han 3")) {
                String[] f = point.split(" ", -1);
                JsonNode live = hosts.colltune(
                                Mpi.V5, "explain --live --json --ranks %s --ppn %s --size %s %s", f[0], f[3], f[1], set)
                        .succeeded()
                        .json();
                assertThat(live.get("component").asText()).isEqualTo(f[2]);
                // Both the rule and tuned's own table would run rabenseifner.
                assertThat(live.get("live").asText().contains("rabenseifner"))
                        .as("%s", live)
                        .isEqualTo(f[2].equals("tuned"));
            }
            List<String> launch = Cli.words("%s -np 8 %s", Mpi.V5.mpirun(), hosts.mpirunOptions(Mpi.V5));
            assertThat(timeFromC(
                                    hosts,
                                    Mpi.V5,
                                    Cli.words("%s --tune %s", launch, run.resolve("mca-params.conf")),
                                    65536)
                            .getFirst())
                    .isLessThan(timeFromC(hosts, Mpi.V5, launch, 65536).getFirst());
        }
    }

    /** Groups of 3 within hosts of 4 leave a rank over. */
    @Test
    void theDefaultPlanOnTwoHostsOfFourSlotsMeetsNoFault() throws IOException {
        Path run = folder.resolve("run");
        try (Hosts hosts = Hosts.up(2, 4)) {
            assertThat(hosts.colltune(Mpi.V5, "tune --sizes 4K:4K --out %s", run)
                            .succeeded()
                            .out())
                    .doesNotContain("The default itself");
        }
        assertThat(Json.read(run.resolve("run.json"), RunInfo.class).shapes())
                .contains(new Shape(2, 1), new Shape(3, 4), new Shape(6, 4), new Shape(8, 4));
        assertThat(JournalFiles.read(run))
                .anyMatch(each -> each.point().workload().style() == Style.GROUPS
                        && each.point().series().shape().equals(new Shape(3, 4)))
                .allMatch(each -> each.status() == Status.OK);
        assertThat(run.resolve("measurements.csv"))
                .content()
                .doesNotContainPattern(",(wrong|error|hung|crashed|interrupted|failed),");
    }

    @Test
    void aHostThatCannotSeeTheFolderOrTheProgramIsNamed() throws IOException {
        Path site = Files.createDirectory(folder.resolve("site"));
        try (Hosts hosts = Hosts.up(3, 1)) {
            JsonNode doctor = hosts.colltune(Mpi.V4, "doctor --json").json();
            assertThat(doctor.at("/installations/0/facts/between hosts").asText())
                    .isEqualTo("btl tcp");
            hosts.on("h3", "mount -t tmpfs none %s", site).succeeded();
            hosts.colltune(Mpi.V4, "nightly --site %s --ranks 2 --sizes 4:64", site)
                    .failed(3, "h3 cannot see the same");
            assertThat(site.resolve("current")).doesNotExist();
            hosts.on("h2", "mount -t tmpfs none %s", Cli.ROOT.resolve("tuner/target"))
                    .succeeded();
            hosts.on(
                            "h1",
                            "env -C / %s tune --out %s %s",
                            Cli.jar(),
                            folder.resolve("run"),
                            hosts.mpirunOptions(Mpi.V4))
                    .failed(3, "h2 cannot read");
        }
    }

    @ParameterizedTest
    @CsvSource({"V4,mpirun", "V4,srun", "V5,mpirun", "V5,srun"})
    void tunesFourHostsThroughSbatch(Mpi mpi, String launcher) throws Exception {
        Path run = folder.resolve("run");
        try (Hosts hosts = Hosts.slurm(4)) {
            submit(
                    hosts,
                    Cli.words(
                            "tune --launcher %s --ranks 4 --sizes 64:128 --out %s %s %s",
                            launcher,
                            run,
                            mpi.option(),
                            launcher.equals("srun") ? List.of() : List.of("--bind-to", "none")));
            hosts.awaitEmptyQueue();
            assertThat(run.resolve("summary.json"))
                    .as(Files.readString(folder.resolve("colltune-1.log")))
                    .exists();
            RunInfo info = Json.read(run.resolve("run.json"), RunInfo.class);
            assertThat(info.hosts()).containsExactly("h1", "h2", "h3", "h4");
            assertThat(info.shapes())
                    .endsWith(new Shape(4, 1), new Shape(4, 2))
                    // han's steps have two ranks.
                    .hasSize(mpi == Mpi.V5 ? 4 : 2);
            // A layout has a set of its own only where that gains, so the top-level set must serve both.
            Audience top = new StoredSets(run).audiences().get("");
            assertThat(List.of(top.fits(4, 1), top.fits(2, 2))).containsOnly(true);
            // The budget is most of the job's hour.
            assertThat(Files.readString(folder.resolve("colltune-1.log"))).containsPattern("budget +3[01]\\d\\d s");
        }
    }

    /** srun by itself would put 2+2 of these ranks on the nodes.  */
    @Test
    void underSrunACountThatDoesNotFillItsNodesIsMeasuredAsItIsNamed() throws IOException {
        // Left to itself, srun would place 2+2.
        try (Hosts hosts = Hosts.slurm(2, "TaskPlugin=task/none")) {
            hosts.on(
                            "h1",
                            "salloc -N 2 --ntasks-per-node 4 %s tune --launcher srun --oversubscribe --ranks 4 --ppn 3 --sizes 64:64 --out %s %s",
                            Cli.jar(),
                            folder.resolve("run"),
                            Mpi.V4.option())
                    .succeeded();
            assertThat(folder.resolve("run/summary.json")).content().contains("the ranks of a host were neighbours");
            assertThat(Json.read(folder.resolve("run/run.json"), RunInfo.class).shapes())
                    .contains(new Shape(4, 3));
        }
    }

    /** h1 stands for a login node without InfiniBand. The port of h2 is a made-up sysfs tree. */
    @Test
    void doctorLooksAtTheComputeNodesAndItsLinkGoesIntoTheForecast() throws IOException {
        try (Hosts hosts = Hosts.up(3, 1).shape("200mbit")) {
            hosts.on(
                            "h2",
                            "sh -ec %s",
                            "mount -t tmpfs none /sys/class; mkdir -p /sys/class/infiniband/mlx5_0/ports/1; echo '4: ACTIVE' >/sys/class/infiniband/mlx5_0/ports/1/state")
                    .succeeded();
            List<String> options = hosts.mpirunOptions(Mpi.V4);
            Function<String, List<String>> line = command -> Cli.words(
                    "env %s %s %s --host h2,h3 --bind-to none --launcher-args %s",
                    "XDG_CACHE_HOME=" + folder,
                    Cli.jar(),
                    Shell.split(command),
                    Shell.join(options.subList(5, options.size())));
            assertThat(hosts.on("h1", "%s", line.apply("tune --dry-run"))
                            .succeeded()
                            .out())
                    .containsPattern("time +\\d+ to \\d+ s");
            assertThat(hosts.on("h1", "%s", line.apply("doctor")).out())
                    .contains("port mlx5_0:1 is active but not used");
            assertThat(hosts.on("h1", "%s", line.apply("tune --dry-run"))
                            .succeeded()
                            .out())
                    .containsPattern("measured at 0\\.[0-2] Gbit/s");
        }
    }

    @Test
    void aCancelledJobIsResumedAndSeparateOneRankJobsAreCaught() throws Exception {
        Path run = folder.resolve("run");
        Path csv = run.resolve("measurements.csv");
        try (Hosts hosts = Hosts.slurm(4)) {
            List<String> tune = Cli.words(
                    "tune --resume --ranks 4 --ppn 1 --sizes 4:4K --bind-to none --out %s %s", run, Mpi.V4.option());
            submit(hosts, tune);
            Cli.await(
                    "it has measured",
                    () -> Files.exists(csv) && Files.readAllLines(csv).size() > 10);
            hosts.on("h1", "scancel 1").succeeded();
            hosts.awaitEmptyQueue();
            for (String host : List.of("h1", "h2", "h3", "h4")) {
                assertThat(hosts.on(host, "ls -A /dev/shm").succeeded().out())
                        .as(host)
                        .isEmpty();
            }
            String before = Files.readString(csv);
            assertThat(run.resolve("summary.json")).doesNotExist();
            submit(hosts, tune);
            hosts.awaitEmptyQueue();
            assertThat(run.resolve("summary.json")).exists();
            assertThat(Files.readString(csv)).startsWith(before).doesNotContain("crashed");
            hosts.on(
                            "h1",
                            "salloc -N 2 %s tune --launcher srun --launcher-args --mpi=none --ranks 2 --out %s %s",
                            Cli.jar(),
                            folder.resolve("alone"),
                            Mpi.V5.option())
                    .failed(3, "MPI_COMM_WORLD has 1");
        }
    }

    /** A job's time limit becomes the run's budget, and a short budget changes the plan. No machine needs this hour. */
    private void submit(Hosts hosts, List<String> command) throws IOException {
        assertThat(hosts.on(
                                "h1",
                                "env -C %s %s job --scheduler slurm --nodes 4 --ntasks-per-node 2 --time 1h --submit -- %s",
                                folder,
                                Cli.jar(),
                                command)
                        .succeeded()
                        .out())
                .contains("Submitted batch job");
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void fiveNightsPromoteOnceAndReshapedLinksShowAsDrift() throws IOException {
        Path site = folder.resolve("site");
        try (Hosts hosts = Hosts.up(2, 4).shape("100mbit")) {
            List<JsonNode> nights = new ArrayList<>();
            for (int night = 0; night < 6; night++) {
                hosts.shape(night < 5 ? "100mbit" : "20mbit");
                nights.add(hosts.colltune(Mpi.V4, "nightly --json --site %s --ranks 8 --sizes 4K:32K", site)
                        .succeeded()
                        .json());
            }
            assertThat(nights.subList(0, 5))
                    .extracting(night -> night.get("decision").asText())
                    .containsExactly("promoted", "kept", "kept", "kept", "kept");
            assertThat(nights).extracting(night -> night.get("drift").size()).containsExactly(0, 0, 0, 0, 0, 1);
        }
    }
}
