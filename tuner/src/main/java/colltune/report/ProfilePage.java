package colltune.report;

import colltune.model.Texts;
import colltune.rules.Shell;
import colltune.store.JobProfile;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The HTML page of a job's profile, and the data that its template profile.jte reads. Only {@code colltune report}
 * makes this page, from the file that {@code colltune profile} wrote. The page helps a user decide whether to tune for
 * the job. It shows the findings that {@code profile} prints, with a longer table of calls.
 */
public record ProfilePage(Path file, JobProfile profile) {
    /** The most rows in the table of calls. Calls that took less time share one further row. */
    private static final int ROWS = 200;

    public static String html(Path file, JobProfile profile) {
        return Html.render("profile.jte", new ProfilePage(file.toAbsolutePath().normalize(), profile));
    }

    public String headline() {
        return profile.calls().isEmpty()
                ? "The job called no collective, so there is nothing to tune"
                : "Rules can act on " + Texts.percent(ProfileText.reachable(profile), profile.seconds())
                        + " of this job's time";
    }

    /** Shares of the wall time, by their labels. */
    public Map<String, String> figures() {
        Map<String, String> figures = new LinkedHashMap<>();
        figures.put("in collectives", ProfileText.share(ProfileText.seconds(profile.calls()), profile));
        figures.put("waiting for late ranks", ProfileText.share(ProfileText.waiting(profile.calls()), profile));
        figures.put("that rules can shorten", ProfileText.share(ProfileText.reachable(profile), profile));
        return figures;
    }

    public List<String> findings() {
        return ProfileText.findings(profile).lines().toList();
    }

    public List<List<String>> rows() {
        return ProfileText.table(profile, ROWS).rows();
    }

    public String next() {
        return "colltune tune --profile " + Shell.quote(file.toString());
    }
}
