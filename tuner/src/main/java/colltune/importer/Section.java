package colltune.importer;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Status;
import colltune.rules.LaunchLine;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * One table of the OSU or IMB benchmarks, as {@code import}, {@code compare} or {@code investigate} finds it in a log:
 * one collective at one rank count, with a line for each size. {@link LogImport} turns it into rows of colltune's CSV.
 *
 * @param launch the launch line and settings that started the benchmark. Its launcher is empty if the log shows no
 *     launch line
 * @param library the MPI library that ran, as far as the log has shown it before this table
 * @param ranks the rank count that the table states, or 0
 * @param totals whether the table's sizes are those of the whole vector rather than of one rank's block
 * @param derived whether the benchmark sent one element of a derived datatype
 */
record Section(
        Collective collective,
        Datatype type,
        LaunchLine launch,
        Library library,
        int ranks,
        boolean totals,
        boolean derived,
        List<Line> lines) {

    /** The result at one size, with times in microseconds. A time that the file does not give is NaN. */
    record Line(long bytes, double average, double slowest, Status status) {
        static Line failed(long bytes, Status status) {
            return new Line(bytes, Double.NaN, Double.NaN, status);
        }
    }

    /** Collects what the parsers find in one log: the sections, and what they skipped with the reasons. */
    static final class Found {
        final List<Section> sections = new ArrayList<>();
        final Set<String> skipped = new LinkedHashSet<>();
        private final Supplier<LaunchLine> launch;
        Library library = Library.UNKNOWN;

        Found(Supplier<LaunchLine> launch) {
            this.launch = launch;
        }

        /** Starts a section under the current launch line and library. The parser goes on adding to {@code lines}. */
        void open(Collective collective, Datatype type, int ranks, boolean totals, boolean derived, List<Line> lines) {
            LaunchLine line = launch.get();
            sections.add(new Section(collective, type, line, library.of(line), ranks, totals, derived, lines));
        }

        void skip(String benchmark, String reason) {
            skipped.add(benchmark + " (" + reason + ")");
        }
    }
}
