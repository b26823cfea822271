package colltune.site;

import colltune.rules.Hardware;
import colltune.store.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The hardware of a night. Nights of different kinds never judge each other's rules. An empty part is not known, and goes with any.
 *
 * @param span whether the night has one host or several. A rule that was measured on one host can slow a job on several down
 */
record Kind(Hardware hardware, String span) {
    /** The folder of a site that holds a further site for each other kind. */
    static final String FOLDER = "partitions";

    static String span(int hosts) {
        return hosts == 1 ? "one host" : "several hosts";
    }

    /** All that is known before a night has looked at its hosts. */
    static Kind in(String partition) {
        return new Kind(new Hardware(partition, "", ""), "");
    }

    String partition() {
        return hardware.partition();
    }

    boolean goesWith(Kind other) {
        return goes(partition(), other.partition())
                && goes(hardware.processor(), other.hardware.processor())
                && goes(hardware.network(), other.hardware.network())
                && goes(span, other.span);
    }

    private static boolean goes(String one, String other) {
        return one.isEmpty() || other.isEmpty() || one.equals(other);
    }

    /** With the other's parts where this has none. */
    Kind completedBy(Kind other) {
        return new Kind(
                new Hardware(
                        or(partition(), other.partition()),
                        or(hardware.processor(), other.hardware.processor()),
                        or(hardware.network(), other.hardware.network())),
                or(span, other.span));
    }

    private static String or(String own, String other) {
        return own.isEmpty() ? other : own;
    }

    /** The site for this kind: the given one if it is new or of this kind, or else one below it, which may be new. */
    Path siteIn(Path root) throws IOException {
        for (Path folder : Stream.concat(
                        Stream.of(root),
                        Disk.list(root.resolve(FOLDER)).stream().filter(Site::exists))
                .toList()) {
            if (!Site.exists(folder)
                    || Site.read(folder)
                            .described()
                            .filter(release -> !goesWith(release.kind()))
                            .isEmpty()) {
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
