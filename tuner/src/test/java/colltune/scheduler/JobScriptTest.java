package colltune.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobScriptTest {
    @Test
    void aSlurmJobOutlivesAFailedNode() {
        JobScript script = new JobScript(
                JobScript.Scheduler.SLURM, 4, 2, Duration.ofHours(1), "", "", Path.of("/"), List.of("true"));
        assertThat(script.text().lines().takeWhile(line -> line.startsWith("#")))
                .contains("#SBATCH --no-kill");
    }
}
