package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Works out from a job's MCA settings which coll components outrank tuned, and whether lists such as {@code coll=^han}
 * or {@code btl=tcp} leave enough components for the job to start.
 *
 * <p>{@code check} and {@code doctor} report the faults that it finds. {@code explain} and {@code import} also ask it
 * whether another component took a call, in which case tuned's rules and forced algorithms did not apply.
 */
public final class Components {
    /** The coll components of Open MPI 4.0 to 6. sm appears as vader, the name that {@link Mca#listed} gives it. */
    private static final Set<String> COLL = Set.of(
            "accelerator",
            "acoll",
            "adapt",
            "basic",
            "cuda",
            "demo",
            "fca",
            "ftagree",
            "han",
            "hcoll",
            "inter",
            "libnbc",
            "monitoring",
            "portals4",
            "self",
            "sync",
            "tuned",
            "ucc",
            "vader",
            "xhc");

    /** For each framework, a component that Open MPI 5 has dropped and that scripts for Open MPI 4 often name. */
    private static final Map<String, String> GONE_IN_5 =
            new TreeMap<>(Map.of("btl", "openib", "osc", "pt2pt", "pml", "yalla", "io", "romio321"));

    /** The priority that hcoll has unless a setting gives it another. */
    private static final int HCOLL_PRIORITY = 90;

    /** The priority that ucc and basic have unless a setting gives them another. */
    private static final int LOW_PRIORITY = 10;

    /**
     * A component other than han to which the settings give a higher priority than tuned.
     *
     * @param optional whether many builds of Open MPI lack the component
     * @param cause the setting that puts the component before tuned
     */
    public record Rival(String name, int priority, boolean optional, Setting cause) {}

    private Components() {}

    /**
     * The components that outrank tuned, highest priority first. hcoll outranks tuned wherever it is built, but counts
     * here only if a setting asks for it.
     */
    public static List<Rival> rivals(McaSettings settings) {
        List<Rival> rivals = new ArrayList<>();
        for (String name : List.of("hcoll", "ucc", "xhc", "acoll", "adapt", "sm", "basic")) {
            String variable = "coll_" + name + "_priority";
            String enable = "coll_" + name + "_enable";
            int priority = settings.number(
                    variable,
                    switch (name) {
                        case "hcoll" -> HCOLL_PRIORITY;
                        case "ucc", "basic" -> LOW_PRIORITY;
                        default -> 0;
                    });
            boolean enabled = settings.get(enable).isPresent() ? settings.isOn(enable) : !name.equals("ucc");
            Optional<Setting> cause = settings.get(variable)
                    .or(() -> settings.get(enable))
                    .or(() -> settings.get("coll_tuned_priority").filter(_ -> name.equals("basic")))
                    .or(() -> settings.get("coll")
                            .filter(list -> Mca.listed(list.value()).contains(name)));
            if (enabled
                    && cause.isPresent()
                    && priority > Math.max(0, settings.number("coll_tuned_priority", Mca.TUNED_PRIORITY))
                    && Mca.selects(settings.value("coll"), name)) {
                rivals.add(new Rival(
                        name, priority, !Set.of("adapt", "sm", "basic").contains(name), cause.get()));
            }
        }
        rivals.sort(Comparator.comparingInt(Rival::priority).reversed());
        return rivals;
    }

    /**
     * Whether a component implements a collective, as far as is known. Open MPI gives a collective that a component
     * lacks to the component with the next priority.
     */
    public static boolean serves(String component, Collective collective) {
        return switch (component) {
            case "basic" -> true;
            case "adapt" -> collective == Collective.BCAST || collective == Collective.REDUCE;
            case "sm", "xhc" ->
                Set.of(Collective.ALLREDUCE, Collective.BARRIER, Collective.BCAST, Collective.REDUCE)
                        .contains(collective);
            default -> collective != Collective.SCAN && collective != Collective.EXSCAN;
        };
    }

    /** Whether han has a higher priority than tuned and has no rules file, which could pass calls on to tuned. */
    public static boolean hanOutranksTuned(McaSettings settings, Version target) {
        return settings.number("coll_han_priority", target.hanPriority())
                        > settings.number("coll_tuned_priority", Mca.TUNED_PRIORITY)
                && target.atLeast(4, 1)
                && Mca.selects(settings.value("coll"), "han")
                && settings.get(Mca.HAN_RULES_FILE).isEmpty();
    }

    /** Whether han takes this collective and no variable tells han to pass the calls to another component. */
    static boolean hanKeeps(Collective collective, McaSettings settings, Version target) {
        return collective.isTakenByHan(target, true)
                && settings.get(Mca.hanModule(collective)).isEmpty();
    }

    /**
     * Warns of each component that takes any of the {@code steered} collectives away from tuned. Those are the
     * collectives for which the settings give tuned rules or a forced algorithm.
     */
    static List<Finding> outranking(McaSettings settings, Version target, Set<Collective> steered) {
        List<Finding> findings = new ArrayList<>();
        int tuned = settings.number("coll_tuned_priority", Mca.TUNED_PRIORITY);
        for (Rival rival : rivals(settings)) {
            if (steered.stream().anyMatch(collective -> serves(rival.name(), collective))) {
                findings.add(Finding.warning(
                        rival.cause().line(),
                        rival.name() + " (priority " + rival.priority() + ") outranks tuned (" + tuned + "): "
                                + (rival.optional() ? "where " + rival.name() + " is built, " : "")
                                + "tuned's rules and forced algorithms do nothing for the collectives that it takes"));
            }
        }
        int han = settings.number("coll_han_priority", target.hanPriority());
        Optional<Setting> cause = settings.get("coll_han_priority").or(() -> settings.get("coll_tuned_priority"));
        List<Collective> taken = steered.stream()
                .filter(collective -> hanKeeps(collective, settings, target))
                .toList();
        if (hanOutranksTuned(settings, target) && (!taken.isEmpty() || (steered.isEmpty() && cause.isPresent()))) {
            findings.add(Finding.warning(
                    cause.or(() -> settings.get(Mca.RULES_FILE))
                            .or(() -> settings.get(Mca.forcedAlgorithm(taken.getFirst())))
                            .map(Setting::line)
                            .orElse(0),
                    "han (priority " + han + ") outranks tuned (" + tuned
                            + "): on several nodes with more than one rank on any, tuned's rules and forced algorithms for "
                            + (taken.isEmpty()
                                    ? "the collectives that han takes, Allreduce among them,"
                                    : String.join(
                                            ", ",
                                            taken.stream().map(String::valueOf).toList()))
                            + " do nothing"));
        }
        return findings;
    }

    /** Finds the component lists that make jobs abort, such as {@code coll=tuned}, which leaves out basic. */
    static List<Finding> lists(McaSettings settings, Version target) {
        List<Finding> findings = new ArrayList<>();
        GONE_IN_5.forEach((framework, component) -> settings.known(framework)
                .filter(list -> target.atLeast(5, 0)
                        && !list.value().contains("^")
                        && Mca.listed(list.value()).contains(component))
                .ifPresent(list -> findings.add(Finding.error(
                        list.line(),
                        framework + " names " + component + ", which Open MPI 5 no longer has, so every job aborts"))));
        for (String framework : List.of("coll", "pml", "btl", "mtl")) {
            settings.known(framework)
                    .ifPresent(list -> fault(settings, framework, list.value().strip())
                            .ifPresent(fault -> findings.add(Finding.error(
                                    list.line(), framework + "=" + list.value().strip() + " " + fault))));
        }
        if (settings.value("pml").isEmpty() && !Mca.selects(settings.value("btl"), "self")) {
            findings.add(Finding.warning(
                    settings.get("btl").orElseThrow().line(),
                    "btl leaves out self, so jobs abort wherever the pml is ob1. Add self"));
        }
        return findings;
    }

    /** Why a framework's list of components makes every job abort, as the end of a sentence. Empty if it does not. */
    private static Optional<String> fault(McaSettings settings, String framework, String list) {
        String aborts = ", so every job aborts in MPI_Init";
        if (list.replaceFirst("^\\^+", "").contains("^")) {
            return Optional.of("has a ^ after its start" + aborts + ". One ^ at the start excludes all that follow");
        }
        if (framework.equals("coll")) {
            Optional<String> unknown = Mca.listed(list).stream()
                    .filter(name -> !list.startsWith("^") && !COLL.contains(name))
                    .findFirst();
            List<String> missing = Stream.of("basic", "libnbc")
                    .filter(name -> !Mca.selects(list, name))
                    .toList();
            return unknown.map(name -> "names " + name + ", which is no component of Open MPI" + aborts)
                    .or(() -> missing.isEmpty()
                            ? Optional.empty()
                            : Optional.of("leaves out " + String.join(" and ", missing)
                                    + ", without which some collectives have no component" + aborts
                                    + ". Let them in, or exclude only what you do not want, as in coll=^han"));
        }
        if (framework.equals("pml")
                && Stream.of("ob1", "ucx", "cm", "yalla", "ubcl").noneMatch(name -> Mca.selects(list, name))) {
            return Optional.of("leaves no pml" + aborts);
        }
        if (framework.equals("btl") && settings.value("pml").equals("ob1")) {
            return !Mca.selects(list, "self")
                    ? Optional.of("leaves out self, which pml ob1 needs, so every job aborts")
                    : list.equals("self")
                            ? Optional.of("leaves pml ob1 no way to reach another rank, so every job aborts")
                            : Optional.empty();
        }
        return Optional.empty();
    }
}
