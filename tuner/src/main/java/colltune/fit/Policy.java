package colltune.fit;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Parameter;
import colltune.model.Platform;
import colltune.model.Series;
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
        Platform platform, Measurements data, Set<Assumption> assumed, Map<Parameter, Integer> processWide) {
    /** A fallback for wider elements may be this much slower than the default before it counts as a loss. */
    private static final double TIE = 0.02;

    public Policy(Platform platform, Measurements data, Set<Assumption> assumed) {
        this(platform, data, assumed, Map.of());
    }

    /** Whether a choice is safe, and can be deployed just as it was measured. */
    public boolean allows(Series series, Choice choice) {
        Collective collective = series.collective();
        return platform.algorithms(collective).stream()
                        .anyMatch(known -> known.id() == choice.algorithm()
                                && known.runsOn(series.shape().ranks()))
                && assumed.containsAll(Catalog.needsInRange(collective, choice))
                && !data.banned(collective, choice)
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
        return alias || !holdsForWideElements(profile, size, choice)
                ? Optional.empty()
                : profile.estimate(size, choice);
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
                    .filter(estimate -> estimate.value() <= reference + TIE)
                    .isEmpty()) {
                return false;
            }
        }
        return true;
    }
}
