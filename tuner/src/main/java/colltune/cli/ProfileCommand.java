package colltune.cli;

import colltune.algorithms.Version;
import colltune.application.Profiles;
import colltune.application.Recording;
import colltune.application.UserCommand;
import colltune.model.Failure;
import colltune.report.ProfileText;
import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.store.JobProfile;
import colltune.store.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune profile}: runs a user's job once in a {@link Recording}, and writes the profile of its collective
 * calls. {@code tune --profile} then measures just those calls, and {@code report} makes a page of them.
 *
 * <p>The job keeps its standard output and its exit code, so this command can stand before mpirun in a job script. If
 * the job succeeds but yields no profile, the exit code is 3.
 */
@Command(
        name = "profile",
        header = "Run your own job, and record its collective calls for tune --profile.",
        description = "The job's input, output and exit code stay its own. The findings go to standard error.",
        customSynopsis = "colltune profile --out FILE -- COMMAND...",
        footer = "%nExample:%n  colltune profile --out silicon.json -- mpirun -np 8 pw.x -in silicon.in")
final class ProfileCommand extends Subcommand {
    @Option(
            names = "--out",
            required = true,
            paramLabel = "FILE",
            description = "The profile to write, in a folder that every host sees. It replaces only a profile.")
    Path out = Path.of("");

    @Parameters(
            arity = "1..*",
            paramLabel = "COMMAND",
            description = "After --: mpirun, srun or a script, with its arguments.")
    List<String> words = new ArrayList<>();

    @Override
    int run(Console console) throws IOException {
        if (Disk.taken(out) && !replaceable(out)) {
            throw Failure.usage("--out " + out + " exists and is not a profile, so it is left alone");
        }
        Path folder = Objects.requireNonNull(out.toAbsolutePath().getParent());
        Disk.createFolder(folder);
        if (!Files.isWritable(folder)) {
            throw Failure.usage("cannot write to --out " + out + ": permission denied");
        }
        UserCommand command = UserCommand.of(words, console.environment());
        Recording.Outcome outcome;
        try (Recording recording = new Recording(
                List.of(folder, new MpiOptions().options(console).cache()),
                command.openMpi().filter(Version::hasLargeCounts).isPresent())) {
            outcome = recording.run(command);
        }
        if (outcome.profile().isEmpty()) {
            console.err().println("colltune: no profile was written: " + outcome.problem());
            return outcome.code() == 0 ? Failure.MACHINE : outcome.code();
        }
        Disk.write(out, Json.pretty(outcome.profile().get()));
        console.err()
                .println("\n" + ProfileText.of(outcome.profile().get())
                        + (ProfileText.isWorthTuning(outcome.profile().get())
                                ? "To tune for it:\n  colltune tune --profile " + Shell.quote(out.toString()) + "\n"
                                : "")
                        + "For a page with all calls:\n  colltune report " + Shell.quote(out.toString())
                        + " --out profile.html");
        return outcome.code();
    }

    /**
     * Whether --out may overwrite the file: it must be empty, as mktemp leaves it, or a profile that colltune wrote.
     */
    private static boolean replaceable(Path file) throws IOException {
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            return false;
        }
        try {
            Profiles.refuseOversized(file);
            return Files.size(file) == 0 || Json.read(file, JobProfile.class).format() > 0;
        } catch (Failure _) {
            return false;
        }
    }
}
