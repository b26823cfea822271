package colltune.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import colltune.algorithms.Version;
import colltune.probe.Host;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Hardware;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.Script;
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
    private static final String STEP = "SLURM_JOB_ID=7 SLURM_STEP_NUM_NODES=2 SLURM_STEP_TASKS_PER_NODE='2(x2)' ";
    private static final String BATCH = "SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=2 SLURM_TASKS_PER_NODE='2(x2)' ";

    /** Does with the output of a prolog what Slurm does. */
    private static final String PROLOG = """
            out=$("$0/task-prolog.sh") || exit
            while read -r verb rest; do [ -z "$verb" ] || $verb "$rest"; done <<END
            $out
            END
            """;

    @TempDir
    Path folder;

    private Path run = Path.of("");

    @BeforeEach
    void writeARun() throws IOException {
        folder = folder.toRealPath();
        for (String release : List.of("4.1.4", "4.1.6", "5.0.11")) {
            Disk.write(
                    folder.resolve(release),
                    Map.of("bin/ompi_info", "#!/bin/sh\necho Open MPI v" + release + "\necho\n"));
        }
        run = write(
                "it's \"a\" $(touch x) `run` [*] {\\ ]=] @CHOOSER@", origin(Hardware.UNKNOWN, false), HandMade.LAYOUTS);
    }

    private Offers.Origin origin(Hardware hardware, boolean scheduled) {
        return new Offers.Origin("4.1.4", folder + "/4.1.4/bin/ompi_info", hardware, scheduled);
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
                        .files(
                                path,
                                Optional.of(folder.resolve("site/partitions")).filter(_ -> site.equals("site"))));
        Files.deleteIfExists(folder.resolve(site).resolve("current"));
        Files.createSymbolicLink(folder.resolve(site).resolve("current"), path);
        return path;
    }

    /** The variables that begin with OMPI_ or COLLTUNE_ and that scripts may set, and what was printed. */
    private record Job(Map<String, String> variables, String err) {
        Optional<Path> set() {
            return Optional.ofNullable(variables.get(RULES))
                    .map(file -> Path.of(file).getParent());
        }
    }

    private Job job(String shell, Path scripts, String variables, String code) throws IOException {
        Result result = Cli.exec(
                        "env -i %s %s %s %s -c %s %s",
                        "PATH=" + folder + "/4.1.4/bin:/usr/bin:/bin",
                        "HOME=" + folder,
                        Shell.split(variables),
                        shell,
                        code + "\n/usr/bin/env -0",
                        scripts)
                .succeeded();
        Map<String, String> found = new HashMap<>();
        for (String entry : result.out().split("\0", -1)) {
            if (entry.matches("(?s)(OMPI_|COLLTUNE_(?!HOSTS|PPN|MPI)).*")) {
                found.put(entry.substring(0, entry.indexOf('=')), entry.substring(entry.indexOf('=') + 1));
            }
        }
        return new Job(found, result.err());
    }

    private Job source(Path scripts, String variables) throws IOException {
        return job("/bin/sh", scripts, variables, SOURCE);
    }

    private Job prolog(Path scripts, String variables, String before) throws IOException {
        return job("/bin/sh", scripts, variables, before + "export " + STEP + "\n" + PROLOG);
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
            Result prolog = Cli.exec(
                    "env -i %s %s %s %s %s",
                    "COLLTUNE_MPI=" + folder.resolve("4.1.4"),
                    Shell.split("SLURM_JOB_NUM_NODES=99 SLURM_TASKS_PER_NODE=99"),
                    Shell.split(slurm.replace("SLURM_JOB", "SLURM_STEP").replace("SLURM_TASKS", "SLURM_STEP_TASKS")),
                    shell,
                    run.resolve("task-prolog.sh"));
            assertThat(prolog.succeeded().err()).isEmpty();
            assertThat(prolog.out().lines().filter(line -> line.startsWith("export " + RULES)))
                    .containsExactlyElementsOf(
                            expected.map(set -> "export " + RULES + "=" + set + "/tuned.rules").stream()
                                    .toList());
        }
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
    }

    @Test
    void onlyTheSameOpenMpiGetsRules() throws IOException {
        String other = "PATH=" + folder + "/4.1.6/bin ";
        Job job = source(run, other);
        assertThat(job.variables).isEmpty();
        assertThat(job.err).hasLineCount(1).contains("Open MPI 4.1.4", "is 4.1.6", "COLLTUNE_MPI");
        assertThat(prolog(run, other, "")).isEqualTo(new Job(Map.of(), ""));
        assertThat(source(run, other + "COLLTUNE_MPI=" + folder + "/4.1.4").set())
                .hasValue(run);
        assertThat(source(run, "COLLTUNE_MPI=/nowhere").err).contains("/nowhere/bin/ompi_info is not working");
        assertThat(source(run, "PATH=/nowhere").set()).hasValue(run);

        Path fitted = write("fitted", new Offers.Origin("4.1.0", "", Hardware.UNKNOWN, false), HandMade.LAYOUTS);
        assertThat(source(fitted, other).set()).hasValue(fitted);
        assertThat(source(fitted, "COLLTUNE_MPI=" + folder + "/5.0.11").variables)
                .isEmpty();
    }

    @Test
    void aSetThatChangesNothingSetsNothingAndPrintsNothing() throws IOException {
        Path empty = folder.resolve("empty");
        Offers.Offer nothing =
                new Offers.Offer(new Deployment(RuleTable.EMPTY, Version.parse("4.1.4")), Audience.EVERYBODY);
        Disk.write(
                empty,
                new Offers(origin(Hardware.UNKNOWN, false), new TreeMap<>(Map.of("", nothing)))
                        .files(empty, Optional.of(folder.resolve("partitions"))));
        String earlier = ". " + Shell.quote(run + "/env.sh") + "; ";
        for (String then : List.of("", "export COLLTUNE_MPI=" + folder + "/5.0.11; ", "export COLLTUNE_HOSTS=2; ")) {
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
        for (String change : List.of("COLLTUNE=off", "COLLTUNE_HOSTS=9", "COLLTUNE_MPI=" + folder + "/5.0.11")) {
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
        assertThat(prolog(run, "", SOURCE).set()).hasValue(run.resolve("ppn-2"));
        assertThat(prolog(run, "", ". \"$0/commutative/env.sh\"; ").set()).hasValue(run.resolve("commutative"));
        assertThat(prolog(run, "", ". \"$0/ppn-1/env.sh\"; ").variables).isEmpty();
        assertThat(prolog(run, "", SOURCE + "export COLLTUNE=off; ").variables).isEmpty();
        assertThat(prolog(run, "COLLTUNE=keep", SOURCE).set()).hasValue(run);
        assertThat(prolog(run, "SLURM_NTASKS_PER_NODE=1 SLURM_CPU_BIND_TYPE=none", SOURCE)
                        .set())
                .hasValue(run);
        assertThat(prolog(run, "", SOURCE + RULES + "=/mine; ").variables)
                .isEqualTo(Map.of(RULES, "/mine", SWITCH, "1"));
        for (String own : List.of(RULES, SWITCH, "OMPI_MCA_coll_tuned_bcast_algorithm")) {
            assertThat(prolog(run, own + "=0", "").variables).isEqualTo(Map.of(own, "0"));
        }
    }

    @Test
    void aBatchJobTakesTheCurrentReleaseAndItsStepsKeepIt() throws IOException {
        Path first = release("site", "1", Hardware.UNKNOWN);
        Path second = release("site", "2", Hardware.UNKNOWN);
        String login = ". " + first + "/env.sh; ";
        assertThat(prolog(second, "", login).set()).hasValue(first.resolve("ppn-2"));
        assertThat(job("sh", second, "", login + "export " + BATCH + "\n" + PROLOG)
                        .set())
                .hasValue(second.resolve("ppn-2"));
        assertThat(job("sh", second, "", ". " + first + "/commutative/env.sh; export " + BATCH + "\n" + PROLOG)
                        .set())
                .hasValue(first.resolve("commutative"));

        // No set fits this job as a whole. It was submitted from a step, whose variables it has inherited.
        Job batch = job("sh", first, STEP + BATCH + "SLURM_JOB_NUM_NODES=9 SLURM_NNODES=9", PROLOG);
        assertThat(batch.set()).isEmpty();
        assertThat(Offers.withoutOurs(batch.variables)).isEmpty();
        assertThat(prolog(second, "COLLTUNE_PIN=" + batch.variables.get("COLLTUNE_PIN"), "")
                        .set())
                .hasValue(first.resolve("ppn-2"));
        assertThat(prolog(second, "COLLTUNE_PIN=6:" + first, "").set()).hasValue(second.resolve("ppn-2"));
    }

    @Test
    void aJobGetsTheSiteOfItsPartition() throws IOException {
        Path own = release("site", "1", new Hardware("cpu", "", ""));
        Path gpu = release("site/partitions/g p u", "1", new Hardware("gpu", "", ""));
        Path current = folder.resolve("site/current");
        assertThat(source(current, "").set()).hasValue(own);
        assertThat(source(current, BATCH + "SLURM_JOB_PARTITION=cpu").set()).hasValue(own.resolve("ppn-2"));
        assertThat(source(current, BATCH + "PBS_QUEUE=gpu").set()).hasValue(gpu.resolve("ppn-2"));
        assertThat(prolog(current, "SLURM_JOB_PARTITION=gpu", "").set()).hasValue(gpu.resolve("ppn-2"));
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
        assertThat(prolog(own, node, "").set()).hasValue(own.resolve("ppn-2"));
        assertThat(prolog(own, node, PROLOG).set()).isEmpty();
        Path unreleased = write("run", origin(new Hardware("", "another", ""), true), HandMade.LAYOUTS);
        assertThat(source(unreleased, node).set()).hasValue(unreleased.resolve("ppn-2"));

        Path here = release("site/partitions/here", "1", new Hardware("", processor.orElseThrow(), ""));
        assertThat(source(own, node).set()).hasValue(here.resolve("ppn-2"));
        assertThat(prolog(own, node, PROLOG).set()).hasValue(here.resolve("ppn-2"));
    }

    @Test
    void aJobGetsTheSiteOfItsNetwork() throws IOException {
        Path own = release("site", "1", new Hardware("all", "", Host.network()));
        release("site/partitions/all", "1", new Hardware("all", "", "another"));
        String node = BATCH + "SLURMD_NODENAME=n1 SLURM_JOB_PARTITION=all ";
        assertThat(source(own, node).set()).hasValue(own.resolve("ppn-2"));
        assertThat(prolog(own, node, PROLOG).set()).hasValue(own.resolve("ppn-2"));

        Path elsewhere = release("site", "2", new Hardware("all", "", "a third"));
        assertThat(source(elsewhere, node).variables).isEmpty();
        assertThat(prolog(elsewhere, node, PROLOG).set()).isEmpty();
    }

    @Test
    void aCopiedOrMovedFolderIsNoticedAndExportedForItsNewPlace() throws IOException {
        Path old = write("old", origin(Hardware.UNKNOWN, false), HandMade.LAYOUTS);
        Path copy = folder.resolve("copy");
        Cli.exec("cp -a %s %s", old, copy).succeeded();
        Cli.offline("check %s --target 4.1.4", Files.createSymbolicLink(folder.resolve("link"), old))
                .succeeded();
        for (Script script : Script.values()) {
            assertThat(Cli.offline("check %s --target 4.1.4", old.resolve(script.file()))
                            .succeeded()
                            .out())
                    .startsWith("0 errors, 0 warnings");
            assertThat(Cli.offline("check %s --target 4.1.4", copy.resolve(script.file()))
                            .out())
                    .contains("copied or moved");
        }
        Cli.offline("check %s --target 4.1.4", Files.copy(old.resolve("env.sh"), folder.resolve("alone.sh")))
                .failed(2, "Give the folder");
        Result check = Cli.offline("check %s --target 4.1.4", copy);
        assertThat(check.out()).contains("copied or moved", "still name " + old);
        assertThat(check.code()).isEqualTo(1);

        Disk.delete(old);
        Job moved = source(copy, "");
        assertThat(moved.variables).isEmpty();
        assertThat(moved.err).hasLineCount(1).contains("cannot read " + old);
        // The other hosts of this step may see the folder, so it does not choose otherwise than they do.
        assertThat(prolog(copy, "", "").set()).hasValue(old.resolve("ppn-2"));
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
        String five = "COLLTUNE_MPI=" + folder + "/5.0.11";
        assertThat(source(exported(run, "--target 5.0"), five).set()).hasValue(run);
        assertThat(source(exported(run.resolve("tuned.rules"), ""), BATCH + five)
                        .set())
                .hasValue(run);
    }

    @Test
    void format1IsExportedForTheJobsThatItWasMeasuredFor() throws IOException {
        Path stored = Cli.ROOT.resolve("tuner/src/test/format-1").toRealPath();
        Path scripts = exported(stored.resolve("run"), "");
        assertThat(source(scripts, "COLLTUNE_HOSTS=1 COLLTUNE_PPN=6").set()).hasValue(stored.resolve("run"));
        assertThat(source(scripts, BATCH).variables).isEmpty();
        assertThat(source(scripts, "COLLTUNE_MPI=" + folder + "/4.1.6").variables)
                .isEmpty();
        Path release = stored.resolve("site/releases/00002");
        assertThat(source(exported(release, ""), BATCH).set()).hasValue(release);
        assertThat(source(exported(stored.resolve("site/releases/00001"), ""), ""))
                .isEqualTo(new Job(Map.of(), ""));
    }

    @ParameterizedTest
    @EnumSource
    void aModuleFollowsOpenMpiAndLeavesNothing(Modules modules) throws IOException {
        Path tree = folder.resolve("modules");
        String init = modules.install(run, tree);
        for (String release : List.of("4.1.4", "5.0.11")) {
            String bin = folder.resolve(release) + "/bin";
            Disk.write(
                    tree,
                    modules == Modules.LMOD
                            ? Map.of(
                                    "openmpi/" + release + ".lua",
                                    "prepend_path('PATH', '" + bin + "')\ndepends_on()\n")
                            : Map.of("openmpi/" + release, "#%Module\nprepend-path PATH " + bin + "\n"));
        }
        String before = "PATH=" + folder + "/4.1.6/bin:/usr/bin:/bin " + RULES + "=/theirs " + WATCHED + "=/a " + BATCH;
        Map<String, String> theirs = Map.of(RULES, "/theirs", WATCHED, "/a");
        String four = "module load openmpi/4.1.4; module load colltune; ";
        String swapped = four + "module swap openmpi/4.1.4 openmpi/5.0.11; ";
        for (String commands : List.of(
                four,
                four + "module " + (modules == Modules.LMOD ? "load colltune" : "reload"),
                swapped + "module swap openmpi/5.0.11 openmpi/4.1.4",
                "module load colltune openmpi/4.1.4",
                "module load colltune; module load openmpi/4.1.4")) {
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
        Disk.write(tree, Map.of("other", "#%Module\n"));
        assertThat(job("bash", run, before, init + four + RULES + "=/later; module load other").variables)
                .containsEntry(RULES, "/later");
        assertThat(job("bash", run, before, init + swapped).err).contains("they are for Open MPI 4.1.4");
        assertThat(job("bash", run, before, init + "module load colltune; echo \"[$LOADEDMODULES]\" >&2").err)
                .contains("[colltune]");
    }

    @Test
    void lmodNeedsNoHelpFromOpenMpisModuleWithinOneCommandOrAfterAnUnload() throws IOException {
        Path tree = folder.resolve("modules");
        String load = Modules.LMOD.install(run, tree) + "module load colltune openmpi; ";
        Disk.write(tree, Map.of("openmpi", "#%Module\nprepend-path PATH " + folder + "/4.1.4/bin\n"));
        String before = "PATH=" + folder + "/4.1.6/bin:/usr/bin:/bin";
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
                        "fits the job):\n  . " + out + "/env.sh",
                        "only for jobs on 2 hosts with 2 ranks each:\n  mpirun --tune " + out);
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
