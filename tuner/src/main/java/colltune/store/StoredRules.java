package colltune.store;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The rules that colltune chose for a set: rules.json, in each set's folder of a run or a release. Open MPI never reads
 * the file. A site reads it to check, keep or restore a release's rules, and {@code colltune which} to list a set's
 * rules. The files for Open MPI cannot serve for that, because they mix colltune's rules with the cluster's own rules
 * and with the rules that keep han's steps safe.
 */
public record StoredRules(int format, List<Rule> rules) {
    public static final String FILE = "rules.json";

    /**
     * One rule. It covers the rank counts from {@code fromRanks} and the lookup sizes from {@code from}, up to but not
     * including {@code toRanks} and {@code to}. A lookup size is the number of bytes by which Open MPI finds a call's
     * rule. {@code onOneHost} is absent for a rule of all layouts.
     */
    record Rule(
            String collective,
            boolean underHan,
            Optional<Boolean> onOneHost,
            long fromRanks,
            long toRanks,
            long from,
            long to,
            int algorithm,
            int fanout,
            int segsize,
            int maxRequests,
            int radix) {
        Owner owner() {
            return underHan
                    ? Owner.HAN
                    : onOneHost
                            .map(one -> one ? Owner.TUNED_ON_ONE_HOST : Owner.TUNED_ACROSS_HOSTS)
                            .orElse(Owner.TUNED);
        }
    }

    public static StoredRules of(RuleTable table) {
        List<Rule> rules = new ArrayList<>();
        for (Collective collective : table.steered()) {
            for (Owner owner : Owner.values()) {
                table.listed(collective, owner)
                        .steps()
                        .forEach(block -> block.value().steps().stream()
                                .filter(rule -> !rule.value().isDefault())
                                .forEach(rule -> {
                                    Choice choice = rule.value();
                                    rules.add(new Rule(
                                            collective.toString(),
                                            owner == Owner.HAN,
                                            owner.onOneHost(),
                                            block.from(),
                                            block.to(),
                                            rule.from(),
                                            rule.to(),
                                            choice.algorithm(),
                                            choice.fanout(),
                                            choice.segsize(),
                                            choice.maxRequests(),
                                            choice.radix()));
                                }));
            }
        }
        return new StoredRules(Json.FORMAT, rules);
    }

    /**
     * Rebuilds the table. The rules of one collective and {@link Owner} that start at the same rank count form one
     * block, and every gap gets the default.
     */
    public RuleTable table() {
        RuleTable table = RuleTable.EMPTY;
        for (List<Rule> section : rules.stream()
                .collect(Collectors.groupingBy(rule -> rule.collective() + rule.owner()))
                .values()) {
            Steps.Builder<Steps<Choice>> blocks = new Steps.Builder<>(RuleTable.FENCE);
            for (List<Rule> own : section.stream()
                    .collect(Collectors.groupingBy(Rule::fromRanks))
                    .values()) {
                Steps.Builder<Choice> block = new Steps.Builder<>(Choice.DEFAULT);
                own.forEach(rule -> block.set(
                        rule.from(),
                        rule.to(),
                        new Choice(rule.algorithm(), rule.fanout(), rule.segsize(), rule.maxRequests(), rule.radix())));
                blocks.set(own.getFirst().fromRanks(), own.getFirst().toRanks(), block.build());
            }
            Rule first = section.getFirst();
            table = table.overlay(
                    RuleTable.EMPTY.with(Collective.parse(first.collective()), first.owner(), blocks.build()));
        }
        return table;
    }
}
