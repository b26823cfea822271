package colltune.importer;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Parameter;
import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import java.io.IOException;
import java.io.LineNumberReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns OSU and IMB output into rows of our CSV. */
public final class BenchmarkImport {
    private static final long MAX_FILE_BYTES = 256 << 20;
    /** What mpirun --tag-output and srun --label put before each line. */
    private static final Pattern TAG = Pattern.compile("^\\s*+(\\[\\d++,\\d++\\]<stdout>:|\\d++: )");

    private final Origin given;
    private final Optional<NamePattern> pattern;
    private final Optional<Datatype> only;
    private final Consumer<String> notes;
    private final List<Run> runs = new ArrayList<>();

    private record Run(Series series, Choice choice, Section section) {}

    /**
     * @param given what the user says. It beats a file's name, and fills in what the file itself leaves open
     * @param only the datatype to take from files that have several
     */
    public BenchmarkImport(
            Origin given, Optional<NamePattern> pattern, Optional<Datatype> only, Consumer<String> notes) {
        this.given = given;
        this.pattern = pattern;
        this.only = only;
        this.notes = notes;
    }

    public void add(Path file) throws IOException {
        Section.Found found = parse(file);
        List<Section> sections = found.sections.stream()
                .filter(section -> !section.lines().isEmpty() && only.orElse(section.type()) == section.type())
                .toList();
        String skipped = String.join(", ", found.skipped);
        if (sections.isEmpty()) {
            throw Failure.usage(file
                    + (found.sections.isEmpty() && skipped.isEmpty()
                            ? " holds no OSU or IMB results"
                            : " has no times of a blocking collective"
                                    + only.map(type -> " in " + type).orElse("")
                                    + (skipped.isEmpty() ? "" : ". It holds " + skipped)));
        }
        if (!skipped.isEmpty()) {
            notes.accept(file + ": skipped " + skipped);
        }
        Optional<Origin> named = pattern.orElse(NamePattern.INCUMBENT).read(file);
        if (pattern.isPresent() && named.isEmpty()) {
            throw Failure.usage(file + " does not match --pattern " + pattern.get());
        }
        Origin outer = given.or(named.orElse(Origin.UNKNOWN));
        boolean severalCounts = sections.stream()
                        .map(section -> section.origin().ranks())
                        .filter(ranks -> ranks > 0)
                        .distinct()
                        .count()
                > 1;
        int before = runs.size();
        for (Section section : sections) {
            int stated = section.origin().ranks();
            if (stated > 0 && outer.ranks() > 0 && stated != outer.ranks() && !severalCounts) {
                throw Failure.usage(file + " says that it ran on " + stated + " ranks, not " + outer.ranks()
                        + (given.ranks() > 0 ? " as --ranks says" : " as its name says"));
            }
            // In a file with several rank counts, a given one selects.
            if (stated != 1 && (stated == 0 || outer.ranks() == 0 || stated == outer.ranks())) {
                Origin own = section.origin();
                if (!own.algorithm().isEmpty()
                        && !outer.algorithm().isEmpty()
                        && !run(file, section, own.or(outer)).equals(run(file, section, outer.or(own)))) {
                    notes.accept(file + ": a launch line forces algorithm " + own.algorithm()
                            + ", so that run is not taken as " + outer.algorithm());
                }
                runs.add(run(file, section, own.or(outer)));
            }
        }
        if (runs.size() == before) {
            throw Failure.usage(
                    file + " has no results for " + (outer.ranks() > 0 ? outer.ranks() : "2 or more") + " ranks");
        }
    }

    private static Section.Found parse(Path file) throws IOException {
        Section.Found found = new Section.Found();
        OsuParser osu = new OsuParser(found);
        ImbParser imb = new ImbParser(found);
        String command = "";
        try (LineNumberReader lines = TextFile.lines(file, MAX_FILE_BYTES)) {
            for (String raw = lines.readLine(); raw != null; raw = lines.readLine()) {
                String line = TAG.matcher(raw).replaceFirst("").strip();

                try {
                    if (Origin.isCommand(line)) {
                        command = line;
                        osu.stop();
                    } else if (osu.title(line, command)) {
                        command = "";
                        imb.stop();
                    } else if (imb.title(line, command)) {
                        osu.stop();
                    } else {
                        osu.accept(line);
                        imb.accept(line);
                    }
                } catch (IllegalArgumentException e) {
                    throw Failure.usage(file + ":" + lines.getLineNumber() + ": " + e.getMessage());
                }
            }
        }
        return found;
    }

    private static Run run(Path file, Section section, Origin origin) {
        List<String> missing = Stream.of(
                        origin.ranks() == 0 ? "--ranks" : "", origin.algorithm().isEmpty() ? "--algorithm" : "")
                .filter(name -> !name.isEmpty())
                .toList();
        if (!missing.isEmpty()) {
            throw Failure.usage(file + " does not say "
                    + String.join(" or ", missing)
                            .replace("--ranks", "how many ranks ran")
                            .replace("--algorithm", "which algorithm ran")
                    + ". Give " + String.join(" and ", missing)
                    + (missing.contains("--algorithm") ? " ('default' if none was forced)" : "")
                    + ", or a --pattern for its name");
        }
        if (origin.ranks() < 2) {
            throw Failure.usage(file + ": a collective needs 2 ranks or more, not " + origin.ranks());
        }
        Collective collective = section.collective();
        try {
            Choice choice = Catalog.find(collective, Catalog.parse(collective, origin.algorithm()))
                    .map(Algorithm::forced)
                    .orElse(Choice.DEFAULT);
            for (Parameter parameter : Catalog.parameters(collective, choice)) {
                int value = parameter == Parameter.SEGSIZE
                        ? origin.segsize()
                        : parameter == Parameter.FANOUT ? origin.fanout() : 0;
                choice = value > 0 ? choice.with(parameter, value) : choice;
            }
            return new Run(new Series(collective, new Shape(origin.ranks(), origin.ppn())), choice, section);
        } catch (IllegalArgumentException e) {
            throw Failure.usage(file + ": " + e.getMessage());
        }
    }

    /** A series gets the slowest rank's times only if all its runs have them. */
    public List<Row> rows() {
        Map<Series, Set<Boolean>> hasSlowest = new TreeMap<>();
        runs.forEach(run -> run.section().lines().stream()
                .filter(line -> line.status() == Status.OK)
                .forEach(line -> hasSlowest
                        .computeIfAbsent(run.series(), _ -> new HashSet<>())
                        .add(!Double.isNaN(line.slowest()))));
        hasSlowest.forEach((series, kinds) -> {
            if (kinds.size() > 1) {
                notes.accept(series + ": some files lack the slowest rank's time, so all use the average");
            }
        });
        List<Row> rows = new ArrayList<>();
        // Times with one launch number are compared as a pair, so each run has its own.
        for (int launch = 0; launch < runs.size(); launch++) {
            Run run = runs.get(launch);
            Section section = run.section();
            boolean slowest = !hasSlowest.getOrDefault(run.series(), Set.of()).contains(false);
            int width = section.type().bytes();
            for (Section.Line line : section.lines()) {
                long bytes = section.totals()
                        ? line.bytes() / width / run.series().shape().ranks() * width
                        : line.bytes();
                double usec = slowest ? line.slowest() : line.average();
                // An empty message returns before any algorithm is chosen.
                if ((bytes > 0 || section.collective().has(Collective.Trait.NO_DATA))
                        && (line.status() != Status.OK || usec > 0)) {
                    rows.add(new Row(
                            new Measurement(run.series(), bytes, run.choice(), launch, line.status(), usec),
                            "",
                            section.type().toString(),
                            slowest ? Row.SLOWEST : Row.AVERAGE));
                }
            }
        }
        return rows;
    }
}
