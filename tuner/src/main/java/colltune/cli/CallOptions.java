package colltune.cli;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.importer.LaunchLayout;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.platform.Machine;
import colltune.tune.Layouts;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The options with which {@code explain} and {@code investigate} name the call in question: its collective, rank count,
 * layout, message size and datatype. Without {@code --size}, the question is about all message sizes. A {@code ranks}
 * or {@code ppn} of 0 means that the option was not given.
 */
final class CallOptions {
    @Option(names = "--ranks", paramLabel = "N", order = 1, description = "The size of the communicator.")
    int ranks;

    @Option(
            names = "--size",
            paramLabel = "S",
            order = 2,
            description = "Bytes of one rank's block, such as 8K. Without it, all sizes are looked at.")
    Values.@Nullable Size size;

    @Option(names = "--ppn", paramLabel = "N", order = 3, description = "Ranks on a host.")
    int ppn;

    @Option(
            names = {"--collectives", "--collective"},
            paramLabel = "NAME",
            order = 4,
            description = "One collective. Default: allreduce.")
    @Nullable
    Collective collective;

    @Option(
            names = "--datatype",
            paramLabel = "TYPE",
            order = 5,
            description =
                    "Such as int, double or char. Default: int, or char for a size that is no whole number of ints.")
    @Nullable
    Datatype type;

    Collective collective() {
        return collective == null ? Collective.ALLREDUCE : collective;
    }

    /**
     * Takes the rank count and layout from a launch line, where no option gives them. The line's layout is used only if
     * the call has the same rank count as the line.
     */
    void completeFrom(LaunchLayout line) {
        ranks = ranks == 0 ? line.ranks() : ranks;
        ppn = ppn == 0 && ranks == line.ranks() ? line.ppn() : ppn;
    }

    /** Whether the question is about every size. */
    boolean allSizes() {
        return size == null && !collective().has(Collective.Trait.NO_DATA);
    }

    Datatype type() {
        return type != null
                ? type
                : size == null || size.bytes() % Datatype.INT.bytes() == 0 ? Datatype.INT : Datatype.CHAR;
    }

    /** Checks the options and returns the size of the call, or 0 if no size is given or the collective has none. */
    long bytes() {
        if (ranks < 2 || ppn < 0) {
            throw Failure.usage(
                    "--ranks must be given and be 2 or more, since tuned does not serve a single rank, and --ppn cannot be negative");
        }
        if (size == null || collective().has(Collective.Trait.NO_DATA)) {
            return 0;
        }
        if (size.bytes() == 0 || size.bytes() > Long.MAX_VALUE / 8 / ranks) {
            throw Failure.usage(collective() + " needs a --size above 0, such as 8K, that all ranks together can hold");
        }
        return size.of(type());
    }

    /**
     * The rank count and ranks per host to launch, after a check that they fit the hosts. Without --ppn, the launcher
     * places the ranks.
     */
    Shape shape(Machine machine) {
        var _ = Layouts.of(machine.allocation(), ppn == 0 ? List.of() : List.of(ppn), machine.options())
                .shapes(List.of(ranks));
        return new Shape(ranks, ppn);
    }
}
