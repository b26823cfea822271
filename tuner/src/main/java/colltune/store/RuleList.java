package colltune.store;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/**
 * Lists the rules of a table for people to read, numbered from 1, and finds the number of the rule that a call obeys.
 * The list is shown in a run's summary and report, a night's log, a site's page, a release's changes.txt and
 * {@code colltune which}. Open MPI looks up some collectives by the bytes of all ranks together. The list converts such
 * limits to message sizes, at the rule's first rank count.
 */
public final class RuleList {
    private final Version version;
    private final List<Summary.Rule> rules = new ArrayList<>();

    /**
     * The rule numbers. The key is a collective and an {@link Owner}; the value is looked up by rank count, then by
     * size.
     */
    private final Map<List<Object>, Steps<Steps<Integer>>> numbers = new HashMap<>();

    public RuleList(RuleTable table, Version version) {
        this.version = version;
        for (Collective collective : table.steered()) {
            for (Owner owner : Owner.values()) {
                Steps.Builder<Steps<Integer>> blocks = new Steps.Builder<>(Steps.of(0));
                table.listed(collective, owner)
                        .steps()
                        .forEach(block -> blocks.set(block.from(), block.to(), number(collective, owner, block)));
                numbers.put(List.of(collective, owner), blocks.build());
            }
        }
    }

    public List<Summary.Rule> all() {
        return rules;
    }

    /**
     * Returns the number of the rule that a call obeys, or 0 if the call has no rule. A call of tuned is looked up both
     * in the list for its layout, within a host or across hosts, and in the list for all layouts.
     */
    public int numberFor(Call call) {
        return Stream.of(call.owner(), call.owner() == Owner.HAN ? Owner.HAN : Owner.TUNED)
                .mapToInt(owner -> numbers.getOrDefault(List.of(call.collective(), owner), Steps.of(Steps.of(0)))
                        .at(call.ranks())
                        .at(call.lookupSize()))
                .max()
                .orElseThrow();
    }

    /** Adds a block's rules to the list, and returns their numbers by the size that Open MPI looks up. */
    private Steps<Integer> number(Collective collective, Owner owner, Steps.Step<Steps<Choice>> block) {
        Steps.Builder<Integer> own = new Steps.Builder<>(0);
        for (Steps.Step<Choice> rule : block.value().steps().stream()
                .filter(each -> !each.value().isDefault())
                .toList()) {

            LongUnaryOperator size =
                    lookup -> owner == Owner.HAN ? lookup : collective.blockSize(version, (int) block.from(), lookup);
            boolean all = !collective.looksUpSize(version) || rule.to() == Steps.END;
            rules.add(new Summary.Rule(
                    rules.size() + 1,
                    collective.toString(),
                    owner == Owner.HAN,
                    owner.onOneHost(),
                    (int) block.from(),
                    (int) Math.min(Integer.MAX_VALUE, block.to() - 1),
                    all ? 0 : size.applyAsLong(rule.from()),
                    all ? 0 : size.applyAsLong(rule.to()) - 1,
                    Catalog.describe(collective, rule.value())));
            own.set(rule.from(), rule.to(), rules.size());
        }
        return own.build();
    }
}
