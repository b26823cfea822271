package colltune.store;

import colltune.model.Failure;
import colltune.rules.Hardware;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Records to and from JSON. Every stored object carries a format version. */
public final class Json {
    /** The version of run folders and sites that this release writes. */
    public static final int FORMAT = 2;

    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .addModule(new Jdk8Module())
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(SerializationFeature.WRITE_ENUMS_USING_TO_STRING)
            .enable(
                    DeserializationFeature.READ_ENUMS_USING_TO_STRING,
                    DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
                    DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    /** The keys that a stored file may lack, with what that means. */
    private static final Map<Class<?>, Map<String, Object>> OPTIONAL_KEYS = Map.of(
            RunInfo.class, Map.of("hardware", Hardware.UNKNOWN),
            Event.class, Map.of("shortfall", Event.Shortfall.NONE),
            Summary.class, Map.of("worst_point", Optional.empty()));

    private Json() {}

    public static String pretty(Object value) {
        return MAPPER.valueToTree(value).toPrettyString() + "\n";
    }

    public static String compact(Object value) {
        return MAPPER.valueToTree(value).toString();
    }

    /** Nothing if the file is damaged. A newer format is still refused. */
    public static <T> Optional<T> readIfWhole(Path file, Class<T> type) throws IOException {
        try {
            return Optional.of(read(file, type));
        } catch (Failure e) {
            if (String.valueOf(e.getMessage()).startsWith(file + " is damaged")) {
                return Optional.empty();
            }
            throw e;
        }
    }

    public static <T> T read(Path file, Class<T> type) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            JsonNode tree = MAPPER.readTree(in);
            int format = tree.path("format").asInt();
            if (format > FORMAT) {
                throw Failure.usage(file + " has format " + format + ", which is newer than this colltune's " + FORMAT
                        + ". Upgrade colltune");
            }
            if (format < 1) {
                throw Failure.usage(file + " is damaged, or is not colltune's: it has no format version");
            }
            if (format == 1) {
                Format1Json.upgrade((ObjectNode) tree);
            }
            OPTIONAL_KEYS
                    .getOrDefault(type, Map.of())
                    .forEach((key, value) -> ((ObjectNode) tree).putIfAbsent(key, MAPPER.valueToTree(value)));
            return MAPPER.treeToValue(tree, type);
        } catch (JsonProcessingException e) {
            throw Failure.usage(file + " is damaged: "
                    + e.getOriginalMessage()
                            .lines()
                            .findFirst()
                            .orElse("")
                            .replaceFirst("^Missing creator property ('\\w+').*", "the key $1 is missing"));
        }
    }
}
