package colltune.site;

import colltune.store.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** The names of a site's releases, events and runs, which begin with a number that counts up. */
final class Numbering {
    private static final int DIGITS = 5;

    private Numbering() {}

    /** Oldest first. */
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
