package colltune.rules;

import colltune.Mapping;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The contents of sets.json, which lists the sets that one folder's scripts choose among. With it the scripts can be
 * made again, for example after the folder has moved.
 *
 * <p>The file is written into the folder of each set of a run or a release. Commands that read stored sets, such as
 * {@code export}, {@code fit} and {@code nightly}, learn from it where the sets were measured and which jobs they fit.
 * Jobs never read it. The static methods define the names of the sets' subfolders, such as commutative/ppn-8.
 *
 * @param released whether the folder belongs to a site's release
 * @param partitions the folder that holds the sites for other hardware, relative to this folder; empty if the scripts
 *     ask no other site
 */
public record SetIndex(int format, Offers.Origin origin, boolean released, String partitions, List<Entry> sets) {
    public static final String FILE = "sets.json";
    public static final int FORMAT = 2;

    private static final String LAYOUT = "ppn-";
    private static final Pattern OF_A_LAYOUT = Pattern.compile("(?:.*/)?" + LAYOUT + "(\\d{1,9})");

    /**
     * One set that the scripts may choose.
     *
     * @param name the set's folder, relative to the folder of sets.json; empty for that folder's own set
     * @param changes whether the set has rules or a transport
     */
    public record Entry(String name, Audience audience, boolean changes) {}

    /**
     * The ranks per host that a subfolder is for: 8 for ppn-8 or commutative/ppn-8. Empty if it is for no one layout.
     */
    public static Optional<Integer> layout(String name) {
        Matcher folder = OF_A_LAYOUT.matcher(name);
        return folder.matches() ? Optional.of(Integer.parseInt(folder.group(1))) : Optional.empty();
    }

    /**
     * The subfolder of a set's variant for one layout, such as commutative/ppn-8. The top-level set has the empty name,
     * so its variant is ppn-8.
     */
    public static String forLayout(String set, int ppn) {
        return (set.isEmpty() ? "" : set + "/") + LAYOUT + ppn;
    }

    /**
     * The subfolder of the set that a set builds on: commutative for commutative/ppn-8, and the top-level set for
     * commutative or ppn-8.
     */
    public static String parent(String name) {
        return name.substring(0, Math.max(0, name.lastIndexOf('/')));
    }

    /**
     * The "stand-in" of a set that is not written: the set that its jobs get instead. It is the set's {@link #parent},
     * with one exception. If commutative adds nothing to the top-level set, then ppn-8 stands in for commutative/ppn-8.
     *
     * @param sets the contents of each set, by subfolder
     */
    public static String standIn(String name, Map<String, ?> sets) {
        String parent = parent(name);
        return layout(name)
                .map(ppn -> forLayout("", ppn))
                .filter(other -> !other.equals(name)
                        && sets.containsKey(other)
                        && Objects.equals(sets.get(parent), sets.get("")))
                .orElse(parent);
    }

    /**
     * The chooser for these sets, given the folder that they lie in and a function from a set's name to its parameters.
     * The sets for single layouts are tried first.
     */
    public Chooser chooser(Path place, Function<String, McaSet> parameters) {
        return new Chooser(
                place,
                origin,
                released,
                partitions.isEmpty()
                        ? Optional.empty()
                        : Optional.of(place.resolve(partitions).normalize()),
                sets.stream()
                        .sorted(Comparator.comparing(set -> layout(set.name).orElse(Integer.MAX_VALUE)))
                        .map(set -> new Chooser.Candidate(
                                place.resolve(set.name).normalize(),
                                set.audience,
                                set.changes ? parameters.apply(set.name) : McaSet.EMPTY))
                        .toList());
    }

    String json() {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = new JsonFactory().createGenerator(text).useDefaultPrettyPrinter()) {
            out.writeStartObject();
            out.writeNumberField("format", format);
            out.writeObjectFieldStart("origin");
            out.writeStringField("release", origin.release());
            out.writeStringField("ompi_info", origin.ompiInfo());
            out.writeObjectFieldStart("hardware");
            out.writeStringField("partition", origin.hardware().partition());
            out.writeStringField("processor", origin.hardware().processor());
            out.writeStringField("network", origin.hardware().network());
            out.writeEndObject();
            out.writeBooleanField("scheduled", origin.scheduled());
            if (origin.mapping().isPresent()) {
                out.writeStringField(Mapping.KEY, origin.mapping().get().toString());
            }
            out.writeEndObject();
            out.writeBooleanField("released", released);
            out.writeStringField("partitions", partitions);
            out.writeArrayFieldStart("sets");
            for (Entry set : sets) {
                out.writeStartObject();
                out.writeStringField("name", set.name);
                out.writeObjectFieldStart("audience");
                out.writeNumberField("most_on_one_host", set.audience.mostOnOneHost());
                out.writeNumberField("most_hosts", set.audience.mostHosts());
                out.writeNumberField("fewest_per_host", set.audience.fewestPerHost());
                out.writeNumberField("most_per_host", set.audience.mostPerHost());
                out.writeEndObject();
                out.writeBooleanField("changes", set.changes);
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text + "\n";
    }
}
