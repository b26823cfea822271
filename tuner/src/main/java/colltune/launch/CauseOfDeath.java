package colltune.launch;

import colltune.execute.Cluster.Ending;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Reads from the output of mpirun or srun whether a launch that died has crashed, or was killed from outside.
 *
 * <p>The difference matters in the check of legal calls, where one crash bars an algorithm from the rules, but a killed
 * launch is tried again. In other work, crashes and kills are tried again equally often.
 */
final class CauseOfDeath {
    /** Signs of SIGKILL, SIGTERM or a lost host. The ranks are JVMs, and a JVM exits with 143 on SIGTERM. */
    private static final Pattern FROM_OUTSIDE = Pattern.compile(String.join(
            "|",
            "signal (9|15) \\(",
            "tasks? [\\d,-]+: (Killed|Terminated|Out Of Memory)",
            "[Ee]xit code:? +143",
            "lost communication with a remote daemon",
            "Node failure on"));

    /**
     * Signs that a rank crashed. They outweigh the signs of a kill, because srun kills the other ranks after one has
     * crashed. A JVM that crashes exits with 1.
     */
    private static final Pattern OWN_FAULT = Pattern.compile(
            "Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point exception|Exited with exit code 1$");

    private CauseOfDeath() {}

    /**
     * Output with no known sign counts as a crash, since it is safer to bar a sound algorithm than to keep a faulty
     * one. Blank output counts as a kill: mpirun and srun report a rank's death unless they are killed themselves.
     */
    static Ending of(List<String> log) {
        boolean killed = log.stream().allMatch(String::isBlank) || log.stream().anyMatch(FROM_OUTSIDE.asPredicate());
        return killed && log.stream().noneMatch(OWN_FAULT.asPredicate()) ? Ending.KILLED : Ending.CRASHED;
    }
}
