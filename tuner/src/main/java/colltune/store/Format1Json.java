package colltune.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/**
 * Upgrades a JSON file of format 1, which an older colltune wrote, by adding the keys that format 2 requires.
 * {@link Json} does this in memory whenever it reads such a file, so old runs and sites stay usable. The file on disk
 * is not changed, and its {@code format} stays 1. The keys of every kind of file are added at once, because each record
 * ignores the keys that it does not know.
 */
final class Format1Json {
    private Format1Json() {}

    static void upgrade(ObjectNode stored) {
        addIntervals(stored, "speedup");
        addIntervals(stored, "gain");
        // The keys of a summary.
        List.of("coverage", "rule_list", "uneven", "rivals", "applications").forEach(stored::putArray);
        stored.put("deploy_auto", "").put("deploy_for", "").putObject("everywhere");
        // An event also has a key "baseline", with another meaning, and must keep its value.
        stored.putIfAbsent("baseline", stored.textNode(Summary.STOCK));
        elements(stored, "results").forEach(result -> result.put("step", false));
        elements(stored, "extras").forEach(set -> set.put("deploy_for", "").putArray("rule_list"));
        elements(stored, "ranges").forEach(range -> range.put("rule", 0).put("reason", ""));
        elements(stored, "crossovers").forEach(crossover -> crossover.put("note", ""));
        // The keys of an event and of a release.
        List.of("tuned", "unsettled", "slow_hosts", "problems").forEach(stored::putArray);
        List.of("settings", "partition", "processor", "network", "span", "copy_of")
                .forEach(key -> stored.putIfAbsent(key, stored.textNode("")));
        stored.put("scheduled", false).putObject("audiences");
        // The keys of an investigation. In format 1 it was always live, and was stored only once it was complete.
        stored.put("confidence", "high").put("next", "").putIfAbsent("complete", stored.booleanNode(true));
    }

    /** The objects in all lists of this name, at any depth. */
    private static List<ObjectNode> elements(JsonNode tree, String key) {
        return tree.findValues(key).stream()
                .flatMap(JsonNode::valueStream)
                .filter(JsonNode::isObject)
                .map(ObjectNode.class::cast)
                .toList();
    }

    /**
     * Gives each number under {@code key}, at any depth, an interval whose ends equal the number. Reports show that as
     * no interval.
     */
    private static void addIntervals(JsonNode node, String key) {
        node.forEach(child -> addIntervals(child, key));
        if (node instanceof ObjectNode object && object.path(key).isNumber()) {
            object.set(key + "_low", object.get(key));
            object.set(key + "_high", object.get(key));
        }
    }
}
