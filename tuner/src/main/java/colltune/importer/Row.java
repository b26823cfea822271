package colltune.importer;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Measurement;
import colltune.model.Shape;
import colltune.model.Status;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvGenerator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import org.apache.commons.io.output.StringBuilderWriter;

/**
 * A line of colltune's CSV: a measurement, and how it was taken. An empty string means not known. {@code import} prints
 * such lines, a run keeps them in its measurements.csv, and {@code fit} reads both. {@code compare} and
 * {@code investigate} also turn the files that they are given into rows.
 *
 * @param mcaSet the settings that can change the time, beside the layout and the algorithm, such as "pml=ucx"
 * @param statistic how the ranks' times were combined: {@link #SLOWEST} or {@link #AVERAGE}
 */
public record Row(Measurement measurement, String mcaSet, String datatype, String statistic) {
    public static final String SLOWEST = "max";

    /**
     * The start of a placeholder, such as "...1", that mca_set holds in place of a value that may be a password. Each
     * import numbers its placeholders from 1, so those of two imports cannot be compared.
     */
    static final String HIDDEN = "...";

    public static final String AVERAGE = "avg";

    static final List<String> COLUMNS = List.of(
            "collective",
            "ranks",
            "bytes",
            "algorithm",
            "usec",
            "ppn",
            "launch",
            "segsize",
            "fanout",
            "radix",
            "max_requests",
            "mca_set",
            "datatype",
            "status",
            "statistic");

    private static final MathContext DIGITS = new MathContext(10);
    private static final String FORMULA_STARTS = "=+@-\t\r";
    private static final CsvFactory CSV = CsvFactory.builder()
            .enable(CsvGenerator.Feature.STRICT_CHECK_FOR_QUOTING)
            .build();

    public static final String HEADER = line(COLUMNS);

    /** The row as a line of CSV, with its line break. */
    public String csv() {
        Collective collective = measurement.series().collective();
        Shape shape = measurement.series().shape();
        Choice choice = measurement.choice();
        return line(List.of(
                collective,
                shape.ranks(),
                measurement.bytes(),
                Catalog.label(collective, choice.algorithm()),
                measurement.status() == Status.OK ? time(measurement.usec()) : "",
                shape.ppn() == 0 ? "" : shape.ppn(),
                measurement.launch(),
                choice.segsize(),
                choice.fanout(),
                choice.radix(),
                choice.maxRequests(),
                text(mcaSet),
                text(datatype),
                measurement.status(),
                text(statistic)));
    }

    private static String line(List<?> cells) {
        Writer line = new StringBuilderWriter(128);
        try (CsvGenerator csv = CSV.createGenerator(line)) {
            csv.writeStartArray();
            for (Object cell : cells) {
                String text = cell.toString();
                // A spreadsheet may also split a cell at a semicolon or a tab, and then run what follows as a formula.
                boolean splits = text.indexOf(';') >= 0 || text.indexOf('\t') >= 0;
                if (splits) {
                    csv.enable(CsvGenerator.Feature.ALWAYS_QUOTE_STRINGS);
                }
                csv.writeString(text);
                if (splits) {
                    csv.disable(CsvGenerator.Feature.ALWAYS_QUOTE_STRINGS);
                }
            }
            csv.writeEndArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return line.toString();
    }

    private static String time(double usec) {
        return BigDecimal.valueOf(usec).round(DIGITS).stripTrailingZeros().toPlainString();
    }

    /** Puts an apostrophe before a text that starts like a formula, which a spreadsheet would otherwise run. */
    private static String text(String value) {
        return !value.isEmpty() && FORMULA_STARTS.indexOf(value.charAt(0)) >= 0 ? "'" + value : value;
    }
}
