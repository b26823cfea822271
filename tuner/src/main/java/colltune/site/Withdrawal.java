package colltune.site;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.algorithms.Safety;
import colltune.algorithms.Steps;
import colltune.decide.Audit;
import colltune.decide.RuleChange;
import colltune.decide.SetPlan;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Series;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Takes rules out of a site's sets in memory, and holds the result. A night withdraws rules at three points: unsafe
 * rules at its start, rules that lost in its check against the default, and algorithms that its run barred.
 * {@link Publisher} publishes each result at once, with no approval.
 *
 * <p>Approvals and rollbacks use {@link #ofUnsafe} only as a test: an approval refuses a release with an unsafe rule,
 * and a rollback warns of the rule.
 *
 * @param sets the sets without the withdrawn rules
 * @param removed in words, each rule that went and why
 */
record Withdrawal(ReleaseSets sets, List<String> removed) {
    /** Gives the reason why the set of a folder must not hold a choice; empty if the set may hold it. */
    private interface Objection {
        Optional<String> to(String folder, Collective collective, Choice choice);
    }

    /**
     * Withdraws the rules that this version of colltune knows to be unsafe, whichever version wrote them.
     *
     * @param assumed what the top-level set may assume about programs, from {@code --assume}
     */
    static Withdrawal ofUnsafe(ReleaseSets deployed, Set<Assumption> assumed) {
        return of(
                deployed,
                (folder, collective, choice) -> Safety.objection(
                        deployed.top().target(), collective, choice, SetPlan.assumed(folder, assumed)));
    }

    /** Withdraws the rules whose algorithm hung, crashed or gave a wrong result in tonight's run. */
    static Withdrawal ofBarred(ReleaseSets deployed, Journal run) {
        return of(
                deployed,
                (_, collective, choice) -> run.bars(collective, choice)
                        ? Optional.of("tonight's run barred its algorithm, which hung, crashed or was wrong")
                        : Optional.empty());
    }

    /** Takes out the choices that meet an objection, at every size and rank count. */
    private static Withdrawal of(ReleaseSets deployed, Objection objection) {
        Removals removals = new Removals();
        ReleaseSets sets = deployed.map((folder, set) -> {
            RuleTable rest = set.table();
            for (Collective collective : set.table().steered()) {
                for (Choice choice : set.table().choices(collective).distinct().toList()) {
                    Optional<String> reason = objection.to(folder, collective, choice);
                    if (reason.isPresent()) {
                        RuleTable barred =
                                rest.map((of, each) -> of == collective && each.equals(choice) ? each : Choice.DEFAULT);
                        removals.add(folder, barred, reason.get());
                        rest = rest.except(barred);
                    }
                }
            }
            return set.with(rest);
        });
        return new Withdrawal(sets, removals.describe());
    }

    /**
     * Withdraws the rules that lost tonight. A slow rule is removed only at the sizes around its losses, and only from
     * the sets whose jobs it slows down. The rules that were predicted from it for other rank counts are removed at
     * those sizes too. An algorithm that hung, crashed or was wrong is removed everywhere.
     *
     * @param measured the series that were measured for the deployed rules. Rules at other rank counts were predicted
     */
    static Withdrawal ofLosers(ReleaseSets deployed, List<Audit.Finding> found, Grid grid, Set<Series> measured) {
        // The findings cover both the current release and the candidate. Keep those about rules in these sets.
        List<Audit.Finding> losing = found.stream()
                .filter(finding -> {
                    RuleTable table = deployed.get(finding.folder()).table();
                    RuleChange rule = finding.rule();
                    return !table.except(inFiles(rule, List.of(rule.block()), rule.range()))
                            .equals(table);
                })
                .toList();
        Withdrawal sound = of(
                deployed,
                (_, collective, choice) -> losing.stream()
                        .filter(finding -> finding.verdict() == Verdict.BROKEN
                                && finding.rule().collective() == collective
                                && finding.rule().choice().algorithm() == choice.algorithm())
                        .findFirst()
                        .map(_ -> "its algorithm broke"));
        Removals removals = new Removals();
        ReleaseSets sets = sound.sets().map((folder, set) -> {
            RuleTable rest = set.table();
            RuleTable predicted = RuleTable.EMPTY;
            Map<RuleChange, List<Audit.Finding>> byRule = losing.stream()
                    .filter(each -> each.folder().equals(folder))
                    .collect(groupingBy(Audit.Finding::rule));
            for (RuleChange rule : byRule.keySet()) {
                for (Steps.Step<Boolean> sizes : lostSizes(rule, requireNonNull(byRule.get(rule)), grid)) {
                    rest = rest.except(inFiles(rule, List.of(rule.block()), sizes));
                    predicted = predicted.overlay(inFiles(rule, predictedFrom(rule.block(), measured), sizes));
                }
            }
            removals.add(
                    folder,
                    rest.except(rest.except(predicted)),
                    "it was predicted from measurements that no longer support it");
            return set.with(rest.except(predicted));
        });
        return new Withdrawal(
                sets,
                Stream.of(worstOfEachRule(losing), sound.removed(), removals.describe())
                        .flatMap(List::stream)
                        .distinct()
                        .toList());
    }

    /**
     * Returns the ranges of message sizes to take out of a rule: the sizes within the grid at which the rule loses. A
     * leftover between or beside the losses is taken out too if it is under half an octave wide, such as 4096 to 5000
     * bytes, because so narrow a rule cannot be judged.
     */
    private static List<Steps.Step<Boolean>> lostSizes(RuleChange rule, List<Audit.Finding> findings, Grid grid) {
        long from = Math.max(rule.range().from(), grid.min());
        long to = Math.min(rule.range().to(), grid.max() + 1);
        Steps<Boolean> kept =
                Steps.of(false).with(rule.range().from(), rule.range().to(), true);
        for (Steps.Step<Choice> sizes :
                findings.stream().flatMap(finding -> finding.losing().stream()).toList()) {
            kept = kept.with(Math.max(sizes.from(), from), Math.min(sizes.to(), to), false);
        }
        Steps<Boolean> lost = Steps.of(false).with(from, to, true);
        for (Steps.Step<Boolean> rest : kept.steps()) {
            if (rest.value()
                    && (rest.from() < from
                            || rest.to() > to
                            || rest.to() - 1 >= Thresholds.HALF_OCTAVE * rest.from())) {
                lost = lost.with(rest.from(), rest.to(), false);
            }
        }
        return lost.steps().stream().filter(Steps.Step::value).toList();
    }

    /**
     * Returns a table with the rule's choice at these sizes in each of the blocks, to be subtracted from a set. A block
     * is the list of rules for one rank count.
     *
     * <p>The table has the choice in han's list too. A rule with which han passes a call on to tuned is also written
     * into tuned's file, so it would bring back a rule that was withdrawn there.
     */
    private static RuleTable inFiles(RuleChange rule, List<Call> blocks, Steps.Step<?> sizes) {
        RuleTable table = RuleTable.EMPTY;
        for (Call block : blocks) {
            for (Owner owner : block.owner().isReachedFromHan()
                    ? EnumSet.of(block.owner(), Owner.HAN)
                    : EnumSet.of(block.owner())) {
                table = new RuleChange(block.in(owner), rule.range(), true).paint(table, sizes.from(), sizes.to());
            }
        }
        return table;
    }

    /**
     * Describes the worst loss of each rule. A rule often loses in many calling styles, and the history needs only one.
     */
    private static List<String> worstOfEachRule(List<Audit.Finding> losing) {
        return losing.stream()
                .collect(toMap(
                        Audit.Finding::rule,
                        finding -> finding,
                        BinaryOperator.maxBy(
                                Comparator.comparing((Audit.Finding finding) -> finding.verdict() == Verdict.BROKEN)
                                        .thenComparingDouble(
                                                finding -> finding.atWorst().value())),
                        LinkedHashMap::new))
                .values()
                .stream()
                .map(Audit.Finding::loss)
                .toList();
    }

    /**
     * Returns the blocks whose rules may have been predicted from this block: all rank counts between the nearest
     * measured counts on either side. If 4, 8 and 16 ranks were measured, that is 5 to 15 ranks for the block of 8.
     */
    private static List<Call> predictedFrom(Call block, Set<Series> measured) {
        NavigableSet<Integer> counts = measured.stream()
                .filter(series -> series.collective() == block.collective())
                .map(series -> series.shape().ranks())
                .collect(toCollection(TreeSet::new));
        int ranks = block.ranks();
        return IntStream.range(
                        Objects.requireNonNullElse(counts.lower(ranks), ranks) + 1,
                        Objects.requireNonNullElse(counts.higher(ranks), ranks))
                .mapToObj(block::withRanks)
                .toList();
    }
}
