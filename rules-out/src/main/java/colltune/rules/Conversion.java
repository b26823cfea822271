package colltune.rules;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.rules.RulesFile.Distribution;
import colltune.rules.RulesFile.Format;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Converts a coll/tuned rules file to another format or another Open MPI release, for {@code colltune export}. It keeps
 * the meaning of the rules, and throws {@link RulesException} if the new format or release cannot express them.
 */
public final class Conversion {
    private Conversion() {}

    public static String convert(RulesFile file, Format format, Version target) {
        for (Distribution distribution : Distribution.values()) {
            RuleTable table = file.table(distribution);
            table.collectives()
                    .keySet()
                    .forEach(collective ->
                            table.choices(collective).forEach(choice -> expressible(target, collective, choice)));
            if (format != Format.JSON && !table.equals(file.table(Distribution.ANY))) {
                throw new RulesException(
                        "a classic file cannot limit rules to " + distribution + " communicators; only json can");
            }
        }
        if (format == Format.JSON) {
            if (!target.readsJson()) {
                throw new RulesException("Open MPI " + target + " cannot read JSON rules; they need 6");
            }
            return JsonRulesWriter.write(file::table);
        }
        if (target.shiftsClassicBlocks()) {
            throw new RulesException(
                    "Open MPI 6 gives each classic block to other rank counts than 4 and 5 do; use --format json");
        }
        if (format == Format.V2 && !target.readsClassicVersion2()) {
            throw new RulesException("Open MPI " + target + " drops a version 2 file; it needs 4.1.8 or 5.0.7");
        }
        return ClassicWriter.write(file.table(), format == Format.V2);
    }

    private static void expressible(Version target, Collective collective, Choice choice) {
        if (!Catalog.exists(target, collective, choice)) {
            throw new RulesException(
                    "Open MPI " + target + " has no " + collective + " algorithm " + choice.algorithm());
        }
    }

    /**
     * Adapts the rules to another Open MPI release, so that they run the same algorithms. Open MPI 6 takes the radix of
     * allgather's bruck from the rule's fan-out, while earlier releases always use radix 2.
     */
    public static RulesFile retarget(RulesFile file, Version source, Version target) {
        Map<Collective, List<RulesFile.Block>> blocks = new EnumMap<>(Collective.class);
        file.blocks()
                .forEach((collective, read) -> blocks.put(
                        collective,
                        read.stream()
                                .map(block -> new RulesFile.Block(
                                        block.from(),
                                        block.to(),
                                        block.declared(),
                                        block.distribution(),
                                        block.rules().stream()
                                                .map(rule -> new RulesFile.Rule(
                                                        rule.from(),
                                                        rule.to(),
                                                        retarget(collective, rule.choice(), source, target),
                                                        rule.line()))
                                                .toList(),
                                        block.line()))
                                .toList()));
        return new RulesFile(file.format(), file.dropped(), blocks, file.findings(), file.ours());
    }

    private static Choice retarget(Collective collective, Choice choice, Version source, Version target) {
        boolean before = Catalog.takesRadixFromRule(source, collective, choice);
        boolean after = Catalog.takesRadixFromRule(target, collective, choice);
        if (before == after || collective != Collective.ALLGATHER) {
            return choice;
        }
        if (before && choice.fanout() != 2) {
            throw new RulesException(
                    "Open MPI " + target + " has allgather bruck with radix 2 only, not " + choice.fanout());
        }
        return choice.with(Parameter.FANOUT, after ? 2 : 0);
    }
}
