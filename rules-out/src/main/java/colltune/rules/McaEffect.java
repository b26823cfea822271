package colltune.rules;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the MCA settings that do nothing or that stop a job, such as a forced algorithm without
 * coll_tuned_use_dynamic_rules. Unlike {@link McaCheck} it opens no file, so it can also check a job from another
 * machine.
 *
 * <p>Its findings are part of {@code check} and {@code doctor}, and become notes in {@code explain} and {@code import}.
 * Tuning and the other commands also use {@link #named} to read the value of a variable that forces an algorithm.
 */
public final class McaEffect {
    /** Matches the variable for a parameter of a forced algorithm. Group 1 is the collective. */
    private static final Pattern FORCED_PARAMETER =
            Pattern.compile("coll_tuned_(\\w+)_algorithm_(segmentsize|tree_fanout|chain_fanout|max_requests)");

    /** Matches the thresholds that tuned's built-in table reads only before Open MPI 4.1. */
    private static final Pattern OLD_THRESHOLD =
            Pattern.compile("coll_tuned_(alltoall|scatter)_((small|intermediate|large)_msg|min_procs)");

    private final McaSettings settings;
    private final Version target;
    private final List<Finding> findings = new ArrayList<>();

    private McaEffect(McaSettings settings, Version target) {
        this.settings = settings;
        this.target = target;
    }

    public static List<Finding> check(McaSettings settings, Version target) {
        McaEffect check = new McaEffect(settings, target);
        rules(settings).ifPresent(check::needsDynamicRules);
        Arrays.stream(Collective.values()).forEach(check::forced);
        settings.all().forEach(check::checkName);
        if ((rules(settings).isPresent() || !forcedCollectives(settings, target).isEmpty())
                && !Mca.selects(settings.value("coll"), "tuned")) {
            check.findings.add(Finding.error(
                    settings.get("coll").orElseThrow().line(), "coll leaves out tuned, so its settings do nothing"));
        }
        check.findings.addAll(Components.lists(settings, target));
        check.findings.addAll(HanMcaCheck.check(settings, target));
        return check.findings;
    }

    /** The setting that names tuned's rules file. An empty value and /dev/null count as no file. */
    static Optional<Setting> rules(McaSettings settings) {
        return settings.get(Mca.RULES_FILE)
                .filter(setting ->
                        !setting.value().isEmpty() && !setting.value().equals("/dev/null"));
    }

    /** The algorithm that a collective's variable names, by number or by name, if the target has it. */
    public static Optional<Algorithm> named(String value, Version target, Collective collective) {
        return Catalog.in(target, collective).stream()
                .filter(known -> value.equals(Integer.toString(known.id()))
                        || value.equalsIgnoreCase(Catalog.name(target, collective, known.id())))
                .findFirst();
    }

    /** The algorithm that the settings force for a collective, if the target has it. */
    static Optional<Algorithm> forced(McaSettings settings, Version target, Collective collective) {
        String value = settings.value(Mca.forcedAlgorithm(collective));
        return value.isEmpty() ? Optional.empty() : named(value, target, collective);
    }

    static Set<Collective> forcedCollectives(McaSettings settings, Version target) {
        Set<Collective> forced = EnumSet.copyOf(Collective.BLOCKING);
        forced.removeIf(collective -> forced(settings, target, collective).isEmpty());
        return forced;
    }

    private void needsDynamicRules(Setting setting) {
        if (!settings.isOn(Mca.USE_RULES)) {
            findings.add(settings.lacks(setting, Mca.USE_RULES));
        }
    }

    private void forced(Collective collective) {
        settings.get(Mca.forcedAlgorithm(collective)).ifPresent(setting -> {
            String value = setting.value().strip();
            if (setting.isUnexpanded() || named(value, target, collective).isPresent()) {
                if (collective.isBlocking()) {
                    needsDynamicRules(setting);
                }
            } else if (!value.equals("0") && !value.equalsIgnoreCase("ignore")) {
                findings.add(Finding.error(
                        setting.line(),
                        "unknown algorithm '" + value + "' for " + collective + " in Open MPI " + target
                                + ": the built-in choice runs instead"));
            }
        });
    }

    /**
     * Reports a setting whose name is wrong, or that nothing reads. An algorithm's parameter, such as its segment size,
     * needs a forced algorithm. The exceptions are the process-wide parameters and alltoall's request limit, which the
     * built-in table reads too.
     */
    private void checkName(Setting setting) {
        String name = setting.name();
        Matcher parameter = FORCED_PARAMETER.matcher(name);
        Optional<String> unknown = name.contains("$") ? Optional.empty() : TunedNames.objection(name);
        if (name.startsWith(Mca.ENVIRONMENT_PREFIX)) {
            findings.add(Finding.error(
                    setting.line(),
                    Mca.ENVIRONMENT_PREFIX + " belongs to environment variables; here this name sets nothing"));
        } else if (unknown.isPresent()) {
            findings.add(Finding.warning(setting.line(), unknown.get()));
        } else if (parameter.matches()
                && settings.get("coll_tuned_" + parameter.group(1) + "_algorithm")
                        .isEmpty()
                && !name.matches("coll_tuned_(alltoall|scatter)_algorithm_max_requests")) {
            findings.add(Finding.warning(
                    setting.line(),
                    name + " has no effect unless " + Mca.USE_RULES + "=1 and an algorithm is forced for "
                            + parameter.group(1)));
        } else if (target.atLeast(4, 1) && OLD_THRESHOLD.matcher(name).matches()) {
            findings.add(Finding.warning(
                    setting.line(),
                    name + " has no effect: the built-in table has not read it since 4.1. Use a rules file, with "
                            + Mca.USE_RULES + "=1"));
        }
    }
}
