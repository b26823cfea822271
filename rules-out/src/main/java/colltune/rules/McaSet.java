package colltune.rules;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Mca;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    /**
     * The name of a parameter whose value must not travel over ssh under Open MPI 4. Its mpirun writes each MCA
     * parameter into the remote command with nothing but double quotes around it, so {@code $(...)} would be run.
     */
    public Optional<String> expandedByRemoteShell() {
        return values.keySet().stream()
                .filter(name -> get(name).matches(".*[$`\"\\\\!].*"))
                .findFirst();
    }

    /** As arguments of mpirun. */
    public List<String> arguments() {
        return values.entrySet().stream()
                .flatMap(entry -> Stream.of("--mca", entry.getKey(), entry.getValue()))
                .toList();
    }

    /** As arguments of env. */
    public List<String> assignments() {
        return values.entrySet().stream()
                .map(entry -> Mca.ENVIRONMENT_PREFIX + entry)
                .toList();
    }

    /** The one syntax that 4.1 and 5.0 both take: no blanks around =, no quotes, a final newline. */
    public String parameterFile() {
        return "# MCA parameters chosen by colltune, for mpirun --tune.\n"
                + "# Do not copy them into a host's own parameter file: ranks that read different rules hang.\n"
                + lines()
                + (isEmpty() ? "" : "\n");
    }

    /** name=value, with line breaks between them. */
    String lines() {
        return values.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + entry.getValue())
                .collect(joining("\n"));
    }

    @Override
    public String toString() {
        return Shell.join(arguments());
    }
}
