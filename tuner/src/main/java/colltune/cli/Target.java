package colltune.cli;

import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.launch.Programs;
import colltune.model.Failure;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The option {@code --target}: the version of Open MPI to assume, so that a command needs no installation. Versions
 * differ in their algorithms, built-in tables and formats of rules files. {@code fit} and {@code export} write rules
 * for this version, and {@code check}, {@code explain} and {@code investigate} judge by it. {@code compare} and {@code
 * import} declare a {@code --target} themselves.
 */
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

    /**
     * The version to assume for files that name none: the installed version, or else 5.0.11. Open MPI 4.1 has the same
     * built-in tables as 5.0.11, but no han.
     */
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
