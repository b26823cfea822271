package colltune.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An MCA parameter file, as given to {@code mpirun --tune} or installed for a site or a user. */
public record McaFile(boolean strict, List<Setting> settings, List<Finding> findings) {
    private static final Pattern ASSIGNMENT =
            Pattern.compile("[ \\t]*+([\\w.-]++)([ \\t]*+=[ \\t]*+)(.*)", Pattern.DOTALL);
    private static final Pattern OPTION =
            Pattern.compile("(?<![^ \\t])(--?)mca[ \\t]++(\\w++)[ \\t]++(\"[^\"]*+\"|'[^']*+'|\\S++)");
    private static final Pattern LOOKS_LIKE = Pattern.compile(
            "^(\u00ef\u00bb\u00bf)?[ \\t]*+((export )?[A-Za-z]\\w*+[ \\t]*+=|--?mca[ \\t]|-x[ \\t]|(coll|btl|pml)\\w*+[ \\t]++\\S++\\r?$)",
            Pattern.MULTILINE);

    /** One assignment. */
    public record Setting(String name, String value, int line) {}

    /** Tells a parameter file from a rules file. */
    public static boolean recognises(String text) {
        return !RulesFile.isJson(text) && LOOKS_LIKE.matcher(text).find();
    }

    /** Whether Open MPI finds a file of this name by itself, so that it never meets the stricter parser of --tune. */
    public static boolean isInstalled(Path file) {
        return file.toAbsolutePath()
                .toString()
                .matches(".*/(openmpi-mca-params(-override)?|\\.openmpi/mca-params)\\.conf");
    }

    /** The parameters of one of our own files. */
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
        McaFile file = new McaFile(strict, new ArrayList<>(), new ArrayList<>());

        String[] lines = text.split("\n", -1);
        for (int i = 0; i < lines.length; i++) {
            file.line(lines[i], i + 1);
        }
        if (strict && !file.settings.isEmpty() && file.settings.getLast().line() == lines.length) {
            file.findings.add(
                    Finding.error(lines.length, "no final newline: under --tune, Open MPI 5 loses the last character"));
        }
        return file;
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
            } else if (strict && (assignment.group(2).length() > 1 || value.contains(" "))) {
                abortsTune(line, value.contains(" ") ? "a blank in the value" : "a blank around =");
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
                                    ? "this is a line of a shell script, which sets nothing in a parameter file. Check the rules file that it names instead"
                                    : "the line is neither name=value nor --mca name value, so it sets nothing"));
        }
    }

    private void abortsTune(int line, String syntax) {
        findings.add(Finding.error(
                line,
                syntax + " aborts mpirun --tune on Open MPI 5; only name=value works there and in a site file alike"));
    }

    /** The setting that counts: the last of its name. */
    public Optional<Setting> get(String name) {
        return settings.reversed().stream()
                .filter(setting -> setting.name().equals(name))
                .findFirst();
    }

    /** A setting's value, if it has one that is a number. */
    int number(String name, int absent) {
        return get(name)
                .map(setting -> setting.value().strip())
                .filter(value -> value.matches("-?\\d{1,9}"))
                .map(Integer::parseInt)
                .orElse(absent);
    }

    public McaSet set() {
        Map<String, String> values = new LinkedHashMap<>();
        settings.forEach(setting -> values.put(setting.name(), setting.value()));
        return new McaSet(values);
    }
}
