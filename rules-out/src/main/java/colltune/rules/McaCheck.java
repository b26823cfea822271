package colltune.rules;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Safety;
import colltune.algorithms.Version;
import colltune.rules.McaFile.Setting;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Judges whether a parameter file's collective settings will take effect, and checks the rules files that it names. */
public final class McaCheck {
    private static final Pattern FORCED_PARAMETER =
            Pattern.compile("coll_tuned_(\\w+)_algorithm_(segmentsize|tree_fanout|chain_fanout|max_requests)");
    private static final Pattern OLD_THRESHOLD =
            Pattern.compile("coll_tuned_(alltoall|scatter)_((small|intermediate|large)_msg|min_procs)");

    private static final Pattern KNOWN = Pattern.compile(
            "coll_tuned_(priority|verbose|use_dynamic_rules|dynamic_rules_filename|init_(tree|chain)_fanout|("
                    + Arrays.stream(Collective.values()).map(String::valueOf).collect(joining("|"))
                    + ")_(algorithm(_(count|segmentsize|tree_fanout|chain_fanout|max_requests|knomial_radix))?|(small|intermediate|large)_msg|min_procs))");

    private final McaFile file;
    private final Version target;
    private final Set<Assumption> assumed;
    private final List<Finding> findings;

    private McaCheck(McaFile file, Version target, Set<Assumption> assumed) {
        this.file = file;
        this.target = target;
        this.assumed = assumed;
        this.findings = new ArrayList<>(file.findings());
    }

    public static List<Finding> check(McaFile file, Version target, Set<Assumption> assumed) throws IOException {
        McaCheck check = new McaCheck(file, target, assumed);
        check.duplicates();
        check.rulesFile();
        Arrays.stream(Collective.values()).forEach(check::forced);
        check.idleParameters();
        check.owner();
        check.findings.addAll(HanMcaCheck.check(file, target));
        return check.findings.stream()
                .sorted(Comparator.comparingInt(Finding::line))
                .toList();
    }

    private void duplicates() {
        Map<String, Setting> seen = new HashMap<>();
        for (Setting setting : file.settings()) {
            Setting earlier = seen.put(setting.name(), setting);
            if (earlier != null && !earlier.value().equals(setting.value())) {
                String message = setting.name() + " has another value on line " + earlier.line();
                findings.add(
                        file.strict()
                                ? Finding.error(setting.line(), message + ", which aborts mpirun --tune on Open MPI 5")
                                : Finding.warning(setting.line(), message + "; this one wins"));
            }
        }
    }

    private void rulesFile() throws IOException {
        Optional<Setting> rules = rules();
        if (rules.isEmpty()) {
            return;
        }
        Setting setting = rules.get();
        needsDynamicRules(setting);
        Optional<Path> path = NamedFile.find(setting, "rules file", findings);
        if (path.isPresent()) {
            findings.addAll(
                    NamedFile.quote(setting, RulesCheck.check(RulesFile.read(path.get(), target), target, assumed)));
        }
    }

    private Optional<Setting> rules() {
        return file.get(Mca.RULES_FILE).filter(setting -> !setting.value().isEmpty());
    }

    private void needsDynamicRules(Setting setting) {
        if (file.get(Mca.USE_RULES).filter(use -> Mca.isTrue(use.value())).isEmpty()) {
            findings.add(
                    Finding.error(setting.line(), setting.name() + " has no effect without " + Mca.USE_RULES + "=1"));
        }
    }

    private void forced(Collective collective) {
        Optional<Setting> found = file.get(Mca.forcedAlgorithm(collective));
        if (found.isEmpty()) {
            return;
        }
        Setting setting = found.get();
        int line = setting.line();
        String value = setting.value().strip();
        if (value.equals("0") || value.equalsIgnoreCase("ignore")) {
            return;
        }
        Optional<Algorithm> algorithm = Catalog.in(target, collective).stream()
                .filter(known -> value.equals(Integer.toString(known.id()))
                        || value.equalsIgnoreCase(Catalog.name(target, collective, known.id())))
                .findFirst();
        if (algorithm.isEmpty()) {
            findings.add(Finding.error(
                    line,
                    "unknown algorithm '" + value + "' for " + collective + " in Open MPI " + target
                            + ": the built-in choice runs instead"));
            return;
        }
        needsDynamicRules(setting);
        String name = collective + " " + algorithm.get().name();
        int segsize = file.number(Parameter.SEGSIZE.variable(collective), 0);
        Safety.ofAlgorithm(target, collective, algorithm.get().forced().with(Parameter.SEGSIZE, segsize), assumed)
                .forEach(reason -> findings.add(Finding.error(line, reason)));
        if (!algorithm.get().runsOn(3)) {
            findings.add(Finding.error(line, name + " fails beyond two ranks"));
        }
        if (rules().isPresent()) {
            findings.add(
                    target.forcedBeatsRules()
                            ? Finding.error(
                                    line,
                                    "the forced algorithm beats the rules file on Open MPI " + target + ", so its "
                                            + collective + " rules do nothing")
                            : Finding.warning(
                                    line,
                                    "the rules file beats the forced algorithm on Open MPI " + target
                                            + ", which runs only where the file says 0; from 5.0 it is the other way round"));
        }
    }

    /** The built-in table reads the process-wide parameters and alltoall's request limit; the others need a forced algorithm. */
    private void idleParameters() {
        for (Setting setting : file.settings()) {
            Matcher parameter = FORCED_PARAMETER.matcher(setting.name());
            if (setting.name().startsWith(Mca.ENVIRONMENT_PREFIX)) {
                findings.add(Finding.error(
                        setting.line(),
                        Mca.ENVIRONMENT_PREFIX
                                + " belongs to environment variables; in a file this name sets nothing"));
            } else if (setting.name().startsWith("coll_tuned_")
                    && !KNOWN.matcher(setting.name()).matches()) {
                findings.add(Finding.warning(
                        setting.line(),
                        "coll/tuned has no variable " + setting.name() + ", so this has no effect. Is it misspelt?"));
            } else if (parameter.matches()
                    && file.get("coll_tuned_" + parameter.group(1) + "_algorithm")
                            .isEmpty()
                    && !setting.name().matches("coll_tuned_(alltoall|scatter)_algorithm_max_requests")) {
                findings.add(Finding.warning(
                        setting.line(),
                        setting.name() + " has no effect unless " + Mca.USE_RULES + "=1 and an algorithm is forced for "
                                + parameter.group(1)));
            } else if (target.atLeast(4, 1)
                    && OLD_THRESHOLD.matcher(setting.name()).matches()) {
                findings.add(Finding.warning(
                        setting.line(),
                        setting.name()
                                + " has no effect: the built-in table has not read it since 4.1. Use a rules file, with "
                                + Mca.USE_RULES + "=1"));
            }
        }
    }

    private void owner() {
        boolean steers = rules().isPresent()
                || Arrays.stream(Collective.values())
                        .anyMatch(each -> file.get(Mca.forcedAlgorithm(each)).isPresent());
        String selection = file.get("coll").map(Setting::value).orElse("");
        if (steers && !Mca.selects(selection, "tuned")) {
            findings.add(Finding.error(
                    file.get("coll").orElseThrow().line(), "coll leaves out tuned, so its settings do nothing"));
        }
        int han = file.number("coll_han_priority", target.hanPriority());
        int tuned = file.number("coll_tuned_priority", Mca.TUNED_PRIORITY);
        Optional<Setting> cause = file.get("coll_han_priority").or(() -> file.get("coll_tuned_priority"));
        boolean handsOver = file.get(Mca.HAN_RULES_FILE).isPresent()
                || file.get(Mca.hanModule(Collective.ALLREDUCE)).isPresent();
        if (han > tuned
                && target.atLeast(4, 1)
                && Mca.selects(selection, "han")
                && !handsOver
                && (steers || cause.isPresent())) {
            findings.add(
                    Finding.warning(
                            cause.or(this::rules).map(Setting::line).orElse(0),
                            "han (priority " + han + ") outranks tuned (" + tuned
                                    + "): on several nodes with more than one rank on any, tuned's rules for the collectives that han takes, Allreduce among them, do nothing"));
        }
    }
}
