package colltune.model;

/**
 * A series in one calling style, such as Allreduce in place on 16 ranks with 4 per host. Only times of the same
 * workload may be compared with each other. So the {@link Journal} files its times by workload, and the noise is
 * estimated for each workload.
 */
public record Workload(Series series, Style style) implements Comparable<Workload> {
    public static Workload plain(Series series) {
        return new Workload(series, Style.PLAIN);
    }

    @Override
    public int compareTo(Workload other) {
        return series.equals(other.series) ? style.compareTo(other.style) : series.compareTo(other.series);
    }

    @Override
    public String toString() {
        return series + style.clause();
    }
}
