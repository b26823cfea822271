package colltune.rules;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.nio.file.Path;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/**
 * One set: a rule table together with all that a job needs to obey it, namely the rules files of tuned and han and the
 * MCA parameters that load them. This class makes their text; {@link Offers} lays the sets out in a folder.
 *
 * <p>It serves the sets that users' jobs load, and also the trial sets that colltune loads into its launches to time or
 * prove rules. Here "the site" means the cluster's existing configuration, and not the folder of {@code nightly}.
 *
 * @param site the rules that jobs run today, which the files keep wherever the table has no rule
 * @param transport the MCA parameters of the transport that won a comparison; empty to keep today's transport
 */
public record Deployment(RuleTable table, Version target, SiteRules site, McaSet transport) {
    public static final String RULES = "tuned.rules";
    public static final String HAN_RULES = "han.rules";
    public static final String PARAMETERS = "mca-params.conf";
    public static final String SCRIPT = "env.sh";

    /** For a site that has no rules of its own. */
    public Deployment(RuleTable table, Version target) {
        this(table, target, SiteRules.NONE, McaSet.EMPTY);
    }

    public Deployment with(RuleTable other) {
        return new Deployment(other, target, site, transport);
    }

    public Deployment with(McaSet otherTransport) {
        return new Deployment(table, target, site, otherTransport);
    }

    /**
     * The set to load while the ranks run forced algorithms of some collectives: in the search, in the legal calls and
     * in the proof. It drops the rules that would override a forced algorithm, and keeps the rules for the further
     * calls that the algorithm makes.
     *
     * <p>When han's algorithms are forced, the set also gets the {@link SafeSteps} that a rule for han's {@code simple}
     * would bring. Sizes at which the site already runs {@code simple} are left alone, so that the default is timed as
     * it runs today.
     *
     * @param owner {@code HAN} if han's algorithms are forced, and otherwise one of tuned's lists
     * @param choosable the collectives for which han's algorithm can be chosen. Only these get safe steps
     */
    public Deployment forForcing(Collection<Collective> collectives, Owner owner, Collection<Collective> choosable) {
        RuleTable own = table.only(collectives);
        Deployment open = new Deployment(
                table.except(owner == Owner.HAN ? own.except(own.withoutHan()) : own),
                target,
                site.forForcing(collectives, owner, target),
                transport);
        SafeSteps safeSteps = SafeSteps.of(
                owner == Owner.HAN && target.atLeast(5, 0)
                        ? collectives.stream()
                                .filter(choosable::contains)
                                .collect(Collectors.toMap(
                                        each -> each,
                                        each -> Steps.of(site.simpleSizes(each).map(today -> !today))))
                        : Map.of(),
                open.tunedRules(),
                target);
        SiteRules rest = open.site;
        return new Deployment(
                open.table,
                target,
                new SiteRules(
                        safeSteps.tuned().overlay(rest.tuned()),
                        rest.han().overlay(safeSteps.han()),
                        rest.forced(),
                        false),
                transport);
    }

    /** The rules for tuned before {@link SafeSteps} are added: the table's rules on top of the site's. */
    private RuleTable tunedRules() {
        return site.table(target, forcedAsRules()).overlay(table.forTuned(target));
    }

    /**
     * The collectives for which the site's forced algorithm must be rewritten as rules: those that the table has rules
     * for. Other collectives keep their variable, because a block of rules could crash a legal call that runs today.
     */
    private Collection<Collective> forcedAsRules() {
        return table.forTuned(target).steered();
    }

    private SafeSteps safeSteps(RuleTable tunedRules) {
        Map<Collective, Steps<Steps<Boolean>>> simple = new EnumMap<>(Collective.class);
        table.ofHan()
                .forEach((collective, blocks) ->
                        simple.put(collective, blocks.map(block -> block.map(HanChoices.SIMPLE::equals))));
        return SafeSteps.of(simple, tunedRules, target);
    }

    /**
     * The full contents of tuned's and han's rules files: the table's rules, the site's rules where the table has none,
     * and the {@link SafeSteps}.
     */
    public record Contents(RuleTable tuned, HanRules han) {}

    public Contents contents() {
        RuleTable tunedRules = tunedRules();
        SafeSteps safeSteps = safeSteps(tunedRules);
        // TABLE stands for tuned's built-in table, which tuned's file selects with algorithm 0.
        return new Contents(
                safeSteps
                        .tuned()
                        .overlay(tunedRules.map(
                                (_, choice) -> choice.equals(HanChoices.TABLE) ? Choice.DEFAULT : choice)),
                site.han().overlay(safeSteps.han()).overlay(HanWriter.entries(table)));
    }

    /** The text of each rules file that Open MPI reads, by file name. */
    public Map<String, String> ruleFiles() {
        Contents contents = contents();
        Map<String, String> files = new LinkedHashMap<>();
        files.put(
                RULES,
                target.readsJson()
                        ? JsonRulesWriter.write(contents.tuned())
                        : ClassicWriter.write(contents.tuned(), target));
        if (hasHanFile()) {
            files.put(HAN_RULES, HanWriter.write(contents.han()));
        }
        return files;
    }

    private boolean hasHanFile() {
        return !table.ofHan().isEmpty() || !site.han().equals(HanRules.EMPTY);
    }

    /**
     * The MCA parameters for the parts of the table that no rules file can hold: the algorithms of non-blocking
     * collectives, and the algorithm parameters that apply to the whole process.
     */
    public McaSet variables() {
        return variables(Parameter::of, Choice::algorithm);
    }

    /** The parameters that {@link #variables()} names, with the values that the two functions give. */
    McaSet variables(ToIntBiFunction<Parameter, Choice> value, ToIntFunction<Choice> algorithm) {
        McaSet set = McaSet.EMPTY;
        for (Collective collective : table.steered()) {
            for (Choice choice : table.choices(collective).toList()) {
                if (!collective.isBlocking()) {
                    set = set.with(Mca.forcedAlgorithm(collective), Integer.toString(algorithm.applyAsInt(choice)));
                }
                for (Parameter parameter : Catalog.parameters(collective, choice)) {
                    if (parameter.processWide()) {
                        set = set.with(
                                parameter.variable(collective), Integer.toString(value.applyAsInt(parameter, choice)));
                    }
                }
            }
        }
        return set;
    }

    /**
     * The variables of the site's forced algorithms. Where a forced algorithm has been rewritten as rules, its variable
     * is 0, so that it does not override the rules file.
     */
    public McaSet forced() {
        McaSet set = McaSet.EMPTY;
        for (Map.Entry<Collective, Choice> forced : new TreeMap<>(site.forced()).entrySet()) {
            set = set.with(
                    Mca.forcedAlgorithm(forced.getKey()),
                    forcedAsRules().contains(forced.getKey())
                            ? "0"
                            : Integer.toString(forced.getValue().algorithm()));
        }
        return set;
    }

    /** All MCA parameters of the set, given the folder that holds its rules files. */
    public McaSet parameters(Path folder) {
        McaSet set = McaSet.loading(folder.resolve(RULES)).with(variables()).with(forced());
        if (hasHanFile()) {
            set = set.with(Mca.USE_HAN_RULES, "1")
                    .with(
                            Mca.HAN_RULES_FILE,
                            folder.toAbsolutePath()
                                    .normalize()
                                    .resolve(HAN_RULES)
                                    .toString());
        }
        return set.with(transport);
    }

    /**
     * The parameters that a script or a module exports. They also name the parameter file, so that a host which cannot
     * see the folder prints a warning; see {@link McaSet#WATCHED_FILES}.
     */
    public McaSet environment(Path folder) {
        return parameters(folder).watching(folder.resolve(PARAMETERS));
    }

    /** Whether a job runs any differently with this set than without it. */
    public boolean changesAnything() {
        return !table.isEmpty() || !transport.isEmpty();
    }

    /** The text of the parameter file, for rule files that lie in this folder. */
    String parameterFile(Path folder) {
        // With mpirun 4, every host reads a --tune file. With Open MPI 5 only mpirun reads it, so the file must name
        // itself for a host that cannot see the folder to print a warning.
        return (target.atLeast(5, 0) ? environment(folder) : parameters(folder)).parameterFile();
    }

    /** The command with which a user loads this set: {@code mpirun --tune} if that works, or else sourcing env.sh. */
    public String usage(Path folder) {
        Path absolute = folder.toAbsolutePath().normalize();
        // The environment overrides a --tune file, and the losing transport or the site's rules may have come from the
        // environment.
        return parameters(folder).fitsTuneFile()
                        && !absolute.toString().contains(",")
                        && transport.isEmpty()
                        && !site.beatsTuneFile()
                ? "mpirun --tune " + Shell.quote(absolute.resolve(PARAMETERS).toString()) + " ..."
                : sourcing(folder);
    }

    /** The command that sources this folder's env.sh, which then chooses a set for the job. */
    public static String sourcing(Path folder) {
        return ". "
                + Shell.quote(
                        folder.toAbsolutePath().normalize().resolve(SCRIPT).toString());
    }
}
