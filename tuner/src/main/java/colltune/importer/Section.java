package colltune.importer;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Status;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * One table of a benchmark's output.
 *
 * @param origin what the file itself says about how it was run
 * @param totals whether its sizes are those of the whole vector rather than of one rank's block
 */
record Section(Collective collective, Datatype type, Origin origin, boolean totals, List<Line> lines) {

    /** One size. A time that the file does not give is NaN. */
    record Line(long bytes, double average, double slowest, Status status) {}

    /** Where the sections of a file go. */
    static final class Found {
        final List<Section> sections = new ArrayList<>();
        final Set<String> skipped = new LinkedHashSet<>();

        void skip(String benchmark, String reason) {
            skipped.add(benchmark + " (" + reason + ")");
        }
    }
}
