package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Shell;
import colltune.testing.Browser;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The lines that the pages of real runs offer are copied from a browser and run. */
@Tag("timing")
class ReportIT {
    private static final String SLOW = "recursivedoubling=slow";

    @TempDir
    Path folder;

    /** Whether a line keeps an Allreduce of 256 bytes from the default, which is made to crash. */
    private boolean takesEffect(String line) throws IOException {
        String job = Shell.join(Mpi.LOCAL) + " " + Shell.join(Mpi.faulty("recursivedoubling=crash")) + " "
                + Mpi.V4.compile("stopwatch") + " 256";
        String whole = line.startsWith("mpirun")
                ? line.replaceFirst("\\.\\.\\.$", "") + " -np 2 " + job
                : line + "; mpirun -np 2 " + job;
        return Cli.exec("sh -c %s", whole).code() == 0;
    }

    private void assertEachLineTakesEffect(Path page, int lines) throws IOException {
        List<String> offered = new Browser(folder).open(page).deploy();
        assertThat(offered).hasSize(lines);
        for (String line : offered) {
            assertThat(takesEffect(line)).as(line).isTrue();
        }
        assertThat(takesEffect("true")).isFalse();
    }

    @Test
    void theLinesOfARun() throws IOException {
        Path run = folder.resolve("run");
        JsonNode summary = Cli.run(
                        "tune --json --out %s --ranks 2 --sizes 16:2K %s %s", run, Mpi.V4.local(), Mpi.faulty(SLOW))
                .succeeded()
                .json();
        assertEachLineTakesEffect(
                run.resolve("report.html"), summary.at("/extras/0/rules").asInt() > 0 ? 3 : 2);
    }

    @Test
    void theLineOfTheSampleLoadsItsRules() throws IOException {
        Path sample = Cli.ROOT.resolve("samples/run");
        Cli.offline("report %s --out %s", sample, folder.resolve("sample.html")).succeeded();
        String line =
                new Browser(folder).open(folder.resolve("sample.html")).deploy().getLast();
        String shell = "colltune() { " + Shell.join(Cli.jar()) + " \"$@\"; }; " + line
                + "; printenv OMPI_MCA_coll_tuned_dynamic_rules_filename";
        assertThat(Cli.exec("env PATH=%s sh -c %s", Mpi.V4.installation().bin() + ":" + System.getenv("PATH"), shell)
                        .succeeded()
                        .out()
                        .strip())
                .isEqualTo(sample.resolve("tuned.rules").toString());
    }

    /** Each time on the chart must have been measured for the very choice that its line names. */
    @Test
    void aBcastRunNamesTheSegmentSizeOfEachLine() throws IOException {
        Path run = folder.resolve("run");
        JsonNode summary = Cli.run(
                        "tune --json --collectives bcast --ranks 4 --sizes 64K:1M --out %s %s", run, Mpi.V4.local())
                .succeeded()
                .json();
        Browser browser = new Browser(folder);
        assertThat(browser.open(run.resolve("report.html")).text())
                .contains("split_binary_tree")
                .doesNotContain("Left out bcast split_binary_tree");
        JsonNode chart = browser.ask(
                run.resolve("report.html"),
                Browser.Screen.WIDE_AND_LIGHT,
                "return JSON.parse(all('.chart')[0].dataset.chart);");
        Map<String, List<Double>> measured = Files.readAllLines(run.resolve("measurements.csv")).stream()
                .skip(1)
                .map(line -> line.split(",", -1))
                .filter(row -> row[1].equals("4") && !row[4].isEmpty())
                .collect(Collectors.groupingBy(
                        row -> row[2] + " " + row[3] + (row[7].matches("0?") ? "" : " segsize=" + row[7]),
                        Collectors.mapping(row -> Double.valueOf(row[4]), Collectors.toList())));
        assertThat(measured.keySet()).anyMatch(choice -> choice.contains("segsize="));
        for (JsonNode line : chart.get("lines")) {
            String label = line.get("label").asText().replaceAll(" (fanout|radix)=\\d+", "");
            for (int i = 0; i < line.get("y").size(); i++) {
                if (!line.get("y").get(i).isNull()) {
                    List<Double> times = measured.get(chart.get("x").get(i) + " " + label);
                    assertThat(line.get("y").get(i).asDouble())
                            .as(label)
                            .isBetween(Collections.min(times) * 0.999, Collections.max(times) * 1.001);
                }
            }
        }
        assertThat(chart.findValuesAsText("label")).containsAll(summary.findValuesAsText("choice"));
    }

    @Test
    void theLineOfAnOptInSet() throws IOException {
        Path run = folder.resolve("run");
        Cli.run(
                        "tune --out %s --ranks 2 --sizes 64:1K %s %s",
                        run,
                        Mpi.V4.local(),
                        Mpi.faulty(SLOW + ",basic_linear=slow,nonoverlapping=slow,redscat_allgather=slow"))
                .succeeded();
        List<String> optIn = new Browser(folder)
                .open(run.resolve("report.html")).deploy().stream()
                        .filter(line -> line.contains("commutative/"))
                        .toList();
        assertThat(optIn).hasSize(1);
        assertThat(takesEffect(optIn.getFirst())).isTrue();
    }

    @Test
    void theLinesOfASiteAndOfItsNight() throws IOException {
        Path site = folder.resolve("<b>site's");
        JsonNode night = Cli.run(
                        "nightly --json --site %s --ranks 2 --sizes 16:2K %s %s",
                        site, Mpi.V4.local(), Mpi.faulty(SLOW))
                .succeeded()
                .json();
        assertEachLineTakesEffect(Path.of(night.get("run").asText(), "report.html"), 1);
        assertEachLineTakesEffect(site.resolve("index.html"), 1);
    }

    @Test
    @Tag("alone")
    void theFixOfAnInvestigation() throws IOException {
        Path spike = folder.resolve("spike");
        Cli.run("investigate --ranks 2 --size 256 --out %s %s %s", spike, Mpi.V4.local(), Mpi.faulty(SLOW))
                .succeeded();
        Cli.offline("report %s --out %s", spike, folder.resolve("again.html")).succeeded();
        assertThat(folder.resolve("again.html")).hasSameTextualContentAs(spike.resolve("report.html"));
        List<String> fixes =
                new Browser(folder).open(spike.resolve("report.html")).deploy();
        assertThat(fixes).anyMatch(fix -> fix.contains("mpirun"));
        // The line passes on the variables of the investigation by name.
        for (String fix : fixes.stream().filter(line -> line.contains("mpirun")).toList()) {
            Cli.exec(
                            "env %s FAULTS=recursivedoubling=crash sh -c %s",
                            Mpi.faulty("").get(1), fix.replace("./your_program", Mpi.V4.compile("stopwatch") + " 256"))
                    .succeeded();
        }
    }
}
