package colltune.compare;

import colltune.algorithms.Mca;
import colltune.application.UserCommand;
import colltune.launch.Installation;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.rules.Guard;
import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import org.apache.commons.io.input.ReversedLinesFileReader;

/**
 * Runs and times a user's command under either setup, for {@code colltune compare A B -- COMMAND}. {@link WholeJob}
 * decides which run comes next, and judges the times. This class refuses a job that would override a setup's
 * parameters, and ends the comparison if a run exits with an error. A run's output is kept only until the next run, so
 * that its last lines can be shown if the run fails.
 */
public final class CommandTimer implements WholeJob.Timer, Closeable {
    private static final int SHOWN_LINES = 14;

    private final UserCommand command;
    private final List<Setup> setups;
    private final long start;
    private final Map<Setup, UserCommand> applied = new HashMap<>();
    private final Path output;

    /** Prepares the command for each setup. {@code start} is the {@link System#nanoTime} at which colltune began. */
    public CommandTimer(UserCommand command, List<Setup> setups, long start) throws IOException {
        this.command = command;
        this.setups = setups;
        this.start = start;
        for (Setup setup : setups) {
            refuseOverrides(setup);
            applied.put(setup, setup.apply(command));
        }
        output = Files.createTempFile("colltune-", ".out");
    }

    /**
     * Throws if the command itself sets one of the setup's parameters. A value in the command beats the environment, so
     * both sides would run with that value.
     */
    private void refuseOverrides(Setup setup) {
        List<String> words = command.words();
        for (String name : setup.parameters().values().keySet()) {
            if (IntStream.range(0, words.size())
                    .anyMatch(i -> words.get(i).contains(Mca.ENVIRONMENT_PREFIX + name + "=")
                            || (i > 0
                                    && words.get(i).equals(name)
                                    && words.get(i - 1).matches("--?[a-z]*mca")))) {
                throw Failure.usage("the command sets " + name + ", which would beat the value of " + setup.name()
                        + ". Take it off the command");
            }
        }
    }

    @Override
    public OptionalDouble time(Setup setup, double limit) throws IOException {
        return seconds(setup, Objects.requireNonNull(applied.get(setup)).runInto(output, limit, _ -> {}));
    }

    /**
     * Runs the command without the setup's rules, so that any rules that {@link OwnSettings} sees in the job's
     * processes must come from the job.
     */
    @Override
    public OptionalDouble warmUp(Setup setup, double limit) throws IOException {
        Setup bare = new Setup(
                setup.name(),
                setup.prefix(),
                setup.parameters().filter(name -> !OwnSettings.RULES.contains(name) && !name.equals(Guard.PARAMETER)));
        UserCommand first = bare.apply(command);
        OwnSettings own = new OwnSettings(first.environment());
        UserCommand.Ending ending;
        try (own) {
            ending = first.runInto(output, limit, own::watch);
        }
        own.refuseConflicts(setups);
        return seconds(setup, ending);
    }

    /** A run's wall time, or empty if the run was stopped at its limit. Throws if its exit code is not 0. */
    private OptionalDouble seconds(Setup setup, UserCommand.Ending ending) throws IOException {
        if (ending.code().orElse(0) != 0) {
            throw Failure.machine("under " + setup.name() + ", the command failed with exit code "
                    + ending.code().getAsInt() + lastLines(setup));
        }
        return ending.code().isPresent() ? OptionalDouble.of(ending.seconds()) : OptionalDouble.empty();
    }

    private String lastLines(Setup setup) throws IOException {
        try (ReversedLinesFileReader reader = ReversedLinesFileReader.builder()
                .setPath(output)
                .setCharset(StandardCharsets.UTF_8)
                .get()) {
            String text = String.join("\n", reader.readLines(SHOWN_LINES).reversed());
            Secrets secrets =
                    Secrets.inCommand(command.words(), setup.parameters().arguments());
            return text.isBlank()
                    ? ""
                    : ":\n" + secrets.removeFrom(text).indent(2).stripTrailing();
        }
    }

    @Override
    public double now() {
        return (System.nanoTime() - start) / 1e9;
    }

    @Override
    public String command() {
        return Secrets.command(command.words());
    }

    /**
     * Describes the installation that a setup names. Empty if the setup names none, since the command then picks the
     * installation.
     */
    @Override
    public String installation(Setup setup) {
        return setup.prefix().isEmpty()
                ? ""
                : Installation.find(setup.prefix(), command.environment()).toString();
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(output);
    }
}
