package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The ways in which users get colltune, and the manual's offline examples. */
class InstallIT {
    @TempDir
    Path folder;

    /** A PATH with the system's programs but no Java, and for an archive no Maven either. */
    private Path pathWithout(String programs) throws IOException {
        Path bin = Files.createDirectory(folder.resolve("bin"));
        for (Path program : Disk.list(Path.of("/usr/bin"))) {
            if (!program.getFileName().toString().matches(programs)) {
                Files.createSymbolicLink(bin.resolve(program.getFileName()), program);
            }
        }
        return bin;
    }

    /** JUnit would warn of each of the links. */
    @AfterEach
    void removeThePath() throws IOException {
        Cli.exec("rm -rf %s", folder.resolve("bin")).succeeded();
    }

    /** Runs a script in a home with a blank in its path, as an ordinary user. */
    private Result asUser(Path path, String script, Object... values) throws IOException {
        Path home = Files.createDirectories(folder.resolve("my home"));
        boolean root = System.getProperty("user.name").equals("root");
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        if (root) {
            Cli.exec("chown -R nobody %s", home).succeeded();
        }
        return Cli.exec(
                "%s env -i -C %s %s %s LANG=C.UTF-8 sh -ec %s sh %s",
                root ? Cli.words("setpriv --reuid nobody --regid nogroup --clear-groups") : List.of(),
                home,
                "HOME=" + home,
                "PATH=" + path,
                "! command -v java; " + script,
                List.of(values));
    }

    @Test
    void aLibraryThatNeedsANewerGlibcFailsTheRelease() throws IOException {
        Path source =
                Files.writeString(folder.resolve("new.c"), "int gettid(void);\nint own(void) { return gettid(); }\n");
        Cli.exec("gcc -shared -fPIC %s -o %s", source, folder.resolve("new.so")).succeeded();
        Path check = Cli.ROOT.resolve("bin/check-glibc");
        Cli.exec("%s 2.30 %s", check, folder).succeeded();
        Result older = Cli.exec("%s 2.28 %s", check, folder);
        assertThat(older.code()).isEqualTo(1);
        assertThat(older.err()).contains("new.so needs glibc 2.30 for gettid");
    }

    @Test
    void theArchiveTunesWithNoJavaInstalledIn1GbOfAddressSpace() throws IOException {
        Cli.needProgram("asciidoctor");
        String archive = Cli.exec("%s %s", Cli.ROOT.resolve("bin/release"), folder)
                .succeeded()
                .out()
                .strip();
        Result result = asUser(
                pathWithout("java.*|mvn"),
                "tar xzf \"$1\"; shift; ulimit -v 1000000; colltune-*/bin/colltune tune --ranks 2 --sizes 4:64 --out 'first run' \"$@\";"
                        + " LC_ALL=C colltune-*/bin/colltune fit colltune-*/samples/run --out $(printf 'jos\\303\\251'); rm -r jos*; cat colltune-*/share/man/man1/colltune-tune.1;"
                        + " bash -c '. colltune-*/share/bash-completion/completions/colltune; complete -p colltune'",
                archive,
                "--oversubscribe",
                "--mca",
                "btl",
                "self,vader");
        assertThat(result.succeeded().out())
                .contains(
                        "allreduce, 2 ranks",
                        "NOT VERIFIED",
                        "jos\u00e9/env.sh",
                        "\\-\\-budget",
                        "complete -o default -F _complete_colltune");
        assertThat(folder.resolve("my home/first run/report.html")).isNotEmptyFile();
    }

    @Test
    void aCloneFromALocalUrlBuildsItselfAndTunes() throws IOException {
        Cli.needProgram("git");
        Assumptions.assumeTrue(Files.exists(Cli.ROOT.resolve(".git")), "needs a git checkout");
        Path home = Files.createDirectories(folder.resolve("my home"));
        Cli.exec("git clone --quiet %s %s", Cli.ROOT.toUri(), home.resolve("colltune"))
                .succeeded();
        // The user builds from a copy of the artifacts and the JDK that this build used, so nothing is downloaded.
        Cli.exec(
                        "cp -r %s %s",
                        Path.of(System.getProperty(
                                "localRepository", System.getProperty("user.home") + "/.m2/repository")),
                        home.resolve("repository"))
                .succeeded();
        Cli.exec("cp -rL %s %s", System.getProperty("java.home"), home.resolve("jdk"))
                .succeeded();
        Result result = asUser(
                pathWithout("java.*"),
                "echo '--offline -Dmaven.repo.local=repository' >colltune/.mvn/maven.config;"
                        + " JAVA_HOME=$HOME/jdk MAVEN_OPTS=-XX:TieredStopAtLevel=1 colltune/bin/colltune tune --ranks 2 --sizes 4:64 --oversubscribe --mca btl self,vader --out run");
        assertThat(result.succeeded().err()).contains("building");
        assertThat(home.resolve("run/summary.json")).exists();
    }

    /** An offline example is a shell block whose first line is "# Needs no MPI". */
    @Test
    void theManualsOfflineExamplesRunAndGiveTheSameOutputInGerman() throws IOException {
        List<String> examples = new ArrayList<>();
        for (Path page : Stream.concat(
                        Stream.of(Cli.ROOT.resolve("README.md")), Disk.list(Cli.ROOT.resolve("docs")).stream())
                .filter(file -> file.toString().endsWith(".md"))
                .toList()) {
            Pattern.compile("```sh\n(# Needs no MPI.*?)```", Pattern.DOTALL)
                    .matcher(Files.readString(page))
                    .results()
                    .forEach(block -> examples.add(block.group(1)));
        }
        assertThat(examples).hasSizeGreaterThan(3);
        Path bin = pathWithout("mpi.*|ompi.*|orte.*");
        Path work = folder.resolve("work");
        List<String> outputs = new ArrayList<>();
        for (String locale : List.of("-Duser.language=en -Duser.country=US", "-Duser.language=de -Duser.country=DE")) {
            Disk.delete(work);
            Disk.write(
                    work.resolve("bin"),
                    Map.of(
                            "colltune",
                            "#!/bin/sh\nexec " + Shell.join(Cli.jar()).replace(" -jar", " " + locale + " -jar")
                                    + " \"$@\"\n"));
            Cli.exec(
                            "sh -c 'chmod +x \"$0/bin/colltune\"; cp -r \"$1\" \"$0\"' %s %s",
                            work, Cli.ROOT.resolve("samples"))
                    .succeeded();
            outputs.add(Cli.exec(
                            "env -C %s %s sh -ec %s",
                            work,
                            "PATH=" + work.resolve("bin") + ":" + bin,
                            String.join("", examples) + "cat refitted/measurements.csv report.html")
                    .succeeded()
                    .out());
        }
        assertThat(outputs.getLast()).isEqualTo(outputs.getFirst()).containsPattern("\\d\\.\\d\\dx");
    }

    @Test
    void theSampleJobsAndConfigurationAreAccepted() throws IOException {
        assertThat(Cli.offline("job --scheduler slurm -- nightly --config %s", Cli.ROOT.resolve("samples/site.toml"))
                        .succeeded()
                        .out())
                .contains("#SBATCH --nodes=4");
    }
}
