package colltune.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ParentCommand;

/**
 * The base of colltune's commands. Picocli fills in the options, and then the command runs on {@link Main}'s console.
 */
abstract class Subcommand implements Callable<Integer> {
    @ParentCommand
    @Nullable
    Main parent;

    /** Returns the exit code. */
    abstract int run(Console console) throws IOException;

    @Override
    public final Integer call() throws IOException {
        return run(requireNonNull(parent).console());
    }
}
