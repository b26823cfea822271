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
 * The answer of {@code colltune which}: the set of a run or a release that a job would get, and why the other sets do
 * not fit. The answer comes from running the chooser, the same shell program that real jobs run, so the two cannot
 * disagree. No rank is started.
 *
 * @param facts what the chooser found out, by the names that {@code for_which} in choose.sh prints
 * @param refusals the sets that did not fit, in the order in which the chooser tried them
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

    /** Runs the chooser of a folder for a job that has this environment. */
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

    /** Splits a line of the chooser's output into its NAME=VALUE fields, which ASCII's unit separator divides. */
    private static Map<String, String> fields(String line) {
        Map<String, String> fields = new HashMap<>();
        for (String field : line.split("\037", -1)) {
            String[] parts = field.split("=", 2);
            fields.put(parts[0], parts.length > 1 ? parts[1] : "");
        }
        return fields;
    }

    /** Returns one of the {@code facts} by its name, or an empty string if the chooser does not know it. */
    public String fact(String name) {
        return facts.getOrDefault(name, "");
    }

    /**
     * Returns the folder of the set whose parameters the job gets. Empty if no set fits, if the set changes nothing, or
     * if the job's own settings conflict with the set.
     */
    public Optional<Path> set() {
        return Optional.of(fact("chosen"))
                .filter(_ -> !fact("changes").isEmpty() && fact("conflict").isEmpty())
                .map(Path::of);
    }

    /**
     * Returns how the job's ranks lie on hosts; empty if the chooser saw no allocation. All hosts count as full, unless
     * Slurm gives a smaller rank count that is enough to fill one host and put a rank on every other.
     */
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

    /**
     * Returns the partitions whose rules a job might get if its partition were known. Each has a separate site under
     * {@code partitions/}. The list is empty if the job's partition is known.
     */
    public List<String> otherPartitions() {
        return refusals.stream()
                .filter(set -> fact("queue").isEmpty() && set.field("flags").contains("further"))
                .map(set -> set.field("partition"))
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
    }

    /**
     * Returns the sets that came nearest to fitting. They all fail the same {@link Condition}, and meet the earlier
     * conditions.
     */
    public List<Refusal> nearest() {
        Optional<Condition> furthest = refusals.stream().map(Refusal::unmet).max(Comparator.naturalOrder());
        return refusals.stream()
                .filter(refusal -> furthest.equals(Optional.of(refusal.unmet())))
                .toList();
    }
}
