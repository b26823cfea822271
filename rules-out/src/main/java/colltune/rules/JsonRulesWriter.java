package colltune.rules;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.rules.RulesFile.Distribution;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Writes {@link RuleTable}s as a coll/tuned rules file in the JSON format of Open MPI 6. The text becomes a set's
 * tuned.rules, both for colltune's launches and for users' jobs, or the output of {@code colltune export}.
 *
 * <p>A JSON block can be limited to a "distribution": to communicators within one host (single-node), or with one rank
 * a host (one-per-node).
 */
public final class JsonRulesWriter {
    private JsonRulesWriter() {}

    /**
     * Writes the blocks for one host as single-node blocks, and after them the blocks for several hosts, which name no
     * distribution. Marking these as one-per-node would miss MPI_COMM_WORLD, which Open MPI never counts as having one
     * rank a node.
     */
    public static String write(RuleTable table) {
        return write(distribution -> distribution == Distribution.SINGLE_NODE
                ? new RuleTable(table.steered().stream()
                        .collect(Collectors.toMap(each -> each, each -> table.blocks(each, Owner.TUNED_ON_ONE_HOST))))
                : new RuleTable(table.collectives()));
    }

    /**
     * Writes a table for each distribution. A block for single-node or one-per-node communicators is written only where
     * it differs from the block for {@code ANY}.
     */
    public static String write(Function<Distribution, RuleTable> tables) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = new JsonFactory().createGenerator(text)) {
            json.setPrettyPrinter(new DefaultPrettyPrinter().withArrayIndenter(new DefaultIndenter()));
            json.writeStartObject();
            json.writeNumberField("rule_file_version", 3);
            json.writeStringField("module", "tuned");
            json.writeObjectFieldStart("collectives");
            Map<Distribution, RuleTable> all = new EnumMap<>(Distribution.class);
            Arrays.stream(Distribution.values())
                    .forEach(each -> all.put(each, tables.apply(each).inFile()));
            for (Collective collective : Collective.BLOCKING) {
                if (all.values().stream().anyMatch(table -> table.collectives().containsKey(collective))) {
                    collective(json, collective, all);
                }
            }
            json.writeEndObject();
            json.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text + "\n";
    }

    private static void collective(JsonGenerator json, Collective collective, Map<Distribution, RuleTable> all)
            throws IOException {
        json.writeArrayFieldStart(collective.toString());
        Steps<Steps<Choice>> general = requireNonNull(all.get(Distribution.ANY)).blocks(collective);
        // The first match wins, so the special cases come first.
        for (Distribution distribution : List.of(Distribution.values()).reversed()) {
            Steps<Steps<Choice>> blocks = requireNonNull(all.get(distribution)).blocks(collective);
            boolean special = distribution != Distribution.ANY;
            Steps<Boolean> needed =
                    blocks.zip(special ? general : Steps.of(RuleTable.FENCE), (own, without) -> !own.equals(without));
            for (Steps.Step<Optional<Steps<Choice>>> block : blocks.zip(
                            needed, (own, written) -> Optional.of(own).filter(_ -> written))
                    .steps()) {
                if (block.value().isPresent()) {
                    block(
                            json,
                            new Steps.Step<>(
                                    block.from(), block.to(), block.value().get()),
                            distribution);
                }
            }
        }
        json.writeEndArray();
    }

    private static void block(JsonGenerator json, Steps.Step<Steps<Choice>> block, Distribution distribution)
            throws IOException {
        json.writeStartObject();
        range(json, "comm_size", block);
        if (distribution != Distribution.ANY) {
            json.writeStringField("comm_rank_distribution", distribution.toString());
        }
        json.writeArrayFieldStart("rules");
        for (Steps.Step<Choice> rule : block.value().steps()) {
            Choice choice = rule.value();
            if (!choice.isDefault()) {
                json.writeStartObject();
                range(json, "msg_size", rule);
                json.writeNumberField("alg", choice.algorithm());
                optional(json, "faninout", choice.fanout());
                optional(json, "seg_size", choice.segsize());
                optional(json, "reqs", choice.maxRequests());
                json.writeEndObject();
            }
        }
        json.writeEndArray();
        json.writeEndObject();
    }

    /**
     * Writes the bounds of a range. An open end is left out, because "inf" would overflow Open MPI's int for a rank
     * count.
     */
    private static void range(JsonGenerator json, String prefix, Steps.Step<?> step) throws IOException {
        json.writeNumberField(prefix + "_min", step.from());
        if (step.to() != Steps.END) {
            json.writeNumberField(prefix + "_max", step.to() - 1);
        }
    }

    private static void optional(JsonGenerator json, String key, int value) throws IOException {
        if (value != 0) {
            json.writeNumberField(key, value);
        }
    }
}
