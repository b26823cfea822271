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

/**
 * An immutable group of MCA parameters, which can be written as mpirun's arguments, as environment variables or as a
 * parameter file. Values always stay text. {@link McaSettings} is the counterpart for settings that a user wrote.
 *
 * <p>All commands pass parameters around in this form: those that load a set, force an algorithm or select a transport,
 * for colltune's launches and for users' jobs. A malformed name, or a value with a control character, causes a
 * {@link RulesException}.
 */
public record McaSet(Map<String, String> values) {
    public static final McaSet EMPTY = new McaSet(Map.of());

    /**
     * The MCA parameter that lists further parameter files, with commas between them. We use it to detect a host that
     * cannot see a set's folder. Open MPI ignores an unreadable rules file in silence, but a process that cannot read a
     * file of this list prints a warning.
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

    /**
     * Adds {@link #WATCHED_FILES}, naming a parameter file that lies beside the rules. Adds nothing if the path has a
     * comma, since Open MPI would split the path there.
     */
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
     * The name of the first parameter whose value is unsafe to send over ssh under Open MPI 4. That mpirun writes each
     * MCA parameter into the remote command with only double quotes around it, so the remote shell would run a
     * {@code $(...)} in the value.
     */
    public Optional<String> expandedByRemoteShell() {
        return values.keySet().stream()
                .filter(name -> get(name).matches(".*[$`\"\\\\!].*"))
                .findFirst();
    }

    /** The parameters as arguments of mpirun: {@code --mca name value} for each. */
    public List<String> arguments() {
        return values.entrySet().stream()
                .flatMap(entry -> Stream.of("--mca", entry.getKey(), entry.getValue()))
                .toList();
    }

    /** The parameters as arguments of env: {@code OMPI_MCA_name=value} for each. */
    public List<String> assignments() {
        return values.entrySet().stream()
                .map(entry -> Mca.ENVIRONMENT_PREFIX + entry)
                .toList();
    }

    /**
     * The text of a file for {@code mpirun --tune}, in the only syntax that Open MPI 4.1 and 5.0 both take: no blanks
     * around =, no quotes, and a final newline.
     */
    public String parameterFile() {
        return "# MCA parameters chosen by colltune, for mpirun --tune.\n"
                + "# Do not copy them into a host's own parameter file: ranks that read different rules hang.\n"
                + lines()
                + (isEmpty() ? "" : "\n");
    }

    /** A line {@code name=value} for each parameter, without a final newline. */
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
