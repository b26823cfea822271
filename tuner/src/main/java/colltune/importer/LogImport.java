package colltune.importer;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Texts;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Turns the tables that {@link BenchmarkLog} found in one log of the OSU or IMB benchmarks into rows of colltune's CSV,
 * for {@code import}, {@code compare} and {@code investigate}. It takes the tables that the user's options select, and
 * asks {@link LoggedRun} which layout and algorithm each table measured. Each table counts as a separate launch. If no
 * table can be used, the command fails with the reason.
 */
final class LogImport {
    /** The most skipped benchmarks that a message lists. */
    private static final int MOST_NAMED = 6;

    private final Path file;
    private final ImportOptions options;
    private final Consumer<String> notes;

    /** Gives the text to store in place of a setting's value that may be a password. */
    private final UnaryOperator<String> placeholder;

    private final List<ImportedTime> rows = new ArrayList<>();
    private final Map<String, Integer> tablesWithoutLaunch = new LinkedHashMap<>();

    /** Counts the tables that measure the same thing: one series, algorithm, set of settings and datatype. */
    private final Map<String, Integer> tables = new HashMap<>();

    private int launches;

    LogImport(Path file, ImportOptions options, Consumer<String> notes, UnaryOperator<String> placeholder) {
        this.file = file;
        this.options = options;
        this.notes = notes;
        this.placeholder = placeholder;
    }

    List<ImportedTime> read(Section.Found found) {
        for (Section section : found.sections) {
            String other = section.library().describe(section.launch());
            if (!other.isEmpty() && options.orDefault()) {
                notes.accept("it holds times of " + other + ", which are kept apart from any of Open MPI");
            } else if (!other.isEmpty()) {
                found.skip("times of " + other, "not Open MPI, so no rule can be fitted to them");
            }
        }
        List<Section> sections = found.sections.stream()
                .filter(section -> !section.lines().isEmpty()
                        && (options.orDefault() || section.library().other().isEmpty())
                        && options.type().orElse(section.type()) == section.type()
                        && options.collective().orElse(section.collective()) == section.collective())
                .toList();
        String skipped = Texts.list(found.skipped.stream().limit(MOST_NAMED).toList())
                + (found.skipped.size() > MOST_NAMED ? " and " + (found.skipped.size() - MOST_NAMED) + " more" : "");
        if (sections.isEmpty()) {
            throw Failure.usage(file + " has no times of "
                    + options.collective().map(String::valueOf).orElse("a blocking collective")
                    + options.type().map(type -> " in " + type).orElse("")
                    + (skipped.isEmpty() ? "" : " that can be read. It holds " + skipped));
        }
        if (!skipped.isEmpty()) {
            notes.accept("skipped " + skipped);
        }
        Origin given = options.about(file);
        List<LoggedRun> runs = sections.stream()
                .map(section -> new LoggedRun(section, options, notes))
                .toList();
        Set<Integer> rankCounts = new HashSet<>();
        Set<Collective> forcedCollectives = EnumSet.noneOf(Collective.class);
        for (int i = 0; i < runs.size(); i++) {
            rankCounts.add(runs.get(i).layout().ranks());
            if (runs.get(i).triesForcing()) {
                forcedCollectives.add(sections.get(i).collective());
            }
        }
        rankCounts.remove(0);
        for (int i = 0; i < runs.size(); i++) {
            int stated = runs.get(i).layout().ranks();
            if (stated > 0 && given.ranks() > 0 && stated != given.ranks() && rankCounts.size() == 1) {
                throw Failure.usage(file + " says that it ran on " + stated + " ranks, not " + given.ranks()
                        + (options.origin().ranks() > 0 ? " as --ranks says" : " as its name says"));
            }
            // In a file with several rank counts, --ranks or the file's name selects the tables to take.
            if (stated != 1 && (stated == 0 || given.ranks() == 0 || stated == given.ranks())) {
                try {
                    add(
                            sections.get(i),
                            runs.get(i),
                            given,
                            forcedCollectives.contains(sections.get(i).collective()));
                } catch (IllegalArgumentException e) {
                    throw Failure.usage(file + ": " + e.getMessage());
                }
            }
        }
        if (launches == 0) {
            throw Failure.usage(
                    file + " has no results for " + (given.ranks() > 0 ? given.ranks() : "2 or more") + " ranks");
        }
        tablesWithoutLaunch.forEach((run, count) -> {
            if (count > 1) {
                notes.accept(count + " tables of " + run
                        + " have no launch line, and are taken as repeats of one run unless they differ clearly");
            }
        });
        return rows;
    }

    /**
     * Adds the rows of one table. Where the table gives the size of the whole vector, a row gets the size of one rank's
     * block: 4096 bytes on 8 ranks become 512.
     */
    private void add(Section section, LoggedRun run, Origin given, boolean logShowsForcing) {
        Collective collective = section.collective();
        run.findings().forEach(finding -> notes.accept(finding.message()));
        Origin origin = run.origin(given, logShowsForcing);
        if (origin.algorithm().isEmpty()) {
            origin = origin.withAlgorithm(options.guessAlgorithm(file, collective, notes));
        }
        options.require(file, origin.ranks() > 0, !origin.algorithm().isEmpty());
        if (origin.ranks() < 2) {
            throw new IllegalArgumentException("a collective needs 2 ranks or more, not " + origin.ranks());
        }
        Series series = new Series(collective, new Shape(origin.ranks(), origin.ppn()));
        Choice choice = origin.choice(collective);
        String name = Catalog.describe(collective, choice);
        String set = run.mcaSet(choice, origin.ppn(), placeholder);
        // Tables that measure the same thing are numbered, so that they can be kept apart if their times differ
        // clearly. The exception is import, for tables with a launch line: they are plain repeats (table 0), since a
        // fit copes with a disturbed repeat.
        String curve = series + ", " + name + (set.isEmpty() ? "" : ", " + set) + " in " + section.type();
        boolean launched = !section.launch().launcher().isEmpty();
        if (!launched) {
            tablesWithoutLaunch.merge(curve, 1, Integer::sum);
        }
        int table = launched && !options.orDefault() ? 0 : tables.merge(curve, 1, Integer::sum);
        int elementBytes = section.type().bytes();
        for (Section.Line line : section.lines()) {
            long bytes = section.totals() ? line.bytes() / elementBytes / origin.ranks() * elementBytes : line.bytes();
            boolean timed = line.status() == Status.OK;
            if (line.status() == Status.CRASHED || line.status() == Status.ERROR) {
                bytes = collective.has(Collective.Trait.NO_DATA) ? 0 : Math.max(elementBytes, bytes);
                notes.accept(series + ": " + name + " " + line.status().pastTense()
                        + ", which is recorded at the size that would have come next, " + Texts.size(bytes));
            }
            // An empty message returns before any algorithm is chosen.
            if ((bytes > 0 || collective.has(Collective.Trait.NO_DATA)) && (!timed || line.average() > 0)) {
                rows.add(new ImportedTime(
                        new Row(
                                new Measurement(series, bytes, choice, launches, line.status(), line.average()),
                                set,
                                section.type().toString(),
                                Row.AVERAGE),
                        line.slowest(),
                        table));
            }
        }
        launches++;
    }
}
