package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.site.Site;
import colltune.store.Event;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A night that fails on its options or its configuration reaches the history and the gauges. */
class RefusedNightTest {
    @TempDir
    Path folder;

    private int earlierEvents;

    private Path site() {
        return folder.resolve("site");
    }

    @BeforeEach
    void copyASite() throws IOException {
        Cli.exec("cp -a %s %s", Cli.ROOT.resolve("tuner/src/test/format-1/site"), site())
                .succeeded();
        earlierEvents = Site.read(site()).history().size();
        Files.writeString(folder.resolve("good.toml"), "site = '" + site() + "'\n");
        Files.writeString(folder.resolve("misspelt.toml"), "bugdet = '1h'\nsite = '" + site() + "'\n");
        Files.writeString(folder.resolve("broken.toml"), "budget = 1h\n");
    }

    private int run(String command) {
        return Cli.offline(
                        "%s",
                        Stream.of(command.split(" ", -1))
                                .map(word -> word.replace("@", folder + "/"))
                                .toList())
                .code();
    }

    private List<Event> newEvents() throws IOException {
        return Site.read(site()).history().stream().skip(earlierEvents).toList();
    }

    @ParameterizedTest
    @CsvSource({
        "--site @site --config @misspelt.toml, unknown key 'bugdet'",
        "--site=@site --config @moved.toml, no such file",
        "--site @site --config @broken.toml, not valid TOML",
        "--config=@misspelt.toml, unknown key 'bugdet'",
        "--config @good.toml --pasword hunter2, --pasword",
        "--keep many --site @site, --keep",
        "--site @site --keep 0, --keep must be 1 or more",
        "--site @site, mpi"
    })
    void isRecordedOnce(String arguments, String reason) throws IOException {
        assertThat(run("nightly " + arguments)).isNotZero();
        assertThat(newEvents()).extracting(Event::kind).containsExactly(Event.Kind.FAILED);
        assertThat(newEvents().getFirst().reason()).containsIgnoringCase(reason).doesNotContain("hunter2");
        assertThat(Files.readString(site().resolve("colltune.prom"))).containsPattern("last_run_success\\{.*} 0");
    }

    @Test
    void helpOtherCommandsAndUnknownSitesRecordNothing() throws IOException {
        assertThat(run("nightly --site @site --help")).isZero();
        assertThat(run("nightly --site @site --config @misspelt.toml --help")).isEqualTo(2);
        assertThat(run("history --site @site --jsno")).isEqualTo(2);
        assertThat(run("nightly --config @broken.toml")).isEqualTo(2);
        assertThat(run("nightly --site @new --config @misspelt.toml")).isEqualTo(2);
        assertThat(newEvents()).isEmpty();
        assertThat(folder.resolve("new")).doesNotExist();
    }
}
