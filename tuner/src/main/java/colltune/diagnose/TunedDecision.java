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
import colltune.rules.Finding;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.rules.RulesFile.Distribution;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** What coll/tuned picks for calls of one kind: by forced variable, rules file or built-in table. */
final class TunedDecision {
    /** A choice and where it comes from. */
    record Decision(Choice choice, String source) {}

    private final Installation installation;
    private final Call call;
    private final int ppn;
    private final List<String> notes = new ArrayList<>();
    private final Steps<Decision> decisions;
    private final boolean leftToBasic;
    private RuleTable table = RuleTable.EMPTY;

    /** Reads the variables and the rules file. {@code ppn} is the most ranks on one host, or 0 if that is not known. */
    TunedDecision(Installation installation, Call call, int ppn) throws IOException {
        this.installation = installation;
        this.call = call;
        this.ppn = ppn;
        Version version = call.version();
        Steps<Decision> forced = Steps.of(forced());
        Steps<Decision> chosen = Steps.of(new Decision(Choice.DEFAULT, ""));
        if (Mca.isTrue(installation.value(Mca.USE_RULES))) {
            chosen = version.forcedBeatsRules() ? first(forced, rules()) : first(rules(), forced);
        } else if (!installation.value(Mca.RULES_FILE).isEmpty()
                || !forced.at(0).choice().isDefault()) {
            notes.add("Rules files and forced algorithms have no effect, because " + Mca.USE_RULES + " is off.");
        }
        boolean tableless = call.collective() == Collective.SCAN || call.collective() == Collective.EXSCAN;
        leftToBasic = tableless && chosen.at(call.bytes()).choice().isDefault();
        String source = tableless
                ? "the built-in choice of coll/basic, since tuned has no table for " + call.collective()
                : "the built-in table of Open MPI " + version.major() + "." + version.minor();
        decisions = first(chosen, BuiltInTable.bySize(call).orElseThrow().map(choice -> new Decision(choice, source)));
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

    Steps<Decision> bySize() {
        return decisions;
    }

    Choice effective(long bytes) {
        return Fallback.effective(call.withBytes(bytes), decisions.at(bytes).choice());
    }

    /** Whether coll/basic runs the call, with the same code as tuned's linear. */
    boolean leftToBasic() {
        return leftToBasic;
    }

    /** Settings that have no effect, and what is unsafe about the call's choice. */
    List<String> notes() {
        Collective collective = call.collective();
        Choice choice = decisions.at(call.bytes()).choice();
        List<String> all = new ArrayList<>(notes);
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
        return all;
    }
}
