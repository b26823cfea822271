package colltune.site;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.decide.SetPlan;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Collects the rules that leave a release, and describes them for the history and the night's log. Rules leave in a
 * withdrawal, or in a promotion that changes the transport. A rule that leaves several sets for one reason is named
 * once, as in "allreduce ring on 5 to 7 ranks (in the top-level set and guarded/): its algorithm broke". Other messages
 * about a site use {@link #name} and {@link #names}, so that all of them name sets alike.
 */
final class Removals {
    private static final int MOST_NAMED = 4;

    private record Removal(String rule, String reason) {}

    /** The names of the sets that each rule leaves. */
    private final Map<Removal, List<String>> sets = new LinkedHashMap<>();

    /**
     * Notes that the set of {@code folder} loses these rules. Each choice of a collective becomes one entry, which
     * gives the choice's rank counts but not its message sizes.
     */
    void add(String folder, RuleTable rules, String reason) {
        rules.steered().forEach(collective -> {
            for (Choice choice : rules.choices(collective).distinct().toList()) {
                List<String> ranks = Stream.of(Owner.values())
                        .map(owner -> rules.blocks(collective, owner)
                                .map(block -> block.steps().stream()
                                        .anyMatch(rule -> rule.value().equals(choice))))
                        .reduce(Steps.of(false), (one, other) -> one.zip(other, Boolean::logicalOr))
                        .steps()
                        .stream()
                        .filter(Steps.Step::value)
                        .map(Removals::span)
                        .toList();
                String rule =
                        collective + " " + Catalog.describe(collective, choice) + " on " + Texts.list(ranks) + " ranks";
                sets.computeIfAbsent(new Removal(rule, reason), _ -> new ArrayList<>())
                        .add(name(folder));
            }
        });
    }

    static String name(String folder) {
        return folder.equals(SetPlan.TOP) ? "the top-level set" : folder + "/";
    }

    /** Names some sets for a message. More than four are shortened, as in "the top-level set and 5 more sets". */
    static String names(List<String> folders) {
        return folders.size() <= MOST_NAMED
                ? Texts.list(folders.stream().map(Removals::name).toList())
                : name(folders.getFirst()) + " and " + (folders.size() - 1) + " more sets";
    }

    private static String span(Steps.Step<?> ranks) {
        return ranks.from()
                + (ranks.to() == ranks.from() + 1
                        ? ""
                        : ranks.to() == Steps.END ? " or more" : " to " + (ranks.to() - 1));
    }

    List<String> describe() {
        return sets.entrySet().stream()
                .map(entry -> entry.getKey().rule() + " (in " + Texts.list(entry.getValue()) + "): "
                        + entry.getKey().reason())
                .toList();
    }
}
