package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.rules.HanRules.Level;
import colltune.rules.HanRules.Section;
import java.util.Optional;

/**
 * Checks whether the component that a han rule or variable names can run the call. han accepts many components that
 * cannot, such as adapt for Allreduce.
 *
 * <p>The checks of han's rules file and variables report such an entry as a finding. The model of han's choice, which
 * {@code explain} and tuning use, asks the same questions to tell which component really gets a call.
 */
public final class HanEntryCheck {
    private HanEntryCheck() {}

    /**
     * Whether the component implements the section's blocking collective at the section's level, on a communicator of
     * several ranks.
     */
    public static boolean runs(Version target, Section section, String component) {
        Collective collective = section.collective();
        boolean rooted = collective == Collective.BCAST || collective == Collective.REDUCE;
        boolean inSharedMemory = section.level() == Level.INTRA_NODE
                && (rooted || collective == Collective.ALLREDUCE || collective == Collective.BARRIER);
        return switch (component) {
            case "tuned", "basic" -> true;
            case "han" -> section.level() == Level.GLOBAL_COMMUNICATOR;
            case "adapt" -> rooted;
            case "sm" -> inSharedMemory && !target.atLeast(6, 0);
            case "xhc" -> inSharedMemory && target.atLeast(6, 0);
            default -> false;
        };
    }

    /**
     * Whether naming this component crashes the call. When han of Open MPI 4.1 is told to pass a whole Allreduce to
     * another component, it runs its own code on that component's data.
     */
    public static boolean crashes(Version target, Section section, String component) {
        return !target.atLeast(5, 0)
                && section.equals(new Section(Collective.ALLREDUCE, Level.GLOBAL_COMMUNICATOR))
                && !component.equals("han")
                && runs(target, section, component);
    }

    static Optional<Finding> check(Version target, Section section, String component, int line) {
        if (section.level() != Level.GLOBAL_COMMUNICATOR && !target.atLeast(5, 0)) {
            return Optional.of(Finding.warning(
                    line, "han looks up " + section.level() + " only from Open MPI 5.0, so this has no effect"));
        }
        if (crashes(target, section, component)) {
            return Optional.of(Finding.error(
                    line, "han of Open MPI 4.1 cannot pass allreduce on to " + component + ": the call crashes"));
        }
        if (runs(target, section, component)) {
            return Optional.empty();
        }
        String instead = ", so han passes the call to the next component, usually tuned";
        return Optional.of(
                component.equals("han")
                        ? Finding.error(line, "han cannot run its own " + section.level() + " step" + instead)
                        : Finding.warning(
                                line,
                                component + " has no blocking " + section.collective() + " for " + section.level()
                                        + instead));
    }
}
