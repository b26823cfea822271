package colltune.cli;

import colltune.site.Approval;
import colltune.site.Site;
import colltune.store.Event;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * {@code colltune promote}: approves or rejects the candidate, the release that a night with {@code --approve manual}
 * has left waiting. An approved candidate becomes the site's current release, so jobs that start afterwards get its
 * rules. Either decision goes into the site's history.
 */
@Command(
        name = "promote",
        header = "Make a site's candidate its current release.",
        description = "A night with --approve manual leaves new rules in SITE/candidate, for users to try first.",
        footer = "%nExample:%n  colltune promote --site /shared/colltune")
final class PromoteCommand extends Subcommand {
    @Mixin
    SiteOptions options = new SiteOptions();

    @Option(
            names = "--release",
            paramLabel = "RELEASE",
            order = 3,
            description = "The candidate that you have tried. Nothing changes if a later night has replaced it.")
    String release = "";

    @Option(names = "--reject", order = 4, description = "Drop the candidate instead.")
    boolean reject;

    @Override
    int run(Console console) throws IOException {
        try (Site site = Site.read(options.folder)) {
            Event event = reject
                    ? Approval.reject(site, release, console.err()::println)
                    : Approval.promote(site, release, console.err()::println);
            console.result(
                    options.json,
                    event,
                    reject
                            ? "The candidate is dropped. Release " + event.release() + " stays current.\n"
                            : "Release " + event.release()
                                    + " is current. Running jobs keep the one that they started with."
                                    + " 'colltune rollback' goes back to release " + event.previous() + ".\n");
        }
        return 0;
    }
}
