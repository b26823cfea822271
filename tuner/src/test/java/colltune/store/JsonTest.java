package colltune.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.rules.Hardware;
import colltune.testing.Cli;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which keys a stored file may lack. */
class JsonTest {
    private static final Path STORED = Cli.ROOT.resolve("tuner/src/test/format-2");

    @TempDir
    Path folder;

    private Path without(String key, String file) throws IOException {
        ObjectNode tree =
                (ObjectNode) new ObjectMapper().readTree(STORED.resolve(file).toFile());
        tree.remove(key);
        return Files.writeString(folder.resolve("file.json"), tree.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"number", "reason", "slow_hosts"})
    void aMissingKeyIsDamage(String key) throws IOException {
        Path file = without(key, "site/history/00001.json");
        assertThat(Json.readIfWhole(file, Event.class)).isEmpty();
        assertThatThrownBy(() -> Json.read(file, Event.class)).hasMessageEndingWith("the key '" + key + "' is missing");
    }

    @Test
    void aKeyWithADefaultMayBeMissing() throws IOException {
        assertThat(Json.read(without("shortfall", "site/history/00001.json"), Event.class)
                        .shortfall())
                .isEqualTo(Event.Shortfall.NONE);
        assertThat(Json.read(without("hardware", "run/run.json"), RunInfo.class).hardware())
                .isEqualTo(Hardware.UNKNOWN);
        assertThat(Json.read(without("worst_point", "run/summary.json"), Summary.class)
                        .worstPoint())
                .isEmpty();
    }
}
