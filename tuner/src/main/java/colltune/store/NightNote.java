package colltune.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What a site made of a night's run: night.json in the run's folder. The run's report shows the note, so that a reader
 * knows whether jobs get these rules, and loads the site's release instead of the run's sets. The night writes the
 * note, and a later rollback, withdrawal, approval or promotion updates it. No decision depends on the note.
 *
 * @param run the name of the run's folder
 * @param promoted whether the night made the run's rules current. False for a candidate
 * @param release the release that was current after the night; empty if the night failed before its decision
 * @param deploy the shell line with which jobs get the site's rules
 * @param deployGuarded the shell line for the guarded set; absent if that set adds no rules
 * @param since what has become of the night's release or candidate, such as "Release 3 was rolled back at ..."; absent
 *     if nothing has
 * @param live whether jobs get the night's rules after the event in {@code since}
 */
public record NightNote(
        int format,
        String site,
        String run,
        boolean promoted,
        String release,
        String reason,
        String deploy,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<String> deployGuarded,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<String> since,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Boolean> live) {
    public static final String FILE = "night.json";

    public NightNote withNews(String news, boolean stillLive) {
        return new NightNote(
                format,
                site,
                run,
                promoted,
                release,
                reason,
                deploy,
                deployGuarded,
                Optional.of(news),
                Optional.of(stillLive));
    }

    public boolean rulesAreLive() {
        return live.orElse(promoted);
    }

    public static Optional<NightNote> in(Path run) throws IOException {
        return Files.exists(run.resolve(FILE))
                ? Optional.of(Json.read(run.resolve(FILE), NightNote.class))
                : Optional.empty();
    }
}
