package colltune.tune;

import colltune.algorithms.Datatype;
import colltune.algorithms.Owner;
import colltune.importer.Averages;
import colltune.importer.CsvReader;
import colltune.importer.Pool;
import colltune.importer.Row;
import colltune.model.Failure;
import colltune.model.Journal;
import colltune.model.Measurement;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.store.JournalFiles;
import colltune.store.RunFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The times that {@code colltune fit} has read from its run folders and CSV files, pooled in one journal. The rules are
 * fitted to that journal, and the other fields serve the fit's warnings and say which jobs may get its sets. Reading
 * also copies the rows to a file, which becomes the measurements.csv of the fit's folder.
 *
 * @param styles the times from the runs' comparisons.csv: those that verified rules in all calling styles, and those of
 *     small jobs that were timed again in launches of their own
 * @param inTables the shapes that came from CSV files, and not from run folders
 * @param averaged the series whose times are misleading averages over the ranks. Only their default's times were taken
 * @param notes what the user should know of the input
 */
public record FitInput(
        Journal journal, List<Observation> styles, Set<Shape> inTables, Set<Series> averaged, List<String> notes) {
    /**
     * Which inputs and rows to read.
     *
     * @param mcaSet selects the rows of one MCA set
     * @param type the datatype of the rows that name none
     */
    public record Selection(List<Path> paths, Optional<String> mcaSet, Datatype type, boolean trustAverages) {}

    /**
     * Returns this input with {@link StandIns} for the series that have no times of the default.
     *
     * @param copy the file to which {@link #read} wrote the rows
     */
    FitInput withStandIns(Path copy, Platform platform, Function<Series, Owner> owner) throws IOException {
        StandIns standIns = StandIns.of(journal, platform, owner);
        if (standIns.series().isEmpty()) {
            return this;
        }
        Journal relabelled = standIns.read(copy);
        styles.forEach(each -> relabelled.add(each, Datatype.INT));
        return new FitInput(
                relabelled,
                styles,
                inTables,
                averaged,
                Stream.concat(Stream.of(standIns.note()), notes.stream()).toList());
    }

    /** Reads the inputs, and also writes the rows that it takes to the file {@code copy}. */
    static FitInput read(Selection selection, Path copy) throws IOException {
        List<Observation> styles = new ArrayList<>();
        Set<Shape> inTables = new HashSet<>();
        List<String> notes = new ArrayList<>();
        try (Writer out = Files.newBufferedWriter(copy)) {
            out.write(Row.HEADER);
            Set<Series> broken = new HashSet<>();
            Set<Shape> shapes = new HashSet<>();
            Pool pool = new Pool(selection.type(), row -> {
                Measurement m = row.measurement();
                shapes.add(m.series().shape());
                if (m.choice().isDefault() && m.status().disqualifies() && broken.add(m.series())) {
                    notes.add(m.series() + ": the default itself " + m.status().pastTense() + " at "
                            + Texts.size(m.bytes()) + ".");
                }
                try {
                    out.write(row.csv());
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            selection.mcaSet().ifPresent(pool::select);
            if (!selection.trustAverages()) {
                pool.distrustAverages();
            }
            for (Path input : selection.paths()) {
                shapes.clear();
                CsvReader.LeftOut ignored =
                        pool.add(Files.isDirectory(input) ? input.resolve(RunFolder.MEASUREMENTS) : input);
                if (!Files.isDirectory(input)) {
                    inTables.addAll(shapes);
                }
                // These launches get new numbers. That is safe, because a launch in another calling style is never
                // compared with a launch of plain calls.
                int firstLaunch = pool.journal().nextLaunch();
                for (Observation o : Files.isDirectory(input) ? JournalFiles.read(input) : List.<Observation>of()) {
                    if (o.informsFits()) {
                        styles.add(o.inLaunch(firstLaunch + o.launch()));
                        pool.journal().add(styles.getLast(), selection.type());
                    }
                }
                ignored.rows()
                        .forEach((why, count) ->
                                notes.add("Left out " + Texts.count(count, "row") + " of " + input + " " + why + "."));
                if (!ignored.columns().isEmpty()) {
                    notes.add("Ignored these columns of " + input
                            + ", so rows that differ only in them count as repeats: " + Texts.list(ignored.columns())
                            + ".");
                }
            }
            if (pool.journal().series().isEmpty() && !pool.otherSets().isEmpty()) {
                throw Failure.usage(
                        "no row has the mca_set '" + selection.mcaSet().orElse("") + "'. There are: "
                                + Texts.list(pool.otherSets().stream()
                                        .limit(10)
                                        .map(set -> "'" + set + "'")
                                        .toList()));
            }
            if (pool.journal().series().isEmpty() && pool.averaged().isEmpty() && !notes.isEmpty()) {
                throw Failure.usage("the input has no measurements. " + notes.getFirst());
            }
            if (!pool.averaged().isEmpty()) {
                notes.addFirst(
                        Averages.advice(pool.averaged().stream()
                                        .map(Series::collective)
                                        .distinct()
                                        .toList())
                                + (selection.trustAverages()
                                        ? " With --trust-averages they were fitted all the same, so the slowest rank may lose by their rules."
                                        : " They get no rules, and only the default's times are shown. --trust-averages fits them all the same."));
            }
            return new FitInput(
                    pool.journal(), styles, inTables, selection.trustAverages() ? Set.of() : pool.averaged(), notes);
        }
    }
}
