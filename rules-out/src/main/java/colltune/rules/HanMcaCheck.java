package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.rules.HanRules.Level;
import colltune.rules.HanRules.Section;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Checks a job's coll/han settings and the han rules file that they name. It finds misspelt names, invalid values, and
 * settings that do nothing or that override the file.
 *
 * <p>It is han's part of {@link McaEffect} and {@link McaCheck}, so its findings appear in {@code check},
 * {@code doctor}, {@code explain} and {@code import}.
 */
final class HanMcaCheck {
    /** Matches every variable that han has in Open MPI 4.1 or 5. */
    private static final Pattern KNOWN = Pattern.compile("""
            coll_han_(priority|verbose|reproducible|max_dynamic_errors
              |use_dynamic_file_rules|dynamic_rules_filename|dump_dynamic_rules
              |(allreduce|bcast|reduce)_segsize
              |(allgather|allreduce|bcast|gather|reduce|scatter)_(up|low)_module
              |use_simple_(allgather|allreduce|bcast|gather|reduce|scatter)
              |use_(allgather|allreduce|barrier|bcast|gather|reduce|scatter)_algorithm
              |(allgatherv?|allreduce|barrier|bcast|gather|reduce|scatter)_dynamic_(intra_node|inter_node|global_communicator)_module)
            """, Pattern.COMMENTS);

    private final McaSettings settings;
    private final Version target;
    private final List<Finding> findings = new ArrayList<>();

    private HanMcaCheck(McaSettings settings, Version target) {
        this.settings = settings;
        this.target = target;
    }

    /** Runs the checks that need to open no file. */
    static List<Finding> check(McaSettings settings, Version target) {
        HanMcaCheck check = new HanMcaCheck(settings, target);
        check.switches();
        for (Collective collective : Collective.BLOCKING) {
            if (!HanNames.algorithms(target, collective).isEmpty()) {
                check.algorithm(collective);
                check.deprecated(collective);
                for (Level level : Level.values()) {
                    check.component(new Section(collective, level));
                }
                check.module(collective, Level.INTRA_NODE);
                check.module(collective, Level.INTER_NODE);
            }
        }
        check.unknownNames();
        return check.findings;
    }

    /** Finds the faults in the han rules file, and the settings that override its rules. */
    static List<Finding> rulesFile(McaSettings settings, Version target) throws IOException {
        HanMcaCheck check = new HanMcaCheck(settings, target);
        Optional<Setting> named = check.named();
        Optional<Path> path = named.flatMap(setting -> NamedFile.find(setting, "han rules file", check.findings));
        if (path.isPresent()) {
            HanFile read = HanFile.read(path.get(), target);
            check.findings.addAll(NamedFile.quote(named.orElseThrow(), read.findings()));
            for (Collective collective : Collective.BLOCKING) {
                check.checkOverriddenRules(collective, read.rules());
            }
        }
        return check.findings;
    }

    private Optional<Setting> named() {
        return settings.get(Mca.HAN_RULES_FILE)
                .filter(setting -> !setting.value().isEmpty());
    }

    /** Checks that han's rules file and the switch that turns it on are set together, and that han is in use. */
    private void switches() {
        boolean on = settings.isOn(Mca.USE_HAN_RULES);
        if (named().isPresent()) {
            Setting setting = named().orElseThrow();
            if (!on) {
                findings.add(settings.lacks(setting, Mca.USE_HAN_RULES));
            }
            checkHanIsUsed(setting);
        } else if (on) {
            warn(
                    settings.get(Mca.USE_HAN_RULES).orElseThrow(),
                    Mca.USE_HAN_RULES + " has no effect without " + Mca.HAN_RULES_FILE);
        }
    }

    /**
     * Reports a han rules file that does nothing because han is excluded or tuned outranks it. Only the priorities that
     * these settings give count, since a priority that they leave alone may be raised elsewhere.
     */
    private void checkHanIsUsed(Setting rules) {
        int tuned = settings.number("coll_tuned_priority", Mca.TUNED_PRIORITY);
        String selection = settings.known("coll").map(Setting::value).orElse("");
        boolean priorityIsSet = settings.known("coll_han_priority").isPresent()
                || (target.atLeast(5, 0)
                        && settings.known("coll_tuned_priority").isPresent());
        if (!Mca.selects(selection, "han")) {
            error(rules, "coll leaves out han, so its rules do nothing");
        } else if (priorityIsSet
                && Mca.selects(selection, "tuned")
                && settings.number("coll_han_priority", target.hanPriority()) < tuned) {
            error(rules, "tuned (priority " + tuned + ") outranks han, so han's rules do nothing");
        }
    }

    private void algorithm(Collective collective) {
        Optional<Setting> found = settings.known(Mca.hanAlgorithm(collective));
        if (found.isPresent() && !target.atLeast(5, 0)) {
            warn(found.get(), found.get().name() + " has no effect before Open MPI 5.0");
            return;
        }
        if (found.isPresent()
                && HanVariables.readAlgorithm(target, collective, found.get().value())
                        .isEmpty()) {
            error(
                    found.get(),
                    "han has no " + collective + " algorithm '"
                            + found.get().value().strip() + "' (it has default, "
                            + String.join(", ", HanNames.algorithms(target, collective)) + ")");
        }
    }

    /**
     * Reports the variables that override the algorithms which the rules file names, as in "han @simple". These are a
     * forced han algorithm and, for a reduction, coll_han_reproducible.
     */
    private void checkOverriddenRules(Collective collective, HanRules rules) {
        Optional<Setting> found = settings.known(Mca.hanAlgorithm(collective))
                .filter(setting -> target.atLeast(5, 0)
                        && HanVariables.readAlgorithm(target, collective, setting.value())
                                .isPresent());
        Optional<Setting> reproducible = settings.known(HanVariables.REPRODUCIBLE)
                .filter(setting -> Mca.isTrue(setting.value()) && collective.has(Collective.Trait.REDUCES));
        boolean ruled = rules.blocks(collective, Level.GLOBAL_COMMUNICATOR).steps().stream()
                .flatMap(block -> block.value().steps().stream())
                .anyMatch(rule -> !rule.value().algorithm().isEmpty());
        if (ruled) {
            Stream.concat(found.stream(), reproducible.stream())
                    .forEach(setting -> error(
                            setting,
                            setting.name() + " beats the han rules file, so the " + collective
                                    + " algorithms that it names with @ do not run"));
        }
    }

    private void deprecated(Collective collective) {
        settings.known(HanVariables.simple(collective))
                .filter(setting ->
                        target.atLeast(5, 0) && KNOWN.matcher(setting.name()).matches())
                .ifPresent(setting -> warn(
                        setting,
                        setting.name() + " is deprecated and prints a warning in every job; use "
                                + Mca.hanAlgorithm(collective) + "="
                                + (Mca.isTrue(setting.value()) ? "simple" : "intra")));
    }

    /** Checks a variable such as coll_han_bcast_dynamic_intra_node_module, which names a component by number. */
    private void component(Section section) {
        settings.known(HanVariables.component(section))
                .ifPresent(setting -> HanVariables.readComponent(target, setting.value())
                        .ifPresentOrElse(
                                component -> HanEntryCheck.check(target, section, component, setting.line())
                                        .ifPresent(findings::add),
                                () -> error(
                                        setting,
                                        setting.name() + " takes a component's number: "
                                                + numbered(HanNames.components(target)))));
    }

    /** Checks a variable such as coll_han_bcast_up_module, which is an index into han's communicators for a step. */
    private void module(Collective collective, Level level) {
        settings.known(HanVariables.module(collective, level)).ifPresent(setting -> {
            String takes = setting.name() + " takes a number (" + numbered(HanVariables.modules(target, level)) + ")";
            String value = setting.value().strip();
            if (HanVariables.readModule(target, level, value).isEmpty()) {
                error(setting, takes + "; with '" + value + "' han reads outside its list of communicators");
            } else if (!value.matches("\\d+|self")) {
                warn(setting, takes + ", not '" + value + "'");
            }
        });
    }

    /** Warns of variables that han does not have. Open MPI 6 is exempt: it is unreleased and still gains variables. */
    private void unknownNames() {
        for (Setting setting : settings.all()) {
            if (setting.name().matches("coll_han_\\w+")
                    && !target.atLeast(6, 0)
                    && !KNOWN.matcher(setting.name()).matches()) {
                warn(
                        setting,
                        "coll/han has no variable " + setting.name() + ", so this has no effect. Is it misspelt?");
            }
        }
    }

    private static String numbered(List<String> names) {
        return String.join(
                ", ",
                IntStream.range(0, names.size())
                        .mapToObj(i -> i + " for " + names.get(i))
                        .toList());
    }

    private void error(Setting setting, String message) {
        findings.add(Finding.error(setting.line(), message));
    }

    private void warn(Setting setting, String message) {
        findings.add(Finding.warning(setting.line(), message));
    }
}
