package colltune.launch;

import colltune.launch.LaunchOptions.Launcher;
import colltune.model.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Checks that mpirun or srun can start an installation's ranks. Every command that launches makes this check before its
 * first launch. The command fails with advice if the launcher is missing, if mpirun belongs to another MPI or another
 * installation, or if mpirun would refuse to run as root.
 */
final class Launchers {
    private Launchers() {}

    static void check(Installation installation, LaunchOptions options) throws IOException {
        if (options.launcher() == Launcher.MPIRUN) {
            checkMpirun(installation, options);
            checkRoot(options);
        } else if (Programs.find("srun", options.environment()).isEmpty()) {
            throw Failure.machine("--launcher srun, but there is no srun on PATH");
        }
    }

    private static void checkMpirun(Installation installation, LaunchOptions options) throws IOException {
        if (!Files.isExecutable(installation.mpirun())) {
            throw Failure.machine(installation + " has no mpirun. In a Slurm job, give --launcher srun");
        }
        // The user's own jobs get the first mpirun on PATH, so rules for another installation would be of no use.
        Path mpirun = Installation.program("mpirun", options.prefix(), options.environment())
                .orElse(installation.mpirun());
        Programs.Output banner = Programs.run(List.of(mpirun.toString(), "--version"), options.environment());
        if (banner.code() == 0
                && !banner.text().contains("Open MPI")
                && !banner.text().contains("OpenRTE")) {
            throw Failure.machine(mpirun + " is another MPI, not Open MPI (it says \""
                    + banner.firstLine().strip() + "\"). Give Open MPI's prefix with --mpi");
        }
        if (!installation.isMpirun(mpirun)) {
            throw Failure.machine(mpirun + " is the first mpirun on PATH, but the first ompi_info belongs to "
                    + installation + ". Choose an installation with --mpi");
        }
    }

    private static void checkRoot(LaunchOptions options) throws IOException {
        Map<String, String> environment = options.environment();
        boolean root = Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0);
        boolean allowed = options.allowRoot()
                || options.extra().contains("--allow-run-as-root")
                || Stream.of("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM")
                        .allMatch(name -> "1".equals(environment.get(name)));
        if (root && !allowed) {
            throw Failure.usage("mpirun refuses to run as root. Run as an ordinary user, or give --allow-run-as-root");
        }
    }
}
