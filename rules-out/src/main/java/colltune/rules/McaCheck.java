package colltune.rules;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Safety;
import colltune.algorithms.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The full check of a job's MCA settings: whether they take effect, whether they are safe, and whether the rules files
 * that they name are sound. {@link McaEffect} is the part that opens no file.
 *
 * <p>{@code colltune check} runs it on a parameter file or on each launch of a script, and {@code doctor} on the
 * settings of the user's job. An error among the findings fails the command.
 */
public final class McaCheck {
    private final McaSettings settings;
    private final Version target;

    /** The conditions that the job is promised to meet. An algorithm that needs only these counts as safe. */
    private final Set<Assumption> assumed;

    private final List<Finding> findings = new ArrayList<>();

    private McaCheck(McaSettings settings, Version target, Set<Assumption> assumed) {
        this.settings = settings;
        this.target = target;
        this.assumed = assumed;
    }

    public static List<Finding> check(McaFile file, Version target, Set<Assumption> assumed) throws IOException {
        return byLine(file.findings(), check(new McaSettings(file.settings()), target, assumed));
    }

    /**
     * The settings of each launch of a script, or the exported settings if the script has no launch. Faults in the
     * launches' options and {@code --tune} files are added to {@code findings}.
     */
    public static List<McaSettings> jobs(JobScriptReader.Script script, Version target, List<Finding> findings)
            throws IOException {
        List<McaSettings> jobs = new ArrayList<>();
        for (LaunchLine launch : script.launches()) {
            findings.addAll(launch.findings(target));
            int faults = findings.size();
            McaSettings settings = launch.withTuneFiles(target.atLeast(5, 0), findings);
            jobs.add(new McaSettings(
                    settings.all(),
                    script.partial()
                            || findings.size() > faults
                            || launch.written().stream().anyMatch(word -> word.startsWith("$"))));
        }
        return jobs.isEmpty() ? List.of(new McaSettings(script.exported().all(), script.partial())) : jobs;
    }

    /**
     * Checks the settings of many jobs, and merges the result with the {@code known} findings. Jobs with equal settings
     * are checked once, since a script often has thousands of launches that differ only in their line or their program.
     */
    public static List<Finding> check(
            List<McaSettings> jobs, List<Finding> known, Version target, Set<Assumption> assumed) throws IOException {
        List<Finding> findings = new ArrayList<>();
        for (McaSettings job : McaSettings.distinct(jobs)) {
            findings.addAll(check(job, target, assumed));
        }
        return byLine(known, findings);
    }

    public static List<Finding> check(McaSettings settings, Version target, Set<Assumption> assumed)
            throws IOException {
        McaCheck check = new McaCheck(settings, target, assumed);
        Set<Collective> ruled = check.rulesFile();
        Set<Collective> steered = McaEffect.forcedCollectives(settings, target);
        steered.forEach(collective -> check.forced(collective, ruled.contains(collective)));
        steered.addAll(ruled);
        Collective.NON_BLOCKING.stream()
                .filter(each -> McaEffect.forced(settings, target, each).isPresent())
                .forEach(collective -> check.forced(collective, false));
        // With this switch off, libnbc may pick Ibcast's algorithm 3, chain, although nothing forces it.
        settings.get("coll_libnbc_ibcast_skip_dt_decision")
                .filter(setting -> !setting.isUnexpanded() && !Mca.isTrue(setting.value()))
                .ifPresent(setting -> Safety.ofAlgorithm(target, Collective.IBCAST, Choice.of(3), assumed)
                        .forEach(reason -> check.findings.add(Finding.error(
                                setting.line(),
                                "this lets libnbc choose chain from 64 KiB on more than 4 ranks, and " + reason))));
        check.findings.addAll(Components.outranking(settings, target, steered));
        check.findings.addAll(HanMcaCheck.rulesFile(settings, target));
        return byLine(McaEffect.check(settings, target), check.findings);
    }

    /**
     * Checks the parameters that a job has once the guard has changed them, and that the guard's files can be read. All
     * findings have line 0, because they belong to no line of the job's own parameter file.
     */
    public static List<Finding> underTheGuard(McaSet own, Guard guard, Version target) throws IOException {
        List<Setting> settings = own.with(guard.changes()).values().entrySet().stream()
                .map(each -> new Setting(each.getKey(), each.getValue(), 0))
                .toList();
        List<Finding> findings =
                new ArrayList<>(check(new McaSettings(settings), target, EnumSet.allOf(Assumption.class)));
        Stream.of(guard.preload().library(), guard.preload().agent())
                .filter(file -> !Files.isReadable(file))
                .forEach(file ->
                        findings.add(Finding.error(0, file + " cannot be read, so jobs get the top-level rules")));
        return findings;
    }

    private static List<Finding> byLine(List<Finding> some, List<Finding> more) {
        return Stream.concat(some.stream(), more.stream())
                .distinct()
                .sorted(Comparator.comparingInt(Finding::line))
                .toList();
    }

    /** Checks tuned's rules file, if the settings name one, and returns the collectives that it has rules for. */
    private Set<Collective> rulesFile() throws IOException {
        Set<Collective> ruled = EnumSet.noneOf(Collective.class);
        Optional<Setting> setting = McaEffect.rules(settings);
        Optional<Path> path = setting.flatMap(named -> NamedFile.find(named, "rules file", findings));
        if (path.isPresent()) {
            RulesFile file = RulesFile.read(path.get(), target);
            findings.addAll(NamedFile.quote(setting.orElseThrow(), RulesCheck.check(file, target, assumed)));
            for (RulesFile.Distribution distribution : RulesFile.Distribution.values()) {
                ruled.addAll(file.table(distribution).steered());
            }
            requestLimit(file);
        }
        return ruled;
    }

    /**
     * Warns if alltoall's request limit is set as a variable and the rules ignore it. A rule without a limit takes the
     * variable's value only in a classic file, and only in an Open MPI that reads format version 2.
     */
    private void requestLimit(RulesFile file) {
        boolean json = file.format() == RulesFile.Format.JSON;
        String variable = Parameter.MAX_REQUESTS.variable(Collective.ALLTOALL);
        if (settings.number(variable, 0) > 0
                && (json || !target.readsClassicVersion2())
                && file.table()
                        .choices(Collective.ALLTOALL)
                        .anyMatch(choice -> choice.maxRequests() == 0
                                && Catalog.parameters(Collective.ALLTOALL, choice)
                                        .contains(Parameter.MAX_REQUESTS))) {
            findings.add(Finding.warning(
                    settings.get(variable).orElseThrow().line(),
                    "the rules of Open MPI " + target + " ignore the request limit " + variable
                            + ", so their linear_sync runs with no limit. "
                            + (json ? "Give the rule \"reqs\"" : "Rules take it from 4.1.8 and 5.0.7 on")));
        }
    }

    /**
     * Checks that a forced algorithm is safe. If the rules file also has rules for the collective ({@code ruled}), it
     * reports which of the two wins.
     */
    private void forced(Collective collective, boolean ruled) {
        Setting setting = settings.get(Mca.forcedAlgorithm(collective)).orElseThrow();
        int line = setting.line();
        Algorithm algorithm = McaEffect.forced(settings, target, collective).orElseThrow();
        int segsize = settings.number(Parameter.SEGSIZE.variable(collective), 0);
        Safety.ofAlgorithm(target, collective, algorithm.forced().with(Parameter.SEGSIZE, segsize), assumed)
                .forEach(reason -> findings.add(Finding.error(line, reason)));
        if (!algorithm.runsOn(3)) {
            findings.add(Finding.error(line, collective + " " + algorithm.name() + " fails beyond two ranks"));
        }
        if (ruled) {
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
}
