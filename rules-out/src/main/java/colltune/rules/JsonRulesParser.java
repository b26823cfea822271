package colltune.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.RulesFile.Block;
import colltune.rules.RulesFile.Distribution;
import colltune.rules.RulesFile.Format;
import colltune.rules.RulesFile.Rule;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Parses a coll/tuned rules file in the JSON format as Open MPI 6 does, and reports each fault.
 *
 * <p>Every JSON rules file for Open MPI 6 is read here, through {@link RulesFile#parse}: a user's file for
 * {@code check}, {@code explain} or {@code export}, the cluster's existing rules before a run, and colltune's stored
 * sets.
 */
final class JsonRulesParser {
    private static final JsonFactory JSON =
            JsonFactory.builder().enable(JsonReadFeature.ALLOW_TRAILING_COMMA).build();
    private static final Set<String> BLOCK_KEYS =
            Set.of("comm_size_min", "comm_size_max", "comm_rank_distribution", "rules");
    private static final Set<String> RULE_KEYS =
            Set.of("msg_size_min", "msg_size_max", "alg", "faninout", "seg_size", "reqs");

    /** The collectives that the file may name, although tuned does not implement them. */
    private static final Pattern NOT_IN_TUNED =
            Pattern.compile("alltoallw|gatherv|scatterv|neighbor_(allgatherv?|alltoall[vw]?)");

    /** A JSON value with its line. Objects fill {@code fields}, arrays {@code items}. */
    private record Node(JsonToken kind, String text, Map<String, Node> fields, List<Node> items, int line) {}

    /** Thrown where Open MPI's parser gives up. Open MPI then goes on without the file. */
    private static final class Dropped extends Exception {
        private static final long serialVersionUID = 1;
    }

    private final String text;
    private final Version target;
    private final List<Finding> findings = new ArrayList<>();

    JsonRulesParser(String text, Version target) {
        this.text = text;
        this.target = target;
    }

    RulesFile parse() {
        try (JsonParser parser = JSON.createParser(text.getBytes(ISO_8859_1))) {
            parser.nextToken();
            Node root = node(parser);
            if (parser.nextToken() != null) {
                throw drop(parser.currentLocation().getLineNr(), "text follows the JSON object");
            }
            return new RulesFile(Format.JSON, false, collectives(root), findings);
        } catch (JsonProcessingException e) {
            String cause = e.getOriginalMessage()
                    .replaceAll("\\(start marker[\\s\\S]*", "")
                    .strip();
            findings.add(Finding.error(
                    e.getLocation() == null ? 1 : e.getLocation().getLineNr(),
                    "not valid JSON (" + cause + "): Open MPI scans the digits as a classic file instead"));
        } catch (IOException e) {
            findings.add(Finding.error(1, "not valid JSON: " + e.getMessage()));
        } catch (Dropped _) {
            // The cause is among the findings.
        }
        return RulesFile.dropped(Format.JSON, findings);
    }

    private Node node(JsonParser parser) throws IOException {
        int line = parser.currentTokenLocation().getLineNr();
        JsonToken kind = parser.currentToken();
        Map<String, Node> fields = kind == JsonToken.START_OBJECT ? new LinkedHashMap<>() : Map.of();
        List<Node> items = kind == JsonToken.START_ARRAY ? new ArrayList<>() : List.of();
        while (kind == JsonToken.START_OBJECT && parser.nextToken() != JsonToken.END_OBJECT) {
            String name = parser.currentName();
            parser.nextToken();
            Node value = node(parser);
            if (fields.putIfAbsent(name, value) != null) {
                findings.add(
                        Finding.error(value.line(), "\"" + name + "\" comes twice, and only one of the two is used"));
            }
        }
        while (kind == JsonToken.START_ARRAY && parser.nextToken() != JsonToken.END_ARRAY) {
            items.add(node(parser));
            if (items.size() > RulesFile.MAX_COUNT) {
                throw new RulesException(
                        "the array on line " + line + " is over the limit of " + RulesFile.MAX_COUNT + " entries");
            }
        }
        return new Node(kind, kind.isScalarValue() ? parser.getText() : "", fields, items, line);
    }

    private Map<Collective, List<Block>> collectives(Node root) throws Dropped {
        Map<Collective, List<Block>> result = new EnumMap<>(Collective.class);
        for (Map.Entry<String, Node> entry :
                required(root, "collectives", JsonToken.START_OBJECT).fields().entrySet()) {
            String name = entry.getKey();
            Node blocks = entry.getValue();
            Optional<Collective> collective =
                    Collective.named(name).filter(known -> known.toString().equals(name));
            if (collective.isEmpty() && !NOT_IN_TUNED.matcher(name).matches()) {
                throw drop(blocks.line(), "\"" + name + "\" is no collective; the names are " + Collective.BLOCKING);
            }
            if (blocks.kind() != JsonToken.START_ARRAY) {
                throw drop(blocks.line(), "\"" + name + "\" must be an array of blocks");
            }
            if (collective.isEmpty()) {
                findings.add(Finding.warning(
                        blocks.line(), "coll/tuned does not implement " + name + ", so its rules have no effect"));
                continue;
            }
            List<Block> read = new ArrayList<>();
            for (Node block : blocks.items()) {
                read.add(block(collective.get(), block));
            }
            result.put(collective.get(), read);
        }
        return result;
    }

    private Block block(Collective collective, Node block) throws Dropped {
        unknownKeys(block, BLOCK_KEYS);
        int min = (int) integer(block, "comm_size_min", 0);
        long max = integer(block, "comm_size_max", Integer.MAX_VALUE);
        if (max != (int) max) {
            findings.add(Finding.error(
                    block.line(),
                    "comm_size_max overflows an int, so the block does not cover what it names; leave the key out"));
        }
        List<Rule> rules = new ArrayList<>();
        for (Node rule : required(block, "rules", JsonToken.START_ARRAY).items()) {
            rule(collective, rule).ifPresent(rules::add);
        }
        long to = max == Integer.MAX_VALUE ? Steps.END : (int) max + 1L;
        return new Block(Math.max(0, min), Math.max(0, to), min, distribution(block), rules, block.line());
    }

    private Distribution distribution(Node block) {
        Node value = block.fields().get("comm_rank_distribution");
        if (value == null) {
            return Distribution.ANY;
        }
        for (Distribution known : Distribution.values()) {
            if (known.toString().equals(value.text())) {
                return known;
            }
        }
        findings.add(Finding.error(
                value.line(), "the distribution \"" + value.text() + "\" is unknown and read as \"any\""));
        return Distribution.ANY;
    }

    private Optional<Rule> rule(Collective collective, Node rule) throws Dropped {
        unknownKeys(rule, RULE_KEYS);
        long min = integer(rule, "msg_size_min", 0);
        long max = integer(rule, "msg_size_max", Steps.END);
        Choice choice = new Choice(
                algorithm(collective, rule),
                (int) integer(rule, "faninout", 0),
                (int) integer(rule, "seg_size", 0),
                (int) integer(rule, "reqs", 0),
                0);
        // Open MPI holds sizes as unsigned numbers, so a negative size is larger than any message.
        long to = max < 0 || max == Steps.END ? Steps.END : max + 1;
        return choice.algorithm() < 0
                ? Optional.empty()
                : Optional.of(new Rule(min < 0 ? Steps.END : min, to, choice, rule.line()));
    }

    /** The number of the rule's algorithm, or -1 for an unknown algorithm, which makes Open MPI ignore the rule. */
    private int algorithm(Collective collective, Node rule) {
        Node value = rule.fields().get("alg");
        if (value == null) {
            findings.add(Finding.error(rule.line(), "the rule has no \"alg\", so it selects the default"));
            return 0;
        }
        for (int id = 0; id <= Catalog.in(target, collective).size(); id++) {
            String name = id == 0 ? "ignore" : Catalog.name(target, collective, id);
            if (value.text().equals(value.kind() == JsonToken.VALUE_STRING ? name : Integer.toString(id))) {
                return id;
            }
        }
        findings.add(Finding.error(
                value.line(), "unknown algorithm '" + value.text() + "' for " + collective + ": the rule is ignored"));
        return -1;
    }

    private long integer(Node parent, String key, long absent) throws Dropped {
        Node value = parent.fields().get(key);
        if (value == null) {
            return absent;
        }
        if (value.kind() == JsonToken.VALUE_NUMBER_INT && new BigInteger(value.text()).bitLength() < Long.SIZE) {
            return Long.parseLong(value.text());
        }
        if (Stream.of("inf", "Inf", "INF").anyMatch(value.text()::startsWith)) {
            return Steps.END;
        }
        throw drop(value.line(), "\"" + key + "\" is neither a whole number nor \"inf\"");
    }

    private Node required(Node parent, String key, JsonToken kind) throws Dropped {
        Node value = parent.fields().get(key);
        if (value == null || value.kind() != kind) {
            throw drop(
                    parent.line(),
                    "\"" + key + "\" is missing or is not an " + (kind == JsonToken.START_ARRAY ? "array" : "object"));
        }
        return value;
    }

    private void unknownKeys(Node node, Set<String> known) {
        node.fields().forEach((key, value) -> {
            if (!known.contains(key)) {
                findings.add(Finding.warning(
                        value.line(),
                        "the key \"" + key + "\" has no effect; the known ones are " + new TreeSet<>(known)));
            }
        });
    }

    private Dropped drop(int line, String cause) {
        findings.add(Finding.error(line, cause + ": Open MPI drops the whole file"));
        return new Dropped();
    }
}
