package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScratchTest {
    @TempDir
    Path folder;

    /** The name that a process which has gone would have chosen. */
    private static Path ofDeadProcess(Path path) throws Exception {
        Process gone = Cli.start("true");
        gone.waitFor();
        return path.resolveSibling(path.getFileName()
                .toString()
                .replace("-" + ProcessHandle.current().pid() + "-", "-" + gone.pid() + "-"));
    }

    @Test
    void onlyWhatADeadRunOfThisHostMadeIsCleared() throws Exception {
        Scratch scratch = new Scratch(folder);
        Path stale = Files.createDirectory(ofDeadProcess(scratch.newPath()));
        Path mine = Files.createDirectory(folder.resolve("colltune-12345"));
        Path notes = Files.createFile(mine.resolve("notes"));
        Files.createSymbolicLink(stale.resolve("link"), mine);
        String name = stale.getFileName().toString();
        List<Path> kept = List.of(
                notes,
                Files.createDirectory(scratch.newPath()),
                Files.createDirectory(folder.resolve(name + ".saved")),
                Files.createDirectory(folder.resolve(name.replaceFirst("-\\w+-", "-00000000-"))));
        scratch.clearStale();
        assertThat(stale).doesNotExist();
        assertThat(kept).allMatch(Files::exists);
    }

    @Test
    void anotherUsersFolderIsKept() throws Exception {
        Cli.needRoot();
        Scratch scratch = new Scratch(folder);
        Path theirs = Files.createDirectory(ofDeadProcess(scratch.newPath()));
        Cli.exec("chown nobody %s", theirs).succeeded();
        scratch.clearStale();
        assertThat(theirs).exists();
    }

    private ClassArchive archive() throws IOException {
        return new ClassArchive(folder, "java", List.of("colltune.jar"));
    }

    @Test
    void theCacheLosesDeadDraftsAndOldArchivesButNoOtherFile() throws Exception {
        Path live = Files.createFile(archive().draft().orElseThrow());
        Files.createFile(ofDeadProcess(live));
        Path notes = live.resolveSibling("notes");
        for (Path old : List.of(notes, live.resolveSibling("abc.jsa"))) {
            Files.setLastModifiedTime(Files.createFile(old), FileTime.fromMillis(1000));
        }
        archive();
        assertThat(live.getParent().toFile().listFiles()).containsExactlyInAnyOrder(live.toFile(), notes.toFile());
    }

    @Test
    void aSignalToEveryProcessOfALaunchLeavesNeitherScratchNorDraft() throws Exception {
        Path draft = folder.resolve("draft");
        // "kill 0" reaches the supervisor's own process group.
        List<String> launcher =
                List.of("sh", "-c", "touch \"$0\"; ls \"${0%/*}\"; sleep 0.2; kill -TERM 0", draft.toString());
        try (Job job = new Job(
                launcher,
                System.getenv(),
                Optional.of(folder.resolve("scratch")),
                Optional.of(draft),
                folder.resolve("input"),
                folder.resolve("hosts"))) {
            assertThat(job.next(30)).contains("draft");
            assertThat(job.next(30)).contains("input");
            assertThat(job.next(30)).contains("scratch");
            assertThat(job.next(30)).isEmpty();
        }
        assertThat(folder).isEmptyDirectory();
    }
}
