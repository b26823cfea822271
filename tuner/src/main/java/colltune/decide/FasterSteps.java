package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.HanChoices;
import colltune.model.HanSteps;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.HanRules;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;

/**
 * Predicts the ratios of a series under han, for a set that has faster rules for han's steps than its parent. The
 * search times han's {@code simple} with the top-level rules alone. If that takes 9 ms, of which the leaders' Allreduce
 * takes 7 ms, and the guarded set's ring does that Allreduce in 2 ms, then {@code simple} should take 4 ms in the
 * guarded set. The {@link Proposer} fits rules to these ratios. A tuning run then has the judge time the rules, while
 * {@code colltune fit} writes them unverified.
 *
 * @param times the search's times of the series under han
 * @param parent the rules that the set starts from
 * @param added the rules for tuned that the set adds
 */
record FasterSteps(FitData fit, SearchTimes times, RuleTable parent, RuleTable added) implements Ratios {
    @Override
    public Estimate estimate(long size, Choice choice) {
        Estimate timed = times.estimate(size, choice);
        OptionalDouble whole = times.usec(size, choice);
        if (choice.algorithm() != HanChoices.SIMPLE.algorithm() || whole.isEmpty()) {
            return timed;
        }
        double saved = 0;
        double longestStep = 0;
        for (HanSteps.Step step :
                fit.standard().steps(call(size), series().shape().stated(), HanChoices.name(choice))) {
            Call call = step.call();
            Optional<SearchTimes> alone = fit.timesOf(new Series(
                    call.collective(),
                    new Shape(
                            call.ranks(),
                            step.level() == HanRules.Level.INTRA_NODE
                                    ? series().shape().ppn()
                                    : 1)));
            OptionalDouble before = alone.map(each -> each.usec(call.bytes(), parent.lookup(call)))
                    .orElse(OptionalDouble.empty());
            OptionalDouble after = alone.map(each -> each.usec(
                            call.bytes(), added.lookup(call).isDefault() ? parent.lookup(call) : added.lookup(call)))
                    .orElse(OptionalDouble.empty());
            if (before.isPresent() && after.isPresent()) {
                saved += before.getAsDouble() - after.getAsDouble();
                longestStep = Math.max(longestStep, after.getAsDouble());
            }
        }
        // A call takes no less than its longest step.
        double share = Math.clamp(1 - saved / whole.getAsDouble(), Math.min(1, longestStep / whole.getAsDouble()), 1);
        return new Estimate(timed.value() + Math.log(share), timed.error(), timed.freedom(), timed.launches());
    }

    @Override
    public Series series() {
        return times.series();
    }

    @Override
    public Call call(long size) {
        return times.call(size);
    }

    @Override
    public NavigableSet<Long> sizes() {
        return times.sizes();
    }

    @Override
    public Set<Choice> choices() {
        return times.choices();
    }

    @Override
    public List<Long> switches() {
        return times.switches();
    }

    @Override
    public boolean isDefaultAt(long size, Choice choice) {
        return times.isDefaultAt(size, choice);
    }

    @Override
    public double noise(long size) {
        return times.noise(size);
    }
}
