package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Hardware;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.Shell;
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
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Under real Slurm, each task gets the set that fits its job. */
class ChoosingIT {
    private static final String SHOW = " sh -c 'echo ${OMPI_MCA_coll_tuned_dynamic_rules_filename:-none}'";

    /** By the ranks on each of two hosts. */
    private static final Map<Integer, String> SETS = Map.of(1, "ppn-1", 2, "ppn-2", 3, "");

    @TempDir
    Path folder;

    private Path release(Mpi mpi, String name, Map<String, Audience> audiences) throws IOException {
        Path path = folder.resolve(name);
        Offers.Origin origin = HandMade.origin(mpi);
        Disk.write(
                path,
                HandMade.offers(
                                new Offers.Origin(
                                        origin.release(), origin.ompiInfo(), new Hardware("test", "", ""), true),
                                audiences)
                        .files(path, Optional.of(folder.resolve("partitions"))));
        return path;
    }

    private static String rules(Path set) {
        return set.resolve("tuned.rules").toString();
    }

    private static void expect(Hosts hosts, String code, int tasks, String rules) throws IOException {
        Result result = hosts.on("h1", "bash -c %s", code).succeeded();
        assertThat(result.out().lines())
                .as("%s: %s", code, result.err())
                .containsExactlyElementsOf(Collections.nCopies(tasks, rules));
    }

    private static String layout(int ppn) {
        return " -N 2 --ntasks-per-node " + ppn;
    }

    @Test
    void thePrologGivesEachStepItsSet() throws IOException {
        Path release = release(Mpi.V4, "it's a $release", HandMade.LAYOUTS);
        Path oneHost = release(Mpi.V4, "one", Map.of("", HandMade.ONE_HOST));
        Path current = Files.createSymbolicLink(folder.resolve("current"), release);
        try (Hosts hosts = Hosts.slurm(2, "TaskProlog=" + current.resolve("task-prolog.sh"))) {
            for (Map.Entry<Integer, String> set : SETS.entrySet()) {
                int ppn = set.getKey();
                expect(hosts, "srun" + layout(ppn) + SHOW, 2 * ppn, rules(release.resolve(set.getValue())));
            }
            String srun = "srun -n 4" + layout(2);
            expect(hosts, "salloc" + layout(3) + " " + srun + SHOW, 4, rules(release.resolve("ppn-2")));
            for (Modules modules : Modules.values()) {
                String login = modules.install(current, folder.resolve(modules.name())) + "module load colltune; ";
                expect(hosts, login + srun + SHOW, 4, rules(release.resolve("ppn-2")));
                expect(hosts, login + "COLLTUNE=off " + srun + SHOW, 4, "none");
            }
            expect(
                    hosts,
                    ". " + current + "/commutative/env.sh; " + srun + SHOW,
                    4,
                    rules(release.resolve("commutative")));
            Result mpi = hosts.on("h1", srun + " --mpi=pmix %s 4", Mpi.V4.compile("stopwatch"));
            assertThat(mpi.succeeded().err()).doesNotContain("colltune", "variable file");

            // The site changes its release while a batch job runs.
            Path out = folder.resolve("batch.out");
            hosts.on(
                            "h1",
                            "sbatch --wait" + layout(3) + " -o %s --wrap %s",
                            out,
                            "ln -sfn " + oneHost + " " + current + "; " + srun + SHOW)
                    .succeeded();
            assertThat(Files.readAllLines(out)).isEqualTo(Collections.nCopies(4, rules(release.resolve("ppn-2"))));

            expect(hosts, srun + SHOW, 4, "none");
            expect(hosts, "srun -N 1 -n 2" + SHOW, 2, rules(oneHost));
        }
    }

    @Test
    void aJobAndANightSeeTheSameAdapters() throws IOException {
        Cli.needRoot();
        String madeUp = """
                mount -t tmpfs none /sys/class
                for adapter in mlx5_0=0x101b mlx5_10=0x1017 mlx5_2=0x101b; do
                  mkdir -p /sys/class/infiniband/${adapter%=*}/device
                  echo ${adapter#*=} >/sys/class/infiniband/${adapter%=*}/device/device
                done
                mkdir /sys/class/infiniband/rxe0
                "$@"
                """;
        Path site = folder.resolve("site");
        Cli.exec(
                        "unshare --mount sh -ec %s - %s nightly --site %s --ranks 2 --sizes 4:8 %s",
                        madeUp, Cli.jar(), site, Mpi.V4.local())
                .succeeded();
        assertThat(site.resolve("current/release.json")).content().contains("\"0x1017 0x101b\"");
        assertThat(Cli.exec(
                                "unshare --mount sh -ec %s - env SLURMD_NODENAME=n1 %s",
                                madeUp, site.resolve("current/task-prolog.sh"))
                        .succeeded()
                        .out())
                .contains("export COLLTUNE_PIN_NETWORK=0x1017 0x101b\n");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void thePrologLeavesTheDaemonsOfMpirunAlone(Mpi mpi) throws IOException {
        Path release = release(mpi, "release", HandMade.LAYOUTS);
        try (Hosts hosts = Hosts.slurm(3, "TaskProlog=" + release.resolve("task-prolog.sh"))) {
            // The ranks beside mpirun have no rules. The step of its two daemons would get those of ppn-1.
            expect(
                    hosts,
                    "export COLLTUNE_MPI="
                            + Shell.quote(
                                    String.valueOf(mpi.installation().bin().getParent())) + "; salloc -N 3 "
                            + Shell.quote(mpi.mpirun().toString()) + " --bind-to none" + SHOW,
                    3,
                    "none");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theModuleGivesEachJobItsSet(Modules modules) throws IOException {
        Path release = release(Mpi.V4, "it's a $release", HandMade.LAYOUTS);
        Path oneHost = release(Mpi.V4, "one", Map.of("", HandMade.ONE_HOST));
        String job = "module load colltune; srun" + SHOW;
        String all = " bash -c " + Shell.quote(modules.install(release, folder.resolve("all")) + job);
        String one = " bash -c " + Shell.quote(modules.install(oneHost, folder.resolve("single")) + job);
        try (Hosts hosts = Hosts.slurm(2)) {
            for (Map.Entry<Integer, String> set : SETS.entrySet()) {
                int ppn = set.getKey();
                expect(hosts, "salloc" + layout(ppn) + all, 2 * ppn, rules(release.resolve(set.getValue())));
            }
            expect(hosts, "salloc" + layout(2) + one, 4, "none");
            expect(hosts, "salloc -N 1 -n 2" + one, 2, rules(oneHost));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void anEmptyReleasePrintsNothingIntoAJob(Mpi mpi) throws IOException {
        Offers.Offer empty = new Offers.Offer(new Deployment(RuleTable.EMPTY, mpi.version()), Audience.EVERYBODY);
        Disk.write(
                folder,
                new Offers(HandMade.origin(mpi), new TreeMap<>(Map.of("", empty)))
                        .files(folder, Optional.of(folder.resolve("partitions"))));
        for (List<Object> tune : List.of(List.of(), List.<Object>of("--tune", folder.resolve("mca-params.conf")))) {
            Result result = Cli.exec(
                    "sh -c '. \"$0\" && exec \"$@\"' %s %s -np 2 %s %s %s 4",
                    folder.resolve("env.sh"), mpi.mpirun(), Mpi.LOCAL, tune, mpi.compile("stopwatch"));
            assertThat(result.succeeded().err()).isEmpty();
        }
    }
}
