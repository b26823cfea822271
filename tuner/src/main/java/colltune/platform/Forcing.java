package colltune.platform;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.execute.Reading;
import colltune.launch.Installation;
import colltune.model.Failure;
import colltune.model.Rivals;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.Finding;
import colltune.rules.McaSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tests whether forcing an algorithm has any effect, and explains why if it has none. Another component may take the
 * call from tuned, or a setting of the site may override ours.
 *
 * <p>The quick checks before measuring stop a run if forcing fails, since all algorithms would then time alike.
 * {@code doctor}, {@code check --live} and {@code explain --live} use the same tests to tell the user whether tuned
 * gets a call.
 */
public final class Forcing {
    private Forcing() {}

    /**
     * A task that forces an algorithm that does not exist. Its call fails if, and only if, tuned gets the call and
     * honours forcing.
     */
    public static Task canary(Collective collective, int ranks, Datatype type) {
        return new Task.Canary(collective, ranks, 16L * type.bytes(), new Contender.Forced(Choice.CANARY));
    }

    /** Whether the call of a canary task failed with MPI_ERR_ARG, which shows that tuned obeyed. */
    public static boolean wasReached(Reading reading) {
        return reading.ok() && reading.value() == 1;
    }

    /** A task that forces one of han's algorithms. If han obeys, its verbose output names that algorithm. */
    static Task.Trace trace(Collective collective, int ranks, Datatype type) {
        return new Task.Trace(
                Owner.HAN, collective, ranks, 16L * type.bytes(), new Contender.Forced(HanChoices.SIMPLE));
    }

    /**
     * The components other than han that outrank tuned, and so could be taking the {@code served} collectives from it.
     * Empty if there are none, or if lowering their priorities cannot help, as when the override file fixes a priority.
     */
    static Optional<Rivals> rivals(Installation installation, Set<Collective> served) {
        List<String> names = installation.outrankingTuned().stream()
                .filter(name -> !name.equals("han"))
                .toList();
        McaSet originalPriorities = McaSet.EMPTY;
        McaSet lowered = McaSet.EMPTY;
        int tuned = installation.priority("tuned");
        for (String name : names) {
            String variable = "coll_" + name + "_priority";
            if (installation.source(variable).contains("override")) {
                return Optional.empty();
            }
            originalPriorities = originalPriorities.with(variable, Integer.toString(installation.priority(name)));
            lowered = lowered.with(variable, Integer.toString(tuned - 1));
        }
        return names.isEmpty() || tuned < 1 || !installation.enables("coll", "tuned")
                ? Optional.empty()
                : Optional.of(new Rivals(names, served, originalPriorities, lowered));
    }

    /** Says why tuned does not get a call, and what the user can do about it. */
    public static String cause(Installation installation) {
        if (!installation.enables("coll", "tuned")) {
            return installation.value("coll").isEmpty()
                    ? "this Open MPI was built without coll/tuned"
                    : "coll=" + installation.value("coll") + " (from " + installation.source("coll")
                            + ") leaves out tuned. Remove that setting";
        }
        for (String component : installation.outrankingTuned()) {
            if (!component.equals("han")) {
                String variable = "coll_" + component + "_priority";
                String cause = installation.source(variable).equals("default")
                                && !installation.source("coll_tuned_priority").equals("default")
                        ? "coll_tuned_priority"
                        : variable;
                return "coll/" + component + " outranks tuned (priority " + installation.priority(component)
                        + " against " + installation.priority("tuned") + "; " + cause
                        + " is from " + installation.source(cause) + "). Jobs would ignore the rules too, so "
                        + (Set.of("hcoll", "ucc").contains(component)
                                ? "set coll_" + component + "_enable=0 for both"
                                : "lower its priority");
            }
        }
        return "another coll component takes the call. '--mca coll_base_verbose 10' lists them with their priorities";
    }

    /**
     * Throws if Open MPI's override file switches tuned's rules off, names a rules file or forces an algorithm. Nothing
     * on a command line beats that file, so colltune could not undo the setting.
     */
    public static void refuseOverrides(Installation installation, List<Collective> collectives) {
        for (String name : Stream.concat(
                        Stream.of(Mca.USE_RULES, Mca.RULES_FILE),
                        collectives.stream().map(Mca::forcedAlgorithm))
                .toList()) {
            boolean harmless = name.equals(Mca.USE_RULES)
                    ? Mca.isTrue(installation.value(name))
                    : installation.value(name).equals("ignore");
            if (installation.source(name).contains("override") && !harmless) {
                throw Failure.machine("forcing an algorithm and loading rules have no effect: " + name + "="
                        + installation.value(name) + " comes from the " + installation.source(name)
                        + ", which beats every other setting. Remove it there");
            }
        }
    }

    /**
     * Warns of each algorithm that the user's or the site's settings force. Depending on the version, a forced
     * algorithm beats a rules file, or runs wherever the file keeps the default.
     */
    public static List<Finding> inherited(Installation installation, List<Collective> collectives) {
        List<Finding> findings = new ArrayList<>();
        for (Collective collective : collectives) {
            String name = Mca.forcedAlgorithm(collective);
            if (!Set.of("", "ignore", "0").contains(installation.value(name))) {
                findings.add(Finding.warning(
                        0,
                        name + "=" + installation.value(name) + " (from " + installation.source(name)
                                + ") "
                                + (installation.version().forcedBeatsRules()
                                        ? "beats any rules file"
                                        : "runs wherever a rules file keeps the default")
                                + ", so remove it"));
            }
        }
        return findings;
    }
}
