package colltune.cli;

import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.launch.Programs;
import colltune.model.Failure;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The version of Open MPI that an offline command assumes. */
final class Target {
    @Option(
            names = "--target",
            paramLabel = "VERSION",
            order = 40,
            description = "The Open MPI version to assume, such as 4.1.4. With it, no MPI is needed.")
    @Nullable
    Version version;

    Optional<Version> given() {
        return Optional.ofNullable(version);
    }

    /** The given version, or else the installed one. */
    Version or(String prefix, Console console) {
        if (version != null) {
            return version;
        }
        if (prefix.isEmpty()
                && Programs.find("ompi_info", console.environment()).isEmpty()) {
            throw Failure.usage(
                    "there is no Open MPI on PATH to take the version from. Give --target, such as --target 4.1.4");
        }
        return Installation.find(prefix, console.environment()).version();
    }

    /** For files that name no version. 4.1 has the same tables as the usual one, but no han. */
    static Version installedOrUsual(String prefix, Console console) {
        return prefix.isEmpty()
                        && Programs.find("ompi_info", console.environment()).isEmpty()
                ? new Version(5, 0, 11)
                : Installation.find(prefix, console.environment()).version();
    }

    void refuseIfLive(boolean live) {
        if (live && version != null) {
            throw Failure.usage(
                    "--live runs the installed Open MPI, so it takes no --target. Choose an installation with --mpi");
        }
    }
}
