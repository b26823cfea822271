package colltune.decide;

import colltune.algorithms.Datatype;
import colltune.model.Demand;
import colltune.model.Series;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;

/** A size that is timed, and the sizes that it stands for. {@code to} is exclusive. */
record Cell(long bytes, long from, long to) {
    /** Each size reaches half the way to its neighbours, on a logarithmic scale, and no further than times are interpolated. */
    static List<Cell> of(NavigableSet<Long> sizes, Datatype type) {
        List<Cell> cells = new ArrayList<>();
        for (long size : sizes) {
            Long below = sizes.lower(size);
            Long above = sizes.higher(size);
            cells.add(new Cell(
                    size,
                    below == null ? size : Math.max(size / Thresholds.SPARSE, border(below, size, type)),
                    above == null || size == 0
                            ? size + type.bytes()
                            : Math.min(size * Thresholds.SPARSE, border(size, above, type))));
        }
        return cells;
    }

    private static long border(long below, long above, Datatype type) {
        return Math.min(above, Math.max(below + type.bytes(), Math.round(Math.sqrt((double) below * above))));
    }

    /** A collective that carries no data has the one size 0, which counts as an octave. */
    static double octaves(long from, long to) {
        return from >= to ? 0 : from == 0 ? 1 : Math.log((double) to / from) / Math.log(2);
    }

    /** Its octaves, unless profiled programs weigh it by their time. */
    double weight(Series series, Demand demand) {
        return demand.weight(series, from, to, octaves(from, to));
    }
}
