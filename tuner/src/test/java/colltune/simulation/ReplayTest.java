package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Replays of a made-up table of bcast on two hosts. */
class ReplayTest {
    private static final Version VERSION = Version.parse("4.1.5");
    private static final Choice LINEAR = Choice.of(1);
    private static final Choice CHAIN = Choice.of(2).with(Parameter.FANOUT, 4);
    private static final Choice PIPELINE = Choice.of(3);
    private static final Choice KNOMIAL = Choice.of(7).with(Parameter.RADIX, 4);

    @TempDir
    Path folder;

    /** The default takes ranks x bytes microseconds, and runs knomial at 16 bytes. The chain takes half of that. */
    private Replay replay(IntUnaryOperator ppn) throws IOException {
        StringBuilder table = new StringBuilder("collective,ranks,ppn,bytes,algorithm,usec\n");
        for (int ranks : List.of(16, 24)) {
            for (int bytes : List.of(16, 256)) {
                String point = "bcast," + ranks + "," + ppn.applyAsInt(ranks) + "," + bytes;
                table.append(point + ",default," + ranks * bytes + "\n")
                        .append(point + ",chain," + ranks * bytes / 2 + "\n")
                        .append(point + ",knomial," + ranks * bytes / 4 + "\n")
                        .append(point + ",basic_linear," + ranks * bytes * 2 + "\n")
                        .append(point + ",basic_linear," + ranks * bytes * 4 + "\n");
            }
        }
        return new Replay(Files.writeString(folder.resolve("made-up.csv"), table), VERSION, 1);
    }

    @Test
    void timesAreInterpolatedAndWhatWasNotTimedNeverWins() throws IOException {
        SimulatedCluster cluster = replay(ranks -> ranks / 2).cluster;
        Series between = new Series(Collective.BCAST, new Shape(20, 0));

        assertThat(cluster.truth(between, 100, CHAIN)).isCloseTo(1000, withinPercentage(0.01));
        assertThat(cluster.truth(between, 100, LINEAR)).isCloseTo(6000, withinPercentage(0.01));
        assertThat(Stream.of(Choice.DEFAULT, KNOMIAL, PIPELINE, CHAIN.with(Parameter.FANOUT, 2)))
                .allSatisfy(choice ->
                        assertThat(cluster.truth(between, 100, choice)).isCloseTo(2000, withinPercentage(0.01)));
        assertThat(cluster.machine().installation().platform().algorithms(Collective.BCAST))
                .extracting(Algorithm::name)
                .containsExactly("basic_linear", "chain", "knomial");
    }

    @Test
    void eachRankCountHasTheTablesLayoutAndOtherTablesAreRefused() throws IOException {
        Replay byNode = replay(ranks -> ranks / 2);

        assertThat(byNode.cluster.mapsByNode).isTrue();
        assertThat(replay(_ -> 12).cluster.mapsByNode).isFalse();
        assertThat(byNode.settings(List.of(16, 24)).shapes()).hasSize(2);
        assertThatThrownBy(() -> byNode.settings(List.of(8))).hasMessageContaining("16 to 24 ranks");
        assertThatThrownBy(() -> replay(ranks -> ranks == 16 ? 4 : 12))
                .hasMessageContaining("one layout for each rank count");
    }

    @Test
    void theRunFolderHasTheTablesWinnerAndSaysThatItIsSimulated() throws IOException {
        Path out = folder.resolve("run");

        var _ = replay(ranks -> ranks / 2).into(out, List.of(16, 24), Progress.SILENT);

        RuleTable written = RulesFile.read(out.resolve("tuned.rules"), VERSION).table();
        assertThat(Stream.of(16, 20, 24)
                        .map(ranks -> written.block(Collective.BCAST, ranks).at(100)))
                .containsOnly(CHAIN);
        assertThat(out.resolve(Replay.LABEL)).content().startsWith("SIMULATED").contains("made-up.csv");
        assertThat(out.resolve("run.json")).content().contains("Simulated from made-up.csv");
    }
}
