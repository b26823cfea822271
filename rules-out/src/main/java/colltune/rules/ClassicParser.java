package colltune.rules;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.NumberScanner.Token;
import colltune.rules.RulesFile.Block;
import colltune.rules.RulesFile.Distribution;
import colltune.rules.RulesFile.Format;
import colltune.rules.RulesFile.Rule;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses a coll/tuned rules file in the classic format, version 1 or 2, which is a plain sequence of numbers. It gets
 * the same rules as the parser of the target Open MPI does, misreadings included, and reports each fault.
 *
 * <p>The numbers are: the count of collectives; for each collective, its ID and its count of blocks; for each block, a
 * rank count and a count of rules; for each rule, a size, an algorithm, a fan-out and a segment size. Version 2 starts
 * with a header, and allows a request limit as a rule's fifth number.
 *
 * <p>Every tuned file that is not JSON is read here, through {@link RulesFile#parse}: a user's file for {@code check},
 * {@code explain} or {@code export}, the cluster's existing rules before a run, and colltune's stored sets.
 */
final class ClassicParser {
    /** Matches a version header even where Open MPI misses it: on a later line, or after up to 8 stray characters. */
    private static final Pattern HEADER =
            Pattern.compile("^[^#\\n]{0,8}rule-file-version-(\\d{1,9})", Pattern.MULTILINE);

    /** Matches a line of a han rules file, such as "0 tuned" or "intra_node". */
    private static final Pattern HAN_RULE = Pattern.compile(
            "^[ \\t]*+(\\d++[ \\t]++(han|tuned|libnbc|adapt|basic)\\b|global_communicator|intra_node|inter_node)",
            Pattern.MULTILINE);

    /** Matches a rule in another tool's format: a line that starts with a word and later has two numbers. */
    private static final Pattern NAMED_RULE =
            Pattern.compile("^[ \\t]*+([A-Za-z_]{3,30}+)[^#\\n\\d]{1,40}+\\d++[^#\\n\\d]{1,40}+\\d", Pattern.MULTILINE);

    /** Matches a line of exactly five numbers, which is a rule of version 2. */
    private static final Pattern FIVE_NUMBERS =
            Pattern.compile("^[ \\t]*+\\d++([ \\t]++\\d++){4}[ \\t\\r]*+(#.*)?$", Pattern.MULTILINE);

    /** Thrown where Open MPI's parser gives up. Open MPI then goes on without the file. */
    private static final class Dropped extends Exception {
        private static final long serialVersionUID = 1;
    }

    /** A block or a rule as the file declares it. The key is the block's rank count or the rule's first size. */
    private record Entry<T>(long key, int line, T content) {}

    private final String text;
    private final Version target;
    private final List<Finding> findings = new ArrayList<>();
    private final NumberScanner scanner;
    private final Map<Collective, List<Block>> blocks = new EnumMap<>(Collective.class);
    private Format format = Format.V1;
    private boolean sawOneLineRule;
    private boolean reportedShift;

    ClassicParser(String text, Version target) {
        this.text = text;
        this.target = target;
        this.scanner = new NumberScanner(text, findings);
    }

    RulesFile parse() {
        long version = target.readsClassicVersion2() ? scanner.header() : 1;
        format = version > 1 ? Format.V2 : Format.V1;
        if (version > 2) {
            findings.add(Finding.error(
                    1, "the header names version " + version + ", which is too new: it is read as version 2"));
        }
        RulesFile file;
        try {
            collectives();
            file = new RulesFile(format, false, blocks, findings, text.contains(ClassicWriter.SIGNATURE));
        } catch (Dropped _) {
            file = RulesFile.dropped(format, findings);
        }
        Optional<Finding> cause = rootCause(file.dropped());
        return cause.isEmpty() ? file : new RulesFile(format, file.dropped(), file.blocks(), List.of(cause.get()));
    }

    /**
     * Looks for one mistake that explains all the parser's findings, such as a han file given to tuned or a file saved
     * as UTF-16. That mistake is reported in place of the findings.
     */
    private Optional<Finding> rootCause(boolean dropped) {
        String outcome = dropped ? "; Open MPI drops the whole file" : "; Open MPI takes its digits for other rules";
        Matcher han = HAN_RULE.matcher(text);
        Matcher header = HEADER.matcher(text);
        if (han.find() && Finding.anyError(findings)) {
            return Optional.of(Finding.error(
                    lineAt(han.start()),
                    "this is a coll/han rules file, which belongs in " + Mca.HAN_RULES_FILE
                            + ". As a tuned file it is misread" + outcome));
        }
        Matcher named = NAMED_RULE.matcher(text);
        if (dropped && named.find()) {
            return Optional.of(Finding.error(
                    lineAt(named.start()),
                    "this is not Open MPI's format, which holds only numbers: the count of collectives, and for each its"
                            + " ID, its blocks by rank count and their rules. Words such as '" + named.group(1)
                            + "' are skipped" + outcome));
        }
        if (dropped && format == Format.V1 && header.find()) {
            String cause = target.readsClassicVersion2()
                    ? "the version header must be the very first bytes of the file"
                    : "the version header is too new for " + target + " (it needs 4.1.8 or 5.0.7), which reads it as -"
                            + header.group(1);
            return Optional.of(Finding.error(lineAt(header.start()), cause + outcome));
        }
        Matcher five = FIVE_NUMBERS.matcher(text);
        if (format == Format.V1 && sawOneLineRule && Finding.anyError(findings) && five.find()) {
            return Optional.of(
                    Finding.error(
                            lineAt(five.start()),
                            "this rule has a fifth number, the request limit. That needs the header rule-file-version-2"
                                    + (target.readsClassicVersion2()
                                            ? " at the start of the file"
                                            : ", which Open MPI " + target + " does not read (it needs 4.1.8 or 5.0.7)")
                                    + (dropped
                                            ? outcome
                                            : ". Without it, Open MPI takes the number for the next field, or ignores it at the end")));
        }
        if (text.startsWith("\u00ff\u00fe") || text.startsWith("\u00fe\u00ff")) {
            return Optional.of(Finding.error(
                    1,
                    "the file is saved as UTF-16, so each digit is a number of its own; save it as UTF-8" + outcome));
        }
        return Optional.empty();
    }

    private int lineAt(int position) {
        return 1
                + (int) text.substring(0, position)
                        .chars()
                        .filter(c -> c == '\n')
                        .count();
    }

    private void collectives() throws Dropped {
        Token count = count("the number of collectives");
        if (count.value() > Collective.ID_LIMIT) {
            throw drop(count.line(), count.value() + " collectives are declared, but MPI has " + Collective.ID_LIMIT);
        }
        for (int i = 0; i < count.value(); i++) {
            Token id = take("the ID of collective " + (i + 1) + " of the " + count.value() + " declared on line "
                    + count.line());
            if (id.value() >= Collective.ID_LIMIT) {
                throw drop(id.line(), id.value() + " is no collective ID");
            }
            List<Block> read = blocks();
            Optional<Collective> collective = Collective.withId(id.value());
            if (collective.isEmpty()) {
                findings.add(Finding.warning(
                        id.line(),
                        "coll/tuned does not implement collective " + id.value() + ", so its rules have no effect"));
            } else if (blocks.put(collective.get(), read) != null) {
                findings.add(Finding.error(
                        id.line(), collective.get() + " comes twice: this section replaces the earlier one"));
            }
        }
        Token extra = scanner.next();
        if (extra != null) {
            findings.add(Finding.error(
                    extra.line(), "the declared counts end before here, so the rest of the file is ignored"));
        }
    }

    /**
     * Reads the blocks of one collective, and works out the rank counts that each covers. With blocks for 4 and 16
     * ranks, Open MPI 4 and 5 use the first below 16 ranks, even for 2. Open MPI 6 uses the first below 4 ranks, and
     * the second from there on.
     */
    private List<Block> blocks() throws Dropped {
        Token count = count("the number of blocks");
        List<Entry<List<Rule>>> entries = new ArrayList<>();
        for (int i = 0; i < count.value(); i++) {
            Token ranks = take("the rank count of block " + (i + 1) + " of the " + count.value() + " declared on line "
                    + count.line());
            entries.add(new Entry<>(toInt(ranks), ranks.line(), rules()));
        }
        checkOrder(entries, "block", "ranks");
        List<Block> read = new ArrayList<>();
        long from = 0;
        for (int i = 0; i < entries.size(); i++) {
            Entry<List<Rule>> entry = entries.get(i);
            long to = Steps.END;
            if (i + 1 < entries.size()) {
                to = target.shiftsClassicBlocks()
                        ? Math.max(0, entry.key())
                        : Math.max(
                                from, Math.max(entry.key(), entries.get(i + 1).key()));
            }
            read.add(new Block(from, to, entry.key(), Distribution.ANY, entry.content(), entry.line()));
            from = to;
        }
        return read;
    }

    private List<Rule> rules() throws Dropped {
        Token count = count("the number of rules");
        List<Entry<Choice>> entries = new ArrayList<>();
        for (int i = 0; i < count.value(); i++) {
            String rule = " of rule " + (i + 1) + " of the " + count.value() + " declared on line " + count.line();
            Token size = take("the size" + rule);
            Token algorithm = take("the algorithm" + rule);
            int fanout = toInt(take("the fan-out" + rule));
            Token segsize = take("the segment size" + rule);
            int requests = format == Format.V2 && scanner.digitFollows() ? toInt(take("the request limit" + rule)) : 0;
            checkAlignment(size, segsize, count);
            if (i == 0 && size.value() != 0) {
                throw drop(size.line(), "a block's first rule must start at 0 bytes, not at " + size.value());
            }
            entries.add(new Entry<>(
                    size.value(), size.line(), new Choice(toInt(algorithm), fanout, toInt(segsize), requests, 0)));
        }
        checkOrder(entries, "rule", "bytes");
        List<Rule> read = new ArrayList<>();
        long from = 0;
        for (int i = 0; i < entries.size(); i++) {
            long to = i + 1 < entries.size() ? entries.get(i + 1).key() : Steps.END;
            if (target.shiftsClassicBlocks()) {
                // Open MPI 6 keeps the start that each rule declares. It ends a rule one byte before the next rule's
                // start, so a next start of 0 wraps around to no limit.
                from = entries.get(i).key();
                to = to == 0 ? Steps.END : to;
            }
            read.add(new Rule(
                    from,
                    Math.max(from, to),
                    entries.get(i).content(),
                    entries.get(i).line()));
            from = Math.max(from, to);
        }
        return read;
    }

    /**
     * Reports the first rule that spans lines in a file that so far had one rule a line. A wrong count or a missing
     * number has most likely shifted the fields there.
     */
    private void checkAlignment(Token first, Token last, Token count) {
        boolean oneLine = first.startsLine() && first.line() == last.line();
        if (sawOneLineRule && !oneLine && !reportedShift && first.line() != last.line()) {
            reportedShift = true;
            findings.add(Finding.error(
                    first.line(),
                    "a rule is read across lines " + first.line() + " to " + last.line()
                            + ", which shifts every later field: the count on line " + count.line()
                            + " is wrong, or a rule does not have four numbers (five need the version 2 header)"));
        }
        sawOneLineRule |= oneLine;
    }

    private <T> void checkOrder(List<Entry<T>> entries, String kind, String unit) {
        for (int i = 1; i < entries.size(); i++) {
            Entry<T> before = entries.get(i - 1);
            Entry<T> entry = entries.get(i);
            String start = "the " + kind + " for " + entry.key() + " " + unit;
            if (entry.key() < before.key()) {
                findings.add(Finding.error(
                        entry.line(),
                        start + " is unsorted: it follows " + before.key()
                                + ", so the two do not cover the ranges that they name"));
            } else if (entry.key() == before.key()) {
                findings.add(Finding.warning(entry.line(), start + " comes twice, and only one of the two is used"));
            }
        }
    }

    /** Cuts a number to 32 bits, as Open MPI does for this field, and reports it if the value changes. */
    private int toInt(Token token) {
        int value = (int) token.value();
        if (value != token.value()) {
            findings.add(
                    Finding.error(token.line(), token.value() + " does not fit this field and is read as " + value));
        }
        return value;
    }

    private Token count(String what) throws Dropped {
        Token count = take(what);
        if (count.value() > RulesFile.MAX_COUNT) {
            throw drop(
                    count.line(),
                    what + " is declared as " + count.value() + ", over colltune's limit of " + RulesFile.MAX_COUNT
                            + ". Unless that many follow");
        }
        return count;
    }

    private Token take(String what) throws Dropped {
        Token token = scanner.next();
        if (token == null) {
            throw drop(scanner.line(), "the file ends before " + what);
        }
        if (token.value() < 0) {
            throw drop(token.line(), what + " is negative (" + token.value() + ")");
        }
        return token;
    }

    private Dropped drop(int line, String cause) {
        findings.add(Finding.error(line, cause + ": Open MPI drops the whole file without a word"));
        return new Dropped();
    }
}
