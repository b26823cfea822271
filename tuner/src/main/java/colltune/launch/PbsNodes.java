package colltune.launch;

import java.nio.file.Path;
import java.util.Optional;

/**
 * Finds the node file of a PBS job, which names the job's hosts with a line for each slot. colltune counts its hosts
 * and slots from the file. It also passes the file to mpirun in each launch, because an Open MPI 4 that was built
 * without PBS support (tm) does not look for it.
 */
public final class PbsNodes {
    private PbsNodes() {}

    /** The node file. Empty outside PBS, or if {@code --host}, {@code --hostfile} or a Slurm job names the hosts. */
    public static Optional<Path> file(LaunchOptions options) {
        boolean named = !options.host().isEmpty()
                || !options.hostfile().isEmpty()
                || options.environment().containsKey("SLURM_JOB_NODELIST");
        return named
                ? Optional.empty()
                : Optional.ofNullable(options.environment().get("PBS_NODEFILE")).map(Path::of);
    }

    /** The node file to pass to mpirun: like {@link #file}, but also empty if {@code --launcher-args} names hosts. */
    static Optional<Path> forMpirun(LaunchOptions options) {
        return options.extraNamesHosts() ? Optional.empty() : file(options);
    }
}
