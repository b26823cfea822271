package colltune.site;

import colltune.decide.Audit;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Grid;
import java.util.stream.IntStream;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import colltune.decide.RuleChange;
import colltune.rules.RuleTable;
import colltune.model.Series;
import java.util.Set;
import colltune.algorithms.Steps;
import java.util.stream.Stream;
import java.util.TreeSet;
import colltune.stats.Verdict;
import static java.util.stream.Collectors.toCollection;

/**
 * A site's sets without some rules.
 *
 * @param removed in words, each rule that went and why
 */
record Withdrawal(ReleaseSets sets, List<String> removed) {
    /** Why a choice may not be in the set of a folder, if it may not. */
    interface Objection {
        Optional<String> to(String folder, Collective collective, Choice choice);
    }

    /** Takes out the choices that meet an objection, at every size and rank count. */
    static Withdrawal of(ReleaseSets deployed, Objection objection) {
        Removals removals = new Removals();
        ReleaseSets sets = deployed.map((folder, set) -> {
            RuleTable rest = set.table();
            for (Collective collective : set.table().steered()) {
                for (Choice choice : set.table().choices(collective).distinct().toList()) {
                    Optional<String> reason = objection.to(folder, collective, choice);
                    if (reason.isPresent()) {
                        RuleTable barred = rest.map((of, each) -> of == collective && each.equals(choice) ? each : Choice.DEFAULT);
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
     * A slow rule goes from the sizes of a grid around its losses, in the sets whose jobs it slows down. The rules that were predicted
     * from it go too. An algorithm that broke goes everywhere.
     *
     * @param measured the series that were measured for the deployed rules. Rules at other rank counts were predicted
     */
    static Withdrawal ofLosers(ReleaseSets deployed, List<Audit.Finding> losing, Grid grid, Set<Series> measured) {
        Withdrawal sound = of(deployed, (_, collective, choice) -> losing.stream()
                .filter(finding -> finding.verdict() == Verdict.BROKEN && finding.rule().collective() == collective && finding.rule().choice().algorithm() == choice.algorithm())
                .findFirst()
                .map(_ -> "its algorithm broke"));
        Removals removals = new Removals();
        ReleaseSets sets = sound.sets().map((folder, set) -> {
            RuleTable rest = set.table();
            RuleTable predicted = RuleTable.EMPTY;
            for (Audit.Finding finding : losing.stream().filter(each -> each.folder().equals(folder)).toList()) {
                for (Steps.Step<Choice> sizes : finding.losing()) {
                    long from = Math.max(sizes.from(), grid.min());
                    long to = Math.min(sizes.to(), grid.max() + 1);
                    rest = finding.rule().revert(rest, RuleTable.EMPTY, from, to);
                    for (Call block : predictedFrom(finding.rule().block(), measured)) {
                        predicted = new RuleChange(block, sizes, true).paint(predicted, from, to);
                    }
                }
            }
            removals.add(folder, rest.except(rest.except(predicted)), "it was predicted from measurements that no longer support it");
            return set.with(rest.except(predicted));
        });
        return new Withdrawal(
                sets, Stream.of(losing.stream().map(Audit.Finding::loss).toList(), sound.removed(), removals.describe()).flatMap(List::stream).distinct().toList());
    }

    /** The blocks on both sides of one, up to the nearest measured counts. */
    private static List<Call> predictedFrom(Call block, Set<Series> measured) {
        NavigableSet<Integer> counts = measured.stream()
                .filter(series -> series.collective() == block.collective())
                .map(series -> series.shape().ranks())
                .collect(toCollection(TreeSet::new));
        int ranks = block.ranks();
        return IntStream.range(Objects.requireNonNullElse(counts.lower(ranks), ranks) + 1, Objects.requireNonNullElse(counts.higher(ranks), ranks))
                .mapToObj(block::withRanks)
                .toList();
    }
}
