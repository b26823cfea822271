package colltune.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A parsed MCA parameter file, as given to {@code mpirun --tune} or installed for a whole cluster or a user. It holds
 * the file's settings, and the faults of its syntax.
 *
 * <p>{@code colltune check} reports the faults. {@code compare} takes a setup's parameters from such a file, and
 * colltune reads the mca-params.conf and guard.conf of its stored sets with the same parser.
 *
 * @param strict whether the file was checked against the stricter parser of {@code mpirun --tune} in Open MPI 5
 */
public record McaFile(boolean strict, List<Setting> settings, List<Finding> findings) {
    /** Matches a line {@code name = value}. The groups are the name, the = with its blanks, and the value. */
    private static final Pattern ASSIGNMENT =
            Pattern.compile("[ \\t]*+([\\w.-]++)([ \\t]*+=[ \\t]*+)(.*)", Pattern.DOTALL);

    /** Matches {@code --mca name value}. The groups are the dashes, the name, and the value with any quotes. */
    private static final Pattern OPTION =
            Pattern.compile("(?<![^ \\t])(--?)mca[ \\t]++(\\w++)[ \\t]++(\"[^\"]*+\"|'[^']*+'|\\S++)");

    /**
     * Matches a line that is meant to set a parameter, even in a wrong syntax such as "export A=1" or "btl tcp". A
     * UTF-8 byte-order mark may come first.
     */
    private static final Pattern LOOKS_LIKE = Pattern.compile(
            "^(\u00ef\u00bb\u00bf)?[ \\t]*+((export )?[A-Za-z]\\w*+[ \\t]*+=|--?mca[ \\t]|-x[ \\t]|(coll|btl|pml)\\w*+[ \\t]++\\S++\\r?$)",
            Pattern.MULTILINE);

    /** Whether the text looks like a parameter file and not like a rules file. */
    public static boolean recognises(String text) {
        return !RulesFile.isJson(text) && LOOKS_LIKE.matcher(text).find();
    }

    /**
     * Like {@link #recognises(String)}, but also accepts a file that holds only comments, if its name or its
     * commented-out lines suggest a parameter file.
     */
    public static boolean recognises(Path file, String text) {
        return recognises(text)
                || (text.lines().map(String::strip).allMatch(line -> line.isEmpty() || line.startsWith("#"))
                        && (file.toString().matches("(?s).*(mca|params)[^/]*|.*\\.(conf|tune)")
                                || recognises(text.replace("#", ""))));
    }

    /**
     * Whether this is a site's or a user's parameter file, which Open MPI finds by itself. The stricter parser of
     * {@code --tune} never reads such a file.
     */
    public static boolean isInstalled(Path file) {
        return file.toAbsolutePath()
                .toString()
                .matches(".*/(openmpi-mca-params(-override)?|\\.openmpi/mca-params)\\.conf");
    }

    /** Reads the parameters of a file that colltune wrote. Findings are ignored. */
    public static McaSet read(Path file) throws IOException {
        return parse(RulesFile.text(file), false).set();
    }

    /**
     * Parses the text that {@link RulesFile#text} gives.
     *
     * @param strict whether it must also pass {@code mpirun --tune} of Open MPI 5
     */
    public static McaFile parse(String bytes, boolean strict) {
        String text = new String(bytes.getBytes(ISO_8859_1), UTF_8);
        String[] lines = text.split("\n", -1);
        // Blanks around = or in a value show that the file is meant for a site or a user. It then gets one warning
        // about --tune, and is otherwise checked by the lenient rules.
        OptionalInt spaced = IntStream.range(0, lines.length)
                .filter(i -> strict && hasBlanks(lines[i]))
                .findFirst();
        McaFile file = new McaFile(strict && spaced.isEmpty(), new ArrayList<>(), new ArrayList<>());
        spaced.ifPresent(i -> file.findings.add(Finding.warning(
                i + 1,
                "a blank around = or in a value is fine in a site's or a user's file, but mpirun --tune of Open MPI 5"
                        + " cannot read it and aborts")));
        for (int i = 0; i < lines.length; i++) {
            file.line(lines[i], i + 1);
        }
        file.duplicates();
        if (file.strict && !file.settings.isEmpty() && file.settings.getLast().line() == lines.length) {
            file.findings.add(
                    Finding.error(lines.length, "no final newline: under --tune, Open MPI 5 loses the last character"));
        }
        return file;
    }

    private static boolean hasBlanks(String line) {
        Matcher assignment = ASSIGNMENT.matcher(line);
        return assignment.matches()
                && (assignment.group(2).length() > 1
                        || assignment.group(3).split("#", 2)[0].strip().contains(" "));
    }

    private void duplicates() {
        Map<String, Setting> seen = new HashMap<>();
        for (Setting setting : settings) {
            Setting earlier = seen.put(setting.name(), setting);
            if (earlier != null && !earlier.value().equals(setting.value())) {
                String message = setting.name() + " has another value on line " + earlier.line();
                findings.add(
                        strict
                                ? Finding.error(setting.line(), message + ", which aborts mpirun --tune on Open MPI 5")
                                : Finding.warning(setting.line(), message + "; this one wins"));
            }
        }
    }

    private void line(String text, int line) {
        if (text.isBlank() || text.strip().startsWith("#") || text.strip().startsWith("-x")) {
            return;
        }
        Matcher assignment = ASSIGNMENT.matcher(text);
        Matcher option = OPTION.matcher(text);
        if (assignment.matches()) {
            String value = assignment.group(3).replaceFirst("(?<![ \\t])[ \\t]++\\z", "");
            settings.add(new Setting(assignment.group(1), value, line));
            if (value.endsWith("\r") || value.contains("#") || value.startsWith("\"") || value.startsWith("'")) {
                String part = value.endsWith("\r")
                        ? "the carriage return of a Windows line end"
                        : value.contains("#") ? "the comment" : "each quote";
                findings.add(Finding.error(line, part + " becomes part of the value of " + assignment.group(1)));
            }
        } else if (option.find()) {
            do {
                settings.add(new Setting(option.group(2), option.group(3).replaceAll("^[\"']|[\"']$", ""), line));
                if (strict && (option.group(1).length() == 1 || option.group(3).contains(" "))) {
                    abortsTune(line, option.group(1).length() == 1 ? "-mca with one dash" : "a blank in the value");
                }
            } while (option.find());
        } else {
            findings.add(Finding.error(
                    line,
                    text.startsWith("\ufeff")
                            ? "a byte-order mark spoils the first line; save the file as plain UTF-8"
                            : text.strip().startsWith("export ")
                                    ? "this is a line of a shell script, which sets nothing in a parameter file"
                                    : "the line is neither name=value nor --mca name value, so it sets nothing"));
        }
    }

    private void abortsTune(int line, String syntax) {
        findings.add(Finding.error(
                line,
                syntax + " aborts mpirun --tune on Open MPI 5; only name=value works there and in a site file alike"));
    }

    public McaSet set() {
        return new McaSettings(settings).set();
    }
}
