package colltune.compare;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Mca;
import colltune.application.UserCommand;
import colltune.rules.McaSet;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SetupTest {
    @TempDir
    Path folder;

    @Test
    void aFileFromWindowsAndAFolderGiveTheSameParameters() throws IOException {
        Path file = Files.writeString(
                folder.resolve("mca-params.conf"), "\ufeff# mine\r\n\r\nbtl = self,vader\r\ntoken=hunter22\r\n");
        Setup setup = Setup.parse(file.toString());
        assertThat(setup.parameters().values()).isEqualTo(Map.of("btl", "self,vader", "token", "hunter22"));
        assertThat(Setup.parse(folder.toString()).parameters()).isEqualTo(setup.parameters());
        assertThat(setup.describe("").parameters()).isEqualTo(Map.of("btl", "self,vader", "token", "..."));
    }

    @Test
    void whatWouldMakeTheSidesEqualUnseenIsRefused() throws IOException {
        Path moved =
                Files.writeString(folder.resolve("moved.conf"), "coll_tuned_dynamic_rules_filename=/no/such.rules\n");
        Cli.offline("compare default %s", moved).failed(2, "/no/such.rules, which cannot be read");
        Cli.offline("compare default %s", Cli.ROOT.resolve("samples/mistakes.rules"))
                .failed(2, "neither name=value");
        Cli.offline("compare default %s", folder).failed(2, "holds neither mca-params.conf nor bin/ompi_info");
        Cli.offline("compare default default --ranks 4 -- true").failed(2, "--ranks is for timing collectives");
        Path btl = Files.writeString(folder.resolve("btl.conf"), "btl=self,vader\n");
        Cli.offline("compare default %s --out %s -- mpirun --mca btl self app", btl, folder.resolve("out"))
                .failed(2, "the command sets btl");
        Cli.offline("compare default %s --out %s -- mpirun -x OMPI_MCA_btl=self app", btl, folder.resolve("out"))
                .failed(2, "the command sets btl");
    }

    @Test
    void aSetLeavesTheUsersFilesAloneAndNoPrologAddsRules() throws IOException {
        Path file = folder.resolve("mca-params.conf");
        Files.writeString(file, "btl=self\n" + McaSet.WATCHED_FILES + "=" + file + "\n");
        String variable = Mca.ENVIRONMENT_PREFIX + McaSet.WATCHED_FILES;
        UserCommand applied = Setup.parse(folder.toString())
                .apply(UserCommand.of(List.of("/bin/true"), Map.of(variable, "/mine.conf")));
        assertThat(applied.environment())
                .containsEntry(variable, "/mine.conf")
                .containsEntry("OMPI_MCA_btl", "self")
                .containsEntry("COLLTUNE", "keep");
    }
}
