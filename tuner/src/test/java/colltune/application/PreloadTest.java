package colltune.application;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Preload;
import colltune.rules.Shell;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PreloadTest {
    private static UserCommand preloaded(String line, Map<String, String> environment) {
        return UserCommand.of(Shell.split(line), environment).with(new Preload(Path.of("/ours.so")));
    }

    @Test
    void theUsersOwnLibrariesStayAndComeFirst() {
        UserCommand command = preloaded("time mpirun -np 2 app", Map.of("LD_PRELOAD", "/theirs.so"));
        assertThat(command.variable("LD_PRELOAD")).isEqualTo("/theirs.so:/ours.so");
        assertThat(Shell.join(command.words())).isEqualTo("time mpirun -np 2 app");
        assertThat(Shell.join(preloaded("mpirun -x LD_PRELOAD=/theirs.so app", Map.of())
                        .words()))
                .isEqualTo("mpirun -x LD_PRELOAD=/theirs.so:/ours.so app");
        assertThat(Shell.join(preloaded("srun --export=ALL,LD_PRELOAD=/theirs.so,A=1 app", Map.of())
                        .words()))
                .isEqualTo("srun --export=ALL,LD_PRELOAD=/theirs.so:/ours.so,A=1 app");
    }

    @Test
    void theUsersOwnForkAgentStays() {
        assertThat(preloaded("mpirun app", Map.of("OMPI_MCA_orte_fork_agent", "numactl -l"))
                        .variable("OMPI_MCA_orte_fork_agent"))
                .isEqualTo("numactl -l /bin/bash -p /start-rank");
    }

    @Test
    void aScriptKeepsItsArguments() {
        assertThat(preloaded("./job.sh --launcher mpirun 8", Map.of()).words())
                .containsExactly("./job.sh", "--launcher", "mpirun", "8");
        assertThat(preloaded("sh -c 'LD_PRELOAD=/theirs.so mpirun app'", Map.of())
                        .words())
                .containsExactly("sh", "-c", "LD_PRELOAD=/theirs.so:/ours.so mpirun app");
    }

    @Test
    void theJobGetsNoLimitOfOursOnMalloc() {
        assertThat(UserCommand.of(
                                List.of("app"), Map.of("MALLOC_ARENA_MAX", "1", "COLLTUNE_USERS_MALLOC_ARENA_MAX", ""))
                        .environment())
                .isEmpty();
        assertThat(UserCommand.of(
                                List.of("app"), Map.of("MALLOC_ARENA_MAX", "1", "COLLTUNE_USERS_MALLOC_ARENA_MAX", "4"))
                        .environment())
                .isEqualTo(Map.of("MALLOC_ARENA_MAX", "4"));
    }
}
