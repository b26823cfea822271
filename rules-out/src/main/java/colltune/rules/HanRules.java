package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The meaning of a coll/han rules file: which component, and which of han's algorithms, runs each call. A call is
 * looked up by its collective and level, then by rank count, and then by the bytes that one rank contributes. The rules
 * for one range of rank counts are a "block".
 *
 * <p>The rules come from a parsed file, or are built for a set and then written as its han.rules. Tuning and
 * {@code explain} look calls up in them to tell which code runs.
 */
public record HanRules(Map<Section, Steps<Steps<Entry>>> sections) {
    /** A block without rules, which leaves every size to han's variables. */
    public static final Steps<Entry> SILENT = Steps.of(Entry.NONE);

    public static final HanRules EMPTY = new HanRules(Map.of());

    /**
     * The kinds of communicator that han looks up rules for: the ranks of one host, the leaders of the hosts, and the
     * application's whole communicator. Only han's {@code simple} algorithms look up the first two.
     */
    public enum Level {
        INTRA_NODE("tuned"),
        INTER_NODE("tuned"),
        GLOBAL_COMMUNICATOR("han");

        private final String usual;

        Level(String usual) {
            this.usual = usual;
        }

        /** The component that runs a call unless a rule or a variable names another. */
        public String usual() {
            return usual;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** One collective at one level. */
    public record Section(Collective collective, Level level) implements Comparable<Section> {
        @Override
        public int compareTo(Section other) {
            return collective != other.collective
                    ? collective.compareTo(other.collective)
                    : level.compareTo(other.level);
        }
    }

    /** What a rule selects: a component's name, and the name of a han algorithm, which is empty if none is named. */
    public record Entry(String component, String algorithm) {
        public static final Entry NONE = new Entry("", "");

        public static Entry of(String component) {
            return new Entry(component, "");
        }
    }

    public HanRules {
        SortedMap<Section, Steps<Steps<Entry>>> kept = new TreeMap<>(sections);
        kept.values().removeIf(Steps.of(SILENT)::equals);
        sections = Collections.unmodifiableSortedMap(kept);
    }

    public Steps<Steps<Entry>> blocks(Collective collective, Level level) {
        return sections.getOrDefault(new Section(collective, level), Steps.of(SILENT));
    }

    public Entry lookup(Collective collective, Level level, int ranks, long bytes) {
        return blocks(collective, level).at(ranks).at(bytes);
    }

    /**
     * The collectives for which a rule gives a step of han, within a host or among the leaders, to another component
     * than the {@link Level#usual usual} one.
     */
    public Set<Collective> withSteeredSteps() {
        return sections.entrySet().stream()
                .filter(section -> section.getKey().level() != Level.GLOBAL_COMMUNICATOR)
                .filter(section -> section.getValue().steps().stream()
                        .flatMap(block -> block.value().steps().stream())
                        .anyMatch(rule -> !Set.of("", section.getKey().level().usual())
                                .contains(rule.value().component())))
                .map(section -> section.getKey().collective())
                .collect(Collectors.toSet());
    }

    /** These rules with {@code other} on top: wherever {@code other} has an entry, that entry wins. */
    public HanRules overlay(HanRules other) {
        Map<Section, Steps<Steps<Entry>>> merged = new HashMap<>(sections);
        other.sections.forEach((section, upper) -> merged.put(
                section,
                blocks(section.collective(), section.level())
                        .zip(upper, (below, above) -> below.zip(above, (a, b) -> b.equals(Entry.NONE) ? a : b))));
        return new HanRules(merged);
    }
}
