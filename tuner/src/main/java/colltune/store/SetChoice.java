package colltune.store;

import colltune.launch.Programs;
import colltune.model.Failure;
import colltune.model.Layout;
import colltune.rules.Audience;
import colltune.rules.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * What the chooser of a folder answers when it is asked about a job. The chooser is the shell program that real jobs run.
 *
 * @param facts what it found out, by the names that {@code for_which} in choose.sh prints
 * @param refusals the sets that it tried in vain, in order
 */
public record SetChoice(Map<String, String> facts, List<Refusal> refusals) {
    /** What a job must meet to get a set, in the order in which the chooser looks. */
    public enum Condition {
        HARDWARE,
        LAYOUT,
        MAPPING,
        MPI,
        LAUNCHER
    }

    /** A set that does not fit the job. {@code offer} has the fields that offers.sh describes. */
    public record Refusal(Condition unmet, Map<String, String> offer) {
        public String field(String name) {
            return offer.getOrDefault(name, "");
        }

        public Audience audience() {
            return Audience.parse(field("jobs"));
        }
    }

    /** Asks about a job that has this environment. */
    public static SetChoice ask(Path folder, Map<String, String> environment, Consumer<String> warnings)
            throws IOException {
        Path prolog = folder.resolve(Script.PROLOG.file());
        String program = Files.exists(prolog) ? Files.readString(prolog) : "";
        if (!Script.explainsItsChoice(program)) {
            warnings.accept("warning: the scripts in " + folder + " are missing or from an older colltune."
                    + " This answer is for those that the next night writes, or that 'colltune export' prints");
            program = new Export(folder, Optional.empty(), Optional.empty()).text(Export.Format.PROLOG, _ -> {});
        }
        Programs.Output output = Programs.run(List.of("/bin/sh", "-c", program, "colltune", "which"), environment);
        List<Map<String, String>> lines =
                output.text().lines().map(SetChoice::fields).toList();
        Map<String, String> facts = new HashMap<>();
        List<Refusal> refusals = new ArrayList<>();
        for (Map<String, String> line : lines) {
            String unmet = line.get("unmet");
            if (unmet == null) {
                facts.putAll(line);
            } else {
                refusals.add(new Refusal(Condition.valueOf(unmet.toUpperCase(Locale.ROOT)), line));
            }
        }
        if (!facts.containsKey("chosen")) {
            throw Failure.usage(prolog + " is damaged: " + output.firstLine());
        }
        return new SetChoice(facts, refusals);
    }

    private static Map<String, String> fields(String line) {
        Map<String, String> fields = new HashMap<>();
        for (String field : line.split("\037", -1)) {
            String[] parts = field.split("=", 2);
            fields.put(parts[0], parts.length > 1 ? parts[1] : "");
        }
        return fields;
    }

    /** Empty if it is not known. */
    public String fact(String name) {
        return facts.getOrDefault(name, "");
    }

    /** The folder of the set whose parameters the job gets. */
    public Optional<Path> set() {
        return Optional.of(fact("chosen"))
                .filter(_ -> !fact("changes").isEmpty() && fact("conflict").isEmpty())
                .map(Path::of);
    }

    /** Where the job's ranks are, unless no allocation is in sight. */
    public Optional<Layout> layout() {
        if (!(fact("hosts") + " " + fact("ppn")).matches("[1-9]\\d{0,8} [1-9]\\d{0,8}")) {
            return Optional.empty();
        }
        int hosts = Integer.parseInt(fact("hosts"));
        int perHost = Integer.parseInt(fact("ppn"));
        int whole = (int) Math.min(Integer.MAX_VALUE, (long) hosts * perHost);
        int ranks = fact("ranks").matches("\\d{1,9}") ? Integer.parseInt(fact("ranks")) : whole;
        return Optional.of(new Layout(ranks >= perHost + hosts - 1 ? Math.min(ranks, whole) : whole, hosts, perHost));
    }

    /** The partitions with a site of their own, if the job's partition is not known. */
    public List<String> otherPartitions() {
        return refusals.stream()
                .filter(set -> fact("queue").isEmpty() && set.field("flags").contains("further"))
                .map(set -> set.field("partition"))
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
    }

    /** The sets that came nearest to fitting. They all fail the same condition, and meet those before it. */
    public List<Refusal> nearest() {
        Optional<Condition> furthest = refusals.stream().map(Refusal::unmet).max(Comparator.naturalOrder());
        return refusals.stream()
                .filter(refusal -> furthest.equals(Optional.of(refusal.unmet())))
                .toList();
    }
}
