package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.store.RunInfo;
import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '~', quoteCharacter = '`', textBlock = """
            -x K=made-up ~ -x K=...
            -xK=made-up ~ -xK=...
            --x K=made-up ~ --x K=...
            -x=K=made-up ~ -x=K=...
            -x 'K made-up' ~ -x ...
            --export=ALL,K=made-up,also ~ --export=ALL,K=...
            --export ALL,K=made-up ~ --export ALL,K=...
            --exp=K=made-up ~ --exp=K=...
            --mca mca_base_env_list 'A=1;K=made-up' ~ --mca mca_base_env_list ...
            --prtemca token made-up ~ --prtemca token ...
            --pmixmca token made-up ~ --pmixmca token ...
            -gmca btl_tcp_password made-up ~ -gmca btl_tcp_password ...
            --mca plm_rsh_agent 'sshpass -p made-up ssh' ~ --mca plm_rsh_agent ...
            env K=made-up ~ env K=...
            env OMPI_MCA_token=made-up OMPI_MCA_btl=self ~ env OMPI_MCA_token=... OMPI_MCA_btl=self
            --map-by K=made-up ~ --map-by K=...
            --oversubscribe wrapper -x K=made-up ~ --oversubscribe ... ... ...
            """)
    void aValueIsHiddenInEverySpelling(String given, String shown) {
        assertThat(Secrets.arguments(Shell.split(given))).isEqualTo(shown);
        assertThat(Secrets.arguments(Shell.split(shown))).isEqualTo(shown);
        assertThat(Secrets.commandLine(Shell.split("mpirun " + given))).doesNotContain("made-up");
        assertThat(Secrets.in(Shell.split(given)).removeFrom("bad: " + given)).doesNotContain("made-up");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', quoteCharacter = '`', textBlock = """
            sh -c 'mpirun app --password made-up' ~ ...
            ./app --host made-up ~ ...
            /opt/bin/mpirun -np 2 -H a,b ./app -H made-up --host=made-up ~ mpirun -np 2 -H a,b ...
            mpirun --oversubscribe -x K=made-up --mca btl self app -pmade-up ~ mpirun --oversubscribe -x K=... --mca btl self ...
            mpirun --unknown app --host made-up ~ mpirun ...
            srun -N2 --cpu-bind=cores --kill-on-bad-exit made-up --host made-up ~ srun -N2 --cpu-bind=cores --kill-on-bad-exit ...
            """)
    void aCommandKeepsOnlyKnownOptionsOfAKnownLauncher(String given, String shown) {
        assertThat(Secrets.command(Shell.split(given))).isEqualTo(shown);
        assertThat(Secrets.command(Shell.split(shown))).isEqualTo(shown);
        assertThat(Secrets.inCommand(Shell.split(given), List.of()).removeFrom("bad: made-up"))
                .isEqualTo("bad: ...");
    }

    @Test
    void onlyKnownOptionsKeepTheirValues() {
        String known = "--map-by ppr:2:node:PE=2 --cpu-bind=cores -N2 -x PATH --mca btl self,tcp"
                + " --prtemca plm_ssh_agent /usr/bin/rsh --mca coll_tuned_bcast_algorithm_segmentsize 8192";
        assertThat(Secrets.arguments(Shell.split(known + " --comment made-up --wckey=made-up")))
                .isEqualTo(known + " --comment ... --wckey=...");
    }

    @Test
    void aCommandLineTakesHiddenValuesFromTheShell() throws IOException {
        String line = Secrets.commandLine(Shell.split("mpirun -x A=1 --mca token 2 --export=ALL,K=3 --comment 4"));
        assertThat(Cli.exec("env token=b K='c d' VALUE_1=e sh -c %s", "printf '%s|' " + line)
                        .out())
                .isEqualTo("mpirun|-x|A|--mca|token|b|--export=ALL,K=c d|--comment|e|");
        assertThat(Cli.exec("sh -c %s", "echo " + line).err()).contains("token");
    }

    @Test
    void aShortValueGoesOnlyAfterItsName() {
        assertThat(Secrets.in(List.of("-x", "PIN=12")).removeFrom("12 ranks got PIN=12"))
                .isEqualTo("12 ranks got PIN=...");
    }

    @Test
    void settingsThatWereStoredWithTheirValuesStillMatchAndAreNotQuoted() {
        Map<String, String> stored = Map.of("launcher-args", "-x 'K=made up'", "mca", "btl=self token=made up=too");
        assertThat(RunInfo.differences(stored, Map.of("launcher-args", "-x K=...", "mca", "btl=self token=...")))
                .isEmpty();
        assertThat(RunInfo.differences(stored, Map.of("launcher-args", "-x L=...", "mca", "btl=tcp token=...")))
                .containsExactlyInAnyOrder(
                        "launcher-args was '-x K=...' and is now '-x L=...'",
                        "mca was 'btl=self' and is now 'btl=tcp'");
        assertThat(RunInfo.differences(Map.of("mca", "btl=self"), Map.of("mca", "btl=self token=...")))
                .hasSize(1);
    }

    @Test
    void theReportOfARunThatStoredValuesShowsNone(@TempDir Path folder) throws IOException {
        for (Path file : Disk.list(Cli.ROOT.resolve("samples/run"))) {
            Files.writeString(
                    folder.resolve(file.getFileName().toString()),
                    Files.readString(file)
                            .replace("\"launcher-args\" : \"", "\"launcher-args\" : \"-x KEY=made-up")
                            .replace("pml=^ucx", "pml=^ucx token=made-up"));
        }
        Cli.offline("report %s --out %s", folder, folder.resolve("page.html")).succeeded();
        assertThat(folder.resolve("page.html"))
                .content()
                .contains("-x KEY=...", "btl=self,vader")
                .doesNotContain("made-up");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "doctor --x K=made-up",
                "doctor --export=ALL,K=made-up",
                "doctor --prtemca token made-up",
                "doctor --mca token=made-up --oversubscribe",
                "doctor --mca token=made-up 1",
                "doctor --launcher-arg '-x K=made-up'",
                "doctor '--launcher-arg=--mca token made-up'",
                "doctor --launcher-args \"-x K='made-up\"",
                "doctor --command \"mpirun -x K='made-up ./app\"",
                "job --scheduler slurm -- tune --out o --x K=made-up"
            })
    void aUsageErrorQuotesNoValue(String command) {
        Result result = Cli.offline(command);
        result.failed(2, "colltune: ");
        assertThat(result.err()).doesNotContain("made-up");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sh -c 'app --password made-up'", "-n 2 wrapper --host made-up", "--new sh -c made-up"})
    void aProgramAmongTheLaunchersArgumentsHasNoKnownOptions(String given) {
        assertThat(Secrets.arguments(Shell.split(given))).doesNotContain("made-up");
    }
}
