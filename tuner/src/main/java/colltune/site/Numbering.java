package colltune.site;

import colltune.store.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * Names a site's releases, events and runs. Each name begins with a five-digit number that counts up, as in
 * {@code 00007}, {@code 00012.json} and {@code 00003-2026-05-17}. So the order of the names is the order in time, and
 * the next number is the highest in the folder plus one. Entries with other names are ignored.
 */
final class Numbering {
    private static final int DIGITS = 5;

    private Numbering() {}

    /** Returns the numbered entries of a folder, oldest first. */
    static List<Path> entries(Path folder) throws IOException {
        return Disk.list(folder).stream()
                .filter(entry -> name(entry).matches("\\d{5}(\\.json|-[\\d-]{10})?"))
                .toList();
    }

    static int next(Path folder) throws IOException {
        List<Path> entries = entries(folder);
        return entries.isEmpty() ? 1 : Integer.parseInt(name(entries.getLast()).substring(0, DIGITS)) + 1;
    }

    static String format(int number) {
        return String.format(Locale.ROOT, "%05d", number);
    }

    static String name(Path entry) {
        return String.valueOf(entry.getFileName());
    }
}
