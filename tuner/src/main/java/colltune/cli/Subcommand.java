package colltune.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ParentCommand;

/** A command of colltune. */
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
