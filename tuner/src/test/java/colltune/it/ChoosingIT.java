package colltune.it;

import static java.util.stream.Collectors.joining;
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
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real jobs, started in each way that the manual offers. All ranks of a job must name the same rules. */
class ChoosingIT {
    private static final String NONE = "none";

    @TempDir
    Path folder;

    private int jobs;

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

    private static String onPath(Mpi mpi) {
        return "export PATH=" + mpi.installation().bin() + ":$PATH; ";
    }

    /** Shell code that starts jobs, each of which prints to a file of its own, and what their ranks should name. */
    private final class JobPacking {
        private record Job(String code, Path output, int ranks, List<String> allowed) {}

        private final List<Job> list = new ArrayList<>();
        private final Path program;

        JobPacking(Mpi mpi) throws IOException {
            program = mpi.compile("rules_named");
        }

        /** The program follows the code. All ranks must name the same one of the allowed files. */
        JobPacking add(String code, int ranks, String... allowed) {
            list.add(new Job(code, folder.resolve("job" + ++jobs), ranks, List.of(allowed)));
            return this;
        }

        String script() {
            return list.stream()
                    .map(job -> "(" + job.code + " " + program + ") >" + job.output + " 2>" + job.output + ".err\n")
                    .collect(joining());
        }

        void run(Hosts hosts, String before) throws IOException {
            hosts.on("h1", "bash -c %s", before + script());
            check();
        }

        void submit(Hosts hosts, String sbatch) throws Exception {
            Path done = folder.resolve("done" + jobs);
            Path file = Files.writeString(folder.resolve("batch.sh"), "#!/bin/bash\n" + script() + ": >" + done);
            hosts.on("h1", "bash -c %s", sbatch + " -o " + done + ".log " + file)
                    .succeeded();
            Cli.await("the batch job has ended", () -> Files.exists(done));
            check();
        }

        private void check() throws IOException {
            for (Job job : list) {
                assertThat(Files.readAllLines(job.output))
                        .as("%s: %s", job.code, Files.readString(Path.of(job.output + ".err")))
                        .isIn(job.allowed.stream()
                                .map(file -> Collections.nCopies(job.ranks, file))
                                .toList());
            }
        }
    }

    /** Points a link at one release after another, a hundred times a second, until it is closed. */
    private static final class Switching implements AutoCloseable {
        private final FutureTask<Void> task;
        private volatile boolean closed;

        Switching(Path link, List<Path> releases) {
            Path draft = Path.of(link + ".new");
            task = new FutureTask<>(() -> {
                for (int turn = 0; !closed; turn++) {
                    Files.createSymbolicLink(draft, releases.get(turn % releases.size()));
                    Files.move(draft, link, StandardCopyOption.ATOMIC_MOVE);
                    Thread.sleep(10);
                }
                return null;
            });
            Thread.ofPlatform().daemon().start(task);
        }

        @Override
        public void close() throws ExecutionException, InterruptedException {
            closed = true;
            task.get();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void allRanksAgreeUnderSlurmWhileTheReleaseSwitches(Mpi mpi) throws Exception {
        Path first = release(mpi, "first", HandMade.LAYOUTS);
        Path second = release(mpi, "it's the second", HandMade.LAYOUTS);
        Path current = Files.createSymbolicLink(folder.resolve("current"), first);
        Function<String, String[]> either = set -> new String[] {rules(first.resolve(set)), rules(second.resolve(set))};
        String srun = "srun --mpi=pmix";
        String source = ". " + current + "/env.sh; ";
        Mpi other = mpi == Mpi.V4 ? Mpi.V5 : Mpi.V4;
        try (var _ = new Switching(current, List.of(second, first));
                Hosts hosts = Hosts.slurm(2, "TaskProlog=" + current.resolve("task-prolog.sh"))) {
            List<String> modules = new ArrayList<>();
            for (Modules system : Modules.values()) {
                modules.add(system.install(current, folder.resolve(system.name())) + "module load colltune; ");
            }
            // One task a node shares the node with other jobs, and two fill it.
            for (int ppn = 1; ppn <= 2; ppn++) {
                String layout = " -N 2 --ntasks-per-node " + ppn;
                int ranks = 2 * ppn;
                String[] fitting = either.apply("ppn-" + ppn);
                JobPacking batch = new JobPacking(mpi)
                        .add("mpirun", ranks, fitting)
                        .add("PATH=/opt:$PATH; " + srun, ranks, fitting)
                        .add(srun + " -n 2 --ntasks-per-node 1", 2, either.apply("ppn-1"))
                        .add(mpi.mpirun().toString(), ranks, NONE)
                        .add(source + mpi.mpirun(), ranks, fitting)
                        .add(modules.get(ppn - 1) + "mpirun", ranks, fitting)
                        .add("export COLLTUNE=off; mpirun", ranks, NONE)
                        .add("export COLLTUNE=off; " + srun, ranks, NONE);
                batch.submit(hosts, onPath(mpi) + "sbatch" + layout);
                new JobPacking(mpi)
                        .add(srun + layout, ranks, NONE)
                        .add(source + srun + layout, ranks, fitting)
                        .add(modules.get(2 - ppn) + srun + layout, ranks, fitting)
                        .add("salloc" + layout + " mpirun", ranks, NONE)
                        .add(source + "salloc" + layout + " mpirun", ranks, either.apply(""))
                        .run(hosts, onPath(mpi));
            }
            new JobPacking(other)
                    .add(onPath(other) + "mpirun", 4, NONE)
                    .add(onPath(other) + srun, 4, NONE)
                    .submit(hosts, onPath(mpi) + "sbatch -N 2 --ntasks-per-node 2");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void theDaemonsOfATwoHostJobDoNotGetTheRulesOfOneHost(Mpi mpi) throws Exception {
        Path oneHost = release(mpi, "one", Map.of("", HandMade.ONE_HOST));
        try (Hosts hosts = Hosts.slurm(2, "TaskProlog=" + oneHost.resolve("task-prolog.sh"), "MpiDefault=pmix")) {
            new JobPacking(mpi).add("mpirun", 2, NONE).submit(hosts, onPath(mpi) + "sbatch -N 2 --ntasks-per-node 1");
            // This script inherits the variables of the step that submits it.
            new JobPacking(mpi)
                    .add("mpirun", 2, rules(oneHost))
                    .submit(hosts, onPath(mpi) + "srun -N 1 -n 1 sbatch -N 1 -n 2");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void allRanksAgreeOverSshWhenEveryShellLoadsTheRules(Mpi mpi) throws IOException {
        Path release = release(mpi, "release", HandMade.LAYOUTS);
        Path ran = folder.resolve("ran");
        Path dangerous = release(mpi, "$(touch " + ran + ")", HandMade.LAYOUTS);
        try (Hosts hosts = Hosts.up(2, 2)) {
            List<String> loads = new ArrayList<>(List.of(". " + release + "/env.sh; "));
            for (Modules system : Modules.values()) {
                loads.add(system.install(release, folder.resolve(system.name())) + "module load colltune; ");
            }
            List<String> options = hosts.mpirunOptions(mpi);
            Path bashrc = folder.resolve("bashrc");
            // As sshd does, the agent gives its command to a bash that reads the user's start-up file.
            Path agent = folder.resolve("agent");
            Disk.write(
                    agent,
                    Files.readString(Path.of(options.getLast()))
                            .replace(" sh -c ", " BASH_ENV=" + bashrc + " bash -c "));
            String mpirun = mpi.mpirun() + " -np 4 " + Shell.join(options.subList(0, options.size() - 1)) + " " + agent;
            for (String load : loads) {
                Files.writeString(bashrc, onPath(mpi) + load);
                String login = ". " + bashrc + "; ";
                new JobPacking(mpi)
                        .add(login + mpirun, 4, rules(release))
                        .add("export COLLTUNE=off; " + login + mpirun, 4, NONE)
                        .add("export COLLTUNE_HOSTS=9 COLLTUNE_PPN=2; " + login + mpirun, 4, NONE)
                        .run(hosts, "");
            }
            new JobPacking(mpi)
                    .add(
                            ". " + Shell.quote(dangerous + "/env.sh") + "; " + mpirun,
                            4,
                            mpi == Mpi.V4 ? NONE : rules(dangerous))
                    .run(hosts, onPath(mpi));
            hosts.colltune(Mpi.V4, "tune --ranks 4 --sizes 4:8 --out %s", dangerous.resolve("run"))
                    .failed(2, "remote shell");
            hosts.on(
                            "h1",
                            "%s compare --out %s default %s -- " + mpirun + " true",
                            Cli.jar(),
                            folder.resolve("compared"),
                            dangerous)
                    .failed(2, "remote shell");
            assertThat(ran).doesNotExist();
        }
    }

    @Test
    void whichAgreesWithWhatRealJobsGet() throws Exception {
        Path release = release(
                Mpi.V5,
                "release",
                Map.of("", new Audience(Integer.MAX_VALUE, 2, 1, 2), "ppn-1", new Audience(0, 2, 1, 1)));
        try (Hosts hosts =
                Hosts.slurm(3, "TaskProlog=" + release.resolve("task-prolog.sh"), "PartitionName=other Nodes=ALL")) {
            record Case(String sbatch, Mpi mpi, int ranks, String set, String reason) {}
            for (Case job : List.of(
                    new Case("-N 2 --ntasks-per-node 2", Mpi.V5, 4, "", "gets the set"),
                    new Case("-N 2 --ntasks-per-node 1 --cpus-per-task 2", Mpi.V5, 2, "ppn-1", "gets the set"),
                    new Case("-N 2 -n 3", Mpi.V5, 3, "", "gets the set"),
                    new Case("-N 3 --ntasks-per-node 2", Mpi.V5, 6, null, "at most 2 hosts"),
                    new Case("-N 2 --ntasks-per-node 2 -p other", Mpi.V5, 4, null, "is now 'other'"),
                    new Case("-N 2 --ntasks-per-node 2", Mpi.V4, 4, null, "the job has 4.1"))) {
                Path answer = folder.resolve("answer.json");
                String named = job.set == null ? NONE : rules(release.resolve(job.set));
                String which = Shell.join(Cli.words("%s which %s --json", Cli.jar(), release)) + " >" + answer + "; ";
                new JobPacking(job.mpi)
                        .add(which + "srun --mpi=pmix", job.ranks, named)
                        .add("mpirun --bind-to none", job.ranks, named)
                        .submit(hosts, onPath(job.mpi) + "sbatch " + job.sbatch);
                JsonNode said = new ObjectMapper().readTree(answer.toFile());
                assertThat(
                                said.get("set").isNull()
                                        ? NONE
                                        : rules(Path.of(said.get("set").asText())))
                        .isEqualTo(named);
                assertThat(said.get("reason").asText()).contains(job.reason);
            }
        }
    }

    @Test
    void aUserLoadsRulesInAnInteractiveStepAndIsToldOfAHostThatLacksThem() throws IOException {
        Path site = release(Mpi.V4, "site", HandMade.LAYOUTS);
        Path own = release(Mpi.V4, "own", HandMade.LAYOUTS);
        Path typed = Files.writeString(
                folder.resolve("typed"), ". " + own + "/env.sh; echo $COLLTUNE_SET >" + folder + "/set; exit\n");
        try (Hosts hosts = Hosts.slurm(2, "TaskProlog=" + site.resolve("task-prolog.sh"))) {
            // The input stays open until the shell has ended, as a terminal's does.
            hosts.on(
                    "h1",
                    "bash -c %s",
                    "mkfifo " + typed + ".in; exec 3<>" + typed + ".in; cat " + typed + " >&3; "
                            + "script -qec 'srun -N 2 --ntasks-per-node 2 --pty bash --norc' /dev/null <&3");
            assertThat(folder.resolve("set")).hasContent(own.resolve("ppn-2").toString());

            hosts.on("h2", "mount -t tmpfs none %s", own).succeeded();
            Result step = hosts.on("h1", "sh -c %s", ". " + own + "/env.sh; srun -N 2 --ntasks-per-node 2 true");
            assertThat(step.code()).isNotZero();
            assertThat(step.out()).contains("colltune: h2 cannot read " + own);
        }
    }

    @Test
    void withoutAPrologAModuleGivesEachJobItsSet() throws IOException {
        Path release = release(Mpi.V4, "it's a release", HandMade.LAYOUTS);
        Path oneHost = release(Mpi.V4, "one", Map.of("", HandMade.ONE_HOST));
        try (Hosts hosts = Hosts.slurm(2)) {
            for (Modules system : Modules.values()) {
                String job = "module load colltune; srun --mpi=pmix $0";
                String all = " bash -c " + Shell.quote(system.install(release, folder.resolve("all" + system)) + job);
                String one = " bash -c " + Shell.quote(system.install(oneHost, folder.resolve("one" + system)) + job);
                new JobPacking(Mpi.V4)
                        .add("salloc -N 2 --ntasks-per-node 1" + all, 2, rules(release.resolve("ppn-1")))
                        .add("salloc -N 2 --ntasks-per-node 2" + all, 4, rules(release.resolve("ppn-2")))
                        .add("salloc -N 2 --ntasks-per-node 2" + one, 4, NONE)
                        .add("salloc -N 1 -n 2" + one, 2, rules(oneHost))
                        .run(hosts, "");
            }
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
        Path release = release(Mpi.V4, "release", HandMade.LAYOUTS);
        assertThat(Cli.exec(
                                "unshare --mount sh -ec %s - env SLURMD_NODENAME=n1 %s",
                                madeUp, release.resolve("task-prolog.sh"))
                        .succeeded()
                        .out())
                .contains("export COLLTUNE_NETWORK=0x1017 0x101b\n");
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
