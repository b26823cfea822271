package colltune.rules;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One MCA setting of a job, with an explanation in words, such as "coll/tuned reads its rules from this file".
 * {@code colltune check} lists these for a script or a parameter file, beside its findings. An explanation never makes
 * the check fail.
 *
 * @param judged false if the setting depends on a shell variable whose value is not known
 */
public record McaMeaning(String name, String value, int line, String meaning, boolean judged) {
    private static final Pattern PRIORITY = Pattern.compile("coll_(\\w+)_priority");

    /**
     * Explains the settings of some jobs, in the order of their lines. A setting that several lines repeat is listed
     * once.
     */
    public static List<McaMeaning> of(List<McaSettings> jobs, Version target) {
        Map<List<String>, McaMeaning> all = new LinkedHashMap<>();
        for (McaSettings job : McaSettings.distinct(jobs)) {
            for (Setting setting : job.all()) {
                boolean judged = !setting.isUnexpanded() && !setting.name().contains("$");
                String meaning = judged
                        ? meaning(setting, job, target)
                        : "it depends on a shell variable or a command, so it is not judged";
                all.putIfAbsent(
                        List.of(setting.name(), setting.value(), meaning),
                        new McaMeaning(setting.name(), setting.value(), setting.line(), meaning, judged));
            }
        }
        return all.values().stream()
                .sorted(Comparator.comparingInt(McaMeaning::line))
                .toList();
    }

    private static String meaning(Setting setting, McaSettings job, Version target) {
        String name = setting.name();
        String value = setting.value().strip();
        for (Collective collective : Collective.values()) {
            if (name.equals(Mca.forcedAlgorithm(collective))) {
                return forced(collective, job, target);
            }
            if (name.equals(Mca.hanAlgorithm(collective))) {
                return "han runs " + collective + " with its algorithm " + value;
            }
        }
        if (TunedNames.objection(name).isPresent()) {
            return "Open MPI has no such variable";
        }
        Matcher priority = PRIORITY.matcher(name);
        if (priority.matches()) {
            return "coll/" + priority.group(1) + " gets this priority. The component with the highest takes each call";
        }
        return switch (name) {
            case Mca.USE_RULES ->
                "coll/tuned " + (Mca.isTrue(value) ? "obeys" : "ignores") + " forced algorithms and its rules file";
            case Mca.USE_HAN_RULES -> "han " + (Mca.isTrue(value) ? "obeys" : "ignores") + " its rules file";
            case Mca.RULES_FILE -> "coll/tuned reads its rules from this file";
            case Mca.HAN_RULES_FILE -> "han reads its rules from this file";
            case "coll", "pml", "btl", "mtl", "osc" ->
                (value.startsWith("^") ? "the job does not use these " : "the job uses only these ") + name
                        + " components";
            default ->
                name.startsWith("coll_")
                        ? "a setting of coll/" + name.split("_", 3)[1]
                        : "it chooses no algorithm for a collective, and its value is not checked";
        };
    }

    private static String forced(Collective collective, McaSettings job, Version target) {
        Optional<Algorithm> algorithm = McaEffect.forced(job, target, collective);
        if (algorithm.isEmpty()) {
            return collective + " keeps Open MPI's own choice";
        }
        String named = Catalog.label(collective, algorithm.get().id()) + " ("
                + algorithm.get().id() + ")";
        if (collective.isBlocking() && !job.isOn(Mca.USE_RULES)) {
            return collective + " is forced to " + named + " only if " + Mca.USE_RULES + " is on";
        }
        return collective + " is forced to " + named
                + (Components.hanOutranksTuned(job, target) && Components.hanKeeps(collective, job, target)
                        ? "; on several hosts under " + target + ", han takes the call instead"
                        : "");
    }
}
