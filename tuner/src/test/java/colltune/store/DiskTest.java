package colltune.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskTest {
    @TempDir
    Path project;

    @Test
    void newFoldersKeepTheSetgidBitSoThatTheirFilesGetTheProjectsGroup() throws IOException {
        Cli.needRoot();
        int group = 4242;
        Files.setAttribute(project, "unix:gid", group);
        Files.setAttribute(project, "unix:mode", 02770);
        Path release = project.resolve("releases/1");
        Disk.write(Disk.draft(release), Map.of("ppn-2/tuned.rules", "0\n"));
        Files.setAttribute(Disk.draft(release), "unix:mode", 02700);
        Disk.publish(Disk.draft(release), release);

        assertThat(Cli.exec("find %s -printf %s", project.resolve("releases"), "%f %m %G\n")
                        .out()
                        .lines())
                .containsExactly("releases 2755 4242", "1 2755 4242", "ppn-2 2755 4242", "tuned.rules 644 4242");
    }

    @Test
    void aLinkAtALocksNameIsRefused() throws IOException {
        Path link = Files.createSymbolicLink(project.resolve("lock"), project.resolve("other"));
        assertThatThrownBy(() -> LockFile.take(link)).hasMessageContaining("not a plain file");
        Files.createFile(project.resolve("other"));
        assertThatThrownBy(() -> LockFile.take(link)).hasMessageContaining("not a plain file");
    }
}
