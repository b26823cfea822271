package colltune.model;

/** A collective, a layout and a calling style: the times that may be compared with each other. */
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
        return series + (style == Style.PLAIN ? "" : ", style " + style);
    }
}
