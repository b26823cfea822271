package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Mpi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An investigation's folder may be a user's. */
class InvestigationFolderIT {
    @ParameterizedTest
    @ValueSource(strings = {"ticket.txt", "investigation.json"})
    void refusesToReplaceAUsersFile(String name, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve(name), "mine");
        Cli.run("investigate --ranks 2 --size 64 --out %s %s", folder, Mpi.V4.local())
                .failed(2, name);
        assertThat(file).hasContent("mine");
    }
}
