package colltune.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JobScriptTest {
    @Test
    void aSlurmJobOutlivesAFailedNode() {
        JobScript script = new JobScript(
                JobScript.Scheduler.SLURM, 4, 2, Duration.ofHours(1), List.of(), Path.of("/"), List.of("true"));
        assertThat(script.text().lines().takeWhile(line -> line.startsWith("#")))
                .contains("#SBATCH --no-kill");
    }

    @Test
    void anyOptionOfTheSchedulerBecomesADirective() {
        assertThat(Cli.offline(
                                "job --scheduler slurm --partition big --qos low --constraint 'ib&(a|b)' --scheduler-args %s -- tune --ranks 4",
                                "--mem=0 -t 5 --comment='a b'")
                        .succeeded()
                        .out())
                .contains(
                        "\n#SBATCH --partition=big\n#SBATCH --qos=low\n#SBATCH --constraint=ib&(a|b)\n#SBATCH --mem=0\n#SBATCH -t 5\n#SBATCH \"--comment=a b\"\n",
                        "--threads-per-core=1");
        Cli.offline("job --scheduler slurm --scheduler-args %s -- tune --ranks 4", "'--comment=a\nrm -r x'")
                .failed(2, "line break");
        Cli.offline("job --scheduler pbs --qos low -- tune --ranks 4").failed(2, "Slurm's");
    }

    @Test
    void slotsAreCoresUnlessTheJobAskedForItsTasks() {
        Map<String, String> job = new HashMap<>(Map.of("SLURM_TASKS_PER_NODE", "128(x2)"));
        assertThat(Allocation.slurm("n[1-2]", job, new Cores(64, 128)::within).values())
                .containsExactly(64, 64);
        assertThat(Allocation.slurm("n[1-2]", job, new Cores(128, 256)::within).values())
                .containsExactly(128, 128);
        assertThat(Cores.parse("sinfo: a warning\n2:32:2\n2:32:2\n")).hasValue(new Cores(64, 128));
        assertThat(Cores.parse("sinfo: error: no controller\n")).isEmpty();
        job.put("SLURM_NTASKS", "256");
        assertThat(Allocation.slurm("n[1-2]", job, new Cores(64, 128)::within).values())
                .containsExactly(128, 128);
    }
}
