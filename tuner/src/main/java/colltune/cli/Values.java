package colltune.cli;

import colltune.algorithms.Assumption;
import colltune.algorithms.Datatype;
import colltune.algorithms.Sizes;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.rules.LaunchLine;
import colltune.rules.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses and checks the option values that several commands share, such as message sizes, ranges of sizes and
 * durations. {@link Main} gives the parsers of those three to Picocli, which reports their {@link
 * IllegalArgumentException} as a wrong option. The commands call the other methods when they run, and a wrong value
 * then throws a usage {@link Failure}.
 */
final class Values {
    /** Such as 90s, 20 min or 1.5h. A bare number is seconds. */
    private static final Pattern DURATION = Pattern.compile("(\\d{1,7}(?:\\.\\d{1,3})?) ?(s|sec|m|min|h|)");

    /** Slurm's form, such as 01:30:00, or 1-12:00:00 for a day and a half. */
    private static final Pattern CLOCK = Pattern.compile("(?:(?<days>\\d{1,3})-)?(\\d{1,4}):([0-5]\\d):([0-5]\\d)");

    private Values() {}

    /** A size in bytes. */
    record Size(long bytes) {
        static Size parse(String text) {
            return new Size(Sizes.parse(text));
        }

        long of(Datatype type) {
            if (bytes % type.bytes() != 0) {
                throw Failure.usage(bytes + " bytes is not a whole number of " + type + " elements, which have "
                        + type.bytes() + " bytes");
            }
            return bytes;
        }
    }

    /** A range of sizes, or one size. */
    record Span(long min, long max) {
        static Span parse(String text) {
            String[] ends = text.split(":", -1);
            Span span = new Span(Sizes.parse(ends[0]), Sizes.parse(ends[ends.length - 1]));
            if (ends.length > 2 || span.min > span.max || span.max == 0) {
                throw new IllegalArgumentException(
                        "'" + text + "' is not a range from a smaller to a larger size, such as 4:16M");
            }
            return span;
        }

        /** The message sizes to time, with both ends moved inwards to whole elements: 1:10 becomes 4:8 for int. */
        Grid of(Datatype type) {
            long first = Math.max(1, Math.ceilDiv(min, type.bytes())) * type.bytes();
            long last = max / type.bytes() * type.bytes();
            if (first > last) {
                throw Failure.usage("--sizes holds no whole number of " + type + " elements, which have " + type.bytes()
                        + " bytes");
            }
            return new Grid(first, last, measurable(type));
        }
    }

    /** The default for --out, colltune-DATE-TIME, with the time in UTC. */
    static Path newFolder() {
        return Path.of("colltune-"
                + DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT)
                        .format(LocalDateTime.now(ZoneOffset.UTC)));
    }

    /**
     * The paths with each file only once. Overlapping globs easily name a file twice, which would count its launches
     * twice.
     */
    static List<Path> distinct(List<Path> paths) throws IOException {
        Map<Path, Path> byRealPath = new LinkedHashMap<>();
        for (Path path : paths) {
            byRealPath.putIfAbsent(
                    Files.isRegularFile(path) || Files.isDirectory(path) ? path.toRealPath() : path, path);
        }
        return List.copyOf(byRealPath.values());
    }

    /** Parses the value of --command. */
    static LaunchLine launchLine(String text) {
        // This call rejects a quote that is never closed. LaunchLine reads past such a quote, as it must in scripts,
        // but in a command the quote is a typing mistake.
        var _ = Shell.split(text);
        return LaunchLine.parse(text)
                .filter(line -> !line.program().isEmpty())
                .orElseThrow(
                        () -> Failure.usage(
                                "--command must hold an mpirun, mpiexec or srun command line, with a program after its options"));
    }

    static Datatype measurable(Datatype type) {
        if (!type.measurable()) {
            throw Failure.usage("--datatype " + type + " cannot be measured: use int, long, float or double");
        }
        return type;
    }

    static Duration duration(String given) {
        String text = given.strip().toLowerCase(Locale.ROOT);
        Matcher clock = CLOCK.matcher(text);
        Matcher plain = DURATION.matcher(text);
        double seconds = 0;
        if (clock.matches()) {
            double hours = 24.0 * Integer.parseInt(Objects.requireNonNullElse(clock.group("days"), "0"))
                    + Integer.parseInt(clock.group(2));
            seconds = 3600 * hours + 60 * Integer.parseInt(clock.group(3)) + Integer.parseInt(clock.group(4));
        } else if (plain.matches()) {
            seconds = Double.parseDouble(plain.group(1))
                    * (plain.group(2).startsWith("h") ? 3600 : plain.group(2).startsWith("m") ? 60 : 1);
        }
        if (seconds <= 0) {
            throw new IllegalArgumentException(
                    "'" + given + "' is not a time above 0, such as 90s, 20m, 2h or 01:30:00");
        }
        return Duration.ofMillis(Math.round(seconds * 1000));
    }

    /**
     * What the top-level set of rules may assume, from --assume. "commutative" is refused, because rules that reorder a
     * reduction always go to the folder commutative/ instead.
     */
    static Set<Assumption> forTopLevel(List<Assumption> assumed) {
        if (assumed.contains(Assumption.COMMUTATIVE)) {
            throw Failure.usage(
                    "--assume commutative is not needed: those rules are always written, to commutative/, and never to the top-level set");
        }
        return new TreeSet<>(assumed);
    }
}
