package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.model.Platform;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The sample has the lines about collectives that ompi_info of a build of Open MPI 6.0.0a1 printed. */
class InstallationOfSixTest {
    @Test
    void itsAlgorithmsAndModulesAreKnown() throws IOException {
        Platform platform = Installation.parse(
                        Path.of("bin"),
                        Files.readString(Cli.ROOT.resolve("tuner/src/test/resources/openmpi-6/ompi_info.txt")))
                .platform();
        assertThat(platform.version()).isEqualTo(new Version(6, 0, 0));
        assertThat(Collective.BLOCKING)
                .allSatisfy(
                        each -> assertThat(platform.algorithms(each)).isEqualTo(Catalog.in(platform.version(), each)));
        assertThat(platform.hanOutranksTuned()).isTrue();
        assertThat(platform.han().modules()).isEqualTo(Map.of(Parameter.HAN_UP_MODULE, 1, Parameter.HAN_LOW_MODULE, 2));
        Choice xhc = HanChoices.INTRA.with(Parameter.HAN_SEGSIZE, 65536).with(Parameter.HAN_LOW_MODULE, 2);
        assertThat(platform.fault(Collective.ALLREDUCE, xhc)).isPresent();
        assertThat(platform.fault(Collective.BCAST, xhc)).isEmpty();
        assertThat(platform.needs(Collective.BCAST, xhc)).containsExactly(Assumption.GUARD);
    }
}
