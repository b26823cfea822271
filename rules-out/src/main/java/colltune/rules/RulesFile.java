package colltune.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.algorithms.Sizes;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A coll/tuned rules file as one version of Open MPI reads it. Whatever the format, it becomes a list of blocks for
 * ranges of rank counts, each with rules for ranges of sizes. The first block and the first rule that match a call win.
 * Unlike a {@link RuleTable}, it keeps the file's lines and faults.
 *
 * <p>{@code check} reports the faults, {@code explain} names the line that selects an algorithm, and {@code export}
 * converts the file. A run reads the cluster's existing rules this way, so that its sets can keep them. Stored sets are
 * read back this way too.
 *
 * @param dropped whether Open MPI ignores the whole file, in which case there are no blocks
 * @param findings the errors and warnings of the parser
 * @param ours whether colltune wrote the file, in which case each block covers the rank counts that it is meant to
 */
public record RulesFile(
        Format format, boolean dropped, Map<Collective, List<Block>> blocks, List<Finding> findings, boolean ours) {
    /** The largest file that is read. It is generous, since real files have a few hundred rules. */
    public static final int MAX_BYTES = 4 << 20;

    /** The most items that one list in a file may have, such as the rules of a block. */
    public static final int MAX_COUNT = 100_000;

    /** The syntax that the author used. */
    public enum Format {
        V1,
        V2,
        JSON
    }

    /** Where a communicator's ranks lie. Only JSON blocks can depend on it. */
    public enum Distribution {
        ANY,
        SINGLE_NODE,
        ONE_PER_NODE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /**
     * A rule for the lookup sizes from {@code from} up to, not including, {@code to}. A lookup size is the number of
     * bytes that Open MPI computes from a call to find its rule.
     */
    public record Rule(long from, long to, Choice choice, int line) {
        public static final Rule NONE = new Rule(0, Steps.END, Choice.DEFAULT, 0);
    }

    /**
     * The rules for the rank counts from {@code from} up to, not including, {@code to}.
     *
     * @param declared the rank count that the file gives for the block. Open MPI may start the block elsewhere
     */
    public record Block(long from, long to, long declared, Distribution distribution, List<Rule> rules, int line) {
        public Steps<Rule> bySize() {
            Steps.Builder<Rule> steps = new Steps.Builder<>(Rule.NONE);
            rules.reversed().forEach(rule -> steps.set(rule.from(), rule.to(), rule));
            return steps.build();
        }
    }

    public RulesFile(Format format, boolean dropped, Map<Collective, List<Block>> blocks, List<Finding> findings) {
        this(format, dropped, blocks, findings, false);
    }

    static RulesFile dropped(Format format, List<Finding> findings) {
        return new RulesFile(format, true, Map.of(), findings);
    }

    public static RulesFile read(Path path, Version target) throws IOException {
        return parse(text(path), target);
    }

    /** Reads a rules or parameter file with one character for each byte, as Open MPI's parsers see it. */
    public static String text(Path path) throws IOException {
        if (Files.isDirectory(path)) {
            throw new RulesException(path + " is a folder, not a file");
        }
        try (InputStream in = Files.newInputStream(path)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new RulesException(
                        path + " is over the limit of " + Sizes.format(MAX_BYTES) + " for a rules or parameter file");
            }
            return new String(bytes, ISO_8859_1);
        }
    }

    public static RulesFile parse(String text, Version target) {
        if (!isJson(text)) {
            return new ClassicParser(text, target).parse();
        }
        if (target.readsJson()) {
            return new JsonRulesParser(text, target).parse();
        }
        RulesFile scanned = new ClassicParser(text, target).parse();
        String outcome = scanned.dropped || scanned.blocks.isEmpty() ? "finds no rules" : "takes them for other rules";
        String message =
                "JSON rules need Open MPI 6. %s scans the digits as a classic file and %s; convert the file with 'colltune export --format v1'"
                        .formatted(target, outcome);
        return new RulesFile(Format.JSON, scanned.dropped, scanned.blocks, List.of(Finding.error(1, message)));
    }

    /** Whether the text starts with an opening brace, after any UTF-8 byte-order mark and white space. */
    public static boolean isJson(String text) {
        return Pattern.compile("(\u00ef\u00bb\u00bf)?\\s*+\\{").matcher(text).lookingAt();
    }

    /** The rules of a collective over rank counts and lookup sizes, with their lines. */
    public Steps<Steps<Rule>> rules(Collective collective, Distribution distribution) {
        Steps.Builder<Steps<Rule>> steps = new Steps.Builder<>(Steps.of(Rule.NONE));
        for (Block block : blocks.getOrDefault(collective, List.of()).reversed()) {
            if (block.distribution() == Distribution.ANY || block.distribution() == distribution) {
                steps.set(block.from(), block.to(), block.bySize());
            }
        }
        return steps.build();
    }

    /** The rules that a communicator of this distribution obeys, without their lines. */
    public RuleTable table(Distribution distribution) {
        Map<Collective, Steps<Steps<Choice>>> table = new HashMap<>();
        for (Collective collective : blocks.keySet()) {
            table.put(
                    collective,
                    rules(collective, distribution)
                            .map(block ->
                                    block.map(rule -> rule.choice().isDefault() ? Choice.DEFAULT : rule.choice())));
        }
        return new RuleTable(table);
    }

    /**
     * The rules that MPI_COMM_WORLD obeys, on one host and on several. One-per-node blocks are left out, because
     * MPI_COMM_WORLD never matches them.
     */
    public RuleTable table() {
        RuleTable general = table(Distribution.ANY);
        RuleTable table = general;
        if (format == Format.JSON) {
            RuleTable onOneHost = table(Distribution.SINGLE_NODE);
            for (Collective collective : blocks.keySet()) {
                table = table.with(collective, Owner.TUNED_ON_ONE_HOST, onOneHost.blocks(collective));
            }
        }
        return table;
    }

    /** Whether a one-per-node block changes anything. */
    public boolean hasRulesForOnePerNode() {
        return !table(Distribution.ONE_PER_NODE).equals(table(Distribution.ANY));
    }
}
