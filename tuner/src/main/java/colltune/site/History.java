package colltune.site;

import colltune.store.Event;
import colltune.store.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Reads a site's history folder, which has one JSON file for each event, such as {@code 00012.json}. Nights decide from
 * the events what is due to be tuned, and {@code history}, {@code rollback}, {@code promote} and the site's page read
 * them too. A damaged file is passed over, and listed for a warning.
 *
 * <p>The files never change, so each is read once. The folder is listed anew at every call, because another process may
 * add an event, such as a rollback during a night.
 */
final class History {
    private final Path folder;

    /** The files that have been read so far, each with its event; empty for a damaged file. */
    private final SortedMap<Path, Optional<Event>> files = new ConcurrentSkipListMap<>();

    History(Path folder) {
        this.folder = folder;
    }

    /** Reads the event in a file. Empty if the file is missing or damaged. */
    static Optional<Event> read(Path file) throws IOException {
        return Json.readIfWhole(file, Event.class)
                .filter(event -> event.time().matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ"));
    }

    private SortedMap<Path, Optional<Event>> files() throws IOException {
        for (Path file : Numbering.entries(folder)) {
            if (file.toString().endsWith(".json") && !files.containsKey(file)) {
                files.put(file, Files.isRegularFile(file) && Files.isReadable(file) ? read(file) : Optional.empty());
            }
        }
        return files;
    }

    List<Event> events() throws IOException {
        return files().values().stream().flatMap(Optional::stream).toList();
    }

    /** Returns the event files that cannot be read as an event. */
    List<Path> damaged() throws IOException {
        return files().entrySet().stream()
                .filter(entry -> entry.getValue().isEmpty())
                .map(Map.Entry::getKey)
                .toList();
    }

    Path fileOf(Event event) {
        return folder.resolve(Numbering.format(event.number()) + ".json");
    }
}
