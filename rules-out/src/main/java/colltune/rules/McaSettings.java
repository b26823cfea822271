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

/** The MCA settings that a job gets, wherever they were written: in a file, in the environment or on its launch line. */
public final class McaSettings {
    private final Map<String, Setting> byName = new LinkedHashMap<>();

    /** Whether the job may get further settings, from a part of its script that was not understood. */
    private final boolean partial;

    /** The last setting of a name counts. */
    public McaSettings(List<Setting> settings) {
        this(settings, false);
    }

    McaSettings(Collection<Setting> settings, boolean partial) {
        this.partial = partial;
        settings.forEach(setting -> byName.put(setting.name(), setting));
    }

    /** The {@code OMPI_MCA_} variables among these. */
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

    /** The first of the jobs that have the same names and values. */
    static Collection<McaSettings> distinct(List<McaSettings> jobs) {
        Map<List<Object>, McaSettings> first = new LinkedHashMap<>();
        jobs.forEach(job -> first.putIfAbsent(List.of(job.set(), job.partial), job));
        return first.values();
    }

    /** These, where the stronger ones say nothing. */
    public McaSettings under(McaSettings stronger) {
        return new McaSettings(
                Stream.concat(all().stream(), stronger.all().stream()).toList());
    }

    /** The known values of the coll framework. Unlike some other parameters, none of them names a program to run. */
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

    /** The same, unless its value cannot be known. */
    Optional<Setting> known(String name) {
        return get(name).filter(setting -> !setting.isUnexpanded());
    }

    /** Empty if it is not set. */
    public String value(String name) {
        return known(name).map(setting -> setting.value().strip()).orElse("");
    }

    /** A setting's value, if it has one that is a number. */
    public int number(String name, int absent) {
        return value(name).matches("-?\\d{1,9}") ? Integer.parseInt(value(name)) : absent;
    }

    /** The finding for a setting that needs a switch which is not on. It is no error where the switch may be set out of sight. */
    Finding lacks(Setting setting, String needed) {
        String message = setting.name() + " has no effect without " + needed + "=1";
        return partial && get(needed).isEmpty()
                ? Finding.warning(setting.line(), message + ", which no line that was understood sets")
                : Finding.error(setting.line(), message);
    }

    /** Whether a switch is on, or may be. */
    public boolean isOn(String name) {
        return get(name)
                .filter(setting -> setting.isUnexpanded() || Mca.isTrue(setting.value()))
                .isPresent();
    }

    public McaSet set() {
        Map<String, String> values = new LinkedHashMap<>();
        byName.forEach((name, setting) -> values.put(name, setting.value()));
        return new McaSet(values);
    }
}
