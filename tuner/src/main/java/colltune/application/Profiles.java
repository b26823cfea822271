package colltune.application;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Sizes;
import colltune.importer.TextFile;
import colltune.model.Failure;
import colltune.model.Program;
import colltune.model.Style;
import colltune.store.Json;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads a profile, the JSON record of a job's collective calls, for the option {@code --profile} of {@code tune} and
 * {@code nightly}. The resulting {@link Program} holds only the calls that rules can change. It decides which
 * collectives, rank counts and sizes are measured, and the run predicts the job's saving from it. Only the main keys
 * are needed, so a user can also write a profile from another profiler's figures.
 */
public final class Profiles {
    private static final long MAX_BYTES = 64 << 20;

    private final Path file;

    private Profiles(Path file) {
        this.file = file;
    }

    public static Program read(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw Failure.usage("--profile " + file + " is a folder. Give the file that 'colltune profile' wrote");
        }
        refuseOversized(file);
        try (Reader reader = TextFile.open(file)) {
            return new Profiles(file).program(new ObjectMapper().readTree(reader));
        } catch (JsonProcessingException _) {
            throw Failure.usage(
                    file + " is no profile, or is cut off: it is not valid JSON. 'colltune profile' writes one");
        }
    }

    /**
     * Refuses a file that is too large, since a profile is read into memory as a whole. The commands {@code profile}
     * and {@code report} check this too before they read a profile.
     */
    public static void refuseOversized(Path file) throws IOException {
        if (Files.size(file) > MAX_BYTES) {
            throw Failure.usage(file + " is over the limit of " + Sizes.format(MAX_BYTES) + " for a profile");
        }
    }

    private Program program(JsonNode job) {
        if (job.path("format").asInt() > Json.FORMAT) {
            throw Failure.usage(file + " has format " + job.path("format").asInt()
                    + ", which is newer than this colltune's. Upgrade colltune");
        }
        if (!job.path("calls").isArray()) {
            throw Failure.usage(file + " is no profile: it has no list of calls. 'colltune profile' writes one");
        }
        List<Program.Use> uses = new ArrayList<>();
        for (JsonNode calls : job.path("calls")) {
            int ranks = (int) number(calls, "ranks");
            long bytes = (long) number(calls, "bytes");
            String name = calls.path("collective").asText();
            if (GroupCalls.canBeTuned(name, ranks, bytes, calls.path("in_place").asBoolean())) {
                double seconds = number(calls, "seconds");
                uses.add(new Program.Use(
                        Collective.parse(name),
                        ranks,
                        calls.path("ppn").asInt(),
                        bytes,
                        type(calls),
                        style(calls),
                        // The mean calls of a rank: 100 calls on 4 of the job's 8 ranks count as 50.
                        number(calls, "count")
                                * ranks
                                / Math.max(ranks, job.path("ranks").asInt()),
                        seconds,
                        Math.clamp(seconds - calls.path("waiting_seconds").asDouble(), 0, seconds)));
            }
        }
        double seconds = number(job, "seconds");
        return new Program(
                String.valueOf(file.getFileName()),
                // Threads and jobs that run side by side can spend more time in calls than the clock shows.
                Math.max(
                        seconds, uses.stream().mapToDouble(Program.Use::seconds).sum()),
                job.path("ppn").asInt(),
                Assumption.promises().stream()
                        .filter(each -> lists(job, "conditions_met", each))
                        .collect(Collectors.toCollection(TreeSet::new)),
                uses);
    }

    private double number(JsonNode object, String key) {
        JsonNode value = object.path(key);
        if (!value.isNumber() || value.asDouble() < 0 || value.asDouble() > 1e15) {
            throw Failure.usage(file + " is damaged: '" + key + "' must be a number from 0 to 1e15"
                    + (object.has("calls") ? "" : " in each of the calls"));
        }
        return value.asDouble();
    }

    private static boolean lists(JsonNode object, String key, Object item) {
        return object.path(key).valueStream().anyMatch(each -> each.asText().equalsIgnoreCase(item.toString()));
    }

    /** The datatype to time these calls with: the nearest to the recorded datatypes that colltune can measure. */
    private static Datatype type(JsonNode calls) {
        return lists(calls, "datatypes", RankFile.Trait.COMPLEX)
                ? Datatype.DOUBLE
                : Stream.of(Datatype.DOUBLE, Datatype.FLOAT, Datatype.LONG)
                        .filter(each -> lists(calls, "datatypes", each))
                        .findFirst()
                        .orElse(Datatype.INT);
    }

    /**
     * The calling style that is closest to the recorded calls. A real program has freed large blocks before, so even
     * its plain calls are timed on a used heap.
     */
    private static Style style(JsonNode calls) {
        if (calls.path("gaps").asBoolean()) {
            return Style.GAPS;
        } else if (lists(calls, "datatypes", RankFile.Trait.LONG_DOUBLE)) {
            return Style.COSTLY;
        } else if (calls.path("in_place").asBoolean()) {
            return Style.IN_PLACE;
        }
        return calls.path("groups").asInt() > 1 ? Style.GROUPS : Style.USED_HEAP;
    }
}
