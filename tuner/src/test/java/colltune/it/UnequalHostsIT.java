package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.store.Disk;
import colltune.testing.Cli;
import colltune.testing.HandMade;
import colltune.testing.Hosts;
import colltune.testing.Modules;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Hosts that would read different rules show up in a job's output and in the doctor's. */
class UnequalHostsIT {
    private static final String WATCHED = "OMPI_MCA_" + McaSet.WATCHED_FILES;

    @TempDir
    Path folder;

    private Path deploy(Mpi mpi, String name) throws IOException {
        Path set = folder.resolve(name);
        // Its rule is for 9 ranks. One that these jobs use would hang them, once a host lacks it.
        Deployment rules = new Deployment(
                RuleTable.EMPTY.with(Collective.ALLREDUCE, 9, 10, Steps.of(Choice.of(1))), mpi.version());
        Disk.write(
                set,
                new Offers(HandMade.origin(mpi), new TreeMap<>(Map.of("", new Offers.Offer(rules, Audience.EVERYBODY))))
                        .files(set, Optional.empty()));
        return set;
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aHostThatCannotSeeTheFolderSaysSoAndIsNamed(Mpi mpi) throws IOException {
        Path set = deploy(mpi, "set");
        String complaint = "Unable to locate the variable file \"" + set.resolve("mca-params.conf");
        try (Hosts hosts = Hosts.up(3, 1)) {
            List<String> sourced = Cli.words(
                    "env %s sh -c '. \"$0\" && exec \"$@\"' %s",
                    "COLLTUNE_MPI=" + mpi.installation().bin().getParent(), set.resolve("env.sh"));
            List<String> mpirun = Cli.words("%s -np 3 %s", mpi.mpirun(), hosts.mpirunOptions(mpi));
            List<Object> program = List.of(mpi.compile("stopwatch"), 4);
            List<String> doctor = Cli.words(
                    "doctor --map-by node %s",
                    McaSet.loading(set.resolve("tuned.rules")).arguments());
            assertThat(hosts.on("h1", "%s %s %s", sourced, mpirun, program)
                            .succeeded()
                            .err())
                    .doesNotContain("variable file");
            assertThat(hosts.colltune(mpi, "%s", doctor).out()).contains("all 3 have the same parameters and rules");

            hosts.on("h3", "mount -t tmpfs none %s", set).succeeded();
            assertThat(hosts.on("h1", "%s %s %s", sourced, mpirun, program).err())
                    .contains(complaint);
            assertThat(hosts.on("h1", "%s --tune %s %s", mpirun, set.resolve("mca-params.conf"), program)
                            .err())
                    .contains(complaint);
            Result result = hosts.colltune(mpi, "%s", doctor);
            assertThat(result.out())
                    .containsPattern("error: the hosts read different rules: .* on h1, h2; .*unreadable\\) on h3");
            assertThat(result.code()).isEqualTo(1);
        }
    }

    @Test
    void aHostsOwnParameterFileIsSeenUnderSrun() throws IOException {
        Path home = Files.createDirectory(folder.resolve(".openmpi"));
        Files.writeString(home.resolve("mca-params.conf"), "coll_tuned_priority=31\n");
        try (Hosts hosts = Hosts.slurm(2)) {
            hosts.on("h2", "mount -t tmpfs none %s", home).succeeded();
            assertThat(hosts.on(
                                    "h1",
                                    "env %s salloc -N 2 %s doctor --launcher srun %s",
                                    "HOME=" + folder,
                                    Cli.jar(),
                                    Mpi.V4.option())
                            .out())
                    .contains("coll_tuned_priority differs between the hosts: 31 on h1; unset on h2");
        }
    }

    @Test
    void scriptsAndModulesKeepTheUsersOwnFiles() throws IOException {
        Path lmod = Modules.LMOD.program();
        for (String name : List.of("it's $a set", "a,b")) {
            Path set = deploy(Mpi.V4, name);
            Files.writeString(
                    folder.resolve("lua.lua"),
                    Cli.offline("export %s --format lmod", set).out());
            Files.writeString(
                    folder.resolve("tcl"),
                    Cli.offline("export %s --format tcl", set).out());
            for (String load : List.of(
                    ". \"$0\"; . \"$0\"",
                    "eval \"$(" + lmod + " bash load lua)\"",
                    "eval \"$(" + lmod + " bash load tcl)\"")) {
                Result loaded = Cli.exec(
                        "env %s=/mine %s COLLTUNE_HOSTS=1 COLLTUNE_PPN=2 LMOD_IGNORE_CACHE=1 bash -c %s %s",
                        WATCHED, "MODULEPATH=" + folder, load + "; printenv " + WATCHED, set.resolve("env.sh"));
                assertThat(loaded.out().strip())
                        .as("%s: %s", load, loaded.err())
                        .isEqualTo(name.contains(",") ? "/mine" : "/mine," + set.resolve("mca-params.conf"));
            }
        }
    }
}
