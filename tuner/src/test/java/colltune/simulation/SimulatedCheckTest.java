package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.diagnose.LiveCheck;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.rules.Finding;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code check --live} on the simulated cluster. */
class SimulatedCheckTest {
    @TempDir
    Path folder;

    /** Each file sends the step among the hosts' leaders to coll/basic. The first also names han's simple Allreduce, which ties with the default. */
    @ParameterizedTest
    @CsvSource({
        "1 allreduce 2 1 1 1 1 0 basic 2 1 1 1 0 han @simple,400,true",
        "1 allreduce 2 1 1 1 1 0 basic 2 1 1 1 0 han @simple,100,false",
        "1 gather 1 1 1 1 1 0 basic,400,true",
        "1 gather 1 1 1 1 1 0 basic,100,false"
    })
    void anEntryForAStepOfHanIsAnErrorIfItLoses(String rules, double usecOfBasic, boolean loses) throws IOException {
        Path file = Files.writeString(folder.resolve("han.rules"), rules + "\n");
        SimulatedCluster cluster = new SimulatedCluster(
                "5.0.11", 4, 2, (_, choice) -> choice.equals(HanChoices.BASIC) ? usecOfBasic : 100, Jitter.SLIGHT, 1);

        LiveCheck.Result result = LiveCheck.run(
                cluster.machine(),
                RuleTable.EMPTY,
                McaSet.EMPTY.with(Mca.USE_HAN_RULES, "1").with(Mca.HAN_RULES_FILE, file.toString()),
                List.of(new Shape(8, 2)),
                new Grid(64, 1024, Datatype.INT),
                Set.of(),
                Progress.SILENT);

        assertThat(result.findings().stream().map(Finding::toString).filter(text -> text.contains("loses")))
                .hasSize(loses ? 1 : 0)
                .allMatch(text -> text.contains("han's steps") && text.contains("8 ranks"));
        assertThat(Finding.anyError(result.findings())).isEqualTo(loses);
    }
}
