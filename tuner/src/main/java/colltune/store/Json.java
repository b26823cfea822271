package colltune.store;

import colltune.model.Failure;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.exc.InvalidNullException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Converts records to and from JSON, for all of colltune's stored JSON files, its {@code --json} output and the data of
 * its charts. A component such as {@code speedupLow} becomes the key {@code speedup_low}. Every stored file has a
 * format version: an older format is upgraded as it is read, and a newer format is refused. Unknown keys are ignored.
 */
public final class Json {
    /** The format version of the run folders and sites that this colltune writes. */
    public static final int FORMAT = 2;

    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .addModule(new Jdk8Module())
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(SerializationFeature.WRITE_ENUMS_USING_TO_STRING)
            .enable(DeserializationFeature.READ_ENUMS_USING_TO_STRING)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            // A missing key is an error, unless its record component is an Optional, or accepts null and has a default.
            .defaultSetterInfo(JsonSetter.Value.forValueNulls(Nulls.FAIL))
            .withConfigOverride(Optional.class, type -> type.setSetterInfo(JsonSetter.Value.forValueNulls(Nulls.SET)))
            .build();

    /** Thrown if a file holds no valid object of the wanted type. */
    private static final class Damage extends Exception {
        private static final long serialVersionUID = 1;

        Damage(String message) {
            super(message);
        }
    }

    private Json() {}

    public static String pretty(Object value) {
        return MAPPER.valueToTree(value).toPrettyString() + "\n";
    }

    public static String compact(Object value) {
        return MAPPER.valueToTree(value).toString();
    }

    /** Reads a file, or returns empty if it is missing or damaged. A file of a newer format still throws. */
    public static <T> Optional<T> readIfWhole(Path file, Class<T> type) throws IOException {
        try {
            return Files.exists(file) ? Optional.of(parse(file, type)) : Optional.empty();
        } catch (Damage | NoSuchFileException _) {
            return Optional.empty();
        }
    }

    public static <T> T read(Path file, Class<T> type) throws IOException {
        try {
            return parse(file, type);
        } catch (Damage e) {
            throw Failure.usage(String.valueOf(e.getMessage()));
        }
    }

    private static <T> T parse(Path file, Class<T> type) throws IOException, Damage {
        try (InputStream in = Files.newInputStream(file)) {
            JsonNode tree = MAPPER.readTree(in);
            int format = tree.path("format").asInt();
            if (format > FORMAT) {
                throw Failure.usage(file + " has format " + format + ", which is newer than this colltune's " + FORMAT
                        + ". Upgrade colltune");
            }
            if (format < 1) {
                throw new Damage(file + " is damaged, or is not colltune's: it has no format version");
            }
            if (format == 1) {
                Format1Json.upgrade((ObjectNode) tree);
            }
            return MAPPER.treeToValue(tree, type);
        } catch (InvalidNullException e) {
            throw new Damage(file + " is damaged: the key '" + e.getPropertyName() + "' is missing");
        } catch (JsonProcessingException e) {
            throw new Damage(file + " is damaged: "
                    + e.getOriginalMessage().lines().findFirst().orElse(""));
        }
    }
}
