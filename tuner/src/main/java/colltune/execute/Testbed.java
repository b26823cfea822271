package colltune.execute;

import colltune.algorithms.Call;
import colltune.algorithms.Mca;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Han;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.SiteRules;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * A cluster that is ready for measuring.
 *
 * @param base the parameters of every launch: those that neutralise inherited rules, and a chosen transport
 * @param siteRules the parameters that load the site's own rules, for launches that load no others
 * @param survey where the largest launch put its ranks
 * @param sideBySide whether teams on separate hosts may work at once
 */
public record Testbed(
        Runner runner, Platform platform, McaSet base, McaSet siteRules, Placement survey, boolean sideBySide) {
    public Testbed(Runner runner, Platform platform, McaSet base, Placement survey) {
        this(runner, platform, base, McaSet.EMPTY, survey, false);
    }

    public Testbed with(McaSet more) {
        return new Testbed(runner, platform, base.with(more), siteRules, survey, sideBySide);
    }

    /** With a site's rules as the default. */
    public Testbed with(SiteRules rules, StagingArea staging) {
        return new Testbed(
                runner,
                platform.with(rules),
                base,
                rules.isEmpty()
                        ? McaSet.EMPTY
                        : staging.stage(new Deployment(RuleTable.EMPTY, platform.version(), rules, McaSet.EMPTY)),
                survey,
                sideBySide);
    }

    public Testbed withSideBySide(boolean allowed) {
        return new Testbed(runner, platform, base, siteRules, survey, allowed);
    }

    /** All parameters of a launch that asks for these. */
    McaSet parameters(McaSet own) {
        return base.with(own.get(Mca.RULES_FILE).isEmpty() ? siteRules : McaSet.EMPTY)
                .with(own);
    }

    /** A set that changes nothing for the site's jobs. */
    public Deployment unchanged() {
        return new Deployment(RuleTable.EMPTY, platform.version(), platform.site(), McaSet.EMPTY);
    }

    public Jobs jobs() {
        return runner.jobs(survey);
    }

    public Han han() {
        Han filled = Han.of(platform, perHost());
        return new Han(
                filled.version(),
                filled.active(),
                shape -> shape.ppn() > 0
                        ? filled.even().test(shape)
                        : survey.first(shape.ranks()).byHost().values().stream()
                                        .map(List::size)
                                        .distinct()
                                        .count()
                                == 1);
    }

    /** A shape that leaves its layout to the launcher is placed as the first ranks of the survey were. */
    private ToIntFunction<Shape> perHost() {
        Map<String, Integer> seen = new HashMap<>();
        int[] most = survey.ranks().stream()
                .mapToInt(rank -> seen.merge(rank.host(), 1, Integer::sum))
                .toArray();
        Arrays.parallelPrefix(most, Math::max);
        return shape -> shape.ppn() > 0
                ? Math.min(shape.ppn(), shape.ranks())
                : seen.size() == 1 ? shape.ranks() : most[Math.min(shape.ranks(), most.length) - 1];
    }

    /** For a run of these shapes, as far as the hosts that are left can hold them. */
    public Conditions conditions(Grid grid, List<Shape> shapes) {
        return new Conditions(
                platform, grid, han(), shapes.stream().filter(runner::fits).toList(), perHost());
    }

    public Call call(Series series, long bytes) {
        return han().call(series, bytes, runner.type());
    }
}
