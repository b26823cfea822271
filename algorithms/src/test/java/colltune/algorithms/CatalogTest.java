package colltune.algorithms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class CatalogTest {
    private static Call allreduce(String version, int ranks, long bytes, Datatype type) {
        return new Call(Version.parse(version), Collective.ALLREDUCE, ranks, bytes, type, true);
    }

    @ParameterizedTest
    @CsvSource({
        "4.1.4,3,262140,4",
        "4.1.4,3,262144,6",
        "4.1.4,8,8188,3",
        "5.0.11,8,8192,6",
        "4.1.6,200,16384,2",
        "4.1.4,2,4,3",
        "4.0.7,8,9996,3",
        "4.0.7,8,10000,4",
        "4.0.7,8,8388608,4",
        "4.0.7,8,8388612,5",
        "4.1.4,32,128,6"
    })
    void builtInTableAfterFallbacks(String version, int ranks, long bytes, int algorithm) {
        assertThat(BuiltInTable.effective(allreduce(version, ranks, bytes, Datatype.INT))
                        .algorithm())
                .isEqualTo(algorithm);
    }

    @Test
    void fallbacksCountElementsRatherThanBytes() {
        assertThat(Fallback.effective(allreduce("4.1.4", 8, 32, Datatype.INT), Choice.of(6)))
                .isEqualTo(Choice.of(6));
        assertThat(Fallback.effective(allreduce("4.1.4", 8, 32, Datatype.DOUBLE), Choice.of(6)))
                .isEqualTo(Choice.of(1));
        assertThat(Fallback.effective(allreduce("6.0", 8, 32, Datatype.DOUBLE), Choice.of(6)))
                .isEqualTo(Choice.of(6));
    }

    @Test
    void segmentedRingNeedsASegmentForEachRank() {
        Choice segmented = Choice.of(5).with(Parameter.SEGSIZE, 1024);
        assertThat(Fallback.effective(allreduce("4.1.4", 4, 4096, Datatype.INT), segmented))
                .isEqualTo(segmented);
        assertThat(Fallback.effective(allreduce("4.1.4", 4, 4092, Datatype.INT), segmented))
                .isEqualTo(Choice.of(4));
        assertThat(Fallback.chain(allreduce("4.1.4", 4, 8, Datatype.INT), Choice.of(5)))
                .extracting(step -> step.to().algorithm())
                .containsExactly(4, 3);
    }

    @ParameterizedTest
    @EnumSource
    void everyLabelReadsBackAsItsAlgorithm(Collective collective) {
        for (int id = 0; id <= Catalog.all(collective).size(); id++) {
            assertThat(Catalog.parse(collective, Catalog.label(collective, id).toUpperCase(Locale.ROOT)))
                    .isEqualTo(id);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "BCAST,knomial-tree,7",
        "BCAST,scatter-allgather-ring,9",
        "ALLREDUCE,linear,1",
        "ALLREDUCE,ignore,0",
        "ALLGATHERV,default,0"
    })
    void namesAsPeopleWriteThem(Collective collective, String name, int id) {
        assertThat(Catalog.parse(collective, name)).isEqualTo(id);
    }

    @ParameterizedTest
    @CsvSource({"4.1.7,false", "4.1.8,true", "5.0.6,false", "5.0.7,true", "4.0.7,false", "6.0.0a1,true"})
    void version2IsKnownFromLatePatchReleases(String version, boolean reads) {
        assertThat(Version.parse(version).readsClassicVersion2()).isEqualTo(reads);
    }

    @ParameterizedTest
    @CsvSource({"4,4", "8k,8192", "4 MiB,4194304", "1.5M,1572864", "2GB,2147483648"})
    void sizesAreBinary(String text, long bytes) {
        assertThat(Sizes.parse(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-4", "4X", "1.024", "0.3K", "999999999999G"})
    void badSizesAreRefused(String text) {
        assertThatThrownBy(() -> Sizes.parse(text)).hasMessageContaining("not a size");
    }

    @Test
    void innerCollectivesComeFirst() {
        assertThat(Collective.stages(
                        Version.parse("5.0.11"), List.of(Collective.ALLREDUCE, Collective.BCAST, Collective.BARRIER)))
                .containsExactly(List.of(Collective.BCAST), List.of(Collective.ALLREDUCE, Collective.BARRIER));
    }

    @Property(seed = "1", tries = 200)
    void stepsAgreeWithPaintingAnArray(@ForAll long seed) {
        Random random = new Random(seed);
        int[] painted = new int[40];
        Steps<Integer> steps = Steps.of(0);
        for (int i = 0; i < 8; i++) {
            int from = random.nextInt(40);
            int to = random.nextInt(from, 41);
            int value = random.nextInt(3);
            Arrays.fill(painted, from, to, value);
            steps = steps.with(from, to, value);
        }
        assertThat(IntStream.range(0, 40).map(steps::at).toArray()).isEqualTo(painted);
    }
}
