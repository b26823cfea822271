package colltune.diagnose;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Mca;
import colltune.launch.Secrets;
import colltune.model.Texts;
import colltune.platform.TransportCheck;
import colltune.rules.Finding;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What each host told the {@link HostSurvey} of {@code colltune doctor}, and where the hosts differ. Ranks that choose
 * different algorithms for one call can hang, so such a difference is an error, and the doctor then starts no MPI job.
 *
 * @param byHost for each host, the names and values that it reported
 * @param others the other lines of the output, which came from the launcher
 */
record HostSettings(Map<String, Map<String, String>> byHost, List<String> others) {
    /** Starts each line of a host's answer, to tell it from the launcher's output. */
    static final String MARK = "@colltune-host";

    /**
     * A host, a name and a value, as in {@code @colltune-host node1 pml=ob1}. Besides MCA parameters, the names are
     * {@code version}, {@code content_of_PARAMETER} for a rules file's checksum, and {@code asked} and
     * {@code answered}, which open and close a whole answer.
     */
    private static final Pattern LINE = Pattern.compile(MARK + " (\\S+) (\\w+)=(.*)");

    /** Maps each parameter that names a rules file to the parameter that switches the file on. */
    private static final Map<String, String> RULES =
            Map.of(Mca.RULES_FILE, Mca.USE_RULES, Mca.HAN_RULES_FILE, Mca.USE_HAN_RULES);

    private static final String HANGS = ". A job across these hosts can hang without a message";

    static HostSettings parse(String output) {
        Map<String, Map<String, String>> byHost = new TreeMap<>();
        List<String> others = new ArrayList<>();
        for (String line : output.lines().toList()) {
            Matcher said = LINE.matcher(line);
            if (said.find()) {
                byHost.computeIfAbsent(said.group(1), _ -> new TreeMap<>()).put(said.group(2), said.group(3));
            } else if (!line.isBlank() && !line.startsWith("---")) {
                others.add(line.strip());
            }
        }
        return new HostSettings(byHost, others);
    }

    /**
     * Returns an error for each difference that can make ranks choose different algorithms, and a warning for each
     * other difference. {@code expected} is the number of hosts that should have answered.
     */
    List<Finding> compare(int expected, Secrets secrets) {
        List<Finding> findings = new ArrayList<>();
        Map<String, Map<String, String>> answers = new TreeMap<>(byHost);
        answers.values().removeIf(said -> !said.containsKey("answered") || !said.containsKey("version"));
        if (answers.size() < expected) {
            List<String> stuck = byHost.keySet().stream()
                    .filter(host -> !answers.containsKey(host))
                    .toList();
            findings.add(Finding.warning(
                    0,
                    "only " + answers.size() + " of " + expected + " hosts could be compared"
                            + (answers.isEmpty() ? "" : " (" + Texts.list(answers.keySet()) + ")")
                            + (stuck.isEmpty()
                                    ? others.stream()
                                            .limit(1)
                                            .map(line -> ": " + secrets.removeFrom(line))
                                            .collect(joining())
                                    : ": ompi_info or reading the rules failed or hung on " + Texts.list(stuck))));
        }
        for (String file : List.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE)) {
            Map<String, List<String>> contents = group(answers, said -> content(said, file));
            if (contents.size() > 1) {
                findings.add(Finding.error(
                        0,
                        "the hosts read different " + (file.equals(Mca.RULES_FILE) ? "" : "han ") + "rules: "
                                + describe(
                                        contents,
                                        (content, host) -> content.equals("none")
                                                ? content
                                                : answers.getOrDefault(host, Map.of())
                                                                .get(file) + " (" + content + ")")
                                + HANGS + ". Give all of them one file, through env.sh or a module"));
            }
        }
        answers.values().stream()
                .flatMap(said -> said.keySet().stream())
                .filter(name -> !name.startsWith("content_of_") && !RULES.containsKey(name))
                .filter(name -> name.equals("version") || TransportCheck.isRelevant(name))
                .distinct()
                .sorted()
                .forEach(name -> {
                    Map<String, List<String>> values = group(answers, said -> said.getOrDefault(name, "unset"));
                    if (values.size() > 1) {
                        String text = name + " differs between the hosts: "
                                + describe(
                                        values,
                                        (value, _) -> name.equals("version") || value.equals("unset")
                                                ? value
                                                : Secrets.parameter(name, value));
                        findings.add(
                                name.startsWith("coll")
                                                || Set.of("version", "pml").contains(name)
                                        ? Finding.error(0, text + HANGS + ". Make it the same on all")
                                        : Finding.warning(
                                                0, text + ". Make it the same, unless their hardware differs"));
                    }
                });
        return findings;
    }

    /**
     * Identifies a host's rules file by its checksum, since the same bytes under two paths are the same rules. Returns
     * "none" if the host loads no such file, and "unreadable" if it cannot read the file.
     */
    private static String content(Map<String, String> said, String file) {
        String sum = said.get("content_of_" + file);
        if (sum == null || !Mca.isTrue(said.getOrDefault(RULES.get(file), ""))) {
            return "none";
        }
        return sum.equals("unreadable") ? sum : "cksum " + sum;
    }

    /** The hosts that have each value. */
    private static Map<String, List<String>> group(
            Map<String, Map<String, String>> answers, Function<Map<String, String>, String> value) {
        Map<String, List<String>> groups = new LinkedHashMap<>();
        answers.forEach((host, said) -> groups.computeIfAbsent(value.apply(said), _ -> new ArrayList<>())
                .add(host));
        return groups;
    }

    /** Lists each value with its hosts. {@code label} makes a value's text from the value and its first host. */
    private static String describe(Map<String, List<String>> groups, BinaryOperator<String> label) {
        return groups.entrySet().stream()
                .map(group -> label.apply(group.getKey(), group.getValue().getFirst()) + " on "
                        + Texts.list(group.getValue()))
                .collect(joining("; "));
    }
}
