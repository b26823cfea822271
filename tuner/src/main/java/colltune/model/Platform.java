package colltune.model;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fault;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.SiteRules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What colltune's decisions need to know about an Open MPI installation: which choices a rule may name, which of them
 * have known bugs, and what a call runs with and without a set of rules. Commands that time calls read these facts from
 * ompi_info and from the cluster's existing rules. Where only the version is known, as in {@code fit}, the facts are
 * {@link #assumed}.
 *
 * <p>A parameter's <em>stock</em> value is its value in this installation when colltune sets nothing. A
 * <em>process-wide</em> parameter is one that only an MCA variable can set; see {@link Parameter#processWide}.
 *
 * @param algorithms the algorithms that the installation lists
 * @param faults the known bugs of its release
 * @param variables the values of the process-wide parameters, where they are not the built-in values
 * @param site the rules that the cluster's jobs already run, which are part of the default
 */
public record Platform(
        Version version,
        Map<Collective, List<Algorithm>> algorithms,
        List<Fault> faults,
        Map<String, Integer> variables,
        HanSetup han,
        SiteRules site) {

    /** Returns a stock installation, for cases in which only the version is known. */
    public static Platform assumed(Version version) {
        Map<Collective, List<Algorithm>> algorithms = new EnumMap<>(Collective.class);
        Arrays.stream(Collective.values())
                .forEach(collective -> algorithms.put(collective, Catalog.in(version, collective)));
        return new Platform(
                version, algorithms, Fault.in(version), Map.of(), HanSetup.assumed(version), SiteRules.NONE);
    }

    public Platform with(SiteRules rules) {
        return new Platform(version, algorithms, faults, variables, han, rules);
    }

    public boolean hanOutranksTuned() {
        return han.outranksTuned();
    }

    public Owner owner(Collective collective, Layout layout) {
        return Router.owner(version, hanOutranksTuned(), collective, layout);
    }

    /** Returns a set of rules that changes nothing for the site's jobs. */
    public Deployment unchanged() {
        return new Deployment(RuleTable.EMPTY, version, site, McaSet.EMPTY);
    }

    /** Returns the router for the site's jobs as they run today. */
    public Router standard() {
        return router(unchanged(), McaSet.EMPTY);
    }

    /** Returns the router for jobs that load a set's files and have these values of the process-wide variables. */
    public Router router(Deployment set, McaSet processWide) {
        Map<String, String> values = new HashMap<>(han.variables());
        variables.forEach((name, value) -> values.put(name, value.toString()));
        values.putAll(processWide.with(set.forced()).with(Mca.USE_RULES, "1").values());
        Deployment.Contents contents = set.contents();
        return new Router(version, McaValues.of(values), hanOutranksTuned(), contents.tuned(), contents.han());
    }

    /** Returns the algorithms that a rule could select for calls like this one. */
    public List<Algorithm> candidates(Call call) {
        Collective collective = call.collective();
        List<Algorithm> all = new ArrayList<>(algorithms(collective));
        all.removeIf(algorithm -> HanChoices.reachesHansReduce(call, algorithm.id()));
        // tuned's built-in table differs from the default only under han, or where the site has rules.
        if (call.owner() == Owner.HAN || !site.bySize(call).equals(RuleTable.FENCE)) {
            all.add(Catalog.find(collective, HanChoices.TABLE.algorithm()).orElseThrow());
        }
        if (call.owner() == Owner.HAN && han.choosable().contains(collective)) {
            all.addAll(HanChoices.own(collective));
        }
        return all;
    }

    /**
     * Returns the choice to force so that a call runs as in today's jobs. It is the choice of the site's rule, or the
     * default choice if no rule applies.
     */
    public Choice today(Call call) {
        return withStockParameters(call.collective(), site.bySize(call).at(call.bytes()));
    }

    /** Returns the choice with the stock value of each process-wide parameter. Its other parameters stay. */
    public Choice withStockParameters(Collective collective, Choice choice) {
        Choice complete = choice;
        for (Parameter parameter : Catalog.parameters(collective, choice)) {
            complete = parameter.processWide() ? complete.with(parameter, stock(collective, parameter)) : complete;
        }
        return complete;
    }

    public List<Algorithm> algorithms(Collective collective) {
        return algorithms.getOrDefault(collective, List.of());
    }

    /** The known bug that rules a choice out of every set, if there is one. */
    public Optional<Fault> fault(Collective collective, Choice choice) {
        return faults.stream()
                .filter(fault -> !fault.mended() && fault.strikes(collective, choice))
                .findFirst();
    }

    /** Returns what a set of rules must assume in order to hold a rule with this choice. */
    public Set<Assumption> needs(Collective collective, Choice choice) {
        Set<Assumption> needs = Catalog.needsAsRule(collective, choice);
        if (faults.stream().anyMatch(fault -> fault.mended() && fault.strikes(collective, choice))) {
            needs.add(Assumption.GUARD);
        }
        return needs;
    }

    /** A parameter's value when colltune sets nothing. */
    public int stock(Collective collective, Parameter parameter) {
        return parameter.processWide()
                ? variables.getOrDefault(parameter.variable(collective), parameter.builtIn())
                : parameter.builtIn();
    }

    /** An algorithm with the stock value of each parameter. */
    public Choice forced(Collective collective, Algorithm algorithm) {
        Choice choice = algorithm.forced();
        for (Parameter parameter : algorithm.parameters()) {
            choice = choice.with(parameter, stock(collective, parameter));
        }
        return choice;
    }

    /**
     * Fills in the process-wide parameters of a table's choices, which a rules file cannot hold. Each value comes from
     * {@code parameters}, or else is the stock value.
     */
    public RuleTable complete(RuleTable table, McaSet parameters) {
        return table.map((collective, choice) -> {
            Choice complete = choice;
            for (Parameter parameter : Catalog.parameters(collective, choice).stream()
                    .filter(Parameter::processWide)
                    .toList()) {
                String value = parameters.get(parameter.variable(collective));
                complete = complete.with(
                        parameter, value.matches("\\d{1,9}") ? Integer.parseInt(value) : stock(collective, parameter));
            }
            return complete;
        });
    }

    /** Whether a choice leaves every process-wide variable as it is. */
    public boolean keepsVariables(Collective collective, Choice choice) {
        return collective.isBlocking() ? withStockParameters(collective, choice).equals(choice) : choice.isDefault();
    }

    /** Returns the variables that a set may change, each with its value when no set is loaded. */
    public Map<String, Integer> stockVariables() {
        Map<String, Integer> stock = new TreeMap<>();
        for (Collective collective : Collective.values()) {
            String forced = Mca.forcedAlgorithm(collective);
            stock.put(forced, variables.getOrDefault(forced, 0));
            Stream.concat(algorithms(collective).stream(), HanChoices.own(collective).stream())
                    .flatMap(algorithm -> algorithm.parameters().stream())
                    .filter(Parameter::processWide)
                    .forEach(parameter -> stock.put(parameter.variable(collective), stock(collective, parameter)));
        }
        return stock;
    }

    /**
     * Returns MCA parameters that switch off inherited rules and forced algorithms. tuned's dynamic rules stay on, so
     * that a rank can force an algorithm while it runs.
     */
    public McaSet neutral() {
        McaSet set = McaSet.EMPTY
                .with(Mca.USE_RULES, "1")
                .with(Mca.RULES_FILE, "/dev/null")
                .with(Mca.USE_HAN_RULES, "0");
        for (Collective collective : Collective.BLOCKING) {
            set = set.with(Mca.forcedAlgorithm(collective), "0");
        }
        return set;
    }
}
