package colltune.algorithms;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Explains to the user why a choice can break a legal program, from what is known without running it: the {@link
 * Fault}s of an Open MPI version and the {@link Assumption}s that an algorithm needs.
 *
 * <p>The reasons appear when colltune checks or explains existing rules and settings. A site also uses them to withdraw
 * deployed rules that are now known to be unsafe. The search does not use this class to pick its algorithms.
 */
public final class Safety {
    private Safety() {}

    /**
     * Returns the first reason why a rule may not name this choice under these assumptions, if there is one. The
     * reasons of {@link #ofAlgorithm} come first. {@link #ofAnyRule} counts only for tuned's numbered algorithms, since
     * only they need a rule in tuned's file.
     */
    public static Optional<String> objection(
            Version version, Collective collective, Choice choice, Set<Assumption> assumed) {
        return ofAlgorithm(version, collective, choice, assumed).stream()
                .findFirst()
                .or(() -> HanChoices.isNumbered(choice) ? ofAnyRule(collective, assumed) : Optional.empty());
    }

    /**
     * Returns the reasons against running a choice, whether a rule or an MCA parameter selects it. A fault that the
     * guard works around does not count if {@link Assumption#GUARD} is assumed.
     */
    public static List<String> ofAlgorithm(
            Version version, Collective collective, Choice choice, Set<Assumption> assumed) {
        String name = collective + " " + Catalog.label(collective, choice.algorithm()) + " ";
        List<String> reasons = new ArrayList<>();
        Fault.in(version).stream()
                .filter(fault ->
                        fault.strikes(collective, choice) && !(fault.mended() && assumed.contains(Assumption.GUARD)))
                .forEach(fault -> reasons.add(name + "of Open MPI " + version + " " + fault.effect()));
        for (Assumption needed : Catalog.needs(collective, choice)) {
            if (!assumed.contains(needed)) {
                reasons.add(name
                        + (needed == Assumption.COMMUTATIVE
                                ? HanChoices.isOwn(choice)
                                        ? "corrupts the heap when a datatype's lower bound is not 0"
                                        : "silently corrupts non-commutative reductions"
                                : "splits the buffer, which fails or hangs when ranks describe the same data with different datatypes")
                        + needed.hint());
            }
        }
        return reasons;
    }

    /**
     * Returns the reason, if any, why a rules file may hold no rules at all for this collective, whatever algorithms
     * they name.
     */
    public static Optional<String> ofAnyRule(Collective collective, Set<Assumption> assumed) {
        return collective.has(Collective.Trait.LOOKS_UP_IGNORED_TYPE) && !assumed.contains(Assumption.UNIFORM_CALLS)
                ? Optional.of("with any " + collective + " block loaded, Open MPI reads the send type even where MPI"
                        + " ignores it, so a legal call that passes a null one crashes, at every rank count"
                        + Assumption.UNIFORM_CALLS.hint())
                : Optional.empty();
    }
}
