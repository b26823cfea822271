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
 * One table of a benchmark's output.
 *
 * @param launch what the log shows of its start. The launcher is empty if it shows no launch line
 * @param library what the log has shown of the MPI before this table
 * @param ranks as the table states them, or 0
 * @param totals whether its sizes are those of the whole vector rather than of one rank's block
 * @param derived whether it sent one element of a derived datatype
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

    /** One size. A time that the file does not give is NaN. */
    record Line(long bytes, double average, double slowest, Status status) {
        static Line failed(long bytes, Status status) {
            return new Line(bytes, Double.NaN, Double.NaN, status);
        }
    }

    /** Where the sections of a file go. */
    static final class Found {
        final List<Section> sections = new ArrayList<>();
        final Set<String> skipped = new LinkedHashSet<>();
        private final Supplier<LaunchLine> launch;
        Library library = Library.UNKNOWN;

        Found(Supplier<LaunchLine> launch) {
            this.launch = launch;
        }

        void open(Collective collective, Datatype type, int ranks, boolean totals, boolean derived, List<Line> lines) {
            LaunchLine line = launch.get();
            sections.add(new Section(collective, type, line, library.of(line), ranks, totals, derived, lines));
        }

        void skip(String benchmark, String reason) {
            skipped.add(benchmark + " (" + reason + ")");
        }
    }
}
