package colltune.site;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.store.Disk;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** colltune deletes and overwrites only what it made. */
class UsersFilesTest {
    private static final Path SAMPLE = Cli.ROOT.resolve("samples/run");

    @TempDir
    Path folder;

    private Path mine(String name) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, "mine");
    }

    @ParameterizedTest
    @ValueSource(strings = {".work/thesis", ".lock", ".measurements.csv.part", ".run.json.part", "ticket.txt"})
    void commandsWorkBesideAUsersFile(String name) throws IOException {
        Path file = mine(name);
        Cli.offline("fit nosuch.csv --target 4.1.4 --out %s", folder).failed(2, "nosuch.csv");
        Cli.offline("nightly --site %s", folder).failed(3, "no Open MPI");
        assertThat(folder.toFile().list()).hasSize(1);
        Cli.offline("fit %s --out %s", SAMPLE, folder).succeeded();
        assertThat(file).hasContent("mine");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ppn-2/env.sh", "commutative/env.sh", "report.html", "env.sh"})
    void aRunRefusesToReplaceAUsersFile(String name) throws IOException {
        Path file = mine(name);
        Cli.offline("fit %s --out %s", SAMPLE, folder).failed(2, "would be overwritten");
        assertThat(file).hasContent("mine");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pending.json", "colltune.prom", "index.html", "runs/00001/a", "releases/v1/a", "current"})
    void aSiteRefusesToReplaceAUsersFile(String name) throws IOException {
        Path file = mine(name);
        mine(".lock");
        Cli.offline("nightly --site %s", folder).failed(2, "a site would overwrite");
        assertThat(file).hasContent("mine");
    }

    @Test
    void aRefusedCommandLeavesNoFolder() {
        Cli.offline("fit nosuch.csv --target 4.1.4 --out %s", folder.resolve("a/b"))
                .failed(2, "nosuch.csv");
        Cli.offline("nightly --site %s", folder.resolve("c/d")).failed(3, "no Open MPI");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void whatACrashLeftIsCleaned() throws IOException {
        List<Path> left =
                List.of(mine(".colltune-work/1/tuned.rules"), mine(".colltune-lock"), mine(".run.json.colltune-part"));
        Cli.offline("fit %s --out %s", SAMPLE, folder).succeeded();
        assertThat(left).noneMatch(Files::exists);
    }

    @Test
    void reportReplacesOnlyItsOwnPages() throws IOException {
        Path page = mine("index.html");
        Cli.offline("report %s --out %s", SAMPLE, page).failed(2, "left alone");
        assertThat(page).hasContent("mine");

        Path run = folder.resolve("run");
        Cli.offline("fit %s --out %s", SAMPLE, run).succeeded();
        Cli.offline("report %s --out %s", SAMPLE, run.resolve("report.html")).succeeded();
    }

    @Test
    void pruningDeletesOnlyWhatARunWrote() throws IOException {
        for (String run : List.of("00003-2026-01-03", "00004-2026-01-04", "00005-2026-01-05")) {
            Cli.offline("fit %s --out %s", SAMPLE, folder.resolve(run)).succeeded();
        }
        List<Path> files = List.of(
                mine("00001/data"),
                mine("00002-2026-01-02/report.html"),
                mine("00004-2026-01-04/notes.txt"),
                mine("00006-2026-01-06/data"));
        new Runs(folder).prune(1, List.of());
        assertThat(files).allMatch(Files::exists);
        assertThat(folder.resolve("00003-2026-01-03")).doesNotExist();
        assertThat(Disk.list(folder.resolve("00004-2026-01-04"))).hasSize(1);
        assertThat(folder.resolve("00005-2026-01-05/summary.json")).exists();
    }
}
