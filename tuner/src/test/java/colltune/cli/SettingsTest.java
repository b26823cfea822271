package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What one command finds in a job's settings, all find. DiagnoseIT has the doctor's turn. */
class SettingsTest {
    private static final String TABLE = "\n# OSU MPI Allreduce Latency Test v7.4\n# Size  Avg Latency(us)\n4  2.50\n";

    @TempDir
    Path folder;

    private Result check(String script) throws IOException {
        return Cli.offline("check %s --target 4.1.4", Files.writeString(folder.resolve("job.sh"), script));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            mpirun -np 8 --mca coll_tuned_allreduce_algorithm 3 APP ~ has no effect without coll_tuned_use_dynamic_rules
            export OMPI_MCA_coll_tuned_allreduce_algorithm=3|srun -n8 APP ~ has no effect without coll_tuned_use_dynamic_rules
            mpirun -np 8 \\| -x OMPI_MCA_coll_tunned_priority=3 \\| APP ~ The nearest is coll_tuned_priority
            mpirun -np 8 APP --mca coll ^han ~ coll ^han' comes after the program
            mpirun -np 4 APP : --mca coll ^han -np 4 APP ~ coll is set after a ':'
            OMPI_MCA_coll=tuned,basic mpirun -np 8 APP ~ leaves out libnbc
            mpirun -np 8 --mca coll ^han,^sm APP ~ has a ^ after its start
            mpirun -np 8 --mca coll tunde,basic,libnbc APP ~ names tunde, which is no component
            mpirun -np 8 --mca pml ob1 --mca btl vader APP ~ leaves out self
            mpirun -np 8 --mca btl tcp,self --mca btl self APP ~ btl is given twice
            M='--mca coll_tuned_use_dynamic_rules 1'|mpirun -np 8 $M --mca coll_tuned_allreduce_algorithm 3 --mca coll_basic_priority 90 APP ~ outranks tuned
            """)
    void checkExplainAndImportAgree(String lines, String finding) throws IOException {
        String script = lines.replace("APP", "./osu_allreduce").replace('|', '\n');
        assertThat(check(script).out()).contains(finding);
        assertThat(Cli.offline("explain --ranks 8 --size 8 --target 4.1.4 --command %s", script)
                        .succeeded()
                        .out())
                .contains(finding);
        assertThat(Cli.offline(
                                "import --ranks 8 --algorithm default %s",
                                Files.writeString(folder.resolve("job.log"), script + TABLE))
                        .succeeded()
                        .err())
                .contains(finding);
    }

    @Test
    void aSoundScriptHasNoFinding() throws IOException {
        Path tune = Files.writeString(folder.resolve("on.conf"), "coll_tuned_use_dynamic_rules=1\n");
        assertThat(check("""
                        #!/bin/bash
                        #SBATCH --nodes=2
                        # mpirun ./old --mca coll tuned
                        echo "don't: mpirun ./app --mca coll tuned"
                        mpirun --tune %s --cpu-list 0,1 --mca coll_tuned_allreduce_algorithm 3 ./app | tee log # --mca a b
                        OMPI_MCA_coll_tuned_use_dynamic_rules=1
                        export OMPI_MCA_coll_tuned_use_dynamic_rules
                        mpirun -x OMPI_MCA_coll=^han -np 2 ./app : -x OMPI_MCA_coll=^han -np 2 ./other
                        for alg in 1 3 6; do
                          mpirun $OPTIONS --mca coll_tuned_allreduce_algorithm $alg --mca coll ^han,hcoll $APP -m 4
                        done
                        """.formatted(tune)).out()).containsPattern("(?m)^0 errors, 0 warnings");
    }

    @Test
    void variablesThatNeverReachOpenMpiAreNamed() throws IOException {
        assertThat(check(
                                "#!/bin/sh\nOMPI_MCA_btl=self,tcp\nexport coll_tuned_priority=90\nmpirun -np 2 ./app --mca token made-up\n")
                        .out())
                .contains(
                        "job.sh:2: warning: OMPI_MCA_btl is not exported",
                        "job.sh:3: error: coll_tuned_priority sets nothing")
                .doesNotContain("made-up");
    }

    @Test
    void aWholeTableShowsRulesTheBuiltInChoiceAndFallbacks() throws IOException {
        Path rules = Files.writeString(folder.resolve("site.rules"), "1\n2\n1\n1\n2\n0 6 0 0\n1024 0 0 0\n");
        var table = Cli.offline("explain --json --ranks 8 --rules %s --target 4.1.4", rules)
                .json()
                .get("table");
        assertThat(table.findValuesAsText("from")).containsExactly("0", "32", "1024", "8192");
        assertThat(table.findValuesAsText("effective_algorithm"))
                .containsExactly("basic_linear", "rabenseifner", "recursive_doubling", "rabenseifner");
    }

    @ParameterizedTest
    @CsvSource({"bcast,adapt", "allreduce,tuned"})
    void aComponentTakesOnlyWhatItImplements(String collective, String component) throws IOException {
        assertThat(Cli.offline(
                                "explain --json --collective %s --ranks 8 --size 8 --mca coll_adapt_priority 90 --target 4.1.4",
                                collective)
                        .json()
                        .get("component")
                        .asText())
                .isEqualTo(component);
    }
}
