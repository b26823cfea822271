package colltune.rules;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;

/**
 * Writes a {@link RuleTable} as a coll/tuned rules file in the classic format, for Open MPI 4 and 5. The text becomes a
 * set's tuned.rules, both for colltune's launches and for users' jobs, or the output of {@code colltune export}. A rule
 * that the format cannot hold causes a {@link RulesException}.
 */
public final class ClassicWriter {
    /** The comment by which the parser knows our files, so that a check does not warn of their wide blocks. */
    static final String SIGNATURE = "# coll/tuned rules, written by colltune.";

    private ClassicWriter() {}

    /** Writes format version 1, unless an algorithm takes a request limit and the target reads version 2. */
    public static String write(RuleTable table, Version target) {
        // In an Open MPI that reads version 2, a rule without a fifth number takes its request limit from an MCA
        // variable, which a site may have set. So the file must state the limit, even if it is 0.
        boolean limited = table.collectives().keySet().stream()
                .anyMatch(collective -> table.choices(collective)
                        .anyMatch(
                                choice -> Catalog.parameters(collective, choice).contains(Parameter.MAX_REQUESTS)));
        return write(table, limited && target.readsClassicVersion2());
    }

    public static String write(RuleTable table, boolean version2) {
        StringBuilder out = new StringBuilder(version2 ? "rule-file-version-2\n" : "");
        out.append(SIGNATURE + " Algorithm 0 leaves the choice to Open MPI.\n");
        out.append("# A rule is: first size in bytes, algorithm, fan-out, segment size")
                .append(version2 ? ", request limit.\n" : ".\n");
        line(out, table.collectives().size(), "collectives");
        table.inFile().collectives().forEach((collective, blocks) -> {
            out.append('\n');
            line(out, collective.id(), collective.toString());
            line(out, blocks.steps().size(), "blocks");
            for (Steps.Step<Steps<Choice>> block : blocks.steps()) {
                line(out, Math.max(1, block.from()), "from this many ranks");
                line(out, block.value().steps().size(), "rules");
                block.value().steps().forEach(rule -> rule(out, collective, rule, version2));
            }
        });
        return out.toString();
    }

    private static void rule(StringBuilder out, Collective collective, Steps.Step<Choice> rule, boolean version2) {
        Choice choice = rule.value();
        if (!version2
                && choice.maxRequests() != 0
                && Catalog.parameters(collective, choice).contains(Parameter.MAX_REQUESTS)) {
            throw new RulesException("version 1 has no field for the request limit of " + collective + " "
                    + Catalog.describe(collective, choice) + "; use v2, on Open MPI 4.1.8, 5.0.7 or later");
        }
        if (choice.algorithm() < 0 || choice.fanout() < 0 || choice.segsize() < 0 || choice.maxRequests() < 0) {
            throw new RulesException("a classic file cannot hold the negative number in a " + collective + " rule");
        }
        String numbers = rule.from() + " " + choice.algorithm() + " " + choice.fanout() + " " + choice.segsize();
        line(
                out,
                "  " + numbers + (version2 ? " " + choice.maxRequests() : ""),
                Catalog.label(collective, choice.algorithm()));
    }

    private static void line(StringBuilder out, Object data, String comment) {
        out.append("%-22s # %s\n".formatted(data, comment));
    }
}
