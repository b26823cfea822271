package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What check understands of people's scripts, and that it names the rest. */
class ScriptReadingTest {
    private static final Path CASES = Cli.ROOT.resolve("tuner/src/test/cases");
    private static final String ON = "coll_tuned_use_dynamic_rules";
    private static final String FORCED = "coll_tuned_allreduce_algorithm";

    @TempDir
    Path folder;

    /** A ¶ ends a line, ON is tuned's switch, and FORCED is the variable of Allreduce. */
    private Result check(String script, String options) throws IOException {
        String text = script.replace("¶", "\n").replace("FORCED", FORCED).replaceAll("(?<![A-Z])ON\\b", ON) + "\n";
        return Cli.offline("check %s " + options, Files.writeString(folder.resolve("job.sh"), text));
    }

    @Test
    void aNameWithAnUnknownVariableIsNotJudged() throws IOException {
        assertThat(check("#!/bin/sh¶mpirun --mca ON 1 --mca coll_tuned_${c}_algorithm 3 ./a", "--target 4.1.4")
                        .succeeded()
                        .out())
                .contains("line 2: coll_tuned_${c}_algorithm=", "it depends on a shell variable");
    }

    @Test
    void aParameterFileFromWindowsGetsItsFinding() throws IOException {
        Result result =
                Cli.offline("check %s --target 4.1.4", Files.writeString(folder.resolve("a.conf"), ON + " = 1\r\n"));
        assertThat(result.out()).contains("a.conf:1: error:", "carriage return");
        assertThat(result.code()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            csh-job.csh           ~ 4.1.6 ~ 1 ~ :4: error: allreduce ring silently corrupts
            launch-in-function.sh ~ 4.1.6 ~ 1 ~ :6: error: allreduce ring silently corrupts
            captured-launch.sh    ~ 4.1.6 ~ 1 ~ no effect without coll_tuned_use_dynamic_rules
            computed-count.sh     ~ 4.1.6 ~ 0 ~ 0 errors, 0 warnings
            site-module.lua       ~ 4.1.6 ~ 0 ~ 0 errors, 0 warnings
            site-module.lua       ~ 5.0.3 ~ 0 ~ line 3: coll_tuned_allreduce_algorithm=6: allreduce is forced to rabenseifner (6); on several hosts under 5.0.3, han takes the call instead
            unknown-option.sh     ~ 4.1.6 ~ 1 ~ has no option --mca-coll_tuned_use_dynamic_rules, and stops
            gatherv.conf          ~ 4.1.6 ~ 0 ~ offers no choice of algorithm for gatherv
            fifth-number.rules    ~ 5.0.3 ~ 1 ~ a fifth number, the request limit. That needs the header rule-file-version-2, which Open MPI 5.0.3 does not read
            """)
    void theSampleFilesGetTheirFinding(String name, String target, int code, String says) {
        Result result = Cli.offline("check %s --target %s", CASES.resolve(name), target);
        assertThat(result.out()).contains(says).doesNotContain("unread");
        assertThat(result.code()).isEqualTo(code);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#!/bin/tcsh¶set alg = 4¶set opts = ( --mca ON 1 )¶if ( $?X ) setenv OMPI_MCA_FORCED $alg¶mpirun $opts ./a >& log",
                "#%Module1.0¶proc ModulesHelp { } { puts stderr \"It's MPI\" }¶setenv OMPI_MCA_ON {1}¶setenv OMPI_MCA_FORCED 4",
                "-- setenv(\"OMPI_MCA_coll\", \"x\")¶pushenv('OMPI_MCA_ON', '1')¶setenv(\"OMPI_MCA_FORCED\", 4) -- it's ring",
                "function run {¶  local alg=$1; shift¶  mpirun --mca ON 1 --mca FORCED $alg ./a¶}¶run 4 x",
                "run() { mpirun -np 4 \"$@\" ./a; }¶run --mca ON 1 --mca FORCED 4",
                "opts=(¶  --mca ON 1  # it's on¶)¶opts+=(--mca FORCED 4)¶mpirun \"${opts[@]}\" ./a",
                "t=`mpirun --mca ON 1 --mca FORCED 4 ./a 2>&1`",
                "echo \"took $(mpirun -np $(nproc) --mca ON 1 --mca FORCED 4 ./a)\"",
                "mpirun -np $(( 2 * (N + 1) )) -H $(cat hosts | tr '\\n' ,) --mca ON 1 --mca FORCED 4 ./a",
                "cmd=\"mpirun --mca ON 1 --mca FORCED 4 ./a\"¶eval \"$cmd\"",
                "sbatch --wrap=\"mpirun --mca ON 1 --mca FORCED 4 ./a\"",
                "sbatch <<EOF¶export OMPI_MCA_ON=1 OMPI_MCA_FORCED=4¶srun ./a¶EOF",
                "set -a¶OMPI_MCA_ON=1¶declare -x OMPI_MCA_FORCED=4¶if ! time srun ./a; then exit; fi",
                "run() { n=$1; shift; mpirun -np $n \"$@\"; }¶run 4 --mca ON 1 --mca FORCED 4 ./a",
                "A=4¶f() { local A=99; }¶f¶X=(-x 'Y=a -b')¶R='-p 22'¶mpirun \"${X[@]}\" -x \"Z=$R\" --wd \"$R\" --mca ON 1 --mca FORCED $A ./a",
                "--[[¶setenv(\"OMPI_MCA_coll\", \"x\")¶]]¶setenv(\"OMPI_MCA_ON\", \"1\")¶setenv(\"OMPI_MCA_FORCED\", \"4\")",
                "a=(-np \"$(nproc)\" --mca ON 1)¶b=(--mca FORCED 4)¶mpirun \"${a[@]}\" ${b[@]+\"${b[@]}\"} --bind-to none ./a",
                "$MPIRUN -np 4 --mca ON 1 --mca FORCED 4 ./a",
                "case $x in¶  a) export OMPI_MCA_ON=1 OMPI_MCA_FORCED=4 ;;¶esac¶ibrun ./a"
            })
    void aForcedRingIsFound(String script) throws IOException {
        JsonNode result = check(script, "--target 4.1.6 --json").json();
        assertThat(result.get("findings").findValuesAsText("message"))
                .singleElement()
                .asString()
                .startsWith("allreduce ring");
        assertThat(result.get("settings").findValuesAsText("name")).containsExactlyInAnyOrder(ON, FORCED);
        assertThat(result.get("settings").findValuesAsText("value")).containsExactlyInAnyOrder("1", "4");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo 'FORCED = 4' >> ~/.openmpi/mca-params.conf",
                "OMPI_MCA_FORCED=4 ./run-all.sh",
                "mpirun -np 4 singularity exec image env OMPI_MCA_FORCED=4 ./a",
                "#SBATCH --export=ALL,OMPI_MCA_FORCED=4",
                "os.environ[\"OMPI_MCA_FORCED\"] = \"4\"",
                "if a; then export OMPI_MCA_btl=tcp,self; else export OMPI_MCA_btl=self,vader; fi",
                "export SINGULARITYENV_OMPI_MCA_FORCED=99",
                "mpirun --mca mca_base_env_list OMPI_MCA_FORCED=99 ./a",
                "export OPTIONS='--mca FORCED 4'",
                "export OMPI_MCA_btl=tcp,self¶export OMPI_MCA_btl=self,vader",
                "(export OMPI_MCA_FORCED=4; ./run-all.sh)"
            })
    void whatReachesNoLaunchIsUnread(String line) throws IOException {
        Result result =
                check("#!/bin/sh¶" + line + "¶mpirun ./b", "--target 4.1.6").succeeded();
        assertThat(result.out()).contains("job.sh:2: warning: unread", "Not checked: 1 unread line");
    }

    @Test
    void aSwitchThatMayBeSetOutOfSightIsNoError() throws IOException {
        for (String script : List.of(
                "cat >p.conf <<END¶ON=1¶END¶mpirun --tune p.conf --mca FORCED 3 ./a",
                ". ./site.sh¶mpirun --mca FORCED 3 ./a",
                "mpirun $FLAGS --map-by node --mca FORCED 3 ./a")) {
            assertThat(check(script, "--target 4.1.6").succeeded().out())
                    .contains("which no line that was understood sets");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            -ppn 2            ~ 5.0.3 ~ Intel MPI and MPICH has it
            --map-by=node     ~ 4.1.6 ~ Put a blank in place of the =
            --map-by=node     ~ 5.0.3 ~ 0 errors
            --oversub         ~ 5.0.3 ~ 0 errors
            --oversub         ~ 4.1.6 ~ has no option --oversub
            --bind-to-socket  ~ 5.0.3 ~ has no option --bind-to-socket
            --display map     ~ 4.1.6 ~ has no option --display
            --mca btl openib,self ~ 5.0.3 ~ which Open MPI 5 no longer has
            --mca btl ^openib ~ 5.0.3 ~ 0 errors
            """)
    void anOptionIsJudgedByTheTargetsMpirun(String option, String target, String says) throws IOException {
        assertThat(check("mpirun -np 2 " + option + " ./a", "--target " + target)
                        .out())
                .contains(says);
    }

    @Test
    void aValueThatDependsOnABranchIsNotJudged() throws IOException {
        assertThat(check("if a; then A=4; else A=3; fi¶mpirun --mca ON 1 --mca FORCED $A ./a", "--target 4.1.6")
                        .out())
                .contains("Not checked: 1 setting of unknown value");
    }

    @Test
    void aValueThatCouldBeAPasswordIsNotShown() throws IOException {
        assertThat(check("mpirun --mca token made-up ./a", "--target 4.1.6 --json")
                        .out())
                .contains("token")
                .doesNotContain("made-up");
    }

    @Test
    void otherFilesOfTheSameKindsNameTheirCause() throws IOException {
        assertThat(check("mpirun --mca coll_tuned_scatterv_algorithm 1 ./a", "--target 5.0.3")
                        .out())
                .contains("no choice of algorithm for scatterv");
        Path rules = Files.writeString(folder.resolve("a.rules"), "1\n3\n1\n1\n2\n0 4 0 0 16\n1024 2 0 0 0\n");
        assertThat(Cli.offline("check %s --target 5.0.10", rules).out())
                .contains("rule-file-version-2 at the start of the file");
    }

    @Test
    void aScriptThatCallsItselfWithoutEndIsRefusedOrRead() throws IOException {
        check("f() { f; f; f; }¶f", "--target 4.1.6").failed(2, "over the limit");
        check("x=" + "$(".repeat(30) + "a" + ")".repeat(30) + "¶echo \"never closed", "--target 4.1.6")
                .succeeded();
    }
}
