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

/** Produces the content of every file in a set's folder: the text files, rules.json and the guard's library. */
public final class SetFiles {
    private SetFiles() {}

    /** All files of a run's or a release's sets, by their relative paths. {@code partitions} is as in {@link Offers#files}. */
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
