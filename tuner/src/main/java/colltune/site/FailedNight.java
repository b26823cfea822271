package colltune.site;

import colltune.model.Failure;
import colltune.store.Event;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Records a failed night in a site's history, page and gauges, so that monitoring notices the failure. That covers a
 * refused option, an error at any later step, and a signal such as a batch job's time limit. The current release stays
 * as it is. If the site does not exist, nothing is recorded or created.
 */
public final class FailedNight {
    private FailedNight() {}

    /** Records a night that could not start because of its options or its configuration file. */
    public static void refused(Path root, String partition, String reason, Consumer<String> warnings) {
        record(root, HardwareKind.in(partition), Map.of(), reason, warnings);
    }

    /**
     * Records the failure in the site that serves the night's hardware, as far as the night had identified the
     * hardware. New hardware has no site yet, so its failures go to the site at {@code root}.
     */
    static void record(
            Path root, HardwareKind kind, Map<String, String> installation, String reason, Consumer<String> warnings) {
        if (!Site.exists(root)) {
            return;
        }
        try {
            Site site = Site.read(kind.existingSiteIn(root).orElse(root));
            try {
                String line = reason.lines().findFirst().orElse("");
                var _ = site.exclusively(
                        () -> site.record(Event.Kind.FAILED, line, site.currentId(), installation, NightFindings.NONE));
                Overview.update(site, warnings);
            } catch (IOException e) {
                warnings.accept("warning: could not add the failure to the history: " + describe(e));
                Overview.writeUnrecordedFailure(site);
            }
        } catch (IOException | Failure e) {
            warnings.accept("warning: could not record the failure: " + describe(e));
        }
    }

    static String describe(Throwable cause) {
        return switch (cause) {
            case Failure failure -> String.valueOf(failure.getMessage());
            case IOException file -> Failure.describe(file);
            default -> "internal error: " + cause;
        };
    }
}
