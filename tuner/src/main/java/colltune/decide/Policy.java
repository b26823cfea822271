package colltune.decide;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Parameter;
import colltune.model.Candidate;
import colltune.model.Demand;
import colltune.model.Journal;
import colltune.model.Platform;
import colltune.model.SharedBlocks;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Which choices may go into a rules file.
 *
 * @param processWide the one value that each process-wide parameter must have; without an entry, any is allowed
 */
public record Policy(
        Platform platform,
        Journal journal,
        Set<Assumption> assumed,
        SharedBlocks shared,
        Map<Parameter, Integer> processWide,
        Demand demand) {
    public Policy(Platform platform, Journal journal, Set<Assumption> assumed, SharedBlocks shared) {
        this(platform, journal, assumed, shared, Map.of(), Demand.EVEN);
    }

    /** For the sizes and weights of some profiles. */
    Policy serving(Demand profiles) {
        return new Policy(platform, journal, assumed, shared, processWide, profiles);
    }

    Policy with(Map<Parameter, Integer> values) {
        return new Policy(platform, journal, assumed, shared, values, demand);
    }

    /** For a set that serves only jobs with so many ranks on a host. */
    Policy forLayout(int ppn) {
        return new Policy(platform, journal, assumed, shared.forLayout(ppn), processWide, demand);
    }

    /** Whether a choice is safe, and can be deployed just as it was measured. */
    public boolean allows(Call call, Choice choice) {
        Collective collective = call.collective();
        return platform.candidates(call).stream()
                        .anyMatch(known -> known.id() == choice.algorithm() && known.runsOn(call.ranks()))
                && assumed.containsAll(Catalog.needsInRange(collective, choice))
                && !journal.bars(collective, choice)
                && platform.fault(collective, choice).isEmpty()
                && !(Catalog.takesRadixFromRule(platform.version(), collective, choice) && choice.fanout() < 2)
                && Catalog.parameters(collective, choice).stream()
                        .allMatch(parameter -> parameter == Parameter.MAX_REQUESTS
                                ? choice.maxRequests() == 0
                                        || platform.version().readsClassicVersion2()
                                : parameter.of(choice) == processWide.getOrDefault(parameter, parameter.of(choice)));
    }

    /** A choice against the default, if a rule may name it at this size. */
    static Optional<Estimate> usable(Profile profile, long size, Choice choice) {
        Choice effective = Fallback.effective(profile.call(size), choice);
        // A rule should name what runs, provided that was measured under its own name.
        boolean alias =
                !effective.equals(choice) && profile.measured(size, effective).isPresent();
        return profile.estimate(size, choice)
                .filter(estimate -> !alias
                        && !isSlower(profile, size, choice, estimate)
                        && !profile.losesInAStyle(size, choice)
                        && holdsForWideElements(profile, size, choice));
    }

    /** With too few launches for a verdict, a slowdown is believed unless the neighbouring sizes speak against it. */
    private static boolean isSlower(Profile profile, long size, Choice choice, Estimate estimate) {
        Candidate candidate = Candidate.of(choice);
        if (estimate.value() <= Thresholds.LEAST_LOSS) {
            return false;
        }
        int launches = profile.compare(size, choice, Choice.DEFAULT)
                .map(Estimate::launches)
                .orElse(0);
        return launches == 0
                ? estimate.bound(-2) > 0
                : launches < Thresholds.LEAST_LAUNCHES
                        ? profile.plain().around(size, candidate).value() > Thresholds.LEAST_LOSS
                        : profile.plain().judge(size, candidate) == Verdict.LOSES;
    }

    /** The same bytes are fewer elements of a wider type, which can make the choice or the default fall back. */
    private static boolean holdsForWideElements(Profile profile, long size, Choice choice) {
        Call narrow = profile.call(size);
        for (Datatype type : List.of(Datatype.DOUBLE, Datatype.DOUBLE_COMPLEX)) {
            Call wide = narrow.withType(type);
            Choice ours = Fallback.effective(wide, choice);
            Choice theirs = profile.builtIn(wide).orElse(Choice.DEFAULT);
            boolean same = ours.equals(Fallback.effective(narrow, choice));
            if (type.bytes() <= narrow.type().bytes()
                    || size < type.bytes()
                    || (same && profile.isDefaultAt(size, theirs))) {
                continue;
            }
            double reference =
                    profile.estimate(size, theirs).map(Estimate::value).orElse(0.0);
            if (profile.estimate(size, same ? choice : ours)
                    .filter(estimate -> estimate.value() <= reference + Thresholds.LEAST_GAIN)
                    .isEmpty()) {
                return false;
            }
        }
        return true;
    }
}
