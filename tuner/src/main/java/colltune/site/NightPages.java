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
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Keeps the reports of earlier nights true. A run's report says whether jobs get its rules, which changes when the
 * release is rolled back, replaced or loses rules, or when the candidate is decided. So after each night, rollback,
 * approval or rejection, this class works out from the history what became of each run's rules. Where that has changed,
 * it rewrites the run's report.html and night.json.
 */
final class NightPages {
    /** The last thing that happened to a night's rules, and whether jobs still get the rules. */
    record News(String text, boolean live) {}

    private NightPages() {}

    /** A run folder that is damaged or read-only costs a warning, and the other pages are still written. */
    static void update(Site site, Consumer<String> warnings) throws IOException {
        List<Event> history = site.history();
        Map<String, String> originals = new HashMap<>();
        for (String id : site.releases().ids()) {
            site.releases().getIfWhole(id).ifPresent(release -> originals.put(id, release.copyOf()));
        }
        for (int i = 0; i < history.size(); i++) {
            Event night = history.get(i);
            Optional<News> news = night.run().isEmpty()
                    ? Optional.empty()
                    : news(night, history.subList(i + 1, history.size()), originals);
            if (news.isPresent() && site.runs().hasReport(night.run())) {
                Path folder = site.runs().folder(night.run());
                try {
                    write(folder, news.get());
                } catch (Failure | IOException e) {
                    warnings.accept("warning: could not update the page in " + folder + ": " + e.getMessage());
                }
            }
        }
    }

    /**
     * Returns what became of the release or the candidate that a night made. Empty if the night made neither, or if
     * nothing has happened since.
     *
     * @param originals for each release that is a copy with new scripts, the release that it was copied from
     */
    private static Optional<News> news(Event night, List<Event> later, Map<String, String> originals) {
        if (night.kind() == Event.Kind.PROMOTED) {
            return ofRelease(night.release(), later, originals);
        }
        for (int i = 0; night.kind() == Event.Kind.CANDIDATE && i < later.size(); i++) {
            Event event = later.get(i);
            String at = " at " + event.time() + ".";
            if (event.kind() == Event.Kind.PROMOTED && !event.endsANight()) {
                return ofRelease(event.release(), later.subList(i + 1, later.size()), originals)
                        .or(() -> Optional.of(
                                new News("The candidate was approved as release " + event.release() + at, true)));
            }
            if (event.kind() == Event.Kind.CANDIDATE || event.candidate().isEmpty()) {
                return Optional.of(new News(
                        "The candidate was "
                                + switch (event.kind()) {
                                    case REJECTED -> "rejected";
                                    case CANDIDATE, PROMOTED -> "replaced by a later night";
                                    default -> "dropped";
                                }
                                + at,
                        false));
            }
        }
        return Optional.empty();
    }

    /**
     * Returns the last thing that happened to a release. Rewriting a release's files or withdrawing some of its rules
     * makes a release with a new number. Such a successor still counts as the night's rules.
     */
    private static Optional<News> ofRelease(String id, List<Event> later, Map<String, String> originals) {
        Set<String> sameRules = new HashSet<>(Set.of(id));
        Optional<News> news = Optional.empty();
        for (Event event : later.stream().filter(Event::changedRelease).toList()) {
            boolean wasLive = sameRules.contains(event.previous());
            if ((wasLive && (event.kind() == Event.Kind.REPUBLISHED || event.kind() == Event.Kind.WITHDRAWN))
                    || sameRules.contains(originals.get(event.release()))) {
                sameRules.add(event.release());
            }
            boolean live = sameRules.contains(event.release());
            if ((wasLive || live) && event.kind() != Event.Kind.REPUBLISHED) {
                String what = event.kind() == Event.Kind.WITHDRAWN
                        ? "lost rules in a withdrawal"
                        : live
                                ? "became current again"
                                : event.kind() == Event.Kind.ROLLED_BACK
                                        ? "was rolled back"
                                        : "was replaced by release " + event.release();
                news = Optional.of(new News("Release " + id + " " + what + " at " + event.time() + ".", live));
            }
        }
        return news;
    }

    /** The note is written last, so that a kill in between leaves the work for the next time. */
    private static void write(Path folder, News news) throws IOException {
        Optional<NightNote> changed = NightNote.in(folder)
                .filter(note -> !note.since().equals(Optional.of(news.text())))
                .map(note -> note.withNews(news.text(), news.live()));
        if (changed.isPresent()) {
            Disk.write(folder.resolve(RunFolder.REPORT), Refit.page(folder, changed));
            Disk.write(folder.resolve(NightNote.FILE), Json.pretty(changed.get()));
        }
    }
}
