package colltune.diagnose;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fallback;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Safety;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.model.Han;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Finding;
import colltune.rules.HanFile;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.rules.RulesFile.Distribution;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Follows Open MPI's decision for calls of one kind: the component, then forced variable, rules file and built-in table. */
public final class Explainer {
    /** A choice and where it comes from. The default choice stands for one that is not known. */
    record Decision(Choice choice, String source) {}

    private final Installation installation;
    private final Call call;
    private final int ppn;
    private final List<String> notes = new ArrayList<>();
    private final Steps<Decision> decisions;
    private RuleTable table = RuleTable.EMPTY;

    /** Reads the variables and the rules file. {@code ppn} is the most ranks on one host, or 0 if that is not known. */
    public Explainer(Installation installation, Call call, int ppn) throws IOException {
        this.installation = installation;
        this.call = call;
        this.ppn = ppn;
        Version version = call.version();
        String release = version.major() + "." + version.minor();
        Steps<Decision> builtIn = BuiltInTable.bySize(call)
                .map(steps -> steps.map(choice -> new Decision(choice, "the built-in table of Open MPI " + release)))
                .orElse(Steps.of(new Decision(
                        Choice.DEFAULT,
                        "Open MPI's built-in table; colltune has no built-in table for " + call.collective())));
        Steps<Decision> forced = Steps.of(forced());
        boolean dynamic = Mca.isTrue(installation.value(Mca.USE_RULES));
        if (!dynamic
                && !(installation.value(Mca.RULES_FILE).isEmpty()
                        && forced.at(0).choice().isDefault())) {
            notes.add("Rules files and forced algorithms have no effect, because " + Mca.USE_RULES + " is off.");
        }
        decisions = !dynamic
                ? builtIn
                : first(version.forcedBeatsRules() ? first(forced, rules()) : first(rules(), forced), builtIn);
    }

    private static Steps<Decision> first(Steps<Decision> stronger, Steps<Decision> weaker) {
        return stronger.zip(weaker, (a, b) -> a.choice().isDefault() ? b : a);
    }

    private Decision forced() {
        Collective collective = call.collective();
        String name = Mca.forcedAlgorithm(collective);
        String value = installation.value(name);
        for (Algorithm algorithm : Catalog.in(call.version(), collective)) {
            if (value.equals(Integer.toString(algorithm.id()))
                    || value.equalsIgnoreCase(Catalog.name(call.version(), collective, algorithm.id()))) {
                Choice choice = algorithm.forced();
                for (Parameter parameter : algorithm.parameters()) {
                    choice = choice.with(
                            parameter, installation.number(parameter.variable(collective), parameter.builtIn()));
                }
                return new Decision(
                        choice, "the forced variable " + name + " (from " + installation.source(name) + ")");
            }
        }
        if (!Set.of("", "0", "ignore").contains(value)) {
            notes.add(name + "=" + value + " is no algorithm of this version, so Open MPI ignores it.");
        }
        return new Decision(Choice.DEFAULT, "");
    }

    private Steps<Decision> rules() throws IOException {
        Steps<Decision> none = Steps.of(new Decision(Choice.DEFAULT, ""));
        String name = installation.value(Mca.RULES_FILE);
        if (name.isEmpty()) {
            return none;
        }
        if (!Files.isRegularFile(Path.of(name))) {
            notes.add("The rules file " + name + " does not exist, and Open MPI goes on without it.");
            return none;
        }
        RulesFile file = RulesFile.read(Path.of(name), call.version());
        file.findings().stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .reduce((_, last) -> last)
                .ifPresent(finding -> notes.add(name + ":" + finding.line() + ": " + finding.message() + "."));
        Distribution distribution = ppn == 1
                ? Distribution.ONE_PER_NODE
                : ppn >= call.ranks() ? Distribution.SINGLE_NODE : Distribution.ANY;
        table = file.table(distribution);
        Steps<RulesFile.Rule> block =
                file.rules(call.collective(), distribution).at(call.ranks());
        RulesFile.Rule hit = block.at(call.lookupSize());
        if (hit.line() > 0 && hit.choice().isDefault()) {
            notes.add("The rule on line " + hit.line() + " of " + name
                    + " says algorithm 0, which leaves the choice open.");
        }
        Steps<RulesFile.Rule> bySize = call.collective().looksUpSize(call.version())
                ? block.rescale(size -> call.collective().blockSize(call.version(), call.ranks(), size))
                : Steps.of(hit);
        return bySize.map(rule -> new Decision(rule.choice(), "the rule on line " + rule.line() + " of " + name));
    }

    /** The rules that are loaded. */
    RuleTable table() {
        return table;
    }

    Call call() {
        return call;
    }

    Decision decision(long bytes) {
        return decisions.at(bytes);
    }

    Choice effective(long bytes) {
        return Fallback.effective(call.withBytes(bytes), decision(bytes).choice());
    }

    /** The sizes at which tuned's choice changes. */
    List<Long> switches() {
        return decisions.map(Decision::choice).switches();
    }

    String component(long bytes) throws IOException {
        for (String component : installation.outrankingTuned()) {
            if (!component.equals("han") || hanTakes(call.withBytes(bytes))) {
                return component;
            }
        }
        return "tuned";
    }

    private boolean hanTakes(Call sized) throws IOException {
        if (!Han.of(true, Shape::ppn).owns(new Series(sized.collective(), new Shape(sized.ranks(), ppn)))
                || !sized.commutative()) {
            return false;
        }
        Path rules = Path.of(installation.value(Mca.HAN_RULES_FILE));
        return !(installation.number(Mca.hanModule(sized.collective()), 0) == Mca.HAN_TO_TUNED
                || (Mca.isTrue(installation.value(Mca.USE_HAN_RULES))
                        && Files.isRegularFile(rules)
                        && HanFile.handsToTuned(RulesFile.text(rules), sized)));
    }

    public Explanation explain() throws IOException {
        Collective collective = call.collective();
        String component = component(call.bytes());
        if (!component.equals("tuned")) {
            return new Explanation(
                    installation.release(),
                    component,
                    component,
                    0,
                    component,
                    "",
                    "coll/" + component + " outranks tuned, so tuned's rules and forced algorithms do not apply",
                    List.of(),
                    List.of(),
                    notes,
                    "",
                    false);
        }
        List<String> all = new ArrayList<>(notes);
        if (ppn == 0 && installation.outrankingTuned().contains("han") && collective.has(Collective.Trait.HAN)) {
            all.add(
                    "On several hosts with more than one rank on any, han takes this call instead. Give --ppn to see that.");
        }
        Choice choice = decision(call.bytes()).choice();
        if (!Catalog.exists(call.version(), collective, choice)) {
            all.add("There is no such algorithm, so the call fails with MPI_ERR_ARG.");
        } else if (Catalog.find(collective, choice.algorithm())
                .filter(algorithm -> !algorithm.runsOn(call.ranks()))
                .isPresent()) {
            all.add("This algorithm needs exactly two ranks, so the call fails.");
        } else {
            Safety.ofAlgorithm(
                            call.version(),
                            collective,
                            effective(call.bytes()),
                            call.commutative() ? Set.of(Assumption.values()) : Set.of(Assumption.UNIFORM_CALLS))
                    .forEach(reason -> all.add("Warning: " + reason + "."));
        }
        if (table.collectives().containsKey(collective)) {
            Safety.ofAnyRule(collective, Set.of()).ifPresent(reason -> all.add("Warning: " + reason + "."));
        }
        List<String> fallbacks = Fallback.chain(call, choice).stream()
                .map(fallback ->
                        "to " + Catalog.label(collective, fallback.to().algorithm()) + ", because " + fallback.reason())
                .toList();
        List<Explanation.Switch> nearest = Stream.of(
                        switches().stream().filter(at -> at <= call.bytes()).max(Long::compare),
                        switches().stream().filter(at -> at > call.bytes()).findFirst())
                .flatMap(Optional::stream)
                .map(at -> new Explanation.Switch(
                        at,
                        Catalog.describe(collective, decision(at - 1).choice()),
                        Catalog.describe(collective, decision(at).choice())))
                .toList();
        String name = Catalog.label(collective, choice.algorithm());
        return new Explanation(
                installation.release(),
                component,
                name,
                choice.algorithm(),
                Catalog.label(collective, effective(call.bytes()).algorithm()),
                Catalog.describe(collective, choice).substring(name.length()).strip(),
                decision(call.bytes()).source(),
                fallbacks,
                nearest,
                all,
                "",
                false);
    }
}
