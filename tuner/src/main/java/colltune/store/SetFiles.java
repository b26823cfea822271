package colltune.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.algorithms.Version;
import colltune.launch.Libraries;
import colltune.rules.Guard;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** The bytes of the files that make up sets. */
public final class SetFiles {
    private SetFiles() {}

    /** The texts by their relative paths, with the guard's library beside each guard.conf. */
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
