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
 */
public record NightNote(
        int format,
        String site,
        String run,
        boolean promoted,
        String release,
        String reason,
        String deploy,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<String> deployGuarded) {
    public static final String FILE = "night.json";

    public static Optional<NightNote> in(Path run) throws IOException {
        return Files.exists(run.resolve(FILE))
                ? Optional.of(Json.read(run.resolve(FILE), NightNote.class))
                : Optional.empty();
    }
}
