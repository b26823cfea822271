package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.rules.McaSet;
import colltune.rules.Shell;
import colltune.scheduler.Allocation;
import colltune.tune.Layouts;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchOptionsTest {
    private static final String WATCHED = "OMPI_MCA_" + McaSet.WATCHED_FILES;

    private static LaunchOptions options(String extra, Map<String, String> environment) {
        return new LaunchOptions(
                "",
                Optional.empty(),
                LaunchOptions.Launcher.MPIRUN,
                McaSet.EMPTY,
                List.of(),
                "",
                "",
                "core",
                "core",
                false,
                false,
                Shell.split(extra),
                Duration.ofMinutes(1),
                environment);
    }

    @Test
    void aSetThatIsTakenOutDoesNotComeBackThroughItsParameterFile() {
        McaSet set = McaSet.loading(Path.of("/set/tuned.rules"));
        assertThat(options("", Map.of(WATCHED, "/mine,/set/mca-params.conf"))
                        .without(set)
                        .environment())
                .isEqualTo(Map.of(WATCHED, "/mine"));
        assertThat(options("", Map.of(WATCHED, "/set/mca-params.conf"))
                        .without(set)
                        .environment())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"--distribution=cyclic", "-m cyclic"})
    void eachSpellingOfAMappingConflictsWithPpn(String mapping) {
        assertThatThrownBy(() -> Layouts.of(
                        new Allocation(Map.of("a", 2, "b", 2), false), List.of(2), options(mapping, Map.of())))
                .hasMessageContaining("both place the ranks");
    }

    @Test
    void oneProcessOnEachHostNeedsNoPlacement() {
        assertThat(options(
                                "--rank-by core -N2 -x A --distribution=cyclic -m block --cpu-bind=cores --prefix /p",
                                Map.of())
                        .unplaced()
                        .mpirunArguments(McaSet.EMPTY))
                .containsExactly("--bind-to", "none", "-x", "A", "--prefix", "/p");
    }
}
