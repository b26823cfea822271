package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.execute.Cluster.Ending;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CauseOfDeathTest {
    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            KILLED  ~ mpirun noticed that process rank 1 with PID 0 on node h1 exited on signal 9 (Killed).
            KILLED  ~ prterun noticed that process rank 1 with PID 19296 on node h1 exited on|signal 9 (Killed).
            KILLED  ~ srun: error: h1: tasks 0-1: Killed|srun: error: h2: task 3: Exited with exit code 14
            KILLED  ~ PRTE has lost communication with a remote daemon.
            KILLED  ~ |
            CRASHED ~ mpirun noticed that process rank 1 with PID 0 on node h1 exited on signal 11 (Segmentation fault).
            CRASHED ~ srun: error: h1: task 0: Terminated|srun: error: h1: task 1: Segmentation fault
            CRASHED ~ srun: error: h1: task 1: Exited with exit code 1|srun: error: h2: tasks 2-3: Killed
            CRASHED ~ words that no launcher is known to say
            """)
    void aKillFromOutsideIsToldFromACrash(Ending ending, String lines) {
        assertThat(CauseOfDeath.of(List.of(lines.split("\\|", -1)))).isEqualTo(ending);
    }
}
