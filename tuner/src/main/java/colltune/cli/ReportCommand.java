package colltune.cli;

import static java.util.Objects.requireNonNull;

import colltune.application.Profiles;
import colltune.model.Failure;
import colltune.report.ComparisonPage;
import colltune.report.ProfilePage;
import colltune.report.SpikePage;
import colltune.site.Overview;
import colltune.site.Site;
import colltune.store.Comparison;
import colltune.store.Disk;
import colltune.store.JobProfile;
import colltune.store.Json;
import colltune.store.NightNote;
import colltune.store.Spike;
import colltune.tune.Refit;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune report}: makes an HTML page from stored results, with no MPI. The input is a profile's file, or the
 * folder of a site, an investigation, a comparison or a finished run. The commands that write those folders put a page
 * there already; this command makes the page anew, for example after the folder was moved. A profile gets its page only
 * from here.
 */
@Command(
        name = "report",
        header = "Write the HTML page of a run, an investigation, a comparison, a site or a profile.",
        description = "The page is one file that works offline.",
        customSynopsis = "colltune report DIR --out FILE",
        footer = "%nExample:%n  colltune report samples/run --out report.html")
final class ReportCommand extends Subcommand {
    @Parameters(
            paramLabel = "DIR",
            description = "A finished run, an investigation, a comparison or a site; or a profile's file.")
    Path folder = Path.of("");

    @Option(
            names = "--out",
            required = true,
            paramLabel = "FILE",
            description = "The page to write. It replaces only a page of colltune's.")
    Path out = Path.of("");

    @Override
    int run(Console console) throws IOException {
        if (Disk.taken(out) && !replaceable(out)) {
            throw Failure.usage("--out " + out + " exists and is not a page of colltune's, so it is left alone");
        }
        String page = page();
        Disk.createFolder(requireNonNull(out.toAbsolutePath().getParent()));
        Disk.write(out, page);
        console.out().println("Wrote " + out);
        return 0;
    }

    /** Whether --out may overwrite the file: it must be empty, as mktemp leaves it, or have our pages' title. */
    private static boolean replaceable(Path file) throws IOException {
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(file)) {
            String head = new String(in.readNBytes(1024), StandardCharsets.UTF_8);
            return head.isEmpty() || head.contains("<title>colltune: ");
        }
    }

    private String page() throws IOException {
        if (Files.isRegularFile(folder)) {
            return ProfilePage.html(folder, profile(folder));
        }
        if (Site.exists(folder)) {
            try (Site site = Site.read(folder)) {
                return Overview.page(site);
            }
        }
        if (Files.exists(folder.resolve(Spike.FILE))) {
            return SpikePage.html(Json.read(folder.resolve(Spike.FILE), Spike.class));
        }
        if (Files.exists(folder.resolve(Comparison.FILE))) {
            return ComparisonPage.html(Json.read(folder.resolve(Comparison.FILE), Comparison.class));
        }
        return Refit.page(folder, NightNote.in(folder));
    }

    private static JobProfile profile(Path file) throws IOException {
        Profiles.refuseOversized(file);
        return Json.readIfWhole(file, JobProfile.class)
                .orElseThrow(() -> Failure.usage(
                        file + " is not a profile that 'colltune profile' wrote. For any other page, give the folder"));
    }
}
