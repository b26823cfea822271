package colltune.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Failure;
import colltune.model.Program;
import colltune.model.Style;
import colltune.testing.Cli;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProfilesTest {
    @TempDir
    Path folder;

    private Program read(String text) throws IOException {
        return Profiles.read(Files.writeString(folder.resolve("job.json"), text));
    }

    @Test
    void theMainKeysAreEnoughAndMeetNoCondition() throws IOException {
        Program program = read("""
                \ufeff{"seconds": 9, "calls": [\r
                  {"collective": "MPI_Allreduce", "ranks": 4, "bytes": 800, "count": 10, "seconds": 2},
                  {"collective": "gatherv", "ranks": 4, "bytes": 800, "count": 10, "seconds": 1},
                  {"collective": "alltoall", "ranks": 4, "bytes": 800, "count": 10, "seconds": 1, "in_place": true},
                  {"collective": "bcast", "ranks": 1, "bytes": 800, "count": 10, "seconds": 1}]}
                """);
        assertThat(program.uses())
                .containsExactly(
                        new Program.Use(Collective.ALLREDUCE, 4, 0, 800, Datatype.INT, Style.USED_HEAP, 10, 2, 2));
        assertThat(program.met()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "{\"seconds\": 1, \"calls\": [|not valid JSON",
                "{\"seconds\": 1}|no list of calls",
                "{\"format\": 99, \"calls\": []}|Upgrade colltune",
                "{\"seconds\": 1, \"calls\": [{\"ranks\": -4}]}|'ranks' must be a number"
            })
    void aDamagedFileIsRefusedWithItsFault(String text, String cause) {
        assertThatThrownBy(() -> read(text)).isInstanceOf(Failure.class).hasMessageContaining(cause);
    }

    @Test
    void reportRefusesAProfileOverTheLimit(@TempDir Path place) throws IOException {
        Path file = place.resolve("huge.json");
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength(65 << 20);
        }
        Cli.offline("report %s --out %s", file, place.resolve("page.html")).failed(2, "over the limit of 64 MiB");
    }
}
