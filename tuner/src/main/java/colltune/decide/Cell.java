package colltune.decide;

import colltune.algorithms.Datatype;
import colltune.model.Demand;
import colltune.model.Series;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;

/**
 * A message size that is timed, and the range of sizes that its time stands for. If 1, 4 and 16 KiB are timed, then
 * 4 KiB stands for 2 to 8 KiB. {@code to} is exclusive. The range gives the time its weight when rules are fitted,
 * judged and summarised, so that closely timed sizes do not outweigh the others.
 */
record Cell(long bytes, long from, long to) {
    /**
     * Returns a cell for each size. A cell reaches half the way to its neighbours on a logarithmic scale, but no
     * further than the factor {@link Thresholds#SPARSE}, beyond which times are not interpolated.
     */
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

    /**
     * Returns how many octaves a range of sizes spans. A collective without data, such as Barrier, has only the size 0,
     * which counts as one octave.
     */
    static double octaves(long from, long to) {
        return from >= to ? 0 : from == 0 ? 1 : Math.log((double) to / from) / Math.log(2);
    }

    /**
     * Returns the cell's weight: the octaves that it spans. In a run for profiled programs, the weight mostly follows
     * the time that the programs spend at these sizes.
     */
    double weight(Series series, Demand demand) {
        return demand.weight(series, from, to, octaves(from, to));
    }
}
