package colltune.cli;

import static java.util.Objects.requireNonNull;

import colltune.measure.Failure;
import colltune.report.SpikePage;
import colltune.site.Site;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.Spike;
import colltune.tune.Refit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "report",
        header = "Write the HTML page of a run, an investigation or a site again.",
        description = "The page is one file that works offline.",
        customSynopsis = "colltune report DIR --out FILE",
        footer = "%nExample:%n  colltune report samples/run --out report.html")
final class ReportCommand extends Subcommand {
    @Parameters(paramLabel = "DIR", description = "A finished run, an investigation, or a site.")
    Path folder = Path.of("");

    @Option(names = "--out", required = true, paramLabel = "FILE", description = "The page to write.")
    Path out = Path.of("");

    @Override
    int run(Console console) throws IOException {
        if (Files.exists(out) && !out.toString().matches("(?i).*\\.html?")) {
            throw Failure.usage("--out " + out + " exists and is not an HTML file, so it is left alone");
        }
        String page = page();
        Disk.createFolder(requireNonNull(out.toAbsolutePath().getParent()));
        Disk.write(out, page);
        console.out().println("Wrote " + out);
        return 0;
    }

    private String page() throws IOException {
        if (Site.exists(folder)) {
            try (Site site = Site.read(folder)) {
                return site.page();
            }
        }
        if (Files.exists(folder.resolve(Spike.FILE))) {
            return SpikePage.html(Json.read(folder.resolve(Spike.FILE), Spike.class));
        }
        return Refit.page(folder);
    }
}
