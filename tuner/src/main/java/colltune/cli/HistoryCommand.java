package colltune.cli;

import colltune.model.Texts;
import colltune.report.SitePage;
import colltune.site.Release;
import colltune.site.Site;
import colltune.site.SiteHealth;
import colltune.store.Event;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * {@code colltune history}: lists a site's nights, withdrawals and rollbacks, and names its current release and any
 * candidate. An administrator reads it to learn why the rules changed, or to find a release for {@code rollback --to}.
 * It changes nothing. Damage to the site gives a warning, and the exit code stays 0.
 */
@Command(
        name = "history",
        header = "Show what changed at a site, when and why.",
        description = "Lists every night, withdrawal and rollback, oldest first.")
final class HistoryCommand extends Subcommand {
    @Mixin
    SiteOptions options = new SiteOptions();

    /** What {@code --json} prints. {@code current} is null if the current release's release.json is damaged. */
    private record Result(@Nullable Release current, List<Event> events) {}

    @Override
    int run(Console console) throws IOException {
        try (Site site = Site.read(options.folder)) {
            SiteHealth.warnOfDamagedHistory(site, console.err()::println);
            SiteHealth.fault(site).ifPresent(fault -> console.err().println("warning: " + fault));
            Optional<Release> current = site.currentIfWhole();
            Result result = new Result(current.orElse(null), site.history());
            StringBuilder events = new StringBuilder();
            for (Event event : result.events()) {
                events.append(event.time() + "  " + event.kind() + "  " + SitePage.change(event) + "\n");
                Stream.of(
                                Stream.of(event.reason()),
                                event.drift().stream().map(drift -> "drift: " + drift),
                                event.slowHosts().stream().map(host -> "slow host: " + host),
                                event.problems().stream().map(problem -> "problem: " + problem))
                        .flatMap(lines -> lines)
                        .flatMap(text -> Texts.clauses(text).stream())
                        .forEach(line -> events.append("    " + line + "\n"));
            }
            console.result(
                    options.json,
                    result,
                    events + "Release " + site.currentId() + (site.isLinked() ? " is current" : " should be current")
                            + current.map(release -> ", with " + Texts.count(release.rules(), "rule") + " for Open MPI "
                                            + release.openMpi())
                                    .orElse(", but is damaged")
                            + ".\n"
                            + (site.candidateId().isEmpty()
                                    ? ""
                                    : "Candidate " + site.candidateId() + " waits for 'colltune promote'.\n"));
        }
        return 0;
    }
}
