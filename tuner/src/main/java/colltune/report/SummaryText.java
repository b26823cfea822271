package colltune.report;

import colltune.model.Texts;
import colltune.rules.SetIndex;
import colltune.rules.Shell;
import colltune.store.RunFolder;
import colltune.store.Summary;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.Stream;

/**
 * The summary that {@code tune} and {@code fit} print when a run has ended, unless {@code --json} is given. It says
 * what was gained, for which jobs, what to do next and what went wrong. It leaves the details to the run's report. Its
 * last line loads the set to recommend, so that this line is still on the screen after a long summary.
 */
public final class SummaryText {
    private static final int MOST_WARNINGS = 8;

    /** From this many further sets on, the sets for single layouts share one line. */
    private static final int MANY_SETS = 3;

    private final Summary summary;
    private final Path folder;
    private final StringBuilder text = new StringBuilder();

    private SummaryText(Summary summary, Path folder) {
        this.summary = summary;
        this.folder = folder.toAbsolutePath().normalize();
    }

    /** The summary of the run that was written to {@code folder}. */
    public static String of(Summary summary, Path folder) {
        SummaryText all = new SummaryText(summary, folder);
        all.gain();
        all.text.append('\n').append(RangeTables.of(summary));
        if (summary.verified() && summary.offersAnything()) {
            all.list("Verified", summary.checks());
        }
        all.list(
                "Which jobs change",
                Stream.concat(Reach.lines(summary).stream(), ApplicationText.lines(summary).stream())
                        .toList());
        SequencedMap<String, String> deploy = DeployLines.of(summary);
        all.list("What to do next", all.nextSteps(!deploy.isEmpty()));
        all.list("Warnings", all.warnings());
        all.text.append(deploy.isEmpty() ? "" : "\n");
        deploy.forEach((purpose, line) -> all.line(purpose + ":\n  " + line));
        return all.text.toString();
    }

    private void line(String line) {
        text.append(line).append('\n');
    }

    private void list(String title, List<String> items) {
        if (!items.isEmpty()) {
            line("\n" + title + ":");
            items.forEach(item -> line("  - " + item));
        }
    }

    private void gain() {
        GainText.lines(summary).forEach(this::line);
        List<Summary.Extra> others = GainText.otherSets(summary);
        List<Summary.Extra> ofLayouts =
                others.stream().filter(Summary.Extra::hasALayout).toList();
        boolean shareALine = others.size() >= MANY_SETS && !ofLayouts.isEmpty();
        others.stream()
                .filter(set -> !shareALine || !ofLayouts.contains(set))
                .forEach(set -> line(GainText.extra(set)));
        if (shareALine) {
            line("Single layouts gain more from " + Texts.count(ofLayouts.size(), "further set")
                    + ". Each env.sh below picks the one for the job's layout by itself. The report lists them.");
        }
        summary.rivals().forEach(rival -> line(GainText.rival(rival)));
        if (!summary.verified()) {
            line("NOT VERIFIED: this was fitted to stored times, and no job has run with the result.");
        } else if (!summary.complete()) {
            line("INCOMPLETE: the run could not measure all that was asked for. The warnings say why.");
        }
    }

    private List<String> nextSteps(boolean hasDeployLine) {
        List<String> steps = new ArrayList<>();
        steps.add("Open " + folder.resolve(RunFolder.REPORT)
                + ". It has every range, a chart of each algorithm, and what was left out.");
        if (hasDeployLine) {
            setToTry().map(this::tryIt).ifPresent(steps::add);
            steps.add("Load the rules with the last line below."
                    + (summary.deployAuto().isEmpty()
                            ? ""
                            : " A line that loads an env.sh goes into the job script, before mpirun or srun."));
        }
        return steps;
    }

    /**
     * The subfolder to give to {@code compare} or {@code check}. Both take exactly the set that they are given, so an
     * empty top-level set would show nothing. Empty if only {@code commutative/} has rules, because that set must not
     * be tried on just any program.
     */
    private Optional<String> setToTry() {
        return summary.recommended()
                .map(Summary.Extra::folder)
                .or(() -> Optional.of("")
                        .filter(_ ->
                                summary.rules() > 0 || !summary.everywhere().isEmpty()))
                .or(() -> summary.extras().stream()
                        .filter(set -> set.forOneLayout() && set.isUsable())
                        .max(Comparator.comparingDouble(Summary.Extra::speedup))
                        .map(Summary.Extra::folder));
    }

    private String tryIt(String set) {
        String path = Shell.quote(folder.resolve(set).toString());
        Optional<Integer> ppn = SetIndex.layout(set);
        return summary.verified()
                ? "Time one of your programs with and without the rules"
                        + ppn.map(ranks -> ", with " + Texts.count(ranks, "rank") + " on each host")
                                .orElse("")
                        + ": colltune compare default " + path + " -- mpirun ./program"
                : "Before you deploy, verify the rules in a job on the cluster: colltune check --live " + path
                        + ppn.map(ranks -> " --ppn " + ranks).orElse("");
    }

    private List<String> warnings() {
        List<String> all = summary.shownWarnings();
        return all.size() <= MOST_WARNINGS
                ? all
                : Stream.concat(
                                all.stream().limit(MOST_WARNINGS),
                                Stream.of("The report has " + Texts.count(all.size() - MOST_WARNINGS, "more warning")
                                        + "."))
                        .toList();
    }
}
