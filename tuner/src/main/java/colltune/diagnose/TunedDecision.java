package colltune.diagnose;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fallback;
import colltune.algorithms.Mca;
import colltune.algorithms.Safety;
import colltune.algorithms.Steps;
import colltune.launch.Installation;
import colltune.model.Router;
import colltune.rules.Finding;
import colltune.rules.HanRules;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.rules.RulesFile.Distribution;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Works out for the {@link Explainer} what coll/tuned picks at each size of one collective and rank count. It also
 * names the source of each choice: a forced variable, a line of the rules file, or the built-in table.
 *
 * <p>It goes by the settings and the file, with no launch, and serves both a whole call and each of han's steps. Its
 * notes warn {@code colltune explain}'s user of a faulty file or an unsafe algorithm.
 */
final class TunedDecision {
    /** A choice and where it comes from. */
    record Decision(Choice choice, String source) {}

    private final Installation installation;
    private final boolean guarded;
    private final Call call;
    private final int ppn;
    private final List<String> notes = new ArrayList<>();
    private final Steps<Decision> decisions;
    private final boolean leftToBasic;
    /**
     * Maps the size at which a rule starts, in bytes of one rank's block, to the number that the rules file gives for
     * it. The two differ where tuned looks up the bytes of all ranks together.
     */
    private final Map<Long, Long> thresholds = new HashMap<>();

    private RuleTable table = RuleTable.EMPTY;

    /** Reads the variables and the rules file. {@code ppn} is the most ranks on one host, or 0 if that is not known. */
    TunedDecision(GuardEffect guard, Call call, int ppn) throws IOException {
        this.installation = guard.installation();
        this.guarded = guard.acts();
        this.call = call;
        this.ppn = ppn;
        Steps<String> lines = Mca.isTrue(installation.value(Mca.USE_RULES)) ? readRules() : Steps.of("");
        Steps<Router.Decision> decided =
                new Router(call.version(), installation, false, table, HanRules.EMPTY).inTuned(call);
        leftToBasic = isTableless() && decided.at(call.bytes()).origin() == Router.Origin.BUILT_IN;
        decisions = decided.zip(
                lines, (decision, line) -> new Decision(decision.choice(), source(decision.origin(), line)));
    }

    /**
     * Whether tuned has no built-in table for the collective, so that coll/basic runs it unless something is chosen.
     */
    private boolean isTableless() {
        return call.collective() == Collective.SCAN || call.collective() == Collective.EXSCAN;
    }

    private String source(Router.Origin origin, String rule) {
        String name = Mca.forcedAlgorithm(call.collective());
        return switch (origin) {
            case VARIABLE -> "the forced variable " + name + " (from " + installation.source(name) + ")";
            case RULE -> rule;
            case BUILT_IN ->
                isTableless()
                        ? "the built-in choice of coll/basic, since tuned has no table for " + call.collective()
                        : "the built-in table of Open MPI " + call.version().major() + "."
                                + call.version().minor();
        };
    }

    /** Loads the rules file. Returns, for each size, a text that names the line of the rule that applies. */
    private Steps<String> readRules() throws IOException {
        Steps<String> none = Steps.of("");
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
        Distribution distribution = ppn == 0 || ppn >= call.ranks() ? Distribution.SINGLE_NODE : Distribution.ANY;
        table = file.table(distribution);
        Predicate<Distribution> differs =
                other -> !file.table(other).lookup(call).equals(table.lookup(call));
        if (ppn == 0 && differs.test(Distribution.ANY)) {
            notes.add(
                    "This holds within one host. The file has another rule for several hosts: give --ppn to see that.");
        }
        if (ppn == 1 && differs.test(Distribution.ONE_PER_NODE)) {
            notes.add(
                    "This holds for MPI_COMM_WORLD, which never matches a one-per-node block. A communicator that is made from it runs "
                            + Catalog.describe(
                                    call.collective(),
                                    file.table(Distribution.ONE_PER_NODE).lookup(call)) + ".");
        }
        Steps<RulesFile.Rule> block =
                file.rules(call.collective(), distribution).at(call.ranks());
        RulesFile.Rule hit = block.at(call.lookupSize());
        if (hit.line() > 0 && hit.choice().isDefault()) {
            notes.add("The rule on line " + hit.line() + " of " + name
                    + " says algorithm 0, which leaves the choice open.");
        }
        block.switches()
                .forEach(size -> thresholds.put(call.collective().blockSize(call.version(), call.ranks(), size), size));
        Steps<RulesFile.Rule> bySize = call.collective().looksUpSize(call.version())
                ? block.rescale(size -> call.collective().blockSize(call.version(), call.ranks(), size))
                : Steps.of(hit);
        return bySize.map(rule -> "the rule on line " + rule.line() + " of " + name);
    }

    /** The number that is compared with a rule's size, and how it comes about. */
    String ruleSize() {
        long size = call.lookupSize();
        if (!call.collective().looksUpSize(call.version())) {
            return size == 0
                    ? "always 0, so only a block's first rule counts"
                    : size + " = " + call.type().bytes() + " B an element x " + call.ranks()
                            + " ranks, whatever the count";
        }
        return size == call.bytes()
                ? size + ", the bytes of one rank's block"
                : size + " = " + call.bytes() + " bytes x " + call.ranks() + " ranks";
    }

    /**
     * Explains why a switch lies at this size although the rules file gives another number, such as "the file's 8192 is
     * 1024 bytes x 8 ranks". Empty if the file gives the size itself.
     */
    String reason(long bytes) {
        long named = thresholds.getOrDefault(bytes, bytes);
        return named == bytes || !call.collective().looksUpSize(call.version())
                ? ""
                : "the file's " + named + (named % call.ranks() == 0 ? " is " : " is reached at ") + bytes + " bytes x "
                        + call.ranks() + " ranks";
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

    /** What is wrong with the rules file, and what is unsafe about the call's choice. */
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
                            guarded
                                    ? EnumSet.allOf(Assumption.class)
                                    : call.commutative()
                                            ? Set.copyOf(Assumption.promises())
                                            : Set.of(Assumption.UNIFORM_CALLS))
                    .forEach(reason -> all.add("Warning: " + reason + "."));
        }
        if (table.collectives().containsKey(collective) && !guarded) {
            Safety.ofAnyRule(collective, Set.of()).ifPresent(reason -> all.add("Warning: " + reason + "."));
        }
        return all;
    }
}
