package colltune.tune;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Owner;
import colltune.importer.Pool;
import colltune.model.Candidate;
import colltune.model.Curves;
import colltune.model.Journal;
import colltune.model.Measurement;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Status;
import colltune.model.Workload;
import colltune.stats.Sample;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Supplies the default's times for a {@code fit} whose input forced every algorithm and never ran the default. At each
 * size, the algorithm that tuned's built-in table chooses runs the same code as the default, so that algorithm's times
 * stand in for the default's.
 *
 * <p>The stored rows keep their labels, so the same relabelling is needed when the fit's report is rebuilt.
 *
 * @param series the series that have no times of the default but have times of the built-in choice, each with its
 *     datatype
 */
record StandIns(Platform platform, Function<Series, Owner> owner, Map<Series, Datatype> series) {
    static StandIns of(Journal journal, Platform platform, Function<Series, Owner> owner) {
        StandIns standIns = new StandIns(platform, owner, new TreeMap<>());
        for (Series each : journal.series()) {
            Curves curves =
                    journal.curves(Observation.SEARCH, Workload.plain(each)).orElse(new Curves(Datatype.INT));
            Map<Candidate, NavigableMap<Long, Sample>> times = curves.samples();
            if (!times.containsKey(Candidate.DEFAULT)
                    && times.entrySet().stream()
                            .anyMatch(curve -> curve.getValue().keySet().stream()
                                    .anyMatch(bytes -> standIns.isBuiltIn(
                                            each, bytes, curve.getKey().forced(), curves.type())))) {
                standIns.series.put(each, curves.type());
            }
        }
        return standIns;
    }

    /**
     * Whether tuned's built-in table makes this choice at this size. Never true under han, whose default is no
     * algorithm that can be forced.
     */
    private boolean isBuiltIn(Series each, long bytes, Choice choice, Datatype type) {
        Call call = each.call(platform.version(), bytes, type).in(owner.apply(each));
        return call.owner() != Owner.HAN && platform.standard().runs(call, choice);
    }

    /** Reads a CSV file in colltune's format, and relabels the times of the built-in choice as the default's. */
    Journal read(Path file) throws IOException {
        return Pool.read(file, time -> {
            Datatype type = series.get(time.series());
            return type != null
                            && time.status() == Status.OK
                            && isBuiltIn(time.series(), time.bytes(), time.choice(), type)
                    ? new Measurement(
                            time.series(), time.bytes(), Choice.DEFAULT, time.launch(), time.status(), time.usec())
                    : time;
        });
    }

    String note() {
        Series first = series.keySet().iterator().next();
        return "The input has no times of the default for " + first
                + (series.size() > 1 ? " and " + (series.size() - 1) + " more" : "")
                + ". So at each size, the algorithm that the built-in table of Open MPI " + platform.version()
                + " chooses stands in for the default. That is wrong if your site has rules of its own, or another component runs the call.";
    }
}
