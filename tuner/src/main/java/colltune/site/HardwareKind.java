package colltune.site;

import colltune.rules.Hardware;
import colltune.store.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The kind of hardware that a night runs on: the partition, processor and RDMA adapters, and one host or several. The
 * kind decides which site a night works on and records its failure in. Each kind has a separate site, so nights of
 * different kinds never judge each other's rules.
 *
 * <p>The folder given as {@code --site} serves the kind of its first night. Every other kind gets a "further site"
 * below that folder, such as {@code partitions/fat}. A field that is empty is not known, and matches any value.
 *
 * @param span "one host" or "several hosts". A rule that was measured on one host can slow down a job on several
 */
record HardwareKind(Hardware hardware, String span) {
    /** The subfolder of a site that holds the further sites, one for each other kind of hardware. */
    static final String FOLDER = "partitions";

    static String span(int hosts) {
        return hosts == 1 ? "one host" : "several hosts";
    }

    /** Returns a kind of which only the partition is known, as it is before a night has looked at its hosts. */
    static HardwareKind in(String partition) {
        return new HardwareKind(new Hardware(partition, "", ""), "");
    }

    String partition() {
        return hardware.partition();
    }

    private boolean matches(HardwareKind other) {
        return hardware.differences(other.hardware).isEmpty()
                && (span.isEmpty() || other.span.isEmpty() || span.equals(other.span));
    }

    /** Returns this kind with its unknown fields filled in from {@code other}. */
    HardwareKind completedBy(HardwareKind other) {
        return new HardwareKind(hardware.completedBy(other.hardware), span.isEmpty() ? other.span : span);
    }

    /** Whether a night of this kind may use the folder: it is no site yet, or its site serves this kind. */
    boolean belongsIn(Path folder) throws IOException {
        return !Site.exists(folder)
                || Site.read(folder)
                        .lastReadableRelease()
                        .filter(release -> !matches(release.kind()))
                        .isEmpty();
    }

    /**
     * Returns the existing site for this kind, or else a site that differs from this kind only in its RDMA adapters.
     * Hosts that have lost their adapters look like new hardware, but their failure belongs in the site that they had
     * before.
     */
    Optional<Path> existingSiteIn(Path root) throws IOException {
        HardwareKind onAnyNetwork = new HardwareKind(new Hardware(partition(), hardware.processor(), ""), span);
        return Stream.of(siteIn(root), onAnyNetwork.siteIn(root))
                .filter(Site::exists)
                .findFirst();
    }

    /**
     * Returns the site folder for this kind: {@code root} if it is new or serves this kind, and otherwise a folder
     * under {@code root/partitions}, which may not exist yet.
     */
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
