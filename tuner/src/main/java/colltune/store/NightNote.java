package colltune.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What a site made of a night's run: night.json in the run's folder.
 *
 * @param run the name of its folder
 * @param deploy the line with which jobs get the site's rules
 * @param deployGuarded the same for the guarded set, if that has rules of its own
 * @param since what has become of the night's release or candidate, such as "Release 3 was rolled back at ..."
 * @param live whether jobs still get the night's rules after that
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
