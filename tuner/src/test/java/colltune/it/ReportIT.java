package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Mpi;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The pages, in a real browser. */
class ReportIT {
    private static final String MARKUP = "<img src=x onerror=document.title='ran'></script>";

    /** Reports how many colours each canvas has, and what the page loaded. */
    private static final String INSPECTOR = """
            <script>setTimeout(() => {
              const colours = (c) => new Set(new Uint32Array(c.getContext("2d").getImageData(0, 0, c.width, c.height).data.buffer)).size;
              const drawn = [...document.querySelectorAll("canvas")].filter((c) => colours(c) > 50).length;
              document.body.dataset.seen = `drawn ${drawn} of ${document.querySelectorAll(".chart").length}, requests ${performance.getEntriesByType("resource").length}, `
                + `images ${document.images.length}, overflow ${document.documentElement.scrollWidth > innerWidth}`;
            }, 1000)</script>""";

    @TempDir
    Path folder;

    private Result open(Path page, int width) throws IOException {
        Cli.needProgram("chromium");
        Path copy = Files.writeString(
                folder.resolve("inspected.html"), Files.readString(page).replace("</body>", INSPECTOR + "</body>"));
        return Cli.exec(
                        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync %s %s %s"
                                + " --enable-logging=stderr --virtual-time-budget=5000 --dump-dom %s",
                        System.getProperty("user.name").equals("root") ? List.of("--no-sandbox") : List.of(),
                        "--user-data-dir=" + folder.resolve("profile"),
                        "--window-size=" + width + ",3000",
                        copy.toUri())
                .succeeded();
    }

    private String assertDrawn(Path page, int charts) throws IOException {
        String dom = "";
        for (int width : List.of(500, 1280)) {
            Result browser = open(page, width);
            // A request that the page's policy blocks shows in the console too.
            assertThat(browser.err()).doesNotContain("CONSOLE");
            assertThat(browser.out().replaceAll("(?s).*<body data-seen=\"([^\"]*)\".*", "$1"))
                    .isEqualTo("drawn " + charts + " of " + charts + ", requests 0, images 0, overflow false");
            dom = browser.out();
        }
        return dom;
    }

    @Test
    @Tag("timing")
    void aSiteItsRunAndAnInvestigationDrawTheirChartsOfflineAndKeepMarkupAsText() throws IOException {
        Path site = folder.resolve("<b>site");
        JsonNode night = Cli.run(
                        "nightly --json --site %s --ranks 2,3 --sizes 16:2K %s %s",
                        site, Mpi.V4.local(), Mpi.faulty("recursivedoubling=slow"))
                .succeeded()
                .json();
        Path run = Path.of(night.get("run").asText());
        assertThat(assertDrawn(run.resolve("report.html"), 2))
                .contains("faster than Open MPI's default", "Verified", "basic_linear");
        assertThat(assertDrawn(site.resolve("index.html"), 2)).contains("&lt;b&gt;site", "promoted");

        Files.writeString(
                run.resolve("run.json"),
                Files.readString(run.resolve("run.json"))
                        .replaceFirst("\"hosts\" : \\[[^\\]]*\\]", "\"hosts\" : [\"" + MARKUP + "\"]"));
        Cli.offline("report %s --out %s", run, folder.resolve("again.html")).succeeded();
        assertThat(assertDrawn(folder.resolve("again.html"), 2))
                .contains("&lt;img src=x onerror")
                .doesNotContain("<title>ran");

        Cli.run("investigate --ranks 2 --size 4K --out %s %s", folder.resolve("spike"), Mpi.V4.local())
                .succeeded();
        Cli.offline("report %s --out %s", folder.resolve("spike"), folder.resolve("spike.html"))
                .succeeded();
        assertThat(folder.resolve("spike.html")).hasSameTextualContentAs(folder.resolve("spike/report.html"));
        assertDrawn(folder.resolve("spike.html"), 1);
    }

    @Test
    void theInspectionSeesAConsoleError() throws IOException {
        assertThat(open(
                                Files.writeString(
                                        folder.resolve("broken.html"), "<body><script>missing()</script></body>"),
                                500)
                        .err())
                .contains("CONSOLE");
    }
}
