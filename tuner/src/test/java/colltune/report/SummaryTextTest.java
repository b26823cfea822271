package colltune.report;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.store.Summary;
import java.util.List;
import org.junit.jupiter.api.Test;

class SummaryTextTest {
    private static String line(double overall) {
        return SummaryText.extra(new Summary.Extra(
                "commutative/",
                "for some jobs",
                2,
                List.of(),
                overall,
                overall - 0.002,
                overall + 0.002,
                1.4,
                "allreduce on 8 ranks, 4 KiB",
                "source env.sh",
                ""));
    }

    @Test
    void anOptInSetThatActsAtFewSizesIsToldByWhatItGainsThere() {
        assertThat(line(1.002))
                .isEqualTo("commutative/ (for some jobs) adds 2 rules: 1.40x faster at allreduce on 8 ranks, 4 KiB.");
    }

    @Test
    void anOptInSetThatShowsOverallIsToldByBothGains() {
        assertThat(line(1.1))
                .endsWith("adds 2 rules: 1.10x (1.10-1.10) more overall, 1.40x faster at allreduce on 8 ranks, 4 KiB.");
    }
}
