package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Audience;
import colltune.rules.Hardware;
import colltune.rules.Offers;
import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.store.SetFiles;
import colltune.testing.Cli;
import colltune.testing.HandMade;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real chooser, asked about a pretend installation. */
class WhichTest {
    @TempDir
    Path folder;

    private Path release = Path.of("");

    @BeforeEach
    void writeARelease() throws IOException {
        folder = folder.toRealPath();
        for (String version : List.of("5.0.11", "4.1.4")) {
            Disk.write(
                    folder.resolve(version),
                    Map.of(
                            "bin/ompi_info",
                            "#!/bin/sh\necho Open MPI v" + version + "\n",
                            "bin/mpirun",
                            "#!/bin/sh\n"));
        }
        release = write(
                "release", Map.of("", new Audience(Integer.MAX_VALUE, 4, 2, 8), "ppn-2", new Audience(2, 4, 2, 2)));
    }

    private Path write(String name, Map<String, Audience> audiences) throws IOException {
        Path path = folder.resolve(name);
        Offers offers = HandMade.offers(
                new Offers.Origin("5.0.11", "ompi_info", new Hardware("batch", "", ""), true), audiences);
        Disk.writeBytes(path, SetFiles.of(offers, path, Optional.of(folder.resolve("partitions"))));
        return path;
    }

    private Result which(Path sets, String variables, String options) {
        Map<String, String> environment = new HashMap<>(Map.of("PATH", folder + "/5.0.11/bin:/nowhere"));
        Shell.split(variables).forEach(each -> environment.put(each.split("=", 2)[0], each.split("=", 2)[1]));
        return Cli.run(environment, "which %s " + options, sets);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                                  | --hosts 4 --ppn 8                 | ''    | gets the set
            ''                                                  | --hosts 3 --ppn 2                 | ppn-2 | gets the set
            SLURM_JOB_NUM_NODES=2 SLURM_TASKS_PER_NODE=2,1      | ''                                | ppn-2 | 2 hosts with 2 ranks each
            ''                                                  | ''                                | ''    | layout is not known
            ''                                                  | --hosts 5 --ppn 8                 |       | on at most 4 hosts. To serve such jobs, tune on 5 hosts, with 40 among --ranks
            ''                                                  | --hosts 2 --ppn 1                 |       | with 2-8 ranks a host
            ''                                                  | --hosts 2 --ppn 8 --partition gpu |       | partition was 'batch' and is now 'gpu'
            SLURM_JOB_PARTITION=gpu                             | --partition batch                 | ''    | gets the set
            COLLTUNE=off                                        | --hosts 2 --ppn 8                 |       | COLLTUNE=off
            PATH=/nowhere                                       | --hosts 2 --ppn 8                 |       | no Open MPI is on PATH
            SLURM_HET_SIZE=2                                    | ''                                |       | heterogeneous
            COLLTUNE_WRAPPERS=/x OMPI_MCA_coll_tuned_bcast_algorithm=3 | ''                         |       | sets OMPI_MCA_coll_tuned_bcast_algorithm itself
            """)
    void itNamesTheSetOrTheConditionThatFailed(String variables, String options, String set, String reason)
            throws IOException {
        JsonNode answer =
                which(release, variables, options + " --json").succeeded().json();
        assertThat(answer.get("set").textValue())
                .isEqualTo(set == null ? null : release.resolve(set).toString());
        assertThat(answer.get("reason").asText()).contains(reason);
        assertThat(answer.get("rules")).hasSize(set == null ? 0 : 1);
    }

    @Test
    void otherObstaclesAreNamedToo() throws IOException {
        assertThat(which(release, "", "--mpi " + folder.resolve("4.1.4")).out())
                .contains("for Open MPI 5.0.11, and the job has 4.1.4");
        assertThat(which(write("one", Map.of("", HandMade.ONE_HOST)), "", "--hosts 3 --ppn 7")
                        .out())
                .contains("3 hosts with 7 ranks each gets no rules", "was tuned on one host");
        assertThat(which(release.resolve("ppn-2"), "OMPI_MCA_rmaps_base_mapping_policy=node", "--hosts 2 --ppn 2")
                        .out())
                .contains("tune with --map-by node");
        assertThat(which(Files.move(release, folder.resolve("moved")), "", "").out())
                .contains("no rules", "Was the folder moved?");
        which(folder, "", "").failed(2, "is not a site");
        which(folder.resolve("one"), "", "--hosts 2").failed(2, "give both");
    }

    @Test
    void theTextListsTheRulesAndSaysHowTheJobGetsThem() {
        assertThat(which(release, "", "--hosts 2 --ppn 4").out())
                .contains("communicator of 8 ranks", "has not loaded the set", release + "/env.sh")
                .containsPattern("allreduce +2-8 +all sizes +basic_linear");
        assertThat(which(release, "", "--hosts 4 --ppn 8").out())
                .contains("no rule for a communicator of 32 ranks", "smaller communicators");
        assertThat(which(release, "COLLTUNE_WRAPPERS=" + release + "/wrappers", "")
                        .out())
                .contains("comes before the prolog's wrapper");
    }

    @Test
    void aPartlyFilledNodeAFurtherSiteAndAnotherLoadedSetAreNamed() throws IOException {
        assertThat(which(release, "SLURM_JOB_NUM_NODES=2 SLURM_TASKS_PER_NODE=4,3 SLURM_NTASKS=7", "")
                        .out())
                .contains("communicator of 7 ranks");
        assertThat(which(release, "COLLTUNE_SET=/site/releases/00009", "").out())
                .contains("has loaded /site/releases/00009");
        Path further = write("partitions/batch/current", Map.of("", new Audience(0, 9, 1, 9)));
        assertThat(which(release, "", "--hosts 9 --ppn 9").out())
                .contains("no rules", "partition batch have further rules");
        assertThat(which(release, "", "--hosts 9 --ppn 9 --partition batch").out())
                .contains("gets the set " + further);
    }

    @Test
    void aRunOfAnEarlierFormatIsAnsweredToo() throws IOException {
        for (String format : List.of("format-1", "format-2")) {
            Path run = Cli.ROOT.resolve("tuner/src/test").resolve(format).resolve("run");
            Result result = which(
                            run,
                            "",
                            "--hosts 1 --ppn 4 --json --mpi "
                                    + folder.resolve(format.endsWith("1") ? "4.1.4" : "5.0.11"))
                    .succeeded();
            assertThat(result.json().get("rules")).as(result.out()).isNotEmpty();
            assertThat(result.err()).contains("older colltune");
        }
    }
}
