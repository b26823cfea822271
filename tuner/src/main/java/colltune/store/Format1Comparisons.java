package colltune.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import colltune.algorithms.Collective;
import colltune.model.Candidate;
import colltune.model.Failure;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads the comparisons.csv of format 1, an older format of run folders, in which a row held a trial's name and one
 * time for each side. Only {@code --resume} of such a run reads the rows, to rewrite the file in the current format.
 * {@code fit} and {@code report} only recognise the file, and skip it.
 */
final class Format1Comparisons {
    private static final String HEADER = "trial,baseline_usec,challenger_usec";

    /**
     * Matches a trial's name, such as {@code verify-1f 8/2 allreduce/used 4096} or {@code screen-2a 2/0 ping-1 8}: the
     * purpose, ranks/ppn, the call and the bytes.
     */
    private static final Pattern TRIAL = Pattern.compile("(\\S+) (\\d+)/(\\d+) (?:ping-(\\d+)|(\\w+)(/used)?) (\\d+)");

    private Format1Comparisons() {}

    static boolean isOne(Path file) throws IOException {
        if (!Files.exists(file)) {
            return false;
        }
        try (Stream<String> lines = Files.lines(file, ISO_8859_1)) {
            return lines.findFirst().filter(HEADER::equals).isPresent();
        }
    }

    /**
     * Returns two observations for each row. A row does not say whether its two times came from one launch, so each
     * time gets a new launch number, counting from {@code firstLaunch}.
     */
    static List<Observation> read(Path file, int firstLaunch) throws IOException {
        List<Observation> observations = new ArrayList<>();
        try (MappingIterator<List<String>> rows = new CsvMapper()
                .readerForListOf(String.class)
                .with(CsvParser.Feature.WRAP_AS_ARRAY)
                .readValues(JournalFiles.wholeLines(file))) {
            for (List<String> row : rows.readAll().stream().skip(1).toList()) {
                Matcher trial = TRIAL.matcher(row.getFirst());
                if (row.size() != 3
                        || !trial.matches()
                        || !row.stream().skip(1).allMatch(time -> time.matches("Infinity|\\d+\\.\\d+(E-?\\d+)?"))) {
                    throw Failure.usage(file + " is damaged at: " + String.join(",", row));
                }
                for (Candidate candidate : List.of(Candidate.DEFAULT, Candidate.LOADED)) {
                    double usec = Double.parseDouble(row.get(candidate.equals(Candidate.DEFAULT) ? 1 : 2));
                    observations.add(new Observation(
                            trial.group(1),
                            point(trial),
                            candidate,
                            firstLaunch + observations.size(),
                            Double.isFinite(usec) ? Status.OK : Status.FAILED,
                            usec));
                }
            }
        }
        return observations;
    }

    /**
     * Returns the call that a trial's name stands for. {@code /used} is the calling style with a used heap.
     * {@code ping-1} is a ping-pong between ranks 0 and 1, and any other {@code ping-N} one between rank 0 and the last
     * rank.
     */
    private static Point point(Matcher trial) {
        Shape shape = new Shape(Integer.parseInt(trial.group(2)), Integer.parseInt(trial.group(3)));
        long bytes = Long.parseLong(trial.group(7));
        return trial.group(4) != null
                ? Point.pingPong(shape, !trial.group(4).equals("1"), bytes)
                : Point.of(
                        new Series(Collective.parse(trial.group(5)), shape),
                        trial.group(6) == null ? Style.PLAIN : Style.USED_HEAP,
                        bytes);
    }
}
