package colltune.report;

import colltune.algorithms.Collective;
import colltune.decide.KeptReason;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.Guard;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Puts into words what a run gained: the speed-up of the top-level set, its worst point, what the other sets add, and
 * how a rival compares. These sentences open the summary that {@code tune} and {@code fit} print, and the run's page. A
 * night's log repeats the first of them for that night's run.
 *
 * <p>A speed-up that prints as 1.00x counts as neither a gain nor a loss. That affects only what is shown; the rules
 * were chosen earlier.
 */
public final class GainText {
    private static final String KEPT = "The default is kept";

    private GainText() {}

    /** The lines that open a summary: the top-level set's gain, its worst point, and what the guard adds. */
    public static List<String> lines(Summary summary) {
        List<String> lines = new ArrayList<>();
        if (summary.rules() > 0) {
            lines.add(Texts.count(summary.rules(), "rule") + ", " + headline(summary)
                    + ". That is the mean over all measured calls, also those with no rule, and its 90% interval.");
            lines.add("At the worst point of any rule, the set is " + worst(summary)
                    + worstPlace(summary).map(place -> ". That is " + place).orElse("") + ".");
        } else {
            lines.add(headline(summary) + ".");
        }
        summary.recommended().ifPresent(set -> lines.add(guarded(summary, set)));
        return lines;
    }

    /**
     * The result of the run in one phrase: the speed-up of the top-level set, if that set has rules or a speed-up that
     * shows. Otherwise the phrase names what wins instead, such as the guarded set or MCA parameters that need no
     * rules, or says why the default stays.
     */
    public static String headline(Summary summary) {
        if (summary.rules() > 0 || !roundsToOne(summary.speedup())) {
            return Texts.factor(summary.speedup(), summary.speedupLow(), summary.speedupHigh())
                    + (summary.speedup() > 1 && !roundsToOne(summary.speedup()) ? " faster than " : " the speed of ")
                    + summary.rivals().stream()
                            .filter(Summary.Rival::switchedOff)
                            .map(Summary.Rival::component)
                            .findFirst()
                            .orElse(summary.baseline());
        }
        if (summary.extras().stream().anyMatch(Summary.Extra::isUsable)) {
            return summary.changesJobs()
                    ? "Rules win in some layouts only"
                    : summary.recommended().isPresent()
                            ? "The guarded set beats the default"
                            : "Only an opt-in set beats the default";
        }
        if (!summary.everywhere().isEmpty()) {
            return "Other settings win, and need no rules";
        }
        if (!summary.rivals().isEmpty()) {
            return KEPT;
        }
        if (!summary.complete()) {
            return summary.verified() ? KEPT : "The data does not show which algorithm is best";
        }
        if (keptFor(summary, KeptReason.TOO_NOISY)) {
            return "The times are too noisy to show which algorithm is best";
        }
        // A faster algorithm was passed up, so the default is not the best.
        return keptFor(summary, KeptReason.LOSES_ELSEWHERE) || keptFor(summary, KeptReason.UNSAFE)
                ? KEPT
                : "The default is already best";
    }

    /** Whether any range of message sizes keeps the default for this reason. */
    private static boolean keptFor(Summary summary, KeptReason reason) {
        return summary.results().stream()
                .flatMap(result -> result.ranges().stream())
                .anyMatch(range -> range.reason().equals(reason.toString()));
    }

    static boolean roundsToOne(double factor) {
        return Texts.factor(factor).equals(Texts.factor(1));
    }

    /** Whether a speed-up is below 1 in the digits that are shown. */
    public static boolean isLoss(double speedup) {
        return speedup < 1 && !roundsToOne(speedup);
    }

    /** The lowest speed-up, such as "1.04x slower". */
    public static String worst(Summary summary) {
        return roundsToOne(summary.worst())
                ? "as fast"
                : summary.worst() > 1
                        ? Texts.factor(summary.worst()) + " faster"
                        : Texts.factor(1 / summary.worst()) + " slower";
    }

    /**
     * The worst point in words, such as "allreduce of 4 KiB on 8 ranks when a rank arrives late, under rule 3 (ring):
     * 12.5 us against the default's 12.0 us".
     */
    public static Optional<String> worstPlace(Summary summary) {
        return summary.worstPoint()
                .map(at -> Point.of(
                                new Series(Collective.parse(at.collective()), new Shape(at.ranks(), at.ppn())),
                                Style.parse(at.style()),
                                at.bytes())
                        + summary.ruleList().stream()
                                .filter(rule -> rule.number() == at.rule())
                                .findFirst()
                                .map(rule -> ", under rule " + rule.number() + " (" + rule.choice() + ")")
                                .orElse("")
                        + at.defaultUsec()
                                .map(usec -> ": about " + Texts.time(usec / at.speedup()) + " against the default's "
                                        + Texts.time(usec))
                                .orElse(""));
    }

    /**
     * The line about the guarded set that the summary recommends. If that set is {@code guarded/} and not one for a
     * single layout, the line also gives the total speed-up: 1.20x from the top-level rules and 1.10x on top make
     * 1.32x.
     */
    public static String guarded(Summary summary, Summary.Extra set) {
        boolean addsToAGain =
                set.name().equals(Guard.FOLDER + "/") && !roundsToOne(summary.speedup()) && !roundsToOne(set.speedup());
        return "With the guard (a small preloaded library that makes more algorithms safe)"
                + (addsToAGain ? ", the total speed-up is " + Texts.factor(summary.speedup() * set.speedup()) : "")
                + ": " + set.name() + " adds " + rulesAndGains(set)
                + (summary.rules() > 0 ? " Its gains come on top of the top-level set's." : "");
    }

    /**
     * The line about a set other than the top-level one. It says what the set adds to its parent, the set that it
     * builds on: {@code commutative/ppn-8} builds on {@code commutative/}. A set that was not written "would add" its
     * rules.
     */
    public static String extra(Summary.Extra extra) {
        return extra.name() + " (" + extra.condition() + ") "
                + (extra.deploy().isEmpty() ? "would add about " : "adds ") + rulesAndGains(extra);
    }

    /** The sets that are worth a line: those whose rules gain something that shows, apart from the recommended set. */
    public static List<Summary.Extra> otherSets(Summary summary) {
        return summary.extras().stream()
                .filter(extra -> extra.rules() > 0 && !gains(extra).isEmpty() && !summary.repeatsItsLayout(extra))
                .filter(extra -> !Optional.of(extra).equals(summary.recommended()))
                .toList();
    }

    private static String rulesAndGains(Summary.Extra extra) {
        List<String> algorithms = extra.ruleList().stream()
                .map(rule -> rule.collective() + " " + rule.choice().split(" ", 2)[0])
                .distinct()
                .toList();
        return Texts.count(extra.rules(), "rule")
                + (algorithms.isEmpty() ? "" : " (" + Texts.list(algorithms) + ")")
                + (gains(extra).isEmpty() ? "" : ", for a speed-up of " + String.join(" and ", gains(extra)))
                + ".";
    }

    /**
     * Returns a phrase for a set's mean speed-up and one for its best point, but none for a speed-up that rounds to 1.
     * The best point is given because the mean, over all message sizes and rank counts, hides a rule that acts at only
     * a few.
     */
    private static List<String> gains(Summary.Extra extra) {
        List<String> gains = new ArrayList<>();
        if (!roundsToOne(extra.speedup())) {
            gains.add(RangeText.speedup(extra.speedup(), extra.speedupLow(), extra.speedupHigh()) + " overall");
        }
        if (!extra.bestAt().isEmpty() && !roundsToOne(extra.best())) {
            gains.add("up to " + Texts.factor(extra.best()) + " at " + extra.bestAt());
        }
        return gains;
    }

    /**
     * The line about a rival: another component that gets the calls today instead of tuned. It says how tuned with the
     * rules compares, and whether the set takes the calls away from the rival.
     */
    public static String rival(Summary.Rival rival) {
        return rival.component() + " owns " + Texts.list(rival.collectives())
                + " today. Without it, and with the rules that were found, the tuned collectives are "
                + Texts.factor(rival.speedup(), rival.speedupLow(), rival.speedupHigh()) + " as fast"
                + (rival.switchedOff()
                        ? ", and nothing that it served loses. The set puts it below tuned. The worst point and the speed-ups of single ranges are over Open MPI without it."
                        : ", but " + rival.reason() + ". So it stays, and those collectives get no rules.");
    }

    /**
     * The geometric mean of the results' speed-ups. It leaves out results that were measured only as a step inside
     * larger jobs, since the user did not ask for those layouts.
     */
    static double meanSpeedup(List<Summary.Result> results) {
        return Math.exp(results.stream()
                .filter(result -> !result.step())
                .mapToDouble(result -> Math.log(result.speedup()))
                .average()
                .orElse(0));
    }
}
