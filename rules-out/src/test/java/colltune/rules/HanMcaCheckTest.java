package colltune.rules;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HanMcaCheckTest {
    @TempDir
    Path folder;

    private List<Finding> check(String text, String version) throws IOException {
        Path good = Files.writeString(
                folder.resolve("good.han"),
                "1 allreduce 2 global_communicator 1 1 2 0 tuned 4096 han @simple inter_node 1 1 1 0 basic\n");
        Path broken = Files.writeString(folder.resolve("broken.han"), "1 bcast 1 2 1 1 1\n0 tunde\n");
        String expanded = text.replace("ON", Mca.USE_HAN_RULES + "=1")
                .replace("GOOD", Mca.HAN_RULES_FILE + "=" + good)
                .replace("BROKEN", Mca.HAN_RULES_FILE + "=" + broken)
                .replace('|', '\n');
        return McaCheck.check(McaFile.parse(expanded + "\n", false), Version.parse(version), Set.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            ON|BROKEN ~ 5.0.11 ~ ERROR ~ broken.han:2: 'tunde'
            GOOD ~ 5.0.11 ~ ERROR ~ no effect without coll_han_use_dynamic_file_rules
            ON ~ 5.0.11 ~ WARNING ~ no effect without coll_han_dynamic_rules_filename
            ON|coll_han_dynamic_rules_filename=/nowhere ~ 5.0.11 ~ ERROR ~ does not exist
            ON|GOOD|coll=^han ~ 5.0.11 ~ ERROR ~ leaves out han
            ON|GOOD|coll_tuned_priority=100 ~ 5.0.11 ~ ERROR ~ outranks han
            ON|GOOD|coll_han_use_allreduce_algorithm=default ~ 5.0.11 ~ ERROR ~ beats the han rules file
            ON|GOOD|coll_han_reproducible=1 ~ 5.0.11 ~ ERROR ~ beats the han rules file
            coll_han_use_bcast_algorithm=ring ~ 5.0.11 ~ ERROR ~ no bcast algorithm 'ring'
            coll_han_use_bcast_algorithm=simple ~ 4.1.4 ~ WARNING ~ no effect before
            coll_han_use_simple_allreduce=1 ~ 5.0.11 ~ WARNING ~ deprecated
            coll_han_bcast_dynamic_inter_node_module=6 ~ 5.0.11 ~ ERROR ~ cannot run its own inter_node step
            coll_han_bcast_dynamic_inter_node_module=tuned ~ 5.0.11 ~ ERROR ~ 3 for tuned
            coll_han_allreduce_dynamic_global_communicator_module=3 ~ 4.1.4 ~ ERROR ~ crashes
            coll_han_bcast_up_module=adapt ~ 5.0.11 ~ ERROR ~ outside its list
            coll_han_bcast_low_module=shared ~ 5.0.11 ~ WARNING ~ 1 for sm
            coll_han_bcast_segmentsize=8192 ~ 5.0.11 ~ WARNING ~ misspelt
            """)
    void namesTheOneCause(String text, String version, Finding.Severity severity, String cause) throws IOException {
        assertThat(check(text, version)).singleElement().satisfies(finding -> {
            assertThat(finding.severity()).isEqualTo(severity);
            assertThat(finding.message()).contains(cause);
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ON|GOOD",
                "ON|GOOD|coll_han_use_bcast_algorithm=simple",
                "coll_han_allreduce_segsize=262144|coll_han_allreduce_up_module=1|coll_han_allreduce_low_module=0",
                "coll_han_allreduce_dynamic_global_communicator_module=3"
            })
    void soundSettingsAreClean(String text) throws IOException {
        assertThat(check(text, "5.0.11")).isEmpty();
    }
}
