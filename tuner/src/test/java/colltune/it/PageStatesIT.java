package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.compare.CollectiveComparison;
import colltune.compare.Setup;
import colltune.diagnose.Investigation;
import colltune.execute.Executor;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.report.ComparisonPage;
import colltune.report.SpikePage;
import colltune.rules.McaSet;
import colltune.simulation.Costs;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import colltune.simulation.SimulatedYear;
import colltune.site.Nightly;
import colltune.site.Site;
import colltune.store.Event;
import colltune.store.JobProfile;
import colltune.store.Json;
import colltune.testing.Browser;
import colltune.testing.Cli;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each state of a page, in a real browser. The runs behind them are simulated. */
class PageStatesIT {
    private static final Costs LINEAR_WINS = (_, choice) -> choice.algorithm() == 1 ? 50 : 100;
    private static final String MARKUP = "<img src=x onerror=document.title='ran'></script>";

    @TempDir
    Path folder;

    private Browser.Seen open(String page) throws IOException {
        return new Browser(folder).open(folder.resolve(page));
    }

    private Browser.Seen show(String html) throws IOException {
        Files.writeString(folder.resolve("page.html"), html);
        return open("page.html");
    }

    private static SimulatedCluster cluster(Costs costs) {
        return new SimulatedCluster("5.0.11", 4, 2, costs, Jitter.SLIGHT, 1);
    }

    private static SimulatedRun run(SimulatedCluster cluster) {
        SimulatedRun run = new SimulatedRun(cluster, 6);
        run.ppn = List.of(2);
        run.grid = new Grid(64, 64 << 10, Datatype.INT);
        return run;
    }

    @Test
    void aRunWithNoRulesSaysWhyAndOffersNoLine() throws IOException {
        run(cluster(Costs.EQUAL)).into(folder.resolve("run"));
        Browser.Seen page = open("run/report.html");
        assertThat(page.text()).contains("The default is already best", "kept: a tie", "default (han)");
        assertThat(page.deploy()).isEmpty();
        assertThat(page.charts()).isPositive();
    }

    @Test
    void aFitIsNotVerified() throws IOException {
        Cli.offline("fit %s --out %s", Cli.ROOT.resolve("samples/run"), folder.resolve("fit"))
                .succeeded();
        assertThat(open("fit/report.html").text())
                .contains("Not verified", "check --live")
                .doesNotContain("in fresh launches");
    }

    @Test
    void aRunSaysWhoIsAffectedAndKeepsMarkupAsText() throws IOException {
        Path run = folder.resolve("run");
        run(cluster(LINEAR_WINS)).into(run);
        Files.writeString(
                run.resolve("run.json"),
                Files.readString(run.resolve("run.json")).replace("simulated0", MARKUP));
        Cli.offline("report %s --out %s", run, folder.resolve("again.html")).succeeded();
        Browser.Seen page = open("again.html");
        assertThat(page.text()).contains("Rules for allreduce on 3-6 ranks", "stay as they are", MARKUP);
        assertThat(page.title()).contains("allreduce on 3-6 ranks, Open MPI 5.0.11");
    }

    @Test
    void chartsZoomTheirValuesAreATableAndALineIsCopied() throws IOException {
        run(cluster(LINEAR_WINS)).into(folder.resolve("run"));
        JsonNode done = new Browser(folder).ask(folder.resolve("run/report.html"), Browser.Screen.WIDE_AND_LIGHT, """
                const press = async (control) => { control.focus(); const reached = document.activeElement === control; control.click(); await pause(); return reached; };
                const picture = () => all("canvas")[0].toDataURL();
                const [zoomIn, zoomOut] = all(".zoom button");
                const whole = picture();
                const reached = [await press(zoomIn)];
                const zoomed = picture() !== whole;
                await press(zoomOut);
                await press(zoomOut);
                reached.push(await press(all(".values summary")[0]), await press(all(".copy")[0]));
                const chart = JSON.parse(all(".chart")[0].dataset.chart);
                const sizes = all(".values th[scope=row]").map((cell) => cell.textContent);
                return { reached, zoomed, back: picture() === whole, points: chart.x.length, sizes: [...new Set(sizes)], selected: String(getSelection()) };""");
        assertThat(done.get("reached")).hasSize(3).allMatch(JsonNode::asBoolean);
        assertThat(List.of(done.get("zoomed"), done.get("back"))).allMatch(JsonNode::asBoolean);
        assertThat(done.get("sizes"))
                .hasSize(done.get("points").asInt())
                .map(JsonNode::asText)
                .contains("64 B", "64 KiB");
        assertThat(done.get("selected").asText().strip()).isEqualTo(". " + folder.resolve("run/env.sh"));
    }

    @Test
    void aNightThatWasNotPromotedAFailedNightAndARollback() throws IOException {
        Path site = folder.resolve("site");
        Nightly.Result first = run(cluster(LINEAR_WINS)).night(site, 1, 1);
        Nightly.Result second = run(cluster(LINEAR_WINS)).night(site, 1, 2);
        Browser.Seen promoted = open(first.run() + "/report.html");
        assertThat(promoted.deploy()).containsExactly(". " + site.resolve("current/env.sh"));
        Browser.Seen kept = open(second.run() + "/report.html");
        assertThat(kept.text()).contains("Not promoted");
        assertThat(kept.deploy()).isEmpty();
        assertThat(kept.links()).containsOnly("../../index.html");
        assertThat(kept.title()).isNotEqualTo(promoted.title());

        SimulatedCluster deaf = cluster(LINEAR_WINS);
        deaf.ignoresRules = _ -> true;
        assertThatThrownBy(() -> run(deaf).night(site, 30, 3)).isInstanceOf(Failure.class);
        assertThat(open("site/index.html").text()).contains("The last night failed");

        Cli.offline("rollback --site %s", site).succeeded();
        assertThat(open("site/index.html").text())
                .contains("Release 00001 is current", "Release 00002 was rolled back");
        Browser.Seen rolledBack = open(first.run() + "/report.html");
        assertThat(rolledBack.text())
                .contains("Release 00002 was rolled back at "
                        + Site.read(site).history().getLast().time());
        assertThat(rolledBack.deploy()).isEmpty();
        assertThat(rolledBack.charts()).isEqualTo(promoted.charts());

        Cli.offline("rollback --site %s --to 2", site).succeeded();
        assertThat(open(first.run() + "/report.html").text())
                .contains("Release 00002 became current again")
                .doesNotContain("rolled back");
    }

    @Test
    void aYearOfHistoryFoldsItsQuietNights() throws IOException {
        var _ = SimulatedYear.run(folder.resolve("site"), 2);
        Browser.Seen page = open("site/index.html");
        assertThat(page.charts()).isEqualTo(2);
        JsonNode dates = new Browser(folder).ask(folder.resolve("site/index.html"), Browser.Screen.WIDE_AND_LIGHT, """
                all(".values summary")[0].click();
                await pause();
                return all(".values th[scope=row]").map((cell) => cell.textContent);""");
        assertThat(dates)
                .map(JsonNode::asText)
                .containsExactlyElementsOf(Site.read(folder.resolve("site")).history().stream()
                        .filter(Event::endsANight)
                        .map(Event::time)
                        .toList());
        assertThat(page.text()).contains("nights before", "promoted", "withdrawn", "Drift");
        assertThat(page.text().lines().filter(line -> line.matches("\\d{4}-.*")))
                .hasSizeBetween(10, 100);
    }

    @Test
    void aSpikeThatWasNotReproduced() throws IOException {
        Browser.Seen page = show(SpikePage.html(new Investigation(
                        new SimulatedCluster(Costs.EQUAL, Jitter.SLIGHT, 1).machine(),
                        new Series(Collective.ALLREDUCE, new Shape(8, 0)),
                        Datatype.INT,
                        Executor.NO_DEADLINE,
                        (_, _, _) -> Optional.empty(),
                        Progress.SILENT)
                .run(8188, _ -> {})));
        assertThat(page.text()).contains("Not reproduced", "8188 B");
        assertThat(page.deploy()).isEmpty();
        assertThat(page.charts()).isEqualTo(1);
    }

    @Test
    void anInvestigationOfAFile() throws IOException {
        Path times = Files.writeString(
                folder.resolve("times.csv"),
                "bytes,usec\n1048576,1000\n2097152,2000\n4194304,4000\n8388608,42000\n16777216,16000\n");
        Cli.offline(
                        "investigate %s --collective allreduce --ranks 96 --target 4.1.4 --out %s",
                        times, folder.resolve("spike"))
                .succeeded();
        Browser.Seen page = open("spike/report.html");
        assertThat(page.text()).contains("Confidence", "8 MiB");
        assertThat(page.deploy()).singleElement().asString().startsWith("colltune investigate");
        JsonNode copied =
                new Browser(folder).ask(folder.resolve("spike/report.html"), Browser.Screen.WIDE_AND_LIGHT, """
                all(".ticket")[0].closest("details").open = true;
                all(".ticket + .copy")[0].click();
                return String(getSelection());""");
        assertThat(copied.asText()).contains("Confidence", "8 MiB");
    }

    @Test
    void aComparison() throws IOException {
        Costs slower = (call, choice) -> Costs.EQUAL.usec(call, choice) * (call.bytes() >= 4096 ? 3 : 1);
        Browser.Seen page = show(ComparisonPage.html(new CollectiveComparison(
                        new CollectiveComparison.Side(
                                new Setup("old", "", McaSet.EMPTY),
                                cluster(Costs.EQUAL).machine()),
                        new CollectiveComparison.Side(
                                new Setup(MARKUP, "", McaSet.EMPTY),
                                cluster(slower).machine()),
                        List.of(Collective.ALLREDUCE),
                        List.of(new Shape(8, 2)),
                        new Grid(4, 1 << 20, Datatype.INT),
                        Executor.NO_DEADLINE)
                .run(Progress.SILENT)));
        assertThat(page.text()).contains("Where they differ", "4 KiB", MARKUP);
        JsonNode name = new Browser(folder).ask(folder.resolve("page.html"), Browser.Screen.NARROW_AND_DARK, """
                const table = all(".scroll")[0];
                table.scrollLeft = table.scrollWidth;
                await pause();
                const row = table.querySelector("tr + tr");
                const [first, last] = [row.firstElementChild, row.lastElementChild].map((cell) => cell.getBoundingClientRect());
                return { scrolled: table.scrollLeft > 0, inView: first.left >= 0 && first.right <= last.left + 1 && last.right <= innerWidth };""");
        assertThat(name.properties()).allMatch(fact -> fact.getValue().asBoolean());
        assertThat(page.charts()).isEqualTo(1);
    }

    @Test
    void aProfile() throws IOException {
        JobProfile.Calls calls = new JobProfile.Calls(
                "allreduce",
                8,
                2,
                4,
                1,
                8188,
                8188,
                8188,
                1000,
                4,
                1,
                true,
                List.of("double"),
                List.of("built_in"),
                false,
                false,
                true);
        Path profile = Files.writeString(
                folder.resolve("job.json"),
                Json.pretty(new JobProfile(Json.FORMAT, 10, 8, 2, 4, List.of(), 0, List.of(calls))));
        Cli.offline("report %s --out %s", profile, folder.resolve("job.html")).succeeded();
        Browser.Seen page = open("job.html");
        assertThat(page.text()).contains("Rules can act on 30% of this job's time", "8188 B");
        assertThat(page.deploy()).containsExactly("colltune tune --profile " + profile);
        Cli.offline("report %s --out %s", folder.resolve("job.html"), folder.resolve("other.html"))
                .failed(2, "is not a profile");
    }

    @Test
    void theBrowserSeesAnErrorAndAPageThatIsTooWide() {
        assertThatThrownBy(() -> show("<body><script>missing()</script></body>"))
                .hasMessageContaining("missing is not defined");
        assertThatThrownBy(() -> show("<body><hr width=2000></body>")).hasMessageContaining("is wider than");
    }
}
