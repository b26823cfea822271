package colltune.launch;

import colltune.execute.Cluster.Ending;
import java.util.List;
import java.util.regex.Pattern;

/** Reads from the output of mpirun or srun whether a launch that died has crashed, or was killed from outside. */
final class CauseOfDeath {
    /** SIGKILL or SIGTERM, on which a JVM exits with 143, or a lost host. */
    private static final Pattern FROM_OUTSIDE = Pattern.compile(String.join(
            "|",
            "signal (9|15) \\(",
            "tasks? [\\d,-]+: (Killed|Terminated|Out Of Memory)",
            "[Ee]xit code:? +143",
            "lost communication with a remote daemon",
            "Node failure on"));

    /** After one rank has crashed srun kills the others, so these outweigh a kill. A JVM that crashes exits with 1. */
    private static final Pattern OWN_FAULT = Pattern.compile(
            "Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point exception|Exited with exit code 1$");

    private CauseOfDeath() {}

    /** In doubt it is a crash, as that keeps an algorithm out. Only a launcher that is killed itself says nothing at all. */
    static Ending of(List<String> log) {
        boolean killed = log.stream().allMatch(String::isBlank) || log.stream().anyMatch(FROM_OUTSIDE.asPredicate());
        return killed && log.stream().noneMatch(OWN_FAULT.asPredicate()) ? Ending.KILLED : Ending.CRASHED;
    }
}
