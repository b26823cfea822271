package colltune.cli;

import colltune.model.Texts;
import colltune.report.SitePage;
import colltune.report.Table;
import colltune.site.Release;
import colltune.site.Site;
import colltune.site.SiteHealth;
import colltune.store.Event;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "history",
        header = "Show what changed at a site, when and why.",
        description = "Lists every night, withdrawal and rollback, oldest first.")
final class HistoryCommand extends Subcommand {
    @Mixin
    SiteOptions options = new SiteOptions();

    /** {@code current} is null if its release.json is damaged. */
    private record Result(@Nullable Release current, List<Event> events) {}

    @Override
    int run(Console console) throws IOException {
        try (Site site = Site.read(options.folder)) {
            SiteHealth.warnOfDamagedHistory(site, console.err()::println);
            SiteHealth.fault(site).ifPresent(fault -> console.err().println("warning: " + fault));
            Optional<Release> current = site.currentIfWhole();
            Result result = new Result(current.orElse(null), site.history());
            Table table = new Table().add("time", "event", "release", "why");
            for (Event event : result.events()) {
                table.add(event.time(), event.kind(), SitePage.change(event), event.reason());
                event.drift().forEach(drift -> table.add("", "drift", "", drift));
                event.slowHosts().forEach(host -> table.add("", "slow host", "", host));
                event.problems().forEach(problem -> table.add("", "problem", "", problem));
            }
            console.result(
                    options.json,
                    result,
                    table + "Release " + site.currentId() + (site.isLinked() ? " is current" : " should be current")
                            + current.map(release -> ", with " + Texts.count(release.rules(), "rule") + " for Open MPI "
                                            + release.openMpi())
                                    .orElse(", but is damaged")
                            + ".\n");
        }
        return 0;
    }
}
