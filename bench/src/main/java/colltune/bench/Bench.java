package colltune.bench;

import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/**
 * The entry point of {@code bench/run}, with which developers measure colltune itself for docs/benchmarks.md. It is not
 * shipped to users. Without a subcommand it runs every benchmark but replay, which needs a table of times, and exits
 * with the highest of their exit codes.
 */
@Command(
        name = "bench/run",
        mixinStandardHelpOptions = true,
        description = "With no command, runs all benchmarks but replay, with their defaults.",
        subcommands = {
            Quality.class,
            Overhead.class,
            Recorder.class,
            GuardCost.class,
            AllCollectives.class,
            Simulation.class,
            MonthOfJobs.class,
            ReplayCommand.class,
            Scale.class
        })
public final class Bench implements Callable<Integer> {
    @Override
    public Integer call() {
        return new CommandLine(new Bench())
                .getSubcommands().keySet().stream()
                        .filter(name -> !name.equals(ReplayCommand.NAME))
                        .mapToInt(name -> new CommandLine(new Bench()).execute(name))
                        .max()
                        .orElse(0);
    }

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench()).execute(arguments));
    }
}
