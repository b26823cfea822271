package colltune.site;

import colltune.rules.Hardware;
import colltune.store.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The hardware of a night. Nights of different kinds never judge each other's rules. An empty part is not known, and goes with any.
 *
 * @param span whether the night has one host or several. A rule that was measured on one host can slow a job on several down
 */
record HardwareKind(Hardware hardware, String span) {
    /** The folder of a site that holds a further site for each other kind. */
    static final String FOLDER = "partitions";

    static String span(int hosts) {
        return hosts == 1 ? "one host" : "several hosts";
    }

    /** All that is known before a night has looked at its hosts. */
    static HardwareKind in(String partition) {
        return new HardwareKind(new Hardware(partition, "", ""), "");
    }

    String partition() {
        return hardware.partition();
    }

    private boolean goesWith(HardwareKind other) {
        return hardware.differences(other.hardware).isEmpty()
                && (span.isEmpty() || other.span.isEmpty() || span.equals(other.span));
    }

    /** With the other's parts where this has none. */
    HardwareKind completedBy(HardwareKind other) {
        return new HardwareKind(hardware.completedBy(other.hardware), span.isEmpty() ? other.span : span);
    }

    /** Whether a site is new or of this kind. */
    boolean belongsIn(Path folder) throws IOException {
        return !Site.exists(folder)
                || Site.read(folder)
                        .described()
                        .filter(release -> !goesWith(release.kind()))
                        .isEmpty();
    }

    /** The site of this kind, if there is one. Hosts that have lost their adapters look like new hardware, so else it is the one that they had. */
    Optional<Path> existingSiteIn(Path root) throws IOException {
        HardwareKind onAnyNetwork = new HardwareKind(new Hardware(partition(), hardware.processor(), ""), span);
        return Stream.of(siteIn(root), onAnyNetwork.siteIn(root))
                .filter(Site::exists)
                .findFirst();
    }

    /** The site for this kind: the given one if it is new or of this kind, or else one below it, which may be new. */
    Path siteIn(Path root) throws IOException {
        for (Path folder : Stream.concat(
                        Stream.of(root),
                        Disk.list(root.resolve(FOLDER)).stream().filter(Site::exists))
                .toList()) {
            if (belongsIn(folder)) {
                return folder;
            }
        }
        String name =
                partition().isEmpty() ? span.replace(' ', '-') : partition().replaceAll("[^\\w-]", "_");
        return IntStream.iterate(1, n -> n + 1)
                .mapToObj(n -> root.resolve(FOLDER).resolve(n == 1 ? name : name + "-" + n))
                .filter(folder -> !Site.exists(folder))
                .findFirst()
                .orElseThrow();
    }
}
