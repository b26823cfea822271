package colltune.site;

import colltune.model.JobMix;
import colltune.model.Texts;
import colltune.report.DeployLines;
import colltune.report.GainText;
import colltune.report.RuleText;
import colltune.rules.Shell;
import colltune.store.RunFolder;
import colltune.store.RunInfo;
import java.nio.file.Path;
import java.util.List;

/**
 * Formats what {@code colltune nightly} prints when a night has finished: the decision, what changed, the rules in
 * effect, what tonight's run found, the warnings, and what to do next. A failed night prints none of this, and
 * {@code --json} prints the {@link Nightly.Result} instead.
 */
public final class NightLog {
    private final Nightly.Result night;
    private final StringBuilder text = new StringBuilder();

    private NightLog(Nightly.Result night) {
        this.night = night;
    }

    public static String of(Nightly.Result night) {
        NightLog log = new NightLog(night);
        log.verdict();
        log.tonightsRun();
        log.changes();
        log.rules();
        log.warnings();
        log.nextSteps();
        return log.text.toString();
    }

    private void line(String line) {
        text.append(line).append('\n');
    }

    private void verdict() {
        line("Decision: " + night.decision());
        Texts.clauses(night.reason()).forEach(clause -> line("  " + clause));
        night.withdrawn().forEach(rule -> line("Withdrawn: " + rule));
    }

    private void changes() {
        if (!night.changes().isEmpty()) {
            line("\nWhat changed for jobs:");
            changes(night.changes(), Site.CURRENT);
        }
        night.candidate().ifPresent(candidate -> {
            line("\nWhat candidate " + candidate.release() + " would change:");
            changes(candidate.changes(), Site.CANDIDATE);
            candidate.served().ifPresent(served -> line("  With it, " + served.describe()));
        });
    }

    private void changes(List<String> changes, String link) {
        changes.stream().limit(RuleText.MOST_LINES).forEach(change -> line("  " + change));
        if (changes.size() > RuleText.MOST_LINES) {
            line("  and " + (changes.size() - RuleText.MOST_LINES) + " more. See "
                    + Path.of(night.site(), link, Changes.FILE));
        }
    }

    private void rules() {
        line("\nRelease " + night.release() + " of " + night.site() + " is current."
                + (night.rules().isEmpty()
                        ? " Its top-level set has no rules."
                        : " Its top-level set has these rules:"));
        text.append(night.rules().isEmpty() ? "" : RuleText.overview(night.rules()));
        if (!night.guardedRules().isEmpty()) {
            line("Its guarded set adds these:");
            text.append(RuleText.overview(night.guardedRules()));
        }
        night.coreHoursCovered()
                .map(share -> new JobMix.Served(share, night.largestUncovered().orElse(List.of())))
                .ifPresent(served -> line(served.describe()));
        night.untimed().forEach(rules -> line(rules.describe(RunInfo.now())));
    }

    private void tonightsRun() {
        night.tonight().ifPresent(summary -> {
            line("\nWhat tonight's run found, whether or not the site took it:");
            GainText.lines(summary).forEach(gain -> line("  " + gain));
            line("  Tonight's times are in " + Path.of(night.run(), RunFolder.REPORT));
        });
    }

    private void warnings() {
        night.drift().forEach(drift -> line("Drift: " + drift));
        night.slowHosts().forEach(host -> line("Slow host, left out: " + host));
        if (!night.noisy().isEmpty()) {
            line("Noise: at some sizes, the times scattered too much to show which algorithm is best, in "
                    + night.noisy().getFirst()
                    + (night.noisy().size() > 1 ? " and " + (night.noisy().size() - 1) + " more" : "")
                    + ". Keep other work off the hosts and their network.");
        }
    }

    private void nextSteps() {
        line("\nJobs get the current release with:\n  " + night.deploy());
        night.deployGuarded().ifPresent(deploy -> line(DeployLines.RECOMMENDED + ":\n  " + deploy));
        night.candidate()
                .ifPresent(candidate -> line("To try the candidate in a job, and then to make it current:\n  "
                        + candidate.deploy() + "\n  colltune promote --site " + Shell.quote(night.site())
                        + " --release "
                        + candidate.release()));
    }
}
