package colltune.report;

import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.Shell;
import colltune.store.Summary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.SequencedMap;

/**
 * The shell commands that load a run's sets into a job, such as {@code . /shared/run1/env.sh}. Each command is keyed by
 * a label that says what it is for. They end the summary that {@code tune} and {@code fit} print, and appear on the
 * run's page, for the user to copy into a job script. A night's log and a site's page use only the label {@link
 * #RECOMMENDED}.
 */
public final class DeployLines {
    /** The label of the line that loads a guarded set. */
    public static final String RECOMMENDED =
            "Recommended: the guarded set is faster, and safe for every program. It preloads a small library";

    private DeployLines() {}

    /** The line to recommend comes last. A run that changes nothing has no lines. */
    public static SequencedMap<String, String> of(Summary summary) {
        SequencedMap<String, String> lines = new LinkedHashMap<>();
        GainText.otherSets(summary).stream()
                .filter(extra -> extra.isUsable() && !extra.underTheGuard() && !extra.hasALayout())
                .forEach(extra -> lines.put("Only " + extra.condition() + " (" + extra.name() + ")", extra.deploy()));
        if (summary.changesJobs()) {
            String purpose =
                    summary.recommended().isPresent() ? "To use the rules with nothing preloaded" : "To use the rules";
            // deploy loads the top-level set. deployAuto, if the run has it, chooses the set that fits each job.
            if (summary.deployAuto().isEmpty()) {
                lines.put(purpose, summary.deploy());
            } else {
                if (summary.rules() > 0 && !summary.deployAuto().equals(summary.deploy())) {
                    lines.put("To load the top-level set by hand, only in " + summary.deployFor(), summary.deploy());
                }
                lines.put(purpose + ", put this before mpirun or srun", summary.deployAuto());
            }
        }
        // The env.sh of guarded/ chooses among the guarded sets of all layouts.
        summary.recommended()
                .map(best -> summary.deployAuto().isEmpty()
                        ? best
                        : summary.extras().stream()
                                .filter(Summary.Extra::underTheGuard)
                                .findFirst()
                                .orElseThrow())
                .ifPresent(set -> lines.put(RECOMMENDED, set.deploy()));
        return lines;
    }

    /**
     * The lines for the page of a run that lies in {@code folder}. If the run was moved or copied there, its scripts
     * still name the old place. The lines then call {@code colltune export}, which prints a script for the new place.
     */
    static SequencedMap<String, String> of(Summary summary, Path folder) {
        if (summary.deployAuto().isEmpty() || summary.deployAuto().equals(Deployment.sourcing(folder))) {
            return of(summary);
        }
        SequencedMap<String, String> lines = new LinkedHashMap<>();
        Path here = folder.toAbsolutePath().normalize();
        if (summary.changesJobs()) {
            lines.put("To use the rules, put this before mpirun or srun", exporting(here));
        }
        if (summary.recommended().isPresent() && Files.isDirectory(here.resolve(Guard.FOLDER))) {
            lines.put(RECOMMENDED, exporting(here.resolve(Guard.FOLDER)));
        }
        return lines;
    }

    private static String exporting(Path set) {
        return "eval \"$(colltune export " + Shell.quote(set.toString()) + " --format env)\"";
    }
}
