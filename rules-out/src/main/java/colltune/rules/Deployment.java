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
 * Everything that puts a table to use: its files, and the parameters that load them.
 *
 * @param site what jobs run today, which the files keep wherever the table has no rule
 * @param transport the parameters that won a race of MCA sets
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

    /** The set to load while ranks force the choices of these collectives, for han or for tuned. It has all that those choices will obey.
     * Only the {@code choosable} ones get safe steps for han's {@code simple}, and not where the site runs that today: the default must keep its own time. */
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
                open.ruled(),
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

    private RuleTable ruled() {
        return site.table(target, folded()).overlay(table.forTuned(target));
    }

    /** The collectives whose forced algorithm must become rules. For any other, a block could crash a legal call that runs today. */
    private Collection<Collective> folded() {
        return table.forTuned(target).steered();
    }

    private SafeSteps safeSteps(RuleTable ruled) {
        Map<Collective, Steps<Steps<Boolean>>> simple = new EnumMap<>(Collective.class);
        table.ofHan()
                .forEach((collective, blocks) ->
                        simple.put(collective, blocks.map(block -> block.map(HanChoices.SIMPLE::equals))));
        return SafeSteps.of(simple, ruled, target);
    }

    /** All that the two rules files say: the table, the site's rules beneath it, and what keeps han's steps safe. */
    public record Contents(RuleTable tuned, HanRules han) {}

    public Contents contents() {
        RuleTable ruled = ruled();
        SafeSteps safeSteps = safeSteps(ruled);
        return new Contents(
                safeSteps
                        .tuned()
                        .overlay(ruled.map((_, choice) -> choice.equals(HanChoices.TABLE) ? Choice.DEFAULT : choice)),
                site.han().overlay(safeSteps.han()).overlay(HanWriter.entries(table)));
    }

    /** The files that Open MPI reads, by name. */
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

    /** The process-wide parameters that the rules depend on. */
    public McaSet variables() {
        return variables(Parameter::of, Choice::algorithm);
    }

    /** The same parameters with other values. */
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

    /** The site's forced algorithms. One that has become rules is switched off, so that it does not beat them. */
    public McaSet forced() {
        McaSet set = McaSet.EMPTY;
        for (Map.Entry<Collective, Choice> forced : new TreeMap<>(site.forced()).entrySet()) {
            set = set.with(
                    Mca.forcedAlgorithm(forced.getKey()),
                    folded().contains(forced.getKey())
                            ? "0"
                            : Integer.toString(forced.getValue().algorithm()));
        }
        return set;
    }

    /** The parameters for rule files that lie in this folder. */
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

    /** The parameters for a script or a module, with which a host that cannot see the folder says so. */
    public McaSet environment(Path folder) {
        return parameters(folder).watching(folder.resolve(PARAMETERS));
    }

    /** Whether a job runs any differently with this set than without it. */
    public boolean changesAnything() {
        return !table.isEmpty() || !transport.isEmpty();
    }

    /** The text of the parameter file, for rule files that lie in this folder. */
    String parameterFile(Path folder) {
        // mpirun 4 has every host read a --tune file. mpirun 5 reads it alone, so there the file must name itself.
        return (target.atLeast(5, 0) ? environment(folder) : parameters(folder)).parameterFile();
    }

    /** The one line that puts the files in this folder to use. */
    public String usage(Path folder) {
        Path absolute = folder.toAbsolutePath().normalize();
        // A --tune file is weaker than the environment, which may be where the losing transport or the site's rules
        // came from.
        return parameters(folder).fitsTuneFile()
                        && !absolute.toString().contains(",")
                        && transport.isEmpty()
                        && !site.beatsTuneFile()
                ? "mpirun --tune " + Shell.quote(absolute.resolve(PARAMETERS).toString()) + " ..."
                : sourcing(folder);
    }

    /** The line that lets the script in this folder choose a set. */
    public static String sourcing(Path folder) {
        return ". "
                + Shell.quote(
                        folder.toAbsolutePath().normalize().resolve(SCRIPT).toString());
    }
}
