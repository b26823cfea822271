package colltune.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.rules.RulesFile;
import colltune.rules.Shell;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Candidates that hang, crash or are wrong, and a tuner that is stopped. */
class FaultsIT {
    @TempDir
    Path folder;

    private static long lines(Path file) throws IOException {
        return Files.exists(file) ? Files.readAllLines(file).size() : 0;
    }

    @Test
    @Tag("timing")
    void faultyCandidatesAreRecordedAndLeftOutAndTheRestGoesOn() throws IOException {
        Path run = folder.resolve("run");
        Result result = Cli.run(
                        "tune --ranks 2 --sizes 16:1K --timeout 15s --out %s %s %s",
                        run,
                        Mpi.V4.local(),
                        Mpi.faulty("recursivedoubling=slow,ring=hang,redscat_allgather=crash,basic_linear=wrong"))
                .succeeded();
        assertThat(result.out())
                .contains("ring, which hung", "rabenseifner, which crashed", "basic_linear, which gave a wrong result");
        assertThat(Files.readString(run.resolve("measurements.csv"))).contains(",hung,", ",crashed,", ",wrong,");
        assertThat(RulesFile.read(run.resolve("commutative/tuned.rules"), Mpi.V4.version())
                        .table()
                        .choices(Collective.ALLREDUCE))
                .containsOnly(Choice.of(2));
    }

    @Test
    @Tag("timing")
    void aHangDoesNotTakeTheWholeBudget() throws IOException {
        Result result = Cli.run(
                "tune --ranks 2 --sizes 16:1K --budget 60s --out %s %s %s",
                folder.resolve("run"), Mpi.V4.local(), Mpi.faulty("recursivedoubling=slow,ring=hang"));
        assertThat(result.succeeded().out()).contains("ring, which hung", "faster than Open MPI's default");
    }

    @Test
    void aWrongDefaultEndsTheRunWithExitCode1() throws IOException {
        Path run = folder.resolve("run");
        Cli.run(
                        "tune --ranks 2 --sizes 16:32 --out %s %s %s",
                        run, Mpi.V4.local(), Mpi.faulty("recursivedoubling=wrong"))
                .failed(1, "the default itself gave a wrong result");
        assertThat(run.resolve("tuned.rules")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"segv_once,true", "killed_once,false"})
    void oneCrashInALegalCallBarsAnAlgorithmButAKillDoesNot(String fault, boolean barred) throws IOException {
        Path once = Files.createFile(folder.resolve("once"));
        Result result = Cli.run(
                "tune --ranks 2 --sizes 16:16 --out %s %s %s -x %s",
                folder.resolve("run"), Mpi.V4.local(), Mpi.faulty("basic_linear=" + fault), "ONCE=" + once);
        assertThat(result.succeeded()
                        .out()
                        .contains("basic_linear, which crashed or returned an error in a legal call"))
                .as(result.out())
                .isEqualTo(barred);
        assertThat(once).doesNotExist();
    }

    @Test
    void aLaunchThatCannotStartShowsOpenMpisOwnWords() {
        Cli.run("tune --ranks 2 --oversubscribe --mca btl nonesuch --out %s %s", folder.resolve("run"), Mpi.V4.option())
                .failed(3, "nonesuch");
    }

    /** A tuner whose ranks are measuring, with its processes and the scratch folder of their launch. */
    private record Running(Process tuner, List<ProcessHandle> family, Path scratch) {
        void signal(String signal, boolean everyProcess) throws Exception {
            List<ProcessHandle> all =
                    Stream.concat(Stream.of(tuner.toHandle()), family.stream()).toList();
            Cli.exec(
                    "sh -c 'kill \"$@\"' sh %s %s",
                    "-" + signal,
                    everyProcess ? all.stream().map(ProcessHandle::pid).toList() : List.of(tuner.pid()));
            Cli.await(
                    "all have gone",
                    () -> all.stream()
                            .noneMatch(process -> process.isAlive()
                                    && process.info().command().isPresent()));
            tuner.waitFor();
        }
    }

    private Running start(Mpi mpi, Path run) throws Exception {
        Process tuner = Cli.start(
                "env --default-signal=INT,HUP %s tune --ranks 4 --sizes 4:16M --out %s %s",
                Cli.jar(), run, mpi.local());
        Cli.await("ranks are measuring", () -> lines(run.resolve("measurements.csv")) > 5);
        List<ProcessHandle> family = tuner.descendants().toList();
        List<ProcessHandle> ranks = family.stream()
                .filter(process -> process.info().command().orElse("").endsWith("/java"))
                .toList();
        assertThat(ranks).hasSize(4);
        String environment =
                Files.readString(Path.of("/proc/" + ranks.getFirst().pid() + "/environ"), ISO_8859_1);
        Path scratch = Path.of(environment.replaceFirst("(?s)(?:.*\0)?TMPDIR=([^\0]*).*", "$1"));
        assertThat(scratch).hasParent(Path.of("/dev/shm")).isNotEmptyDirectory();
        return new Running(tuner, family, scratch);
    }

    /** It runs alone because any other run would clear the scratch files that this one has left. */
    @ParameterizedTest
    @CsvSource({
        "V4,KILL,false",
        "V5,KILL,false",
        "V4,INT,false",
        "V5,TERM,false",
        "V4,TERM,true",
        "V5,HUP,true",
        "V4,INT,true"
    })
    @Tag("timing")
    @Tag("alone")
    void aStoppedTunerLeavesNoProcessAndNoScratchFile(Mpi mpi, String signal, boolean everyProcess) throws Exception {
        Path run = folder.resolve("run");
        Running running = start(mpi, run);
        running.signal(signal, everyProcess);
        assertThat(running.scratch()).doesNotExist();
        assertThat(Files.readString(run.resolve("measurements.csv"))).doesNotContain("crashed");
        assertThat(run.resolve("tuned.rules")).doesNotExist();
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void theNextRunClearsTheScratchOfOneWhoseEveryProcessWasKilled() throws Exception {
        Running killed = start(Mpi.V4, folder.resolve("killed"));
        killed.signal("KILL", true);
        Cli.run("tune --ranks 2 --sizes 4:8 --out %s %s", folder.resolve("next"), Mpi.V4.local())
                .succeeded();
        assertThat(killed.scratch()).doesNotExist();
    }

    @Test
    @Tag("timing")
    void resumeKeepsWhatWasMeasuredAndRefusesOtherSettings() throws Exception {
        Path run = folder.resolve("run");
        Path csv = run.resolve("measurements.csv");
        List<String> options =
                Cli.words("--ranks 2 --out %s %s %s", run, Mpi.V4.local(), Mpi.faulty("recursivedoubling=slow"));
        Process tuner = Cli.start("%s tune --sizes 16:2K %s", Cli.jar(), options);
        Cli.await(
                "it is verifying",
                () -> Files.exists(run.resolve("comparisons.csv"))
                        && Files.readString(run.resolve("comparisons.csv")).contains("\nverify,"));
        // Stopped, it cannot finish before the second tuner has started.
        Cli.exec("sh -c 'kill -STOP $0' %s", tuner.pid()).succeeded();
        Cli.run("tune --sizes 16:2K --resume %s", options).failed(2, "another colltune");
        tuner.destroyForcibly().waitFor();
        String measured = Files.readString(csv);
        Files.writeString(csv, "allreduce,2,64,ri", StandardOpenOption.APPEND);

        Cli.run("tune --sizes 16:2K %s", options).failed(2, "--resume");
        Cli.run("tune --sizes 16:4K --resume %s", options).failed(2, "sizes was '16 B to 2 KiB of int'");
        Cli.run("tune --sizes 16:2K --ranks 2 --resume --out %s %s", run, Mpi.V5.local())
                .failed(2, "version was '4.1");
        Cli.run("tune --sizes 16:2K --resume %s", options).succeeded();
        assertThat(Files.readString(csv)).isEqualTo(measured);
        Cli.run("tune --sizes 16:2K --resume %s", options).failed(2, "finished run");
    }

    @Test
    void aFullDiskLosesNothing() throws IOException {
        Cli.needRoot();
        Path disk = Files.createDirectory(folder.resolve("disk"));
        String tune = Shell.join(Cli.words(
                "%s tune --resume --ranks 2 --sizes 4:1M --out %s %s", Cli.jar(), disk.resolve("run"), Mpi.V4.local()));
        String script = "mount -t tmpfs -o size=24k none $0; " + tune
                + "; echo first $?; cp $0/run/measurements.csv $1; mount -o remount,size=8m $0; " + tune
                + " && cp $0/run/measurements.csv $2";
        Result result = Cli.exec(
                        "unshare --mount sh -c %s %s %s %s",
                        script, disk, folder.resolve("before"), folder.resolve("after"))
                .succeeded();
        assertThat(result.out()).contains("first 3");
        assertThat(result.err()).contains("No space left", "resuming after").doesNotContain("\tat ");
        String before = Files.readString(folder.resolve("before"));
        assertThat(Files.readString(folder.resolve("after"))).startsWith(before.substring(0, before.lastIndexOf('\n')));
    }
}
