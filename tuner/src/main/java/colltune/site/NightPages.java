package colltune.site;

import colltune.model.Failure;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.store.Json;
import colltune.store.NightNote;
import colltune.store.RunFolder;
import colltune.tune.Refit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Keeps the pages of earlier nights true, when a night's release is rolled back or replaced, or its candidate is decided. */
final class NightPages {
    private NightPages() {}

    /** A damaged run folder costs a warning, and the other pages are still written. */
    static void update(Site site, Consumer<String> warnings) throws IOException {
        List<Event> history = site.history();
        for (int i = 0; i < history.size(); i++) {
            Event night = history.get(i);
            if (night.endsANight() && site.runs().hasReport(night.run())) {
                Path folder = site.runs().folder(night.run());
                try {
                    write(folder, news(night, history.subList(i + 1, history.size()), site.candidateId()));
                } catch (Failure damaged) {
                    warnings.accept("warning: could not update the page in " + folder + ": " + damaged.getMessage());
                }
            }
        }
    }

    private static Optional<String> news(Event night, List<Event> later, String waiting) {
        boolean candidate = night.kind() == Event.Kind.CANDIDATE;
        if (!candidate && night.kind() != Event.Kind.PROMOTED) {
            return Optional.empty();
        }
        String id = candidate ? night.candidate() : night.release();
        return later.reversed().stream()
                .filter(event -> event.changedRelease()
                        && (event.previous().equals(id) || event.release().equals(id)))
                .findFirst()
                .map(event -> "Release " + id
                        + (event.release().equals(id)
                                ? " became current"
                                : event.kind() == Event.Kind.ROLLED_BACK
                                        ? " was rolled back"
                                        : " was replaced by release " + event.release())
                        + " at " + event.time() + ".")
                .or(() -> Optional.of("Candidate " + id + " no longer waits for approval.")
                        .filter(_ -> candidate && !waiting.equals(id)));
    }

    /** The note is written last, so that a kill in between leaves the work for the next time. */
    private static void write(Path folder, Optional<String> news) throws IOException {
        Optional<NightNote> changed =
                NightNote.in(folder).filter(note -> !note.since().equals(news)).map(note -> note.withSince(news));
        if (changed.isPresent()) {
            Disk.write(folder.resolve(RunFolder.REPORT), Refit.page(folder, changed));
            Disk.write(folder.resolve(NightNote.FILE), Json.pretty(changed.get()));
        }
    }
}
