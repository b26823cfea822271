package colltune.cli;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Sizes;
import colltune.importer.TextFile;
import colltune.model.Failure;
import colltune.rules.RulesException;
import colltune.rules.Shell;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Turns {@code --config FILE.toml} into the options that the file names, before Picocli parses the command line. For
 * example, {@code ranks = [4, 8]} becomes {@code --ranks=4,8}. This is done for every command that takes {@code
 * --config}, and also for the command that {@code colltune job} is about to wrap in a script.
 *
 * <p>An option on the command line replaces the file's key of the same name. The exceptions are {@code --mca} and
 * {@code -x}, whose values from both places add up.
 */
final class ConfigFile {
    private static final String OPTION = "--config";
    private static final int MAX_BYTES = 1 << 20;

    private ConfigFile() {}

    /**
     * Returns the arguments with the file's options put in after the command's name. Keys that only other commands know
     * are skipped.
     */
    static List<String> expand(CommandLine commands, List<String> arguments) throws IOException {
        CommandLine command =
                arguments.isEmpty() ? null : commands.getSubcommands().get(arguments.getFirst());
        // What follows -- is a user's own command.
        List<String> ownArguments =
                arguments.stream().takeWhile(argument -> !argument.equals("--")).toList();
        int at = IntStream.range(0, ownArguments.size())
                .filter(i -> isOption(arguments.get(i), OPTION))
                .findFirst()
                .orElse(-1);
        if (command == null
                || at < 0
                || command.getCommandSpec().findOption(OPTION) == null
                || (arguments.get(at).equals(OPTION) && at + 1 == arguments.size())) {
            return arguments;
        }
        Path file = Path.of(
                arguments.get(at).equals(OPTION)
                        ? arguments.get(at + 1)
                        : arguments.get(at).substring(OPTION.length() + 1));
        List<String> expanded = new ArrayList<>(List.of(arguments.getFirst()));
        for (Map.Entry<String, JsonNode> entry : read(file).properties()) {
            String name = optionName(entry.getKey());
            OptionSpec option = command.getCommandSpec().findOption(name);
            // One file serves several commands, so a key is unknown only if no command has such an option.
            if (name.equals(OPTION)
                    || commands.getSubcommands().values().stream()
                            .map(CommandLine::getCommandSpec)
                            .allMatch(other -> other.findOption(name) == null)) {
                throw Failure.usage(
                        file + ": unknown key '" + entry.getKey().split("[=\\s]", 2)[0] + "'. Keys are the options of '"
                                + helpCommand(command.getCommandSpec()) + "' without their dashes");
            }
            if (option != null
                    && (name.equals("--mca")
                            || name.equals("-x")
                            || Stream.of(option.names())
                                    .noneMatch(alias ->
                                            ownArguments.stream().anyMatch(argument -> isOption(argument, alias))))) {
                expanded.addAll(options(file, name, option, entry.getValue()));
            }
        }
        expanded.addAll(arguments.subList(1, arguments.size()));
        return expanded;
    }

    /**
     * An option's value from the command line, or else from the configuration file if that is valid TOML. It works even
     * if the other arguments or keys are wrong, so a refused night can still find its site.
     */
    static Optional<String> value(List<String> arguments, String option) {
        Optional<String> given = given(arguments, option);
        Optional<String> file = given(arguments, OPTION);
        if (given.isPresent() || file.isEmpty()) {
            return given;
        }
        try {
            return read(Path.of(file.get())).properties().stream()
                    .filter(entry -> optionName(entry.getKey()).equals(option)
                            && !entry.getValue().isObject())
                    .map(entry -> text(entry.getValue()))
                    .findFirst();
        } catch (IOException | Failure | RulesException _) {
            return Optional.empty();
        }
    }

    private static Optional<String> given(List<String> arguments, String option) {
        for (int i = 0; i < arguments.size(); i++) {
            if (isOption(arguments.get(i), option)) {
                return arguments.get(i).equals(option)
                        ? arguments.stream().skip(i + 1L).findFirst()
                        : Optional.of(arguments.get(i).substring(option.length() + 1));
            }
        }
        return Optional.empty();
    }

    private static String optionName(String key) {
        String name = key.strip().toLowerCase(Locale.ROOT).replace('_', '-');
        return name.length() == 1 ? "-" + name : "--" + name;
    }

    private static String helpCommand(CommandSpec spec) {
        return spec.qualifiedName() + " --help";
    }

    private static boolean isOption(String argument, String option) {
        return argument.equals(option) || argument.startsWith(option + "=");
    }

    private static JsonNode read(Path file) throws IOException {
        if (Files.size(file) > MAX_BYTES) {
            throw Failure.usage(
                    file + " is over the limit of " + Sizes.format(MAX_BYTES) + " for a configuration file");
        }
        try (Reader reader = TextFile.open(file)) {
            return new TomlMapper().readTree(reader);
        } catch (JsonProcessingException e) {
            throw Failure.usage(
                    file + (e.getLocation() == null ? "" : ":" + e.getLocation().getLineNr()) + ": not valid TOML: "
                            + e.getOriginalMessage() + ". Text such as 4:16M or 90s needs straight quotes");
        }
    }

    /**
     * The command-line words for one key. A table {@code [mca]} gives {@code --mca NAME VALUE} for each entry, a true
     * switch gives its bare name, and most arrays are joined with commas.
     */
    private static List<String> options(Path file, String name, OptionSpec option, JsonNode value) {
        List<String> options = new ArrayList<>();
        if (name.equals("--mca") != value.isObject() && !name.equals("-x")) {
            throw Failure.usage(file + ": " + name.substring(2)
                    + (value.isObject()
                            ? " takes a value, not a table"
                            : " must be a table: a line [mca], then name = \"value\" lines"));
        }
        if (value.isObject()) {
            value.properties()
                    .forEach(entry -> options.addAll(
                            name.equals("-x")
                                    ? List.of(name, entry.getKey() + "=" + text(entry.getValue()))
                                    : List.of(name, entry.getKey(), text(entry.getValue()))));
        } else if (option.typeInfo().isBoolean()) {
            if (!Set.of("true", "false").contains(value.asText().toLowerCase(Locale.ROOT))) {
                throw Failure.usage(file + ": " + name.substring(2) + " must be true or false");
            }
            options.addAll(Boolean.parseBoolean(value.asText()) ? List.of(name) : List.of());
        } else if (value.isArray() && name.equals("-x")) {
            value.forEach(item -> options.addAll(List.of(name, item.asText())));
        } else {
            options.add(name + "="
                    + (value.isArray() && name.equals("--launcher-args")
                            ? Shell.join(
                                    value.valueStream().map(JsonNode::asText).toList())
                            : text(value)));
        }
        return options;
    }

    private static String text(JsonNode value) {
        return value.isArray() ? value.valueStream().map(JsonNode::asText).collect(joining(",")) : value.asText();
    }
}
