package colltune.rules;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Writes the coll/han rules file that passes a table's ranges on to tuned and keeps the rest. */
public final class HanWriter {
    private static final int GLOBAL_COMMUNICATOR = 2;

    private HanWriter() {}

    /** Returns nothing when the table has no rule for han to pass on at these rank counts. */
    public static Optional<String> write(RuleTable table, Version target, Set<Integer> rankCounts) {
        List<String> sections = new ArrayList<>();
        for (Collective collective : table.collectives().keySet()) {
            Steps.Builder<Steps<String>> painted = new Steps.Builder<>(Steps.of("han"));
            for (int ranks : rankCounts) {
                // han looks up one rank's block, whatever tuned does.
                Steps<Choice> choices = table.bySize(new Call(target, collective, ranks, 0, Datatype.INT, true));
                painted.set(ranks, ranks + 1L, choices.map(choice -> choice.isDefault() ? "han" : "tuned"));
            }
            Steps<Steps<String>> owners = painted.build();
            if (collective.has(Collective.Trait.HAN) && owners.steps().size() > 1) {
                sections.add(section(collective, owners));
            }
        }
        return sections.isEmpty()
                ? Optional.empty()
                : Optional.of("# coll/han rules, written by colltune.\n" + sections.size() + " # collectives\n"
                        + String.join("", sections));
    }

    private static String section(Collective collective, Steps<Steps<String>> owners) {
        StringBuilder out =
                new StringBuilder(collective + "\n1 # levels\n" + GLOBAL_COMMUNICATOR + " # the whole communicator\n");
        out.append(owners.steps().size()).append(" # blocks\n");
        for (Steps.Step<Steps<String>> block : owners.steps()) {
            out.append(Math.max(1, block.from())).append(" # from this many ranks\n");
            out.append(block.value().steps().size()).append(" # rules\n");
            block.value().steps().forEach(rule -> out.append("  " + rule.from() + " " + rule.value() + "\n"));
        }
        return out.toString();
    }
}
