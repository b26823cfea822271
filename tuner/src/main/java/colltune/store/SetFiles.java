package colltune.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.algorithms.Version;
import colltune.launch.Libraries;
import colltune.rules.Guard;
import colltune.rules.Offers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Produces the content of the files in a set's folder: the rules and parameter files, the scripts, rules.json and the
 * guard's library. It writes nothing. The content is written when a run ends, when a site makes a release, and when
 * rules are staged for colltune's launches. A site also compares the content with a stored release, to see whether the
 * release's files are out of date.
 */
public final class SetFiles {
    private SetFiles() {}

    /**
     * Returns all files of a run's or a release's sets, by their relative paths.
     *
     * @param folder where the files will lie. They name it by its absolute path
     * @param partitions for a release, the folder of the sites for other hardware, as in {@link Offers#files}
     */
    public static Map<String, byte[]> of(Offers offers, Path folder, Optional<Path> partitions) throws IOException {
        Map<String, String> texts = offers.files(folder, partitions);
        offers.sets()
                .forEach((name, offer) -> texts.put(
                        Path.of(name, StoredRules.FILE).toString(),
                        Json.compact(StoredRules.of(offer.set().table())) + "\n"));
        return of(texts, offers.target());
    }

    /** Returns text files as bytes by their relative paths, and adds the guard's library beside each guard.conf. */
    public static Map<String, byte[]> of(Map<String, String> texts, Version target) throws IOException {
        Map<String, byte[]> files = new LinkedHashMap<>();
        for (Map.Entry<String, String> text : texts.entrySet()) {
            Path file = Path.of(text.getKey());
            if (file.endsWith(Guard.SETTINGS)) {
                Libraries.read("guard", target.hasLargeCounts())
                        .ifPresent(library ->
                                files.put(file.resolveSibling(Guard.LIBRARY).toString(), library));
            }
            files.put(text.getKey(), text.getValue().getBytes(UTF_8));
        }
        return files;
    }
}
