package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Point;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.model.Workload;
import colltune.rules.Guard;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Explains why the top-level set keeps the default in a range of message sizes of one series. It runs once the rules of
 * {@code tune}, {@code fit} or a night are final, and changes no rule: the explanation goes into the run's summary. It
 * is not asked about a collective that stays with a rival of tuned.
 */
public final class KeptRanges {
    /**
     * The reason for one range.
     *
     * @param why present if another choice looks faster, such as "basic_linear is 1.30x faster at 4 KiB, but 1.12x
     *     slower when a rank arrives late"
     */
    public record Explanation(KeptReason reason, Optional<String> why) {
        public Explanation(KeptReason reason) {
            this(reason, Optional.empty());
        }
    }

    /** A choice that beats the default in plain calls of one message size. */
    private record Faster(long bytes, Choice choice, Estimate estimate) {}

    private final FitData fit;
    private final Policy policy;
    private final SearchTimes times;
    private final Selection.Outcome outcome;

    public KeptRanges(FitData fit, Policy policy, SearchTimes times, Selection.Outcome outcome) {
        this.fit = fit;
        this.policy = policy;
        this.times = times;
        this.outcome = outcome;
    }

    /**
     * Returns why the default stays at the message sizes {@code from} to {@code to}, both inclusive.
     *
     * <p>If a choice gains more than {@link Thresholds#HARM} at any size, even with two standard errors taken off the
     * gain, the reason is the objection to that choice. Otherwise the reason is the one that holds for the most
     * octaves. A tie or a win of the default is reported as too noisy if the times cannot rule out so large a gain.
     */
    public Explanation explain(long from, long to) {
        NavigableSet<Long> sizes = times.sizes().subSet(from, true, to, true);
        Optional<Faster> best = sizes.stream()
                .flatMap(size -> fastest(size).stream())
                .min(Comparator.comparingDouble(faster -> faster.estimate().bound(2)));
        if (best.isPresent() && best.get().estimate().bound(2) < -Thresholds.HARM) {
            return whyNot(best.get());
        }
        Map<KeptReason, Double> octaves = new EnumMap<>(KeptReason.class);
        Map<KeptReason, Explanation> examples = new EnumMap<>(KeptReason.class);
        for (Cell cell : Cell.of(sizes, times.type())) {
            Explanation here = fastest(cell.bytes()).map(this::whyNot).orElseGet(() -> withNoneFaster(cell.bytes()));
            octaves.merge(here.reason(), Cell.octaves(cell.from(), cell.to()), Double::sum);
            examples.merge(here.reason(), here, (first, next) -> first.why().isPresent() ? first : next);
        }
        Explanation most = octaves.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(longest -> examples.get(longest.getKey()))
                .orElse(new Explanation(KeptReason.NOT_MEASURED));
        boolean settled = most.reason() == KeptReason.TIE || most.reason() == KeptReason.DEFAULT_WON;
        return settled && mayHideAGain(sizes) ? new Explanation(KeptReason.TOO_NOISY) : most;
    }

    private Stream<Choice> timedAlternatives(long size) {
        return times.choices().stream()
                .filter(choice -> !times.isDefaultAt(size, choice)
                        && times.estimate(size, choice).isKnown());
    }

    /**
     * Returns the choice that gains most over the default at a message size, with one standard error taken off each
     * gain. Empty if no such gain exceeds {@link Thresholds#LEAST_GAIN}.
     */
    private Optional<Faster> fastest(long size) {
        return timedAlternatives(size)
                .map(choice -> new Faster(size, choice, times.estimate(size, choice)))
                .filter(faster -> faster.estimate().bound(1) < -Thresholds.LEAST_GAIN)
                .min(Comparator.comparingDouble(faster -> faster.estimate().bound(1)));
    }

    private Explanation withNoneFaster(long size) {
        return new Explanation(timedAlternatives(size)
                .map(choice -> times.estimate(size, choice))
                .min(Comparator.comparingDouble(Estimate::value))
                .map(best -> best.bound(-1) > Thresholds.LEAST_GAIN
                        ? KeptReason.DEFAULT_WON
                        : Verdict.isSlower(Estimate.SAME.minus(best)) ? KeptReason.TOO_NOISY : KeptReason.TIE)
                .orElse(KeptReason.NOT_MEASURED));
    }

    /**
     * Whether the times leave open that an allowed choice beats the default by {@link Thresholds#HARM} or more. The
     * time at one message size rules out little, so each choice is judged by its mean over the range.
     */
    private boolean mayHideAGain(Set<Long> range) {
        return times.choices().stream()
                .filter(choice -> policy.allows(times.call(0), choice))
                .anyMatch(choice -> {
                    List<Long> sizes = range.stream()
                            .filter(size -> !times.isDefaultAt(size, choice)
                                    && times.forced(size, choice).isKnown())
                            .toList();
                    return Verdict.mayHideAGain(Estimate.of(sizes.stream()
                            .flatMap(size -> times.terms(size, choice, Choice.DEFAULT, 1.0 / sizes.size()).stream())
                            .toList()));
                });
    }

    /**
     * Explains why a faster choice got no rule. The first objection that holds is given: the choice is not allowed, it
     * was slower in other calls, or its rule has a side effect. With no objection, the gain counts as too noisy.
     */
    private Explanation whyNot(Faster faster) {
        Call call = times.call(faster.bytes());
        Choice choice = faster.choice();
        BiFunction<KeptReason, String, Explanation> but = (reason, objection) -> new Explanation(
                reason,
                Optional.of(Catalog.describe(call.collective(), choice)
                        + (reason == KeptReason.TOO_NOISY ? " looked " : " is ")
                        + Texts.factor(faster.estimate().speedup()) + " faster at " + Texts.size(faster.bytes())
                        + ", but " + objection));
        if (!policy.allows(call, choice)) {
            return but.apply(KeptReason.UNSAFE, danger(call, choice));
        }
        return slowdown(call, choice)
                .or(() -> sideEffect(call, choice))
                .map(objection -> but.apply(KeptReason.LOSES_ELSEWHERE, objection))
                .orElseGet(() -> but.apply(KeptReason.TOO_NOISY, "that gain was not confirmed over a range of sizes"));
    }

    /** Says in words why the top-level set may not hold a choice. */
    private String danger(Call call, Choice choice) {
        Collective collective = call.collective();
        if (fit.journal().bars(collective, choice)) {
            return "it failed on this installation";
        }
        return fit.platform()
                .fault(collective, choice)
                .map(fault -> "in this Open MPI it " + fault.effect())
                .orElse(
                        policy.plan().assumed().containsAll(fit.platform().needs(collective, choice))
                                ? "no rule can select it in this Open MPI"
                                : "it gets some legal calls wrong"
                                        + (guardedSetHasARule(call)
                                                ? ", which only guarded/ prevents"
                                                : ", and guarded/ has no rule there either"));
    }

    private boolean guardedSetHasARule(Call call) {
        return outcome.tables().entrySet().stream()
                .anyMatch(set -> Guard.isGuarded(set.getKey())
                        && !set.getValue().lookup(call).isDefault());
    }

    /** The largest loss in any layout and calling style that would obey the same rule. */
    private Optional<String> slowdown(Call call, Choice choice) {
        return fit.allTimes().stream()
                .filter(other -> other.call(0).equals(times.call(0)))
                .flatMap(other -> Arrays.stream(Style.values()).map(style -> new Workload(other.series(), style)))
                .filter(workload -> !workload.equals(Workload.plain(times.series())))
                .flatMap(workload -> fit.loss(workload, choice, call.bytes()).stream())
                .max(Comparator.comparingDouble(loss -> loss.estimate().value()))
                .map(loss -> {
                    Point point = loss.point();
                    return Texts.factor(1 / loss.estimate().speedup()) + " slower"
                            + (point.bytes() == call.bytes() ? "" : " at " + Texts.size(point.bytes()))
                            + (point.series().equals(times.series())
                                    ? ""
                                    : " on " + point.series().shape())
                            + point.workload().style().clause();
                });
    }

    /** Returns an objection to a rule for this choice that the choice's own times do not show, if there is one. */
    private Optional<String> sideEffect(Call call, Choice choice) {
        if (policy.closed(call, choice, outcome.top()).at(call.bytes())) {
            return Optional.of("its rule would also steer other calls on " + call.ranks() + " ranks");
        }
        if (!BlockFit.runsAsItself(times, call.bytes(), choice)) {
            return Optional.of("Open MPI would replace it for calls with few elements");
        }
        if (!fit.platform().keepsVariables(call.collective(), choice)) {
            return Optional.of("its parameter would change all other sizes too, and is not known to be harmless there");
        }
        return Optional.of("a rule for it slowed other calls down when the whole set was timed")
                .filter(_ -> outcome.failed().lookup(call).equals(choice));
    }
}
