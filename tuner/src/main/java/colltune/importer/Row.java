package colltune.importer;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Measurement;
import colltune.model.Shape;
import colltune.model.Status;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.regex.Pattern;

/**
 * A line of our CSV: a measurement, and how it was taken. An empty string means not known.
 *
 * @param statistic {@link #SLOWEST} or {@link #AVERAGE}, over the ranks
 */
public record Row(Measurement measurement, String mcaSet, String datatype, String statistic) {
    public static final String SLOWEST = "max";
    public static final String AVERAGE = "avg";
    public static final String HEADER =
            "collective,ranks,bytes,algorithm,usec,ppn,launch,segsize,fanout,radix,max_requests,mca_set,datatype,status,statistic\n";

    private static final MathContext DIGITS = new MathContext(10);
    private static final Pattern PLAIN = Pattern.compile("\\w[\\w ]*");

    /** The line, with its end. */
    public String csv() {
        Collective collective = measurement.series().collective();
        Shape shape = measurement.series().shape();
        Choice choice = measurement.choice();
        return collective + "," + shape.ranks() + "," + measurement.bytes() + ","
                + Catalog.label(collective, choice.algorithm())
                + "," + (measurement.status() == Status.OK ? time(measurement.usec()) : "") + ","
                + (shape.ppn() == 0 ? "" : Integer.toString(shape.ppn()))
                + "," + measurement.launch() + "," + choice.segsize() + "," + choice.fanout() + "," + choice.radix()
                + ","
                + choice.maxRequests() + "," + text(mcaSet) + "," + datatype + "," + measurement.status() + ","
                + statistic + "\n";
    }

    private static String time(double usec) {
        return BigDecimal.valueOf(usec).round(DIGITS).stripTrailingZeros().toPlainString();
    }

    /** A spreadsheet would run a cell that starts like a formula. */
    private static String text(String value) {
        return value.isEmpty() || PLAIN.matcher(value).matches()
                ? value
                : '"' + value.replaceFirst("^[=+@\\-\t\r]", "'$0").replace("\"", "\"\"") + '"';
    }
}
