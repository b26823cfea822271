package colltune.rules;

import colltune.algorithms.Mca;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The MCA settings that a job gets from a file, the environment or its launch line. Unlike an {@link McaSet}, each
 * setting keeps its line number for findings, and its value may hold a shell variable that is not known.
 *
 * <p>This is the form in which {@code check}, {@code doctor}, {@code explain} and {@code import} examine the settings
 * that a user wrote.
 */
public final class McaSettings {
    private final Map<String, Setting> byName = new LinkedHashMap<>();

    /** Whether the job may get further settings, from a part of its script that was not understood. */
    private final boolean partial;

    /** Takes the settings in order. If a name comes twice, the later setting wins. */
    public McaSettings(List<Setting> settings) {
        this(settings, false);
    }

    McaSettings(Collection<Setting> settings, boolean partial) {
        this.partial = partial;
        settings.forEach(setting -> byName.put(setting.name(), setting));
    }

    /** The settings that an environment's {@code OMPI_MCA_} variables make. */
    public static McaSettings ofEnvironment(Map<String, String> environment) {
        return ofVariables(new TreeMap<>(environment)
                .entrySet().stream()
                        .map(variable -> new Setting(variable.getKey(), variable.getValue(), 0))
                        .toList());
    }

    static McaSettings ofVariables(Collection<Setting> variables) {
        return new McaSettings(variables.stream()
                .filter(variable -> variable.name().startsWith(Mca.ENVIRONMENT_PREFIX))
                .map(variable -> new Setting(
                        variable.name().substring(Mca.ENVIRONMENT_PREFIX.length()), variable.value(), variable.line()))
                .toList());
    }

    /** Removes duplicates: of the jobs whose settings have equal names and values, only the first is kept. */
    static Collection<McaSettings> distinct(List<McaSettings> jobs) {
        Map<List<Object>, McaSettings> first = new LinkedHashMap<>();
        jobs.forEach(job -> first.putIfAbsent(List.of(job.values(), job.partial), job));
        return first.values();
    }

    /** Merges these settings with {@code stronger}, which wins where both set a parameter. */
    public McaSettings under(McaSettings stronger) {
        return new McaSettings(
                Stream.concat(all().stream(), stronger.all().stream()).toList(), partial || stronger.partial);
    }

    /**
     * The parameters of the coll framework whose values are known. They are safe to pass to a launch: unlike some other
     * parameters, none of them names a program to run.
     */
    public McaSet ofCollectives() {
        return new McaSettings(all().stream()
                        .filter(setting -> setting.name().matches("coll(_\\w+)?") && !setting.isUnexpanded())
                        .toList())
                .set();
    }

    public Collection<Setting> all() {
        return Collections.unmodifiableCollection(byName.values());
    }

    public Optional<Setting> get(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** Like {@link #get}, but empty if the value holds an unexpanded shell variable or command. */
    Optional<Setting> known(String name) {
        return get(name).filter(setting -> !setting.isUnexpanded());
    }

    /** A parameter's value without surrounding blanks, or the empty string if it is not set or not known. */
    public String value(String name) {
        return known(name).map(setting -> setting.value().strip()).orElse("");
    }

    /** A parameter's value as a number, or {@code absent} if it is not set or is no number. */
    public int number(String name, int absent) {
        return value(name).matches("-?\\d{1,9}") ? Integer.parseInt(value(name)) : absent;
    }

    /**
     * The finding for a setting that has no effect because the switch {@code needed} is not on. It is an error, or only
     * a warning if a part of the script that was not understood may turn the switch on.
     */
    Finding lacks(Setting setting, String needed) {
        String message = setting.name() + " has no effect without " + needed + "=1";
        return partial && get(needed).isEmpty()
                ? Finding.warning(setting.line(), message + ", which no line that was understood sets")
                : Finding.error(setting.line(), message);
    }

    /** Whether a boolean parameter is true. A value that holds an unexpanded shell variable counts as true. */
    public boolean isOn(String name) {
        return get(name)
                .filter(setting -> setting.isUnexpanded() || Mca.isTrue(setting.value()))
                .isPresent();
    }

    public McaSet set() {
        return new McaSet(values());
    }

    /**
     * The values by name, as the user wrote them. They may hold what an {@link McaSet} refuses, such as a carriage
     * return.
     */
    private Map<String, String> values() {
        Map<String, String> values = new LinkedHashMap<>();
        byName.forEach((name, setting) -> values.put(name, setting.value()));
        return values;
    }
}
