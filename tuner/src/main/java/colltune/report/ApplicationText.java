package colltune.report;

import colltune.model.Texts;
import colltune.rules.Guard;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Says how much wall time a run's sets should save each program whose profile the run was tuned for. The lines appear
 * in the summary of {@code tune --profile}, and on the run's page. The savings are predicted from the profile; the
 * program is not run again.
 *
 * <p>The lines also say which opt-in sets a program may use. For example, {@code commutative/} is advised against
 * unless the profile shows that the program met its condition.
 */
public final class ApplicationText {
    private ApplicationText() {}

    public static List<String> lines(Summary summary) {
        List<String> lines = new ArrayList<>();
        for (Summary.Application application : summary.applications()) {
            Summary.Saving top = application.savings().getFirst();
            lines.add("The program of the profile " + application.profile() + ": "
                    + seconds(application.tunableSeconds()) + " of its "
                    + seconds(application.seconds())
                    + " are in collectives that can be tuned, and the run timed the calls behind "
                    + Texts.percent(application.measured(), 1) + " of that. The top-level set should save "
                    + saving(top) + ".");
            for (Summary.Saving other :
                    application.savings().subList(1, application.savings().size())) {
                if (Guard.isGuarded(other.set())) {
                    lines.add(application.profile() + " should save " + saving(other) + " under " + other.set()
                            + ". The guard keeps those rules from any reduction that they would break.");
                } else if (other.seconds() != top.seconds()) {
                    lines.add(application.profile() + " met the condition of " + other.set() + ", which should save "
                            + saving(other)
                            + ". That is " + seconds(Math.abs(other.seconds() - top.seconds()))
                            + (other.seconds() > top.seconds() ? " more" : " less")
                            + " than the top-level set. Other inputs may not meet the condition."
                            + summary.extras().stream()
                                    .filter(extra -> extra.name().equals(other.set())
                                            && !extra.deploy().isEmpty())
                                    .map(extra -> " To use it: " + extra.deploy())
                                    .collect(Collectors.joining()));
                } else {
                    lines.add(application.profile() + " met the condition of " + other.set()
                            + ", which adds nothing for it.");
                }
            }
            summary.extras().stream()
                    .filter(extra -> extra.rules() > 0
                            && application.savings().stream()
                                    .noneMatch(saving -> saving.set().equals(extra.name())))
                    .forEach(extra -> lines.add(application.profile() + " does not show that it meets the condition of "
                            + extra.name() + ", so do not use that for it."));
        }
        return lines;
    }

    private static String saving(Summary.Saving saving) {
        return saving.secondsLow() == 0 && saving.secondsHigh() == 0
                ? "nothing"
                : seconds(saving.seconds()) + " (" + seconds(saving.secondsLow()) + " to "
                        + seconds(saving.secondsHigh()) + "), for a speed-up of " + Texts.factor(saving.speedup());
    }

    private static String seconds(double seconds) {
        return Texts.decimal(seconds, Math.abs(seconds) < 1 ? 3 : Math.abs(seconds) < 100 ? 2 : 0) + " s";
    }
}
