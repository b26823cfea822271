package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Names and arguments keep their bytes under the C locale, as in cron. The shell makes them, whatever this JVM's locale is. */
class LocaleIT {
    private static final String JOSE = "jos\u00e9";
    private static final List<Path> START_SCRIPT = List.of(Cli.ROOT.resolve("bin/colltune"));

    @TempDir
    Path folder;

    /** Runs a script with no locale. It has "$@" for colltune, and a name in two encodings, $utf8 and $latin1. */
    private Result inCron(List<?> colltune, String script) throws IOException {
        return Cli.exec(
                "env -C %s -u LANG -u LC_ALL -u LC_CTYPE %s %s sh -ec %s sh %s",
                folder,
                "JAVA_HOME=" + System.getProperty("java.home"),
                "sample=" + Cli.ROOT.resolve("samples/run"),
                "utf8=$(printf 'jos\\303\\251') latin1=$(printf 'jos\\351'); " + script,
                colltune);
    }

    @AfterEach
    void deleteWhatJavaMayNotBeAbleToName() throws IOException {
        Cli.exec("find %s -mindepth 1 -delete", folder).succeeded();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "LC_ALL=C", "LANG=xx_XX.UTF-8", "LANG=C.UTF-8 LC_TIME=xx_XX"})
    void aFitIsWrittenWhereItWasAskedFor(String locale) throws IOException {
        assertThat(inCron(
                                START_SCRIPT,
                                "mkdir $utf8; env -C $utf8 " + locale
                                        + " \"$@\" fit $sample --out f >/dev/null; ls; grep filename */f/mca-params.conf")
                        .succeeded()
                        .out()
                        .lines())
                .containsExactly(JOSE, "coll_tuned_dynamic_rules_filename=" + folder + "/" + JOSE + "/f/tuned.rules");
    }

    @ParameterizedTest
    @ValueSource(strings = {"unset", "POSIX"})
    void aUsersJobGetsItsOwnArgumentsValuesAndLocale(String locale) throws IOException {
        String job =
                "echo $1 ${LC_ALL-unset} ${COLLTUNE_USERS_LC_ALL-none} $MALLOC_ARENA_MAX; printf %s $RAW | od -An -tx1";
        String start = (locale.equals("unset") ? "" : "export LC_ALL=" + locale + "; ")
                + "export MALLOC_ARENA_MAX=4 RAW=$latin1; ";
        String profile = "profile --out p.json -- sh -c '" + job + "' sh $utf8";
        for (String script : List.of(
                "\"$@\" " + profile,
                "\"$@\" job --scheduler slurm --ntasks-per-node 1 -- " + profile + " >job.sh; sh job.sh")) {
            assertThat(inCron(START_SCRIPT, start + script).out().lines())
                    .containsExactly(JOSE + " " + locale + " none 4", " 6a 6f 73 e9");
        }
    }

    @Test
    void ranksFindAJarInAFolderWithAnAccent() throws IOException {
        inCron(
                        Cli.words("%s %s %s", Cli.jar().getFirst(), Cli.jar().getLast(), Mpi.V4.local()),
                        "mkdir $utf8; java=$1; cp \"$2\" $utf8/colltune.jar; shift 2;"
                                + " LC_ALL=C.UTF-8 \"$java\" -jar $utf8/colltune.jar explain --live --ranks 2 --size 8 -x LC_ALL=C \"$@\"")
                .succeeded();
    }

    @Test
    void bytesThatCannotBeKeptAreRefusedAndNothingIsWritten() throws IOException {
        inCron(Cli.jar(), "mkdir $utf8; cd $utf8; \"$@\" fit $sample --out f").failed(2, "LC_ALL=C.UTF-8");
        inCron(Cli.jar(), "\"$@\" profile --out p.json -- touch $utf8.txt").failed(2, "LC_ALL=C.UTF-8");
        inCron(START_SCRIPT, "\"$@\" fit $sample --out $latin1").failed(2, "not UTF-8");
        inCron(START_SCRIPT, "mkdir $latin1; cd $latin1; \"$@\" fit $sample --out f")
                .failed(2, "not UTF-8");
        assertThat(inCron(List.of(), "find . -mindepth 1 | wc -l").out().strip())
                .isEqualTo("2");
    }
}
