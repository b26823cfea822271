package colltune.launch;

import java.nio.file.Path;
import java.util.Optional;

/** The node file of a PBS job. An Open MPI 4 that was built without tm does not look for it. */
public final class PbsNodes {
    private PbsNodes() {}

    /** The file, unless {@code --host}, {@code --hostfile} or a Slurm job names the hosts. */
    public static Optional<Path> file(LaunchOptions options) {
        boolean named = !options.host().isEmpty()
                || !options.hostfile().isEmpty()
                || options.environment().containsKey("SLURM_JOB_NODELIST");
        return named
                ? Optional.empty()
                : Optional.ofNullable(options.environment().get("PBS_NODEFILE")).map(Path::of);
    }

    /** The file, unless {@code --launcher-args} gives mpirun its hosts too. */
    static Optional<Path> forMpirun(LaunchOptions options) {
        return options.extraNamesHosts() ? Optional.empty() : file(options);
    }
}
