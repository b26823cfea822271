package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Steps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Turns the han rules of a {@link RuleTable} into {@link HanRules}, and writes those as a coll/han rules file. The text
 * becomes the han.rules of each set that has rules for han, both for colltune's launches and for users' jobs.
 */
public final class HanWriter {
    private HanWriter() {}

    /** The entries that make han run a table's choices. */
    static HanRules entries(RuleTable table) {
        Map<HanRules.Section, Steps<Steps<HanRules.Entry>>> sections = new HashMap<>();
        table.ofHan()
                .forEach((collective, blocks) -> sections.put(
                        new HanRules.Section(collective, HanRules.Level.GLOBAL_COMMUNICATOR),
                        blocks.map(block -> block.map(choice -> choice.isDefault()
                                ? HanRules.Entry.NONE
                                : new HanRules.Entry(HanChoices.component(choice), HanChoices.name(choice))))));
        return new HanRules(sections);
    }

    public static String write(HanRules rules) {
        Map<Collective, List<HanRules.Level>> levels = new TreeMap<>();
        rules.sections()
                .keySet()
                .forEach(section -> levels.computeIfAbsent(section.collective(), _ -> new ArrayList<>())
                        .add(section.level()));
        StringBuilder out =
                new StringBuilder("# coll/han rules, written by colltune.\n" + levels.size() + " # collectives\n");
        levels.forEach((collective, own) -> {
            out.append(collective).append('\n').append(own.size()).append(" # levels\n");
            own.forEach(level -> level(out, level, rules.blocks(collective, level)));
        });
        return out.toString();
    }

    /**
     * Writes the blocks of one level. A level is a kind of communicator: the ranks of one host, the hosts' leaders, or
     * the application's whole communicator.
     *
     * <p>The format cannot leave a gap, so a range without a rule names the component that han uses there anyway: han
     * for the whole communicator, and tuned for the other two. han also demands that the first block start at 1 rank.
     * Our blocks start at 0 ranks, so the block for 1 rank is extended down to 0, and its start is written as 1.
     */
    private static void level(StringBuilder out, HanRules.Level level, Steps<Steps<HanRules.Entry>> given) {
        List<Steps.Step<Steps<HanRules.Entry>>> blocks = given.with(0, 1, given.at(1))
                .map(block -> block.map(
                        entry -> entry.equals(HanRules.Entry.NONE) ? HanRules.Entry.of(level.usual()) : entry))
                .steps();
        // Open MPI 4.1 knows the levels only by number.
        out.append(List.of(HanRules.Level.values()).indexOf(level))
                .append(" # ")
                .append(level)
                .append('\n');
        out.append(blocks.size()).append(" # blocks\n");
        for (Steps.Step<Steps<HanRules.Entry>> block : blocks) {
            out.append(Math.max(1, block.from())).append(" # from this many ranks\n");
            out.append(block.value().steps().size()).append(" # rules\n");
            for (Steps.Step<HanRules.Entry> rule : block.value().steps()) {
                HanRules.Entry entry = rule.value();
                out.append("  " + rule.from() + " " + entry.component()
                        + (entry.algorithm().isEmpty() ? "" : " @" + entry.algorithm()) + "\n");
            }
        }
    }
}
