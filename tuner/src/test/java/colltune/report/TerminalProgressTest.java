package colltune.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class TerminalProgressTest {

    @Test
    void aLogLineGivesTheTimeTheBudgetAndTheActivity() {
        StringWriter log = new StringWriter();
        try (TerminalProgress progress = new TerminalProgress(new PrintWriter(log), false, System.nanoTime(), 600)) {
            progress.step("measuring 6 ranks");
        }
        assertThat(log.toString()).matches("\\d+:\\d\\d of at most 10:00  measuring 6 ranks\n");
    }
}
