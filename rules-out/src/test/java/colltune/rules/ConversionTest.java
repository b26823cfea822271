package colltune.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.RulesFile.Format;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConversionTest {
    private static final Version FIVE = Version.parse("5.0.11");
    private static final Version SIX = Version.parse("6.0");

    static RuleTable randomTable(Random random) {
        RuleTable table = RuleTable.EMPTY;
        for (int i = random.nextInt(1, 6); i > 0; i--) {
            Collective collective = Collective.BLOCKING.get(random.nextInt(Collective.BLOCKING.size()));
            Steps<Choice> block = RuleTable.FENCE;
            for (int rule = random.nextInt(1, 4); rule > 0; rule--) {
                Choice choice = Choice.of(
                                random.nextInt(1, Catalog.in(FIVE, collective).size() + 1))
                        .with(Parameter.SEGSIZE, 1024 * random.nextInt(3));
                block = block.with(
                        random.nextLong(3) * random.nextLong(5000),
                        random.nextBoolean() ? Steps.END : random.nextLong(1L << 33),
                        choice);
            }
            table = table.with(
                    collective, random.nextInt(20), random.nextBoolean() ? Steps.END : random.nextInt(40), block);
        }
        return table;
    }

    @Property(seed = "3", tries = 300)
    void meaningSurvivesEveryFormat(@ForAll long seed) {
        RuleTable table = randomTable(new Random(seed));
        RulesFile v1 = RulesFile.parse(ClassicWriter.write(table, false), Version.parse("4.1.4"));
        RulesFile json = RulesFile.parse(Conversion.convert(v1, Format.JSON, SIX), SIX);
        RulesFile v2 = RulesFile.parse(Conversion.convert(json, Format.V2, FIVE), FIVE);
        assertThat(List.of(v1, json, v2)).allSatisfy(file -> {
            assertThat(file.findings()).isEmpty();
            assertThat(file.table()).isEqualTo(table);
        });
    }

    @Test
    void sixGivesEachClassicBlockToOtherRankCounts() {
        String text = "1 2 3  4 1 0 1 0 0  8 1 0 2 0 0  16 1 0 3 0 0";
        assertThat(Stream.of(3, 4, 8, 16)
                        .map(ranks -> RulesFile.parse(text, FIVE)
                                .table()
                                .block(Collective.ALLREDUCE, ranks)
                                .at(0)
                                .algorithm()))
                .containsExactly(1, 1, 2, 3);
        assertThat(Stream.of(3, 4, 8, 16)
                        .map(ranks -> RulesFile.parse(text, SIX)
                                .table()
                                .block(Collective.ALLREDUCE, ranks)
                                .at(0)
                                .algorithm()))
                .containsExactly(1, 2, 3, 3);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            rule-file-version-2 1 3 1 4 1 0 4 0 0 8 ~ V1 ~ 5.0.11 ~ request limit
            1 2 1 4 1 0 3 0 0 ~ V2 ~ 4.1.4 ~ drops a version 2 file
            1 2 1 4 1 0 3 0 0 ~ JSON ~ 5.0.11 ~ cannot read JSON
            1 2 1 4 1 0 3 0 0 ~ V1 ~ 6.0 ~ use --format json
            1 0 1 4 1 0 7 0 0 ~ V1 ~ 4.1.4 ~ has no allgather algorithm 7
            {"collectives":{"bcast":[{"comm_rank_distribution":"single-node","rules":[{"alg":1}]}]}} ~ V1 ~ 5.0.11 ~ single-node
            """)
    void whatTheTargetCannotExpressIsRefused(String text, Format format, String target, String cause) {
        RulesFile file = RulesFile.parse(text, RulesFile.isJson(text) ? SIX : FIVE);
        assertThatThrownBy(() -> Conversion.convert(file, format, Version.parse(target)))
                .hasMessageContaining(cause);
    }

    @Test
    void bruckKeepsItsRadixOnTheWayToSix() {
        RulesFile moved = Conversion.retarget(RulesFile.parse("1 0 1 4 1 0 2 0 0", FIVE), FIVE, SIX);
        assertThat(moved.table().block(Collective.ALLGATHER, 4).at(0).fanout()).isEqualTo(2);
    }
}
