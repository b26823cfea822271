package colltune.cli;

import java.nio.file.Path;
import picocli.CommandLine.Option;

/**
 * The options of the commands that work on a site: {@code nightly}, {@code history}, {@code promote} and {@code
 * rollback}.
 */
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
