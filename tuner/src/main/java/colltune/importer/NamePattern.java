package colltune.importer;

import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.model.Failure;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads how a benchmark was run from its file's name, by a pattern such as {@code osu-{collective}-{algorithm}.txt}.
 * The user gives the pattern as {@code --pattern} to {@code import}, {@code compare} or {@code investigate}, for files
 * whose contents do not say which algorithm or how many ranks ran. A * stands for any text within one name, and the
 * field {@code {run}} marks files as repeats. The pattern is matched against the end of the path, so it may include
 * folders.
 */
public final class NamePattern {
    /** One part of the user's pattern: a field in braces, a *, or plain text. */
    private static final Pattern PART = Pattern.compile("\\{(\\w*)\\}|\\*|[^{*]+|\\{");

    private static final Map<String, String> FIELDS = Map.of(
            "algorithm",
            "[\\w-]+?",
            "collective",
            FileNames.COLLECTIVES + "|[A-Za-z_]+?",
            "ranks",
            "\\d{1,8}",
            "ppn",
            "\\d{1,8}",
            "segsize",
            "\\d{1,9}",
            "fanout",
            "\\d{1,8}",
            "run",
            "\\d+");

    /** The names that another tuner, ompi-collectives-tuning, gives its files. Tried if the user gives no pattern. */
    public static final NamePattern INCUMBENT = new NamePattern("{algorithm}_{ranks}ranks_run{run}.out");

    private final String text;
    private final Pattern pattern;

    public NamePattern(String text) {
        this.text = text;
        StringBuilder regex = new StringBuilder();
        Set<String> seen = new HashSet<>();
        for (Matcher part = PART.matcher(text); part.find(); ) {
            String field = part.group(1);
            if (field != null && (!FIELDS.containsKey(field) || !seen.add(field))) {
                throw Failure.usage("--pattern: {" + field + "} is unknown or comes twice. The fields are "
                        + new TreeSet<>(FIELDS.keySet()));
            }
            regex.append(
                    field != null
                            ? "(?<" + field + ">" + FIELDS.get(field) + ")"
                            : part.group().equals("*") ? "[^/]*?" : Pattern.quote(part.group()));
        }
        if (text.chars().filter(c -> c == '*').count() > 3) {
            throw Failure.usage("--pattern may have three * at most");
        }
        pattern = Pattern.compile("(?:.*/)?" + regex, Pattern.CASE_INSENSITIVE);
    }

    Optional<Origin> read(Path file) {
        Matcher name = pattern.matcher(file.toAbsolutePath().toString());
        if (!name.matches()) {
            return Optional.empty();
        }
        Function<String, String> field = key -> pattern.namedGroups().containsKey(key) ? name.group(key) : "";
        ToIntFunction<String> number = key -> Integer.parseInt("0" + field.apply(key));
        return Optional.of(new Origin(
                number.applyAsInt("ranks"),
                number.applyAsInt("ppn"),
                field.apply("algorithm"),
                Map.of(
                        Parameter.SEGSIZE,
                        number.applyAsInt("segsize"),
                        Parameter.FANOUT,
                        number.applyAsInt("fanout"))));
    }

    Optional<Collective> collective(Path file) {
        Matcher name = pattern.matcher(file.toAbsolutePath().toString());
        return name.matches() && pattern.namedGroups().containsKey("collective")
                ? Collective.named(name.group("collective"))
                : Optional.empty();
    }

    @Override
    public String toString() {
        return text;
    }
}
