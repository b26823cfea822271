package colltune.cli;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.compare.FileComparison;
import colltune.compare.FileCurves;
import colltune.importer.BenchmarkImport;
import colltune.importer.ImportOptions;
import colltune.importer.Origin;
import colltune.importer.Row;
import colltune.model.Failure;
import colltune.store.Comparison;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Reads the two benchmark logs or tables of times that {@code compare} is given in place of setups, and hands them to
 * {@link FileComparison} as sides A and B. It also settles what such files often leave open: the rank count and the
 * version of Open MPI. No rank is started.
 *
 * @param targets the versions from {@code --target}: none, one for both files, or that of A and that of B
 */
record FileSides(Path first, Path second, ImportOptions options, List<Version> targets, Console console) {
    /** A placeholder for the rank count if neither file states one. The result then names no algorithms. */
    private static final int ANY_RANKS = 2;

    /** The rows of both files, and the importer's notes for the user. */
    private record Read(List<Row> a, List<Row> b, List<String> notes) {}

    /**
     * Compares the files. {@code usual} is the version to assume where neither {@code --target} nor a file names one.
     */
    Comparison compare(Version usual) throws IOException {
        if (Files.isSameFile(first, second)) {
            throw Failure.usage("A and B are the same file");
        }
        if (targets.size() > 2) {
            throw Failure.usage("--target takes one version, or that of A and that of B");
        }
        Read read;
        boolean knowsRanks = true;
        try {
            read = read(options);
        } catch (Failure firstFailure) {
            // OSU prints no rank count. If only one file states a rank count, the other is assumed to have the same. If
            // neither does, their times can still be compared.
            OptionalInt stated = statedRanks();
            knowsRanks = stated.isPresent();
            read = withRanks(stated, firstFailure);
            if (knowsRanks) {
                read.notes()
                        .add("Only one file says that " + stated.getAsInt()
                                + " ranks ran. The other is taken to have had as many.");
            }
        }
        read.notes().forEach(console.err()::println);
        return new FileComparison(side(first, read.a(), 0, usual), side(second, read.b(), 1, usual), knowsRanks).run();
    }

    /** The rank count of the first file that can be read without assuming one. Empty if neither file can. */
    private OptionalInt statedRanks() throws IOException {
        for (Path file : List.of(first, second)) {
            BenchmarkImport importer = new BenchmarkImport(_ -> {});
            try {
                importer.add(file, options);
            } catch (Failure _) {
                continue;
            }
            int[] counts = importer.rows().stream()
                    .mapToInt(row -> row.measurement().series().shape().ranks())
                    .distinct()
                    .toArray();
            if (counts.length > 1 && options.origin().ranks() == 0) {
                throw Failure.usage(
                        file + " has several rank counts, and the other file cannot be read without one. Give --ranks");
            }
            return Arrays.stream(counts).findFirst();
        }
        return OptionalInt.empty();
    }

    /** Reads both files again with an assumed rank count. If that does not help, it throws the first failure. */
    private Read withRanks(OptionalInt ranks, Failure firstFailure) throws IOException {
        Origin given = options.origin();
        try {
            Read read = read(options.with(
                    new Origin(ranks.orElse(ANY_RANKS), given.ppn(), given.algorithm(), given.parameters())));
            // The sizes of reduce_scatter depend on the rank count, so they would be wrong with a made-up count.
            if (given.ranks() == 0
                    && (ranks.isPresent()
                            || read.a().stream()
                                    .noneMatch(row ->
                                            row.measurement().series().collective() == Collective.REDUCE_SCATTER))) {
                return read;
            }
        } catch (Failure _) {
            // Something else is wrong too, and the first message names it.
        }
        throw firstFailure;
    }

    private Read read(ImportOptions reading) throws IOException {
        List<String> notes = new ArrayList<>();
        BenchmarkImport importer = new BenchmarkImport(note -> {
            // The comparison names these differences itself.
            if (!note.startsWith(BenchmarkImport.SETTINGS_DIFFER)) {
                notes.add(note);
            }
        });
        importer.add(first, reading.target(target(0)));
        int rowsOfFirst = importer.size();
        importer.add(second, reading.target(target(1)));
        List<Row> rows = importer.rows();
        return new Read(
                FileCurves.keepUnlikeApart(rows.subList(0, rowsOfFirst), importer::source)
                        .rows(),
                FileCurves.keepUnlikeApart(rows.subList(rowsOfFirst, rows.size()), importer::source)
                        .rows(),
                notes);
    }

    private Optional<Version> target(int side) {
        return targets.isEmpty() ? Optional.empty() : Optional.of(targets.get(Math.min(side, targets.size() - 1)));
    }

    private FileComparison.Side side(Path file, List<Row> rows, int index, Version usual) {
        return new FileComparison.Side(
                file.toString(), FileCurves.of(rows), target(index).orElse(usual), targets.isEmpty());
    }
}
