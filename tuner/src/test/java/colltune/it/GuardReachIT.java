package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.rules.Audience;
import colltune.rules.Guard;
import colltune.rules.RuleTable;
import colltune.rules.Shell;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The guard reaches all ranks of a job or none, and a job that loses it keeps the top-level rules. */
@Tag("timing")
class GuardReachIT {
    private static final String WIDE = "wide";
    private static final String TOP = "top";

    @TempDir
    Path folder;

    private int sets;

    private Path write(Mpi mpi, String name, Audience audience) throws IOException {
        return HandMade.guarded(
                folder.resolve(name + ++sets), HandMade.origin(mpi), audience, canary(mpi), Optional.empty());
    }

    /** On several hosts of Open MPI 5, han must hand the call to tuned. */
    private static RuleTable canary(Mpi mpi) {
        return mpi == Mpi.V4
                ? HandMade.CANARY
                : HandMade.CANARY.with(Collective.ALLREDUCE, Owner.HAN, HandMade.CANARY.blocks(Collective.ALLREDUCE));
    }

    private static String onPath(Mpi mpi) {
        return "export PATH=" + mpi.installation().bin() + ":$PATH; ";
    }

    private static void allFourHave(String rules, String code, Result result) {
        assertThat(result.succeeded().out().lines())
                .as("%s: %s", code, result.err())
                .containsExactly(rules, rules, rules, rules);
    }

    /** In the code, $G is a guarded set of its own, $P the program, and $M starts ranks on this host. */
    private Result local(Mpi mpi, Path set, String code) throws IOException {
        return Cli.exec(
                "env %s %s %s bash -c %s",
                "G=" + set,
                "P=" + mpi.compile("which_rules"),
                "M=mpirun " + String.join(" ", Mpi.LOCAL),
                onPath(mpi) + code);
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aJobThatLosesTheGuardKeepsTheTopLevelRules(Mpi mpi) throws IOException {
        String load = ". $G/env.sh; ";
        String run = "$M -np 4 $P";
        allFourHave(WIDE, "whole", local(mpi, write(mpi, "run", HandMade.ONE_HOST), load + run));
        for (String code : List.of(
                "rm $G/guard.so; " + load + run,
                "rm $G/start-rank; " + load + run,
                ": >$G/guard.so; " + load + run,
                load + "rm $G/guard.so; " + run,
                load + "rm $G/guard.conf; " + run,
                load + "rm $G/tuned.rules; " + run,
                load + "sed -i s/^release=/release=9/ $G/guard.conf; " + run,
                load + "$M -np 4 env -u LD_PRELOAD $P",
                load + "$M -np 1 env -u LD_PRELOAD $P : -np 3 $P",
                load + "$M -np 3 $P : -np 1 env LD_PRELOAD= $P",
                load + "echo 0 >$G/own; $M --mca coll_tuned_dynamic_rules_filename $G/own -np 4 $P",
                load + "export COLLTUNE=off; " + load + run,
                load + ". $G/../env.sh; " + run,
                "$M --tune $G/mca-params.conf -np 4 $P")) {
            allFourHave(TOP, code, local(mpi, write(mpi, "run", HandMade.ONE_HOST), code));
        }
        allFourHave(TOP, "too large", local(mpi, write(mpi, "run", new Audience(3, 0, 0, 0)), load + run));
        Result blank = local(mpi, write(mpi, "a blank", HandMade.ONE_HOST), ". \"$G/env.sh\"; " + run);
        allFourHave(TOP, "a blank", blank);
        assertThat(blank.err()).contains("cannot preload");
    }

    /** Only the agent brings it back, as it does on other hosts. */
    @ParameterizedTest
    @EnumSource
    void mpirunBringsTheGuardToRanksThatDoNotInheritIt(Mpi mpi) throws IOException {
        allFourHave(
                WIDE,
                "unset",
                local(mpi, write(mpi, "run", HandMade.ONE_HOST), ". $G/env.sh; unset LD_PRELOAD; $M -np 4 $P"));
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void overSshAllRanksGetItBesideTheUsersOwnOptions(Mpi mpi) throws IOException {
        Path set = write(mpi, "run", Audience.EVERYBODY);
        Path oneHost = write(mpi, "run", HandMade.ONE_HOST);
        Path tune = Files.writeString(folder.resolve("own.conf"), "mpi_yield_when_idle=1\n");
        Path nodes = Files.writeString(folder.resolve("nodes"), "h1\nh1\nh2\nh2\n");
        Path tool = mpi.compile("doze", "-shared", "-fPIC");
        String load = ". " + set + "/env.sh; ";
        try (Hosts hosts = Hosts.up(2, 2)) {
            String mpirun = "mpirun -np 4 " + Shell.join(hosts.mpirunOptions(mpi)) + " ";
            Map<String, String> jobs = new LinkedHashMap<>();
            jobs.put(load + mpirun, WIDE);

            jobs.put(load + mpirun + "-x HOME -x LD_PRELOAD=" + tool + " --tune " + tune, WIDE);
            jobs.put("export PBS_NODEFILE=" + nodes + "; " + load + "export LD_PRELOAD=" + tool + "; " + mpirun, WIDE);
            jobs.put(". " + oneHost + "/env.sh; " + mpirun, TOP);
            for (Modules system : Modules.values()) {
                String module = system.install(set, folder.resolve(system.name())) + "module load colltune; ";
                jobs.put(module + mpirun, WIDE);
                jobs.put(
                        module + "module unload colltune; ! env | grep -e guard.so -e start-rank >&2 && " + mpirun,
                        TOP);
            }
            for (Map.Entry<String, String> job : jobs.entrySet()) {
                allFourHave(
                        job.getValue(),
                        job.getKey(),
                        hosts.on("h1", "bash -c %s", onPath(mpi) + job.getKey() + " " + mpi.compile("which_rules")));
            }
        }
    }

    /** The script cannot see a mapping that is given on mpirun's line, but the guard sees where the ranks are. */
    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aSetForOneLayoutDoesNotActInAnotherMapping(Mpi mpi) throws IOException {
        Path set = write(mpi, "run", Audience.EVERYBODY);
        Path settings = set.resolve(Guard.SETTINGS);
        Files.writeString(
                settings, Files.readString(settings).replaceAll("(?m)^mapping\\b.*\n", "") + "mapping=block\n");
        try (Hosts hosts = Hosts.up(2, 2)) {
            for (Map.Entry<String, String> job :
                    Map.of("slot", WIDE, "node", TOP).entrySet()) {
                String code = ". " + set + "/env.sh; mpirun -np 4 " + Shell.join(hosts.mpirunOptions(mpi))
                        + " --map-by " + job.getKey();
                allFourHave(
                        job.getValue(),
                        code,
                        hosts.on("h1", "bash -c %s", onPath(mpi) + code + " " + mpi.compile("which_rules")));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void underSlurmAllRanksGetItFromTheSitesPrologOrTheUsersScript(Mpi mpi) throws Exception {
        Path set = HandMade.guarded(
                folder.resolve("releases/1"),
                HandMade.origin(mpi),
                Audience.EVERYBODY,
                canary(mpi),
                Optional.of(folder.resolve("partitions")));
        Path own = write(mpi, "run", Audience.EVERYBODY);
        Map<String, String> jobs = new LinkedHashMap<>();
        for (String launcher : List.of("srun --mpi=pmix", "mpirun")) {
            jobs.put(launcher, WIDE);
            jobs.put(". " + own + "/env.sh; " + launcher, WIDE);
            jobs.put("export COLLTUNE=off; " + launcher, TOP);
        }
        try (Hosts hosts = Hosts.slurm(2, "TaskProlog=" + set.resolve("task-prolog.sh"))) {
            StringBuilder script = new StringBuilder("#!/bin/bash\n");
            List<String> codes = List.copyOf(jobs.keySet());
            for (String code : codes) {
                script.append("(" + code + " " + mpi.compile("which_rules") + ") >"
                        + folder.resolve("job" + codes.indexOf(code)) + "\n");
            }
            Path done = folder.resolve("done");
            Path file = Files.writeString(folder.resolve("batch.sh"), script + ": >" + done);
            hosts.on("h1", "bash -c %s", onPath(mpi) + "sbatch -N 2 --ntasks-per-node 2 -o " + done + ".log " + file)
                    .succeeded();
            Cli.await("the batch job has ended", () -> Files.exists(done));
            for (String code : codes) {
                assertThat(Files.readAllLines(folder.resolve("job" + codes.indexOf(code))))
                        .as("%s: %s", code, Files.readString(Path.of(done + ".log")))
                        .isEqualTo(Collections.nCopies(4, jobs.get(code)));
            }
        }
    }
}
