package colltune.report;

import colltune.algorithms.Sizes;
import colltune.model.Texts;
import colltune.store.Spike;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Words the result of {@code investigate} for an administrator to paste into a user's ticket: the question, the
 * finding, the evidence, a table of times, and the fix. The command prints the text and writes it to ticket.txt, and
 * the investigation's page shows the same parts. An investigation of files has timed no fix, so its text ends with the
 * command that would settle the question on the cluster.
 */
public final class SpikeText {
    private SpikeText() {}

    public static String of(Spike spike) {
        StringBuilder text = new StringBuilder(spike.question() + "\n" + spike.environment() + "\n\n" + spike.headline()
                + "\n" + confidence(spike) + "\nEvidence:\n");
        spike.evidence().forEach(line -> text.append("  - ").append(line).append('\n'));
        Table table = new Table();
        rows(spike).forEach(row -> table.add(row.toArray()));
        text.append('\n').append(table).append('\n').append(fix(spike)).append('\n');
        for (Spike.Fix fix : spike.fixes()) {
            fix.commands().forEach(command -> text.append("  ").append(command).append('\n'));
            text.append(fix.caveat()).append('\n');
        }
        return text + (spike.fromFiles() ? "  " + spike.next() + "\n" : "");
    }

    /** Says how sure an investigation of files is. Empty for a live one, which has measured what it says. */
    public static String confidence(Spike spike) {
        return !spike.fromFiles()
                ? ""
                : "Confidence: " + spike.confidence()
                        + (spike.reproduced()
                                ? " that the spike is real. Only a launch can prove its cause.\n"
                                : ".\n");
    }

    public static String fix(Spike spike) {
        if (spike.fromFiles()) {
            return "To settle it, run this on the cluster, with the job's options:";
        }
        if (spike.alternatives().size() == 1 && !spike.reproduced()) {
            return "No other setting was timed.";
        }
        return spike.fixes().stream()
                .findFirst()
                .map(fix -> (spike.reproduced() ? "Fix: " : "Even so, this helps: ") + fix.name() + " is "
                        + Texts.factor(fix.gain(), fix.gainLow(), fix.gainHigh()) + " faster at "
                        + Sizes.format(fix.bytes())
                        + ", measured in fresh launches.")
                .orElse((spike.reproduced() ? "No setting helps" : "Nothing needs to change")
                        + ": no algorithm or component was clearly faster in fresh launches.");
    }

    /** A header of message sizes, and a row of times for each setting that was compared. */
    public static List<List<String>> rows(Spike spike) {
        List<Long> sizes = spike.alternatives().getFirst().usec().keySet().stream()
                .sorted()
                .toList();
        List<List<String>> rows = new ArrayList<>();
        rows.add(Stream.concat(Stream.of(""), sizes.stream().map(Sizes::format)).toList());
        for (Spike.Alternative alternative : spike.alternatives()) {
            rows.add(Stream.concat(
                            Stream.of(
                                    alternative.name() + (alternative.commutativeOnly() ? " (commutative only)" : "")),
                            sizes.stream()
                                    .map(size -> Optional.ofNullable(
                                                    alternative.usec().get(size))
                                            .map(Texts::time)
                                            .orElse("failed")))
                    .toList());
        }
        return rows;
    }
}
