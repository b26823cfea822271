package colltune.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class TerminalProgressTest {

    @Test
    void aLogLineGivesTheShareAnEtaAndTheActivity() {
        StringWriter log = new StringWriter();
        try (TerminalProgress progress = new TerminalProgress(new PrintWriter(log), false, 600)) {
            progress.step("measuring 6 ranks", 0.5);
        }
        assertThat(log.toString()).matches("50%, ETA \\d+:\\d\\d  measuring 6 ranks\n");
    }
}
