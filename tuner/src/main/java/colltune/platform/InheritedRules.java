package colltune.platform;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Safety;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.model.Failure;
import colltune.model.Texts;
import colltune.rules.Finding;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.RuleTable;
import colltune.rules.RulesCheck;
import colltune.rules.RulesFile;
import colltune.rules.SiteRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The rules and forced algorithms that an installation already gives every job. They are part of the default that a run
 * measures against, and a new set of rules keeps them where it does not beat them.
 *
 * <p>Each run that measures, including a night's, reads them from the installation's MCA variables before it tunes. An
 * unsafe rule only gets a note. Rules that a set could not keep stop the run. Here "the site" means the cluster's
 * configuration, and not the folder of {@code nightly}.
 *
 * @param notes what an administrator should know about these rules and algorithms
 */
public record InheritedRules(SiteRules rules, List<String> notes) {
    private static final int MOST_ERRORS_NAMED = 3;

    /**
     * Reads the site's rules and forced algorithms.
     *
     * @param ours tells which rules files to leave out. A night leaves out the files of its releases, because they
     *     are being judged and so are no part of the default
     */
    public static InheritedRules of(Installation installation, Predicate<Path> ours) throws IOException {
        Version version = installation.version();
        boolean switchedOn = Mca.isTrue(installation.value(Mca.USE_RULES));
        List<String> notes = new ArrayList<>();
        List<String> variables =
                new ArrayList<>(List.of(Mca.USE_RULES, Mca.RULES_FILE, Mca.USE_HAN_RULES, Mca.HAN_RULES_FILE));
        RuleTable tuned = RuleTable.EMPTY;
        Optional<Path> file = file(installation, Mca.RULES_FILE, switchedOn, ours, notes);
        if (file.isPresent()) {
            RulesFile read = RulesFile.read(file.get(), version);
            tuned = read.table();
            if (read.hasRulesForOnePerNode()) {
                throw Failure.usage("the site's rules in " + file.get()
                        + " have one-per-node blocks, which a set cannot keep. Tune without them: --mca "
                        + Mca.USE_RULES + " 0");
            }
            refuseUnknownAlgorithms(tuned, file.get(), version);
            notes.add("The default is what the site's rules in " + file.get()
                    + " select. The set keeps those that it does not beat.");
            List<Finding> errors = RulesCheck.check(read, version, Set.of()).stream()
                    .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                    .toList();
            errors.stream()
                    .limit(MOST_ERRORS_NAMED)
                    .forEach(finding -> notes.add("A rule of the site is unsafe or broken: " + file.get() + ":"
                            + finding.line() + ": " + finding.message() + "."));
            if (errors.size() > MOST_ERRORS_NAMED) {
                notes.add("'colltune check' lists " + Texts.count(errors.size() - MOST_ERRORS_NAMED, "more such rule")
                        + ".");
            }
        }
        Map<Collective, Choice> forced = new EnumMap<>(Collective.class);
        for (Collective collective : Collective.BLOCKING) {
            String name = Mca.forcedAlgorithm(collective);
            variables.add(name);
            forced(installation, collective).ifPresent(choice -> {
                forced.put(collective, switchedOn ? choice : Choice.DEFAULT);
                if (switchedOn) {
                    notes.add("The site forces " + collective + " " + Catalog.describe(collective, choice) + " (from "
                            + installation.source(name) + "). The set keeps that where it does not beat it.");
                    Safety.ofAlgorithm(version, collective, choice, Set.of())
                            .forEach(reason -> notes.add("A setting of the site is unsafe: " + reason + "."));
                }
            });
            if (installation.platform().hanOutranksTuned()
                    && !installation.source(Mca.hanAlgorithm(collective)).equals("default")) {
                notes.add(Mca.hanAlgorithm(collective) + " (from " + installation.source(Mca.hanAlgorithm(collective))
                        + ") beats any rule that names an algorithm of han, so those were not tried.");
            }
        }
        Collective.NON_BLOCKING.forEach(collective -> forced(installation, collective).stream()
                .flatMap(choice -> Safety.ofAlgorithm(version, collective, choice, Set.of()).stream())
                .forEach(reason -> notes.add("A setting of the site is unsafe: " + reason + ".")));
        HanRules han = modules(installation);
        Optional<Path> hanFile =
                file(installation, Mca.HAN_RULES_FILE, Mca.isTrue(installation.value(Mca.USE_HAN_RULES)), ours, notes);
        if (hanFile.isPresent()) {
            HanFile read = HanFile.read(hanFile.get(), version);
            han = han.overlay(read.rules());
            notes.add(
                    read.dropped()
                            ? "han cannot read the site's rules in " + hanFile.get()
                                    + ", so jobs run without them. 'colltune check' says why."
                            : "Under han the default is what the site's rules in " + hanFile.get()
                                    + " select. The set keeps those that it does not beat.");
        }
        // Whether any of the settings comes from a source that mpirun --tune cannot override.
        boolean beatsTuneFile = variables.stream()
                .map(installation::source)
                .anyMatch(source ->
                        source.startsWith("environment") || (version.atLeast(5, 0) && source.contains("/.openmpi/")));
        SiteRules rules = new SiteRules(tuned, han, forced, beatsTuneFile);
        for (Collective collective : Collective.BLOCKING) {
            if (!rules.simpleSizes(collective).equals(Steps.of(false))) {
                unsafeAsSimple(version, collective)
                        .forEach(reason -> notes.add("A han rule of the site is unsafe: " + reason + "."));
            }
        }
        return new InheritedRules(rules, notes);
    }

    /**
     * The reasons why a site's rule that selects han's simple algorithm is unsafe. A set of ours pairs such a rule with
     * safe algorithms for han's steps, while a site's rule comes without them.
     */
    private static List<String> unsafeAsSimple(Version version, Collective collective) {
        return collective == Collective.ALLREDUCE
                ? List.of(
                        "allreduce han_simple crashes on a datatype whose lower bound is not 0, where tuned gives its leaders a ring")
                : Safety.ofAlgorithm(version, collective, HanChoices.SIMPLE, Set.of());
    }

    private static void refuseUnknownAlgorithms(RuleTable rules, Path file, Version version) {
        for (Collective collective : rules.steered()) {
            if (rules.choices(collective).anyMatch(choice -> !Catalog.exists(version, collective, choice))) {
                throw Failure.usage("the site's rules in " + file + " name an algorithm that " + collective
                        + " does not have in Open MPI " + version
                        + ", and a set would have to keep that rule. Mend it first: 'colltune check' gives the line");
            }
        }
    }

    /** The rules file that a variable names, if jobs really read the file and it is not one of {@code ours}. */
    private static Optional<Path> file(
            Installation installation, String variable, boolean switchedOn, Predicate<Path> ours, List<String> notes) {
        Optional<Path> named = Optional.of(installation.value(variable))
                .filter(name -> switchedOn && !name.isEmpty() && !name.equals("/dev/null"))
                .map(Path::of);
        if (named.isPresent() && !Files.isRegularFile(named.get())) {
            notes.add("The site's " + variable + " names " + named.get()
                    + ", which does not exist, so jobs run without it.");
            return Optional.empty();
        }
        return named.filter(ours.negate());
    }

    /** The algorithm that a collective's variable names, by number or name, with the parameters that are set. */
    private static Optional<Choice> forced(Installation installation, Collective collective) {
        String value = installation.value(Mca.forcedAlgorithm(collective));
        return Catalog.in(installation.version(), collective).stream()
                .filter(known -> value.equals(Integer.toString(known.id()))
                        || value.equals(Catalog.name(installation.version(), collective, known.id())))
                .findFirst()
                .map(algorithm -> algorithm.parameters().stream()
                        .reduce(
                                algorithm.forced(),
                                (choice, parameter) -> choice.with(
                                        parameter,
                                        installation.number(parameter.variable(collective), parameter.builtIn())),
                                (first, _) -> first));
    }

    /**
     * Turns han's module variables into rules for all rank counts and sizes. Such a variable names the component that
     * runs a collective at one level, for example within a host.
     */
    private static HanRules modules(Installation installation) {
        Map<HanRules.Section, Steps<Steps<HanRules.Entry>>> sections = new HashMap<>();
        for (Collective collective : Collective.BLOCKING) {
            for (HanRules.Level level : HanRules.Level.values()) {
                String name = "coll_han_" + collective + "_dynamic_" + level + "_module";
                int number = installation.number(name, -1);
                if (!installation.source(name).equals("default") && number >= 0 && number < Mca.HAN_COMPONENTS.size()) {
                    sections.put(
                            new HanRules.Section(collective, level),
                            Steps.of(Steps.of(HanRules.Entry.of(Mca.HAN_COMPONENTS.get(number)))));
                }
            }
        }
        return new HanRules(sections);
    }
}
