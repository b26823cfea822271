package colltune.rules;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Mca;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** MCA parameters that belong together, and the files in which jobs receive them. Values always stay text. */
public record McaSet(Map<String, String> values) {
    public static final McaSet EMPTY = new McaSet(Map.of());

    /**
     * Lists parameter files, with commas between them. Open MPI passes over an unreadable rules file in silence, but a
     * process that cannot read one of these says so.
     */
    public static final String WATCHED_FILES = "mca_base_envar_file_prefix";

    /** Limits a script to one release of Open MPI, asking the ompi_info on PATH or else the given one. */
    public record Guard(String version, String ompiInfo) {
        private String banner() {
            return "Open MPI v" + version;
        }

        /** A shell command that prints the first line of the version. */
        private String command() {
            return "{ ompi_info --version || " + Shell.quote(ompiInfo) + " --version; } 2>/dev/null | head -n 1";
        }

        private String notice() {
            return "colltune: these rules are for " + banner() + ", which is not in use; they are not applied";
        }
    }

    public McaSet {
        values.forEach((name, value) -> {
            if (!name.matches("\\w+")) {
                // A value that slipped into the name may be a password.
                throw new RulesException(
                        "'" + name.replaceFirst("(?s)([=\\s]).+", "$1...") + "' is not the name of an MCA parameter");
            }
            if (value.chars().anyMatch(Character::isISOControl)) {
                throw new RulesException("the value of " + name + " holds a line break or another control character");
            }
        });
        values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
    }

    /** The parameters that load a rules file. */
    public static McaSet loading(Path rules) {
        return EMPTY.with(Mca.USE_RULES, "1")
                .with(Mca.RULES_FILE, rules.toAbsolutePath().normalize().toString());
    }

    /** Also names a parameter file that lies beside the rules, unless its path has a comma, which would split it. */
    public McaSet watching(Path parameterFile) {
        String path = parameterFile.toAbsolutePath().normalize().toString();
        return path.contains(",") ? this : with(WATCHED_FILES, path);
    }

    public McaSet with(String name, String value) {
        return with(new McaSet(Map.of(name, value)));
    }

    public McaSet with(McaSet other) {
        Map<String, String> merged = new LinkedHashMap<>(values);
        merged.putAll(other.values);
        return new McaSet(merged);
    }

    public McaSet filter(Predicate<String> name) {
        Map<String, String> kept = new LinkedHashMap<>(values);
        kept.keySet().removeIf(name.negate());
        return new McaSet(kept);
    }

    public String get(String name) {
        return values.getOrDefault(name, "");
    }

    public boolean isEmpty() {
        return values.isEmpty();
    }

    /** Whether {@code mpirun --tune} of every version can carry these values; 5.0 aborts on a blank. */
    public boolean fitsTuneFile() {
        return values.values().stream().allMatch(value -> value.matches("[\\w@%+:,./^-]*"));
    }

    /** As arguments of mpirun. */
    public List<String> arguments() {
        return values.entrySet().stream()
                .flatMap(entry -> Stream.of("--mca", entry.getKey(), entry.getValue()))
                .toList();
    }

    /** The one syntax that 4.1 and 5.0 both take: no blanks around =, no quotes, a final newline. */
    public String parameterFile() {
        return "# MCA parameters chosen by colltune, for mpirun --tune.\n"
                + "# Do not copy them into a host's own parameter file: ranks that read different rules hang.\n"
                + lines((name, value) -> name + "=" + value);
    }

    public String shellScript(Optional<Guard> guard) {
        String exports = lines((name, value) -> name.equals(WATCHED_FILES)
                ? shellAppend(Mca.ENVIRONMENT_PREFIX + name, value)
                : "export " + Mca.ENVIRONMENT_PREFIX + name + "=" + Shell.quote(value));
        return "# MCA parameters chosen by colltune. Source this file before mpirun or srun.\n"
                + guard.filter(_ -> !isEmpty())
                        .map(only -> "if [ \"$(" + only.command() + ")\" = " + Shell.quote(only.banner()) + " ]; then\n"
                                + exports.indent(2) + "else\n  echo " + Shell.quote(only.notice()) + " >&2\nfi\n")
                        .orElse(exports);
    }

    public String lmodModule(Optional<Guard> guard) {
        String settings =
                lines((name, value) -> (name.equals(WATCHED_FILES) ? "append_path(%s, %s, \",\")" : "setenv(%s, %s)")
                        .formatted(lua(Mca.ENVIRONMENT_PREFIX + name), lua(value)));
        return "whatis(\"Open MPI collective rules chosen by colltune\")\n"
                + guard.filter(_ -> !isEmpty())
                        .map(only -> "if mode() ~= \"load\" or subprocess(" + lua(only.command()) + ") == "
                                + lua(only.banner()) + " .. \"\\n\" then\n" + settings.indent(2)
                                + "else\n  LmodMessage(" + lua(only.notice()) + ")\nend\n")
                        .orElse(settings);
    }

    public String tclModule(Optional<Guard> guard) {
        String settings = lines((name, value) -> (name.equals(WATCHED_FILES) ? "append-path -d , " : "setenv ")
                + Mca.ENVIRONMENT_PREFIX + name + " " + tcl(value));
        return "#%Module1.0\nmodule-whatis \"Open MPI collective rules chosen by colltune\"\n"
                + guard.filter(_ -> !isEmpty())
                        .map(only -> "if {![module-info mode load] || [exec sh -c " + tcl(only.command()) + "] eq "
                                + tcl(only.banner()) + "} {\n" + settings.indent(2) + "} else {\n  puts stderr "
                                + tcl(only.notice()) + "\n}\n")
                        .orElse(settings);
    }

    private String lines(BiFunction<String, String, String> line) {
        return values.entrySet().stream()
                .map(entry -> line.apply(entry.getKey(), entry.getValue()) + "\n")
                .collect(joining());
    }

    /** Adds to a list once, after the user's own items, which therefore win. */
    private static String shellAppend(String variable, String item) {
        return "case \",${%1$s-},\" in *,%2$s,*) ;; *) export %1$s=\"${%1$s:+$%1$s,}\"%2$s ;; esac"
                .formatted(variable, Shell.quote(item));
    }

    private static String lua(String text) {
        return '"' + text.replaceAll("[\\\\\"]", "\\\\$0") + '"';
    }

    private static String tcl(String text) {
        return '"' + text.replaceAll("[\\\\\"$\\[\\]{}]", "\\\\$0") + '"';
    }

    @Override
    public String toString() {
        return Shell.join(arguments());
    }
}
