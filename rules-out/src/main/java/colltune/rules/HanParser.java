package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.HanRules.Entry;
import colltune.rules.HanRules.Level;
import colltune.rules.HanRules.Section;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Parses a coll/han rules file, and gets the same rules as the parser of the target Open MPI does. han stops at the
 * first fault. This parser goes on as long as it can tell which field comes next, so that one check shows many faults.
 *
 * <p>The file nests four lists, each after its count: collectives, levels, blocks by rank count, and rules by size. A
 * rule such as "4096 han @simple" gives a first size, a component and, for han, perhaps an algorithm.
 *
 * <p>Every han file is read here, through {@link HanFile}: a user's file for {@code check} or {@code explain}, the
 * cluster's existing rules before a run, and colltune's stored sets.
 */
final class HanParser {
    /** Every collective of MPI, in the order of their IDs. */
    private static final List<String> COLLECTIVES = List.of(
            "allgather",
            "allgatherv",
            "allreduce",
            "alltoall",
            "alltoallv",
            "alltoallw",
            "barrier",
            "bcast",
            "exscan",
            "gather",
            "gatherv",
            "reduce",
            "reduce_scatter",
            "reduce_scatter_block",
            "scan",
            "scatter",
            "scatterv",
            "neighbor_allgather",
            "neighbor_allgatherv",
            "neighbor_alltoall",
            "neighbor_alltoallv",
            "neighbor_alltoallw");

    /** han's levels, in the order of their IDs. */
    private static final List<Level> LEVELS = List.of(Level.INTRA_NODE, Level.INTER_NODE, Level.GLOBAL_COMMUNICATOR);

    private static final List<String> LEVEL_NAMES =
            LEVELS.stream().map(Level::toString).toList();

    /** Thrown after a fault that leaves the parser unable to tell which field comes next. */
    private static final class Lost extends Exception {
        private static final long serialVersionUID = 1;
    }

    /** How many items of a kind the file says will follow. */
    private record Count(String kind, long value, int line) {
        String item(long index) {
            return kind + " " + (index + 1) + " of the " + value + " declared on line " + line;
        }
    }

    private final Version target;
    private final List<Finding> findings = new ArrayList<>();
    private final HanScanner scanner;
    private final Map<Section, Steps<Steps<Entry>>> sections = new HashMap<>();

    /** Whether a fault was found for which han ignores the whole file. */
    private boolean dropped;

    HanParser(String text, Version target) {
        this.target = target;
        this.scanner = new HanScanner(text, findings);
    }

    HanFile parse() {
        if (!target.atLeast(4, 1)) {
            return new HanFile(
                    HanRules.EMPTY, true, List.of(Finding.error(0, "coll/han needs Open MPI 4.1, not " + target)));
        }
        try {
            collectives();
        } catch (Lost _) {
            dropped = true;
        }
        return new HanFile(dropped ? HanRules.EMPTY : new HanRules(sections), dropped, findings);
    }

    private void collectives() throws Lost {
        Count count = count("collective");
        if (count.value() == 0) {
            throw lost("the number of collectives is 0");
        }
        Set<String> seen = new HashSet<>();
        for (long i = 0; i < count.value(); i++) {
            String word = present(scanner.word(), count.item(i));
            String name = COLLECTIVES.get(
                    index(COLLECTIVES, word).orElseThrow(() -> lost(misplaced(word, "collective", count))));
            if (!seen.add(name)) {
                findings.add(
                        Finding.error(scanner.line(), name + " comes twice: this section replaces the earlier one"));
            }
            if (algorithms(name).isEmpty()) {
                findings.add(Finding.warning(
                        scanner.line(),
                        "coll/han of " + target + " does not run " + name + ", so its rules have no effect"));
            }
            Map<Level, Steps<Steps<Entry>>> levels = levels(name);
            Collective.named(name).filter(_ -> !algorithms(name).isEmpty()).ifPresent(collective -> {
                sections.keySet().removeIf(section -> section.collective() == collective);
                levels.forEach((level, blocks) -> sections.put(new Section(collective, level), blocks));
            });
        }
        if (scanner.count() != null) {
            findings.add(Finding.error(
                    scanner.line(), "the declared counts end before here, so the rest of the file is ignored"));
        }
    }

    private Map<Level, Steps<Steps<Entry>>> levels(String collective) throws Lost {
        Count count = count("level");
        Map<Level, Steps<Steps<Entry>>> levels = new EnumMap<>(Level.class);
        for (long i = 0; i < count.value(); i++) {
            Level level = level(count, i);
            if (levels.containsKey(level)) {
                findings.add(Finding.error(
                        scanner.line(), level + " comes twice in " + collective + ": this one replaces the earlier"));
            }
            levels.put(level, blocks(collective, level));
        }
        return levels;
    }

    private Level level(Count count, long i) throws Lost {
        if (target.atLeast(5, 0)) {
            String word = present(scanner.word(), count.item(i));
            return LEVELS.get(index(LEVEL_NAMES, word).orElseThrow(() -> lost(misplaced(word, "level", count))));
        }
        // 4.1 skips a level's name like any other text, and takes the next number for the level.
        if (scanner.accept('g') || scanner.accept('i')) {
            findings.add(Finding.error(
                    scanner.upcomingLine(),
                    target + " skips the name of a level, which shifts every later number: write 0 for intra_node,"
                            + " 1 for inter_node and 2 for global_communicator"));
        }
        long number = present(scanner.count(), count.item(i));
        if (number < 0 || number >= LEVELS.size()) {
            throw lost(number + " is no level");
        }
        return LEVELS.get((int) number);
    }

    /**
     * Reads the blocks of one level. han takes the last block that starts at or below the call's rank count, and in it
     * the last rule that starts at or below the call's size. So a later entry overrides the earlier entries from its
     * start upward.
     */
    private Steps<Steps<Entry>> blocks(String collective, Level level) throws Lost {
        Count count = count("block");
        Steps.Builder<Steps<Entry>> blocks = new Steps.Builder<>(HanRules.SILENT);
        long before = -1;
        for (long i = 0; i < count.value(); i++) {
            long ranks = present(scanner.count(), count.item(i));
            if (ranks < 1) {
                throw lost("the rank count of " + count.item(i) + " is " + ranks);
            }
            if (i == 0 && ranks > 1) {
                drop("a level's first block must start at 1 rank, not at " + ranks);
            }
            int stored = (int) ranks;
            if (stored != ranks) {
                findings.add(
                        Finding.error(scanner.line(), ranks + " does not fit this field and is read as " + stored));
            }
            checkOrder("block", before, ranks, "ranks");
            before = ranks;
            blocks.set(stored <= 1 ? 0 : stored, Steps.END, rules(collective, level));
        }
        return blocks.build();
    }

    private Steps<Entry> rules(String collective, Level level) throws Lost {
        Count count = count("rule");
        Steps.Builder<Entry> rules = new Steps.Builder<>(Entry.NONE);
        long before = -1;
        for (long i = 0; i < count.value(); i++) {
            long size = present(scanner.size(), count.item(i));
            if (size < 0) {
                findings.add(Finding.error(scanner.line(), "a negative size is read as one that no call reaches"));
                size = Steps.END;
            }
            if (i == 0 && size > 1) {
                drop("a block's first rule must start at 0 bytes");
            }
            int line = scanner.line();
            Entry entry = entry(collective, count, i);
            checkOrder("rule", before, size, "bytes");
            before = size;
            Collective.named(collective)
                    .filter(known -> !algorithms(collective).isEmpty()
                            && HanNames.components(target).contains(entry.component()))
                    .flatMap(known -> HanEntryCheck.check(target, new Section(known, level), entry.component(), line))
                    .ifPresent(findings::add);
            rules.set(size, Steps.END, entry);
        }
        return rules.build();
    }

    /** Reads the rest of a rule after its size: the component, any {@code @algorithm}, and any segment sizes in [ ]. */
    private Entry entry(String collective, Count count, long i) throws Lost {
        String component = present(scanner.word(), "the component of " + count.item(i));
        List<String> components = HanNames.components(target);
        if (!components.contains(component)) {
            if (component.matches("\\d+") || LEVEL_NAMES.contains(component) || COLLECTIVES.contains(component)) {
                throw lost("'" + component + "' is read as the component of " + count.item(i)
                        + "; a count is wrong, or a component is not given by name");
            }
            if (component.matches("(?i)[kmg](i?b)?|[.e]\\d+.*")) {
                throw lost("a size must be a whole number of bytes, with no '" + component + "' after it");
            }
            drop("'" + component + "' is no component that han knows (" + String.join(", ", components) + ")"
                    + (component.matches("[a-z]+[@#\\[].*") ? "; put a space after the name" : ""));
        }
        String algorithm = "";
        if (component.equals("han") && target.atLeast(5, 0)) {
            algorithm = scanner.accept('@') ? algorithm(collective) : "";
        } else if (scanner.sees('@')) {
            findings.add(Finding.error(
                    scanner.line(),
                    "the text from @ on names no algorithm: only han takes one, and only from Open MPI 5.0"));
        }
        if (scanner.accept('[')) {
            findings.add(Finding.warning(scanner.line(), "han reads the segment sizes in [ ] but does not use them"));
            while (!scanner.accept(']') && !scanner.atEnd()) {
                present(scanner.count(), "the ] that closes the segment sizes");
            }
        }
        return new Entry(component, algorithm);
    }

    private String algorithm(String collective) throws Lost {
        String word = present(scanner.word(), "the algorithm that @ announces");
        List<String> algorithms = algorithms(collective);
        if (algorithms.isEmpty() && !word.equals("default")) {
            dropped = true;
            findings.add(Finding.error(
                    scanner.line(), "han has no algorithms for " + collective + ": naming one crashes MPI_Init"));
            return "";
        }
        Optional<String> algorithm = HanNames.algorithm(algorithms, word);
        if (algorithm.isEmpty()) {
            drop("han has no " + collective + " algorithm '" + word + "' (it has default, "
                    + String.join(", ", algorithms) + ")");
        }
        return algorithm.orElse("");
    }

    /** han's algorithms for a collective, even for gatherv and scatterv, which {@link Collective} lacks. */
    private List<String> algorithms(String collective) {
        if (target.atLeast(6, 0) && (collective.equals("gatherv") || collective.equals("scatterv"))) {
            return List.of("intra");
        }
        return Collective.named(collective)
                .map(known -> HanNames.algorithms(target, known))
                .orElse(List.of());
    }

    /** The position in {@code names} that a word gives, by name or by number. Empty if there is none. */
    private static Optional<Integer> index(List<String> names, String word) {
        int index = word.matches("\\+?\\d{1,9}") ? Integer.parseInt(word) : names.indexOf(word);
        return Optional.of(index).filter(found -> found >= 0 && found < names.size());
    }

    private static String misplaced(String word, String kind, Count count) {
        return "'" + word + "' is no " + kind + ": it is misspelt, or the count on line " + count.line()
                + " or a later one is wrong";
    }

    private void checkOrder(String kind, long before, long start, String unit) {
        String item = "the " + kind + " for " + start + " " + unit;
        if (start < before) {
            findings.add(Finding.error(scanner.line(), item + " is unsorted, and hides the one for " + before));
        } else if (start == before) {
            findings.add(Finding.warning(scanner.line(), item + " comes twice, and only the later is used"));
        }
    }

    private Count count(String kind) throws Lost {
        long value = present(scanner.count(), "the number of " + kind + "s");
        if (value < 0) {
            throw lost("the number of " + kind + "s is negative (" + value + ")");
        }
        return new Count(kind, value, scanner.line());
    }

    private <T> T present(@Nullable T token, String what) throws Lost {
        if (token == null) {
            throw lost("the file ends before " + what);
        }
        return token;
    }

    private void drop(String cause) {
        dropped = true;
        findings.add(Finding.error(scanner.line(), cause + ": han drops the whole file"));
    }

    private Lost lost(String cause) {
        drop(cause);
        return new Lost();
    }
}
