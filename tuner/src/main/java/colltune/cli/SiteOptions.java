package colltune.cli;

import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The options that the commands of the site service share. */
final class SiteOptions {
    @Option(
            names = "--site",
            required = true,
            paramLabel = "DIR",
            order = 1,
            description = "The site folder, which every host and user must see.")
    Path folder = Path.of("");

    @Option(names = "--json", order = 2, description = "Print the result as JSON.")
    boolean json;
}
