package colltune.cli;

import colltune.algorithms.Version;
import colltune.store.Export;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune export}: prints rules, or the parameters that load them, in another format. Users convert a rules
 * file for another version of Open MPI with it, or get a set's shell script, module file or Slurm task prolog. The text
 * goes to standard output; nothing is measured, and no file is changed.
 */
@Command(
        name = "export",
        header = "Print a run's rules, or a rules file, in another format.",
        description = "The meaning stays the same; what the target cannot express is refused.",
        footer =
                "%nExamples:%n  colltune export run1 --format lmod > colltune.lua%n  colltune export site.rules --format json > site.json")
final class ExportCommand extends Subcommand {
    @Parameters(paramLabel = "INPUT", description = "A run folder, one of its subfolders, a release, or a rules file.")
    Path input = Path.of("");

    @Option(
            names = "--format",
            required = true,
            paramLabel = "F",
            description =
                    "Rules: v1, v2, json (Open MPI 6). Parameters that load them: mca, env, lmod, tcl, prolog (Slurm).")
    Export.Format format = Export.Format.V1;

    @Option(
            names = "--from",
            paramLabel = "VERSION",
            description =
                    "The version that the input was written for. Default: a run's own; 5.0 for a classic file; 6 for JSON.")
    @Nullable
    Version source;

    @Mixin
    Target target = new Target();

    @Override
    int run(Console console) throws IOException {
        console.out()
                .print(new Export(input, Optional.ofNullable(source), target.given())
                        .text(format, console.err()::println));
        return 0;
    }
}
