package colltune.cli;

import colltune.site.Rollback;
import colltune.site.Site;
import colltune.store.Event;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * {@code colltune rollback}: makes an earlier release of a site current again, for an administrator who distrusts the
 * new rules. Jobs that start afterwards get the earlier release, and running jobs keep theirs. The command also
 * restores a lost link {@code current}. It measures nothing, and records the change in the site's history.
 */
@Command(
        name = "rollback",
        header = "Make a site's previous release current again.",
        description =
                "It works at once, also during a night. Later nights promote only rules that significantly beat the release that was rolled back.")
final class RollbackCommand extends Subcommand {
    @Mixin
    SiteOptions options = new SiteOptions();

    @Option(
            names = "--to",
            paramLabel = "RELEASE",
            order = 3,
            description = "Go to this release instead, as history lists it.")
    String release = "";

    @Override
    int run(Console console) throws IOException {
        try (Site site = Site.read(options.folder)) {
            Event event = Rollback.run(site, release, console.err()::println);
            console.result(
                    options.json,
                    event,
                    (event.previous().equals(event.release())
                                    ? "Restored release "
                                    : "Rolled back from release " + event.previous() + " to ")
                            + event.release() + " (" + event.reason() + ")"
                            + ". Running jobs keep the one that they started with.\n");
        }
        return 0;
    }
}
