package colltune.store;

import colltune.algorithms.Owner;
import colltune.algorithms.Version;
import colltune.launch.Secrets;
import colltune.model.Layout;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Hardware;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * How a run was made: run.json. A run writes the file before it measures, and again at its end. {@code --resume} reads
 * it to refuse a changed installation, hardware or settings, and {@code fit} to refuse runs whose times cannot be
 * pooled. {@code report} and {@code export} learn from it what the run's sets are for. A site uses
 * {@link #installationChanges} to tell whether a release's rules still apply.
 *
 * @param colltune the version of colltune that began the run
 * @param installation the facts of Open MPI that must not change while a run is resumed or its rules are deployed
 * @param hardware the hardware of the run's hosts, which must not change either when the run is resumed
 * @param shapes the rank counts and layouts that were measured. At the run's end they include the smaller communicators
 *     inside the jobs, such as han's leaders
 * @param underHan the shapes that han serves
 * @param uneven the shapes under han whose hosts have different numbers of ranks
 * @param settings the options that decide what is measured, and how the ranks are launched
 */
public record RunInfo(
        int format,
        String colltune,
        String created,
        String openMpi,
        Map<String, String> installation,
        @JsonSetter(nulls = Nulls.SET) Hardware hardware,
        List<String> hosts,
        List<Shape> shapes,
        List<Shape> underHan,
        List<Shape> uneven,
        Map<String, String> settings,
        long seed) {

    /** The key of the setting that lists the collectives which are measured up to larger sizes than the others. */
    public static final String LARGER_SIZES = "larger sizes";

    /** A stored run may lack its hardware. */
    public RunInfo {
        hardware = Objects.requireNonNullElse(hardware, Hardware.UNKNOWN);
    }

    /** The version of this program. */
    public static String release() {
        return Objects.requireNonNullElse(RunInfo.class.getPackage().getImplementationVersion(), "unreleased");
    }

    public static String now() {
        return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    }

    /**
     * Lists the {@link #differences} between the facts of two installations. A fact that only one of them has recorded
     * is no change.
     */
    public static List<String> installationChanges(Map<String, String> stored, Map<String, String> current) {
        Map<String, String> before = new LinkedHashMap<>(stored);
        Map<String, String> after = new LinkedHashMap<>(current);
        before.keySet()
                .removeIf(key -> stored.getOrDefault(key, "").isEmpty()
                        || current.getOrDefault(key, "").isEmpty());
        after.keySet().retainAll(before.keySet());
        return differences(before, after);
    }

    /** Names each entry that differs, as "key was X and is now Y". Values that are hidden are not compared. */
    public static List<String> differences(Map<String, String> stored, Map<String, String> current) {
        Map<String, String> before = Secrets.settings(stored);
        Map<String, String> after = Secrets.settings(current);
        if (!Objects.equals(before.get("mca"), stored.get("mca"))) {
            // An older file stored secret values, and masking has dropped those parameters whole. So drop them from the
            // current settings too, and do not compare their names.
            after.computeIfPresent("mca", (_, text) -> Secrets.openParameters(text));
        }
        return Stream.concat(before.keySet().stream(), after.keySet().stream())
                .distinct()
                .filter(key -> !before.getOrDefault(key, "").equals(after.getOrDefault(key, "")))
                .map(key -> key + " was '" + before.getOrDefault(key, "") + "' and is now '"
                        + after.getOrDefault(key, "") + "'")
                .toList();
    }

    /**
     * Returns a copy with these shapes. {@code hanServes} gives a shape's layout if han serves the shape, and else
     * empty.
     */
    public RunInfo withShapes(List<Shape> all, Function<Shape, Optional<Layout>> hanServes) {
        return new RunInfo(
                format,
                colltune,
                created,
                openMpi,
                installation,
                hardware,
                hosts,
                all,
                all.stream().filter(shape -> hanServes.apply(shape).isPresent()).toList(),
                all.stream()
                        .filter(shape -> hanServes
                                .apply(shape)
                                .filter(layout -> !layout.even())
                                .isPresent())
                        .toList(),
                settings,
                seed);
    }

    /**
     * Returns the list of rules in which a series' calls are looked up: han's, or one of tuned's. If any shape of the
     * run has no stated layout, each rule of tuned must suit all layouts, so the answer is tuned's general list.
     */
    public Owner owner(Series series) {
        Version version = Version.parse(openMpi);
        Shape shape = series.shape();
        if (underHan.contains(shape) && series.collective().isTakenByHan(version, !uneven.contains(shape))) {
            return Owner.HAN;
        }
        return shapes.stream().allMatch(each -> each.ppn() > 0)
                ? Owner.of(version, series.collective(), shape.stated().hosts())
                : Owner.TUNED;
    }
}
