package colltune.rules;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Parameter;
import colltune.algorithms.Safety;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.RulesFile.Block;
import colltune.rules.RulesFile.Rule;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Checks what the rules of a parsed coll/tuned file will do to real programs. It finds algorithms that are unknown or
 * break legal calls, rules and parameters that have no effect, and blocks that cover more rank counts than intended.
 *
 * <p>{@code colltune check} prints all findings, and fails on an error. {@code doctor} and a run check the cluster's
 * existing rules with it, and {@code export} the rules that it converts. A run and {@code export} only warn of the
 * errors.
 */
public final class RulesCheck {
    /** The most chains that Open MPI builds for a chain algorithm, whatever fan-out a rule gives. */
    private static final int MAX_CHAINS = 32;

    private final RulesFile file;
    private final Version target;

    /** The conditions that jobs are promised to meet. An algorithm that needs only these counts as safe. */
    private final Set<Assumption> assumed;

    private final List<Finding> findings;

    private RulesCheck(RulesFile file, Version target, Set<Assumption> assumed) {
        this.file = file;
        this.target = target;
        this.assumed = assumed;
        this.findings = new ArrayList<>(file.findings());
    }

    /** The parser's findings and those about the rules' meaning, by line. */
    public static List<Finding> check(RulesFile file, Version target, Set<Assumption> assumed) {
        RulesCheck check = new RulesCheck(file, target, assumed);
        if (file.format() != RulesFile.Format.JSON || target.readsJson()) {
            file.blocks().forEach(check::section);
        }
        return check.findings.stream()
                .sorted(Comparator.comparingInt(Finding::line))
                .toList();
    }

    private void section(Collective collective, List<Block> blocks) {
        if (!blocks.isEmpty()) {
            Safety.ofAnyRule(collective, assumed)
                    .ifPresent(reason -> error(blocks.getFirst().line(), reason));
        }
        blocks.forEach(block -> block(collective, block));
    }

    private void block(Collective collective, Block block) {
        Steps<Rule> rules = block.bySize();
        Steps<Choice> choices = rules.map(rule -> rule.choice().isDefault() ? Choice.DEFAULT : rule.choice());
        long first = Math.max(2, block.from());
        if (first >= block.to()) {
            if (!choices.equals(RuleTable.FENCE)) {
                warn(block.line(), "the block for " + block.declared() + " ranks is never used");
            }
            return;
        }
        if (!choices.equals(RuleTable.FENCE) && file.format() != RulesFile.Format.JSON) {
            checkCoveredRankCounts(collective, block, first);
        }
        if (choices.steps().size() > 1
                && collective.has(Collective.Trait.LOOKUP_MAY_DIFFER)
                && !assumed.contains(Assumption.UNIFORM_CALLS)) {
            error(
                    block.line(),
                    "the ranks of one legal " + collective + " can look up different sizes. This block changes its"
                            + " choice with the size, so such a call hangs or gets wrong data"
                            + Assumption.UNIFORM_CALLS.hint());
        }
        Set<Rule> used = new LinkedHashSet<>();
        rules.steps().forEach(step -> used.add(step.value()));
        for (Rule rule : block.rules()) {
            if (used.contains(rule)) {
                rule(collective, block, rule, first);
            } else if (file.format() == RulesFile.Format.JSON) {
                warn(rule.line(), "the rule is never used: its range is empty, or earlier rules cover it");
            }
        }
    }

    /**
     * Reports a classic block that covers other rank counts than its author probably meant. A lone block for 16 ranks,
     * for example, also covers 2 ranks and 1000. The warning comes if a block starts below its declared rank count, or
     * reaches twice that count. Open MPI 6 shifts the blocks, which is an error.
     */
    private void checkCoveredRankCounts(Collective collective, Block block, long first) {
        String covers = "the " + collective + " block for " + block.declared() + " ranks covers ";
        if (target.shiftsClassicBlocks() && block.to() != Steps.END) {
            error(
                    block.line(),
                    covers + ranks(first, block.to()) + " instead: Open MPI 6 takes the count as an exclusive"
                            + " upper bound. Convert the file with 'colltune export --format json'");
        } else if (!file.ours()
                && block.declared() > 1
                && (first < block.declared() || block.to() > 2 * block.declared())) {
            // A block for 0 or 1 ranks is the usual way to say "every count".
            warn(block.line(), covers + ranks(first, block.to()) + "; fence it with blocks that hold only '0 0 0 0'");
        }
    }

    private static String ranks(long first, long to) {
        return to == Steps.END
                ? first + " ranks and more"
                : to == first + 1 ? first + " ranks" : first + " to " + (to - 1) + " ranks";
    }

    private void rule(Collective collective, Block block, Rule rule, long firstRanks) {
        Choice choice = rule.choice();
        String name = collective + " " + Catalog.label(collective, choice.algorithm());
        if (!Catalog.exists(target, collective, choice)) {
            error(
                    rule.line(),
                    "unknown algorithm " + choice.algorithm() + ": " + collective + " has 1 to "
                            + Catalog.in(target, collective).size() + " in Open MPI " + target
                            + ", so matching calls fail with MPI_ERR_ARG");
            return;
        }
        Safety.ofAlgorithm(target, collective, choice, assumed).forEach(reason -> error(rule.line(), reason));
        if (assumed.contains(Assumption.GUARD)
                && firstRanks == 2
                && !choice.isDefault()
                && !Catalog.suits(collective, choice, 2)) {
            error(
                    rule.line(),
                    name
                            + " cuts the message of two ranks, whose datatypes the guard leaves as they are; start the block at 3");
        }
        if (block.to() > 3
                && Catalog.find(collective, choice.algorithm())
                        .filter(a -> !a.runsOn(3))
                        .isPresent()) {
            error(
                    rule.line(),
                    name + " fails beyond two ranks, and this block covers " + ranks(firstRanks, block.to())
                            + "; start another block at 3");
        }
        if (rule.from() > 0 && !collective.looksUpSize(target)) {
            warn(
                    rule.line(),
                    collective + " does not look up the message size: it compares "
                            + (collective.lookupSize(target, 2, 0, Datatype.INT) == 0 ? "0" : "ranks x element size")
                            + " with " + rule.from());
        }
        parameters(collective, rule, name);
        if (!choice.isDefault()) {
            fallback(collective, block, rule, firstRanks, name);
        }
    }

    private void parameters(Collective collective, Rule rule, String name) {
        Choice choice = rule.choice();
        boolean radix = Catalog.takesRadixFromRule(target, collective, choice);
        if (radix && choice.fanout() < 2) {
            error(rule.line(), name + " takes the fan-out as its radix in Open MPI 6, and hangs or crashes below 2");
        }
        List<Parameter> used = Catalog.parameters(collective, choice);
        for (Parameter parameter : List.of(Parameter.FANOUT, Parameter.SEGSIZE, Parameter.MAX_REQUESTS)) {
            int value = parameter.of(choice);
            if (value != 0 && !used.contains(parameter) && !(radix && parameter == Parameter.FANOUT)) {
                String hint = choice.isDefault()
                        ? ": the rule selects algorithm 0. Is the algorithm in the wrong column?"
                        : " on " + name;
                warn(rule.line(), parameter + " " + value + " has no effect" + hint);
            }
        }
        if (used.contains(Parameter.FANOUT) && !radix && (choice.fanout() == 0 || choice.fanout() > MAX_CHAINS)) {
            warn(
                    rule.line(),
                    "fanout " + choice.fanout() + " gives " + name
                            + (choice.fanout() == 0
                                    ? " one chain, not the 4 that it has when forced"
                                    : " only " + MAX_CHAINS + " chains"));
        }
    }

    /**
     * Warns if the rule's algorithm never runs because tuned always falls back to another. It tries the calls that suit
     * the algorithm best: the rule's largest size in one-byte elements, at the block's first two rank counts and at its
     * first power of two.
     */
    private void fallback(Collective collective, Block block, Rule rule, long firstRanks, String name) {
        long firstPowerOfTwo = Long.highestOneBit(firstRanks * 2 - 1);
        List<Fallback> chain = List.of();
        for (long ranks : new long[] {firstRanks, firstRanks + 1, firstPowerOfTwo}) {
            if (ranks < block.to() && ranks <= Integer.MAX_VALUE) {
                long bytes = collective.blockSize(target, (int) ranks, Math.min(rule.to() - 1, 1L << 40));
                chain = Fallback.chain(
                        new Call(target, collective, (int) ranks, bytes, Datatype.CHAR, true), rule.choice());
                if (chain.isEmpty()) {
                    return;
                }
            }
        }
        if (!chain.isEmpty()) {
            warn(
                    rule.line(),
                    name + " always falls back to "
                            + Catalog.label(collective, chain.getFirst().to().algorithm()) + " here, because "
                            + chain.getFirst().reason());
        }
    }

    private void error(int line, String message) {
        findings.add(Finding.error(line, message));
    }

    private void warn(int line, String message) {
        findings.add(Finding.warning(line, message));
    }
}
