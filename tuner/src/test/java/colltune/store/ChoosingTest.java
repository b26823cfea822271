package colltune.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import colltune.Mapping;
import colltune.algorithms.Version;
import colltune.probe.Host;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Hardware;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.Script;
import colltune.rules.SetIndex;
import colltune.rules.Shell;
import colltune.testing.Cli;
import colltune.testing.HandMade;
import colltune.testing.Modules;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The scripts and modules that choose a job's set, run for real against pretend installations. */
class ChoosingTest {
    private static final String RULES = "OMPI_MCA_coll_tuned_dynamic_rules_filename";
    private static final String SWITCH = "OMPI_MCA_coll_tuned_use_dynamic_rules";
    private static final String WATCHED = "OMPI_MCA_mca_base_envar_file_prefix";
    private static final String SOURCE = ". \"$0/env.sh\"; ";
    private static final String STEP =
            "SLURM_JOB_ID=7 SLURM_STEP_NUM_TASKS=4 SLURM_STEP_NUM_NODES=2 SLURM_STEP_TASKS_PER_NODE='2(x2)' ";
    private static final String ONE_TASK_A_HOST =
            "SLURM_JOB_ID=7 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_NUM_NODES=2 SLURM_STEP_TASKS_PER_NODE='1(x2)' ";
    private static final String BATCH = "SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=2 SLURM_TASKS_PER_NODE='2(x2)' ";

    /** Does with the output of a prolog what Slurm does. */
    private static final String PROLOG = """
            out=$("$0/task-prolog.sh") || exit
            while read -r verb rest; do [ -z "$verb" ] || $verb "$rest"; done <<END
            $out
            END
            """;

    /** The start of a batch script. */
    private static final String SBATCH = "export " + BATCH + "\n" + PROLOG;

    /** The start of a task of a step. */
    private static final String TASK = "export " + STEP + "\n" + PROLOG;

    @TempDir
    Path folder;

    private Path run = Path.of("");

    @BeforeEach
    void writeARun() throws IOException {
        folder = folder.toRealPath();
        for (String release : List.of("5.0.11", "5.0.10", "4.1.4", "4.1.0")) {
            Disk.write(
                    folder.resolve(release),
                    Map.of(
                            "bin/ompi_info",
                            "#!/bin/sh\necho Open MPI v" + release + "\necho\n",
                            "bin/mpirun",
                            "#!/bin/bash -p\n[ $1 = --version ] || exec /usr/bin/env -0\n"));
        }
        // A pretend srun, whose one task runs the prolog of the folder in $1.
        Disk.write(
                folder.resolve("slurm"),
                Map.of("srun", "#!/bin/sh\nexec /bin/sh -c " + Shell.quote(TASK + "/usr/bin/env -0") + " \"$1\"\n"));
        run = write(
                "it's \"a\" $(touch x) `run` [*] {\\ ]=] @CHOOSER@", origin(Hardware.UNKNOWN, false), HandMade.LAYOUTS);
    }

    private Offers.Origin origin(Hardware hardware, boolean scheduled) {
        return new Offers.Origin("5.0.11", folder + "/5.0.11/bin/ompi_info", hardware, scheduled);
    }

    private Path write(String name, Offers.Origin origin, Map<String, Audience> audiences) throws IOException {
        Path path = folder.resolve(name);
        Disk.write(path, HandMade.offers(origin, audiences).files(path, Optional.empty()));
        return path;
    }

    /** Writes a release, makes it current, and returns its real folder. */
    private Path release(String site, String id, Hardware hardware) throws IOException {
        Path path = folder.resolve(site).resolve("releases").resolve(id);
        Disk.write(
                path,
                HandMade.offers(origin(hardware, true), HandMade.LAYOUTS)
                        .files(path, Optional.of(folder.resolve(site).resolve("partitions"))));
        Files.deleteIfExists(folder.resolve(site).resolve("current"));
        Files.createSymbolicLink(folder.resolve(site).resolve("current"), path);
        return path;
    }

    /** The MCA variables, colltune's record of those that it set, and what was printed. */
    private record Job(Map<String, String> variables, String err) {
        Optional<Path> set() {
            return Optional.ofNullable(variables.get(RULES))
                    .map(file -> Path.of(file).getParent());
        }
    }

    private Job job(String shell, Path scripts, String variables, String code) throws IOException {
        Result result = Cli.exec(
                        "env -i %s %s %s %s -c %s %s",
                        path("5.0.11/bin"),
                        "HOME=" + folder,
                        Shell.split(variables),
                        shell,
                        code + "\n/usr/bin/env -0",
                        scripts)
                .succeeded();
        Map<String, String> found = new HashMap<>();
        for (String entry : result.out().split("\0", -1)) {
            if (entry.matches("(?s)(OMPI_MCA|COLLTUNE_(SET|NAMES|OURS|WAS)).*")) {
                found.put(entry.substring(0, entry.indexOf('=')), entry.substring(entry.indexOf('=') + 1));
            }
        }
        return new Job(found, result.err());
    }

    /** A PATH that begins with this folder, and on which the pretend srun hides a real one. */
    private String path(String first) {
        return "PATH=" + folder.resolve(first) + ":" + folder.resolve("slurm") + ":/usr/bin:/bin";
    }

    /** A PATH without any Open MPI. */
    private String noMpi() {
        return "PATH=" + folder.resolve("slurm");
    }

    private Job source(Path scripts, String variables) throws IOException {
        return job("/bin/sh", scripts, variables, SOURCE);
    }

    /** A task of srun, after what the shell that calls srun has done. */
    private Job step(Path scripts, String variables, String before) throws IOException {
        return job("/bin/sh", scripts, variables, before + "exec srun \"$0\"");
    }

    /** What mpirun gets, at the end of a batch script under the task prolog. */
    private Job mpirun(Path scripts, String variables, String script) throws IOException {
        return job("/bin/sh", scripts, variables, SBATCH + script + "exec mpirun ./program");
    }

    @Test
    void aCandidateThatTheUserLoadedBeforeSubmittingSurvivesThePrologUntilItIsDropped() throws IOException {
        Path candidate = release("site", "00002", Hardware.UNKNOWN);
        Path current = release("site", "00001", Hardware.UNKNOWN);
        Path link = Files.createSymbolicLink(folder.resolve("site/candidate"), candidate);
        String load = ". " + link + "/env.sh\n";
        String submit = SBATCH + "exec mpirun ./program";
        assertThat(job("/bin/sh", current, "", load + submit).set()).contains(candidate.resolve("ppn-2"));
        assertThat(job("/bin/sh", current, "", load + "rm " + link + "\n" + submit)
                        .set())
                .contains(current.resolve("ppn-2"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1  | 1            | ppn-2
            1  | 3            | ppn-10
            1  | 64           | ''
            4  | 1(x4)        | ppn-1
            4  | 2(x3),1      | ppn-2
            2  | 1,2          | ppn-2
            2  | 9,10         | ppn-10
            3  | 10(x3)       | ''
            3  | 3(x3)        | ''
            5  | 2(x5)        |
            2  | 11(x2)       |
            2  | $(touch x),2 |
            """)
    void theLayoutChoosesTheSet(int hosts, String tasks, String name) throws IOException {
        Optional<Path> expected = Optional.ofNullable(name).map(run::resolve);
        String slurm = "SLURM_JOB_NUM_NODES=" + hosts + " SLURM_TASKS_PER_NODE=" + Shell.quote(tasks);
        for (String shell : List.of("dash", "bash")) {
            assertThat(job(shell, run, slurm, "set -eu; " + SOURCE).set()).isEqualTo(expected);
            String prolog = PROLOG.replace("$(", "$(/bin/" + shell + " ");
            assertThat(job("sh", run, slurm, prolog + "exec mpirun ./program").set())
                    .isEqualTo(expected);
            String step = slurm.replace("SLURM_JOB", "SLURM_STEP").replace("SLURM_TASKS", "SLURM_STEP_TASKS");
            Job task = job(
                    "sh",
                    run,
                    "SLURM_JOB_NUM_NODES=99 SLURM_TASKS_PER_NODE=99",
                    prolog + "export SLURM_STEP_NUM_TASKS=99 " + step + "\n" + prolog);
            assertThat(task.err).isEmpty();
            assertThat(task.set()).isEqualTo(expected);
        }
    }

    /** The top-level set was measured in several layouts, and stays. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            BLOCK  | SLURM_DISTRIBUTION=block:cyclic              | ppn-2
            BLOCK  | SLURM_DISTRIBUTION=cyclic                    | ''
            BLOCK  | PRTE_MCA_rmaps_default_mapping_policy=node   | ''
            BLOCK  | OMPI_MCA_rmaps_base_mapping_policy=NODE:PE=2 | ''
            BLOCK  | OMPI_MCA_rmaps_base_mapping_policy=ppr:2:node | ppn-2
            CYCLIC | SLURM_DISTRIBUTION=cyclic                    | ppn-2
            CYCLIC | SLURM_DISTRIBUTION=block                     | ''
            """)
    void aJobThatAsksForAnotherMappingGetsNoSetForOneLayout(Mapping measured, String asked, String name)
            throws IOException {
        Path mapped = write(
                "mapped",
                new Offers.Origin(
                        "5.0.11", folder + "/5.0.11/bin/ompi_info", Hardware.UNKNOWN, false, Optional.of(measured)),
                HandMade.LAYOUTS);
        assertThat(source(mapped, BATCH + asked).set()).hasValue(mapped.resolve(name));
        assertThat(Json.read(mapped.resolve(SetIndex.FILE), SetIndex.class)
                        .origin()
                        .mapping())
                .hasValue(measured);
    }

    @Test
    void theMappingOfAStepAndOfAnMpirunLineCountsToo() throws IOException {
        assertThat(step(run, "SLURM_DISTRIBUTION=cyclic", SBATCH).set()).hasValue(run);
        assertThat(job("sh", run, "", SBATCH + "exec mpirun --map-by node ./program")
                        .set())
                .hasValue(run);
        assertThat(job("sh", run, "SLURM_DISTRIBUTION=cyclic", SBATCH + "exec mpirun --map-by core ./program")
                        .set())
                .hasValue(run.resolve("ppn-2"));
    }

    @Test
    void pbsAndTheUsersVariablesGiveTheLayoutToo() throws IOException {
        String pbs = "PBS_NODEFILE=" + Files.writeString(folder.resolve("nodes"), "a\r\nb\r\n\r\na\nc");
        assertThat(source(run, pbs).set()).hasValue(run.resolve("ppn-2"));
        assertThat(source(run, pbs + " COLLTUNE_PPN=1").set()).hasValue(run.resolve("ppn-1"));
        assertThat(source(run, "COLLTUNE_HOSTS=2 COLLTUNE_PPN=10").set()).hasValue(run.resolve("ppn-10"));
        for (String bad : List.of("COLLTUNE_HOSTS=two COLLTUNE_PPN=2", "COLLTUNE_HOSTS=2", "PBS_NODEFILE=/nowhere")) {
            Job job = source(run, bad);
            assertThat(job.variables).isEmpty();
            assertThat(job.err).hasLineCount(1).contains("layout of this job is not known");
        }
        assertThat(source(run, BATCH + "SLURM_HET_SIZE=2")).isEqualTo(new Job(Map.of(), ""));
    }

    @Test
    void withNoAllocationAFolderOffersItsOwnSetUnlessThisIsALoginNode() throws IOException {
        for (String name : List.of("", "commutative", "ppn-2")) {
            assertThat(source(run.resolve(name), "").set()).hasValue(run.resolve(name));
        }
        assertThat(source(run.resolve("ppn-1"), BATCH).variables).isEmpty();
        Path desk = write("desk", origin(Hardware.UNKNOWN, false), Map.of("", HandMade.ONE_HOST));
        Path node = write("node", origin(Hardware.UNKNOWN, true), Map.of("", HandMade.ONE_HOST));
        assertThat(source(desk, "").set()).hasValue(desk);
        assertThat(source(desk, BATCH).variables).isEmpty();
        assertThat(source(node, "")).isEqualTo(new Job(Map.of(), ""));
        Path unknown = write("unknown", origin(Hardware.UNKNOWN, false), Map.of("", Audience.NOBODY));
        assertThat(source(unknown, "").variables).isEmpty();
    }

    @Test
    void whileAnOptInSetAddsNothingItsJobsGetTheTopLevelSetOfTheirLayout() throws IOException {
        String twoEach = BATCH + "COLLTUNE_HOSTS=2 COLLTUNE_PPN=2";
        assertThat(source(run.resolve("commutative"), twoEach).set()).hasValue(run.resolve("commutative"));

        Offers offers = HandMade.offers(origin(Hardware.UNKNOWN, false), HandMade.LAYOUTS);
        offers.sets().put("commutative", offers.sets().get(""));
        Path same = folder.resolve("same");
        Disk.write(same, offers.files(same, Optional.empty()));
        assertThat(source(same.resolve("commutative"), twoEach).set()).hasValue(same.resolve("ppn-2"));
        assertThat(Cli.offline("export %s --format env", same.resolve("commutative"))
                        .succeeded()
                        .out())
                .isEqualTo(Files.readString(same.resolve("commutative/env.sh")));
    }

    @Test
    void onlyTheSameOpenMpiGetsRules() throws IOException {
        String other = path("5.0.10/bin") + " ";
        Job job = source(run, other);
        assertThat(job.variables).isEmpty();
        assertThat(job.err).hasLineCount(1).contains("Open MPI 5.0.11", "is 5.0.10", "COLLTUNE_MPI");
        assertThat(step(run, other, SBATCH)).isEqualTo(new Job(Map.of(), ""));
        assertThat(source(run, other + "COLLTUNE_MPI=" + folder + "/5.0.11").set())
                .hasValue(run);
        assertThat(source(run, "COLLTUNE_MPI=/nowhere").err).contains("/nowhere/bin/ompi_info is not working");
        Job none = source(run, "PATH=/nowhere");
        assertThat(none.variables).isEmpty();
        assertThat(none.err).hasLineCount(1).contains("no Open MPI is on PATH");

        Path fitted = write("fitted", new Offers.Origin("5.0.0", "", Hardware.UNKNOWN, false), HandMade.LAYOUTS);
        assertThat(source(fitted, other).set()).hasValue(fitted);
        assertThat(source(fitted, "COLLTUNE_MPI=" + folder + "/4.1.4").variables)
                .isEmpty();
    }

    @Test
    void aSetThatChangesNothingSetsNothingAndPrintsNothing() throws IOException {
        Path empty = folder.resolve("empty");
        Offers.Offer nothing =
                new Offers.Offer(new Deployment(RuleTable.EMPTY, Version.parse("5.0.11")), Audience.EVERYBODY);
        Disk.write(
                empty,
                new Offers(origin(Hardware.UNKNOWN, false), new TreeMap<>(Map.of("", nothing)))
                        .files(empty, Optional.of(folder.resolve("partitions"))));
        String earlier = ". " + Shell.quote(run + "/env.sh") + "; ";
        for (String then : List.of("", "export COLLTUNE_MPI=" + folder + "/4.1.4; ", "export COLLTUNE_HOSTS=2; ")) {
            assertThat(job("sh", empty, "", earlier + then + SOURCE)).isEqualTo(new Job(Map.of(), ""));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"dash", "bash"})
    void aSecondLoadTakesBackTheFirstAndOnlyThat(String shell) throws IOException {
        String theirs = "/their \"$own\"\n`rules`\\";
        String before = RULES + "=" + Shell.quote(theirs) + " " + WATCHED + "=/a";
        String load = SOURCE + "export COLLTUNE_HOSTS=2 COLLTUNE_PPN=2; " + SOURCE + WATCHED + "=$" + WATCHED + ",/b; ";
        Job loaded = job(shell, run, before, load);
        assertThat(loaded.variables)
                .containsEntry(RULES, run + "/ppn-2/tuned.rules")
                .containsEntry(WATCHED, "/a," + run + "/ppn-2/mca-params.conf,/b");
        Map<String, String> restored = Map.of(RULES, theirs, WATCHED, "/a,/b");
        assertThat(Offers.withoutOurs(loaded.variables)).isEqualTo(restored);
        for (String change : List.of("COLLTUNE=off", "COLLTUNE_HOSTS=9", "COLLTUNE_MPI=" + folder + "/4.1.4")) {
            assertThat(job(shell, run, before, load + change + "; " + SOURCE).variables)
                    .isEqualTo(restored);
        }

        String changed = SOURCE + RULES + "=/later; ";
        assertThat(job(shell, run, "", changed + "COLLTUNE=off; " + SOURCE).variables)
                .isEqualTo(Offers.withoutOurs(job(shell, run, "", changed).variables))
                .isEqualTo(Map.of(RULES, "/later", SWITCH, "1"));
    }

    @Test
    void thePrologChoosesAgainButGivesWayToTheUser() throws IOException {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(run.resolve("task-prolog.sh"))))
                .isEqualTo("rwxr-xr-x");
        for (String batch : List.of("", SBATCH)) {
            assertThat(step(run, "", SOURCE + batch).set()).hasValue(run.resolve("ppn-2"));
            assertThat(step(run, "", ". \"$0/commutative/env.sh\"; " + batch).set())
                    .hasValue(run.resolve("commutative"));
            assertThat(step(run, "", ". \"$0/ppn-1/env.sh\"; " + batch).variables)
                    .isEmpty();
            assertThat(step(run, "", SOURCE + batch + "export COLLTUNE=off; ").variables)
                    .isEmpty();
            assertThat(step(run, "COLLTUNE=keep", SOURCE + batch).set()).hasValue(run);
            assertThat(step(run, "", SOURCE + RULES + "=/mine; " + batch).variables)
                    .isEqualTo(Map.of(RULES, "/mine", SWITCH, "1"));
            assertThat(step(run, "", SOURCE + batch + "export " + RULES + "=/mine; ").variables)
                    .containsEntry(RULES, "/mine")
                    .doesNotContainKey(WATCHED);
            // Whoever loads a script asks for its rules, also in place of the site's own.
            assertThat(step(run, RULES + "=/sites", SOURCE + batch).set()).hasValue(run.resolve("ppn-2"));
        }
        for (String own : List.of(RULES, SWITCH, "OMPI_MCA_coll_tuned_bcast_algorithm")) {
            assertThat(step(run, own + "=0", SBATCH).variables).isEqualTo(Map.of(own, "0"));
            assertThat(mpirun(run, "", "export " + own + "=0; ").variables).isEqualTo(Map.of(own, "0"));
        }
        for (String own : List.of("--tune mine.conf", "--mca coll_tuned_bcast_algorithm 1", "-x " + RULES + "=/mine")) {
            assertThat(job("sh", run, "", SBATCH + "exec mpirun " + own + " ./program").variables)
                    .isEmpty();
        }
    }

    @Test
    void aBatchScriptGetsRulesOnlyForWhatItStartsInTheEnd() throws IOException {
        Job nothing = new Job(Map.of(), "");
        String other = "PATH=" + folder + "/5.0.10/bin:$PATH; ";
        String tuned = "PATH=" + folder + "/5.0.11/bin:$PATH; ";
        assertThat(job("sh", run, "", SBATCH)).isEqualTo(nothing);
        assertThat(mpirun(run, "", "").set()).hasValue(run.resolve("ppn-2"));
        for (String change : List.of(other, "export COLLTUNE=off; ")) {
            assertThat(mpirun(run, "", change)).isEqualTo(nothing);
            assertThat(step(run, "", SBATCH + change)).isEqualTo(nothing);
            assertThat(job("sh", run, "", SOURCE + SBATCH + change + "exec mpirun ./program")
                            .set())
                    .isEmpty();
        }
        assertThat(job("sh", run, "", SBATCH + "exec " + folder + "/5.0.10/bin/mpirun ./program"))
                .isEqualTo(nothing);
        assertThat(step(run, noMpi(), SBATCH)).isEqualTo(nothing);
        assertThat(step(run, noMpi(), SBATCH + tuned).set()).hasValue(run.resolve("ppn-2"));
        assertThat(step(run, noMpi(), SBATCH + SOURCE + tuned).set()).hasValue(run.resolve("ppn-2"));
        assertThat(step(run, "", SOURCE + SBATCH + "COLLTUNE=off; " + SOURCE + "unset COLLTUNE; ")
                        .set())
                .hasValue(run.resolve("ppn-2"));
        String link = "ln -s \"$(command -v mpirun)\" " + folder + "/start; exec " + folder + "/start ./program";
        assertThat(job("sh", run, "", SBATCH + link)).isEqualTo(mpirun(run, "", ""));
    }

    @Test
    void theWrapperOfMpirunChangesNothingElse() throws IOException {
        String before = "PATH=" + folder + "/5.0.11/bin:/usr/bin";
        String code = SBATCH + "exec env 'odd.name=a b' 'BASH_FUNC_f%%=() { :; }' name=mine mpirun ./program";
        assertThat(Cli.exec("env -i %s sh -c %s %s", before, code, run)
                        .succeeded()
                        .out()
                        .split("\0", -1))
                .contains(
                        "PATH=" + run + "/wrappers/slurm:" + before.substring("PATH=".length()),
                        "odd.name=a b",
                        "BASH_FUNC_f%%=() { :; }",
                        "name=mine",
                        "COLLTUNE_SET=" + run + "/ppn-2");
        assertThat(Offers.withoutOurs(Map.of(
                        "PATH", "/w/mpi:/w/slurm:/bin", "COLLTUNE_WRAPPERS", "/w", "COLLTUNE_OFFER_12", "release=")))
                .isEqualTo(Map.of("PATH", "/bin"));
    }

    @Test
    void aStepThatMayBeTheDaemonsOfMpirunIsLeftAlone() throws IOException {
        String step = "export " + ONE_TASK_A_HOST + "\n" + PROLOG;
        assertThat(job("sh", run, "", SBATCH + step).variables).isEmpty();
        assertThat(job("sh", run, "SLURM_MPI_TYPE=none", SOURCE + step).set()).hasValue(run);
        assertThat(job("sh", run, "SLURM_MPI_TYPE=pmix", SBATCH + step).set()).hasValue(run.resolve("ppn-1"));

        // The mpirun of 4.1.0 leaves its daemons with the site's MpiDefault.
        Path early = write("early", new Offers.Origin("4.1.4", "", Hardware.UNKNOWN, false), HandMade.LAYOUTS);
        String pmix = "SLURM_MPI_TYPE=pmix COLLTUNE_MPI=" + folder;
        assertThat(job("sh", early, pmix + "/4.1.4", SBATCH + step).set()).hasValue(early.resolve("ppn-1"));
        assertThat(job("sh", early, pmix + "/4.1.0", SBATCH + step).variables).isEmpty();
    }

    @Test
    void theTasksOfAStepAgreeWhateverTheirHostsSee() throws IOException {
        Path first = release("site", "1", Hardware.UNKNOWN);
        Path second = release("site", "2", Hardware.UNKNOWN);
        // No process has chosen a release for this step, and its tasks may each find another one under current.
        assertThat(step(first, "", "").variables).isEmpty();
        assertThat(step(second, "", "").variables).isEmpty();
        String secondProlog = PROLOG.replace("$0", second.toString());
        assertThat(job("sh", first, "", SBATCH + "export " + STEP + "\n" + secondProlog)
                        .set())
                .hasValue(first.resolve("ppn-2"));

        // This task's host has other programs than the host of the batch script.
        Path local = Files.createDirectory(folder.resolve("local"));
        Path bin = folder.resolve("5.0.11/bin");
        String ahead = "PATH=" + local + ":$PATH; ";
        assertThat(job("sh", first, "", SBATCH + ahead + TASK).variables).isEmpty();
        assertThat(step(first, "", SBATCH + ahead).set()).hasValue(first.resolve("ppn-2"));
        assertThat(job("sh", first, "", ahead + SBATCH + "mv " + bin + "/* " + local + "; " + TASK)
                        .set())
                .hasValue(first.resolve("ppn-2"));
    }

    @Test
    void aTaskThatCannotReadItsRulesFailsInsteadOfHangingTheJob() throws IOException {
        String lost = SBATCH + "rm -f \"$0/ppn-2/tuned.rules\"; export " + STEP;
        Result task = Cli.exec(
                "env -i %s sh -c %s %s",
                "COLLTUNE_MPI=" + folder + "/5.0.11", lost + "SLURMD_NODENAME=n2; \"$0/task-prolog.sh\"", run);
        assertThat(task.code()).isEqualTo(1);
        assertThat(task.out()).startsWith("print colltune: n2 cannot read " + run + "/ppn-2/tuned.rules");

        // On a single host, all tasks know that the file is gone.
        Path other = write("other", origin(Hardware.UNKNOWN, false), HandMade.LAYOUTS);
        assertThat(job("sh", other, "", lost + "SLURM_STEP_NUM_NODES=1\n" + PROLOG))
                .isEqualTo(new Job(Map.of(), ""));
    }

    @Test
    void aScriptChangesNothingInADaemonsShellOrInARank() throws IOException {
        for (String daemon : List.of("orted -mca orte", "prted --prtemca prte")) {
            assertThat(job("bash", run, "", SOURCE + ": " + daemon + "_hnp_uri 1.0"))
                    .isEqualTo(new Job(Map.of(), ""));
        }
        for (String rank : List.of("OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0", STEP + "SLURM_PROCID=0")) {
            Job job = source(run, rank);
            assertThat(job.variables).isEmpty();
            assertThat(job.err).hasLineCount(1).contains("before mpirun or srun");
            assertThat(job("sh", run, "", SOURCE + "export COLLTUNE=off " + rank + "; " + SOURCE)
                            .set())
                    .hasValue(run);
        }
        // Every step that is started from an interactive one inherits this variable.
        assertThat(source(run, STEP + "SLURM_PTY_PORT=1").variables).isEmpty();
    }

    @Test
    void openMpi4GetsNoPathThatARemoteShellWouldExpand() throws IOException {
        Offers.Origin four = new Offers.Origin("4.1.4", folder + "/4.1.4/bin/ompi_info", Hardware.UNKNOWN, false);
        String mpi = "COLLTUNE_MPI=" + folder + "/4.1.4 ";
        for (String name : List.of("$(id)", "`id`", "a\"b", "a\\b")) {
            Path set = write(name, four, HandMade.LAYOUTS);
            Job job = source(set, mpi);
            assertThat(job.variables).isEmpty();
            assertThat(job.err).hasLineCount(1).contains("remote shell", set.toString());
            assertThat(source(set, mpi + "COLLTUNE_HOSTS=1 COLLTUNE_PPN=2").set())
                    .hasValue(set.resolve("ppn-2"));
            assertThat(step(set, mpi, SBATCH).set()).hasValue(set.resolve("ppn-2"));
        }
        Path plain = write("it's a set", four, HandMade.LAYOUTS);
        assertThat(source(plain, mpi).set()).hasValue(plain);
    }

    @Test
    void aBatchJobTakesTheCurrentReleaseUnlessItsUserChoseASubfolder() throws IOException {
        Path first = release("site", "1", Hardware.UNKNOWN);
        Path second = release("site", "2", Hardware.UNKNOWN);
        String login = ". " + first + "/env.sh; ";
        assertThat(step(second, "", login).set()).hasValue(first.resolve("ppn-2"));
        assertThat(step(second, "", login + SBATCH).set()).hasValue(second.resolve("ppn-2"));
        assertThat(step(second, "", ". " + first + "/commutative/env.sh; " + SBATCH)
                        .set())
                .hasValue(first.resolve("commutative"));
        String earlierJob = SBATCH.replace("$0", first.toString());
        assertThat(job("sh", second, "", earlierJob + SBATCH + "exec mpirun ./program")
                        .set())
                .hasValue(second.resolve("ppn-2"));
    }

    @Test
    void aJobGetsTheSiteOfItsPartition() throws IOException {
        Path own = release("site", "1", new Hardware("cpu", "", ""));
        Path gpu = release("site/partitions/g p u", "1", new Hardware("gpu", "", ""));
        Path current = folder.resolve("site/current");
        assertThat(source(current, "").set()).hasValue(own);
        assertThat(source(current, BATCH + "SLURM_JOB_PARTITION=cpu").set()).hasValue(own.resolve("ppn-2"));
        assertThat(source(current, BATCH + "PBS_QUEUE=gpu").set()).hasValue(gpu.resolve("ppn-2"));
        assertThat(step(current, "SLURM_JOB_PARTITION=gpu", SBATCH).set()).hasValue(gpu.resolve("ppn-2"));
        assertThat(step(current, "", SOURCE + "export SLURM_JOB_PARTITION=gpu; ")
                        .set())
                .hasValue(gpu.resolve("ppn-2"));
        assertThat(source(current, BATCH + "SLURM_JOB_PARTITION=big")).isEqualTo(new Job(Map.of(), ""));
        assertThat(source(current.resolve("commutative"), BATCH + "SLURM_JOB_PARTITION=gpu").variables)
                .isEmpty();
    }

    @Test
    void aReleaseNeedsItsProcessorButTheTasksOfAStepDoNotEachLook() throws IOException {
        Optional<String> processor = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst();
        assumeTrue(processor.isPresent(), "needs a processor with a name");
        Path own = release("site", "1", new Hardware("", "another", ""));
        String node = BATCH + "SLURMD_NODENAME=n1 ";
        assertThat(source(own, BATCH).set()).hasValue(own.resolve("ppn-2"));
        assertThat(source(own, node).variables).isEmpty();
        assertThat(step(own, BATCH, SOURCE + "export " + node + "; ").set()).hasValue(own.resolve("ppn-2"));
        assertThat(step(own, node, PROLOG).set()).isEmpty();
        Path unreleased = write("run", origin(new Hardware("", "another", ""), true), HandMade.LAYOUTS);
        assertThat(source(unreleased, node).set()).hasValue(unreleased.resolve("ppn-2"));

        Path here = release("site/partitions/here", "1", new Hardware("", processor.orElseThrow(), ""));
        assertThat(source(own, node).set()).hasValue(here.resolve("ppn-2"));
        assertThat(step(own, node, PROLOG).set()).hasValue(here.resolve("ppn-2"));
    }

    @Test
    void aJobGetsTheSiteOfItsNetwork() throws IOException {
        Path own = release("site", "1", new Hardware("all", "", Host.network()));
        release("site/partitions/all", "1", new Hardware("all", "", "another"));
        String node = BATCH + "SLURMD_NODENAME=n1 SLURM_JOB_PARTITION=all ";
        assertThat(source(own, node).set()).hasValue(own.resolve("ppn-2"));
        assertThat(step(own, node, PROLOG).set()).hasValue(own.resolve("ppn-2"));

        Path elsewhere = release("site", "2", new Hardware("all", "", "a third"));
        assertThat(source(elsewhere, node).variables).isEmpty();
        assertThat(step(elsewhere, node, PROLOG).set()).isEmpty();
    }

    @Test
    void aCopiedOrMovedFolderIsNoticedAndExportedForItsNewPlace() throws IOException {
        Path old = write("old", origin(Hardware.UNKNOWN, false), HandMade.LAYOUTS);
        Path copy = folder.resolve("copy");
        Cli.exec("cp -a %s %s", old, copy).succeeded();
        Cli.offline("check %s --target 5.0.11", Files.createSymbolicLink(folder.resolve("link"), old))
                .succeeded();
        for (Script script : Script.values()) {
            assertThat(Cli.offline("check %s --target 5.0.11", old.resolve(script.file()))
                            .succeeded()
                            .out())
                    .contains("0 errors")
                    .doesNotContain("copied or moved");
            assertThat(Cli.offline("check %s --target 5.0.11", copy.resolve(script.file()))
                            .out())
                    .contains("copied or moved");
        }
        Cli.offline("check %s --target 5.0.11", Files.copy(old.resolve("env.sh"), folder.resolve("alone.sh")))
                .failed(2, "Give the folder");
        Result check = Cli.offline("check %s --target 5.0.11", copy);
        assertThat(check.out()).contains("copied or moved", "still name " + old);
        assertThat(check.code()).isEqualTo(1);

        Disk.delete(old);
        Job moved = source(copy, "");
        assertThat(moved.variables).isEmpty();
        assertThat(moved.err).hasLineCount(1).contains("cannot read " + old);
        assertThat(step(copy, "", SBATCH).variables).isEmpty();
        assertThat(source(exported(copy, ""), BATCH).set()).hasValue(copy.resolve("ppn-2"));
    }

    private Path exported(Path input, String options) throws IOException {
        Path scripts = folder.resolve("exported");
        Disk.write(
                scripts,
                Map.of(
                        "env.sh",
                        Cli.offline("export %s --format env " + options, input)
                                .succeeded()
                                .out()));
        return scripts;
    }

    @Test
    void exportPrintsTheScriptsThatAFolderHolds() throws IOException {
        Path release = release("site", "1", new Hardware("cpu", "a \"processor\"", ""));
        for (Path set :
                List.of(run, run.resolve("ppn-2"), folder.resolve("site/current"), release.resolve("commutative"))) {
            for (Script script : Script.values()) {
                assertThat(Cli.offline("export %s --format %s", set, script == Script.SHELL ? "env" : script)
                                .succeeded()
                                .out())
                        .isEqualTo(Files.readString(set.resolve(script.file())));
            }
        }
        String four = "COLLTUNE_HOSTS=1 COLLTUNE_PPN=2 COLLTUNE_MPI=" + folder + "/4.1.4";
        assertThat(source(exported(run, "--target 4.1"), four).set()).hasValue(run);
        assertThat(source(exported(run.resolve("tuned.rules"), ""), four).set()).hasValue(run);
    }

    @Test
    void format1IsExportedForTheJobsThatItWasMeasuredFor() throws IOException {
        Path stored = Cli.ROOT.resolve("tuner/src/test/format-1").toRealPath();
        String four = "COLLTUNE_MPI=" + folder + "/4.1.4";
        Path scripts = exported(stored.resolve("run"), "");
        assertThat(source(scripts, "COLLTUNE_HOSTS=1 COLLTUNE_PPN=6 " + four).set())
                .hasValue(stored.resolve("run"));
        assertThat(source(scripts, BATCH + four).variables).isEmpty();
        assertThat(source(scripts, "COLLTUNE_MPI=" + folder + "/4.1.0").variables)
                .isEmpty();
        Path release = stored.resolve("site/releases/00002");
        assertThat(source(exported(release, ""), BATCH + four).set()).hasValue(release);
        assertThat(source(exported(stored.resolve("site/releases/00001"), ""), ""))
                .isEqualTo(new Job(Map.of(), ""));
    }

    @ParameterizedTest
    @EnumSource
    void aModuleFollowsOpenMpiAndLeavesNothing(Modules modules) throws IOException {
        Path tree = folder.resolve("modules");
        String init = modules.install(run, tree);
        for (String release : List.of("5.0.11", "4.1.4")) {
            String bin = folder.resolve(release) + "/bin";
            Disk.write(
                    tree,
                    modules == Modules.LMOD
                            ? Map.of(
                                    "openmpi/" + release + ".lua",
                                    "prepend_path('PATH', '" + bin + "')\ndepends_on()\n")
                            : Map.of("openmpi/" + release, "#%Module\nprepend-path PATH " + bin + "\n"));
        }
        String before =
                "PATH=" + folder + "/5.0.10/bin:/usr/bin:/bin " + RULES + "=/theirs " + WATCHED + "=/a " + BATCH;
        Map<String, String> theirs = Map.of(RULES, "/theirs", WATCHED, "/a");
        String four = "module load openmpi/5.0.11; module load colltune; ";
        String swapped = four + "module swap openmpi/5.0.11 openmpi/4.1.4; ";
        for (String commands : List.of(
                four,
                four + "module " + (modules == Modules.LMOD ? "load colltune" : "reload"),
                swapped + "module swap openmpi/4.1.4 openmpi/5.0.11",
                "module load colltune openmpi/5.0.11",
                "module load colltune; module load openmpi/5.0.11")) {
            Job job = job("bash", run, before, init + commands);
            assertThat(job.set()).as("%s: %s", commands, job.err).hasValue(run.resolve("ppn-2"));
            assertThat(Offers.withoutOurs(job.variables)).as(commands).isEqualTo(theirs);
        }
        for (String commands : List.of(
                swapped,
                "module load colltune",
                four + "module unload colltune",
                four + "module unload openmpi",
                four + "module purge")) {
            Job job = job("bash", run, before, init + commands);
            assertThat(job.variables).as("%s: %s", commands, job.err).isEqualTo(theirs);
        }
        assertThat(job(
                                "bash",
                                run,
                                before,
                                init + four + "export " + ONE_TASK_A_HOST + "SLURM_MPI_TYPE=pmix\n" + PROLOG)
                        .set())
                .hasValue(run.resolve("ppn-1"));
        // A batch script loads Open MPI, whether or not the login shell has done so.
        for (String login : List.of("module load colltune; ", four)) {
            Job job = job("bash", run, before, init + login + SBATCH + "module load openmpi/5.0.11; exec mpirun ./a");
            assertThat(job.set()).as("%s: %s", login, job.err).hasValue(run.resolve("ppn-2"));
        }
        Disk.write(tree, Map.of("other", "#%Module\n"));
        assertThat(job("bash", run, before, init + four + RULES + "=/later; module load other").variables)
                .containsEntry(RULES, "/later");
        assertThat(job("bash", run, before, init + swapped).err).contains("they are for Open MPI 5.0.11");
        assertThat(job("bash", run, before, init + "module load colltune; echo \"[$LOADEDMODULES]\" >&2").err)
                .contains("[colltune]");
    }

    @Test
    void lmodNeedsNoHelpFromOpenMpisModuleWithinOneCommandOrAfterAnUnload() throws IOException {
        Path tree = folder.resolve("modules");
        String load = Modules.LMOD.install(run, tree) + "module load colltune openmpi; ";
        Disk.write(tree, Map.of("openmpi", "#%Module\nprepend-path PATH " + folder + "/5.0.11/bin\n"));
        String before = "PATH=" + folder + "/5.0.10/bin:/usr/bin:/bin";
        assertThat(job("bash", run, before, load).set()).hasValue(run);
        assertThat(job("bash", run, before, load + "module unload openmpi").variables)
                .isEmpty();
    }

    @Test
    void theSummarySaysWhichJobsTheTuneLineIsFor() throws IOException {
        Path times = Files.writeString(
                folder.resolve("times.csv"),
                "collective,ranks,ppn,bytes,algorithm,usec\n"
                        + "allreduce,4,2,64,default,20\nallreduce,4,2,64,basic_linear,10\n".repeat(5));
        Path out = folder.resolve("fitted");
        assertThat(Cli.offline("fit %s --target 4.1.4 --out %s", times, out)
                        .succeeded()
                        .out())
                .contains(
                        "before mpirun or srun:\n  . " + out + "/env.sh",
                        "only in jobs on 2 hosts with 2 ranks each:\n  mpirun --tune " + out);
        RunFolder.delete(out);
        assertThat(out).doesNotExist();
    }

    @Test
    void anAudienceIsPutIntoWords() {
        assertThat(HandMade.ONE_HOST.describe()).isEqualTo("jobs on one host");
        assertThat(new Audience(0, 2, 1, 1).describe()).isEqualTo("jobs on 2 hosts with 1 rank each");
        assertThat(new Audience(8, 4, 2, 8).describe())
                .isEqualTo("jobs on one host with up to 8 ranks, or on 2 to 4 hosts with 2 to 8 ranks each");
    }
}
