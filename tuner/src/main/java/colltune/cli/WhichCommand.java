package colltune.cli;

import colltune.launch.Programs;
import colltune.model.Failure;
import colltune.model.Layout;
import colltune.report.RuleText;
import colltune.report.SetChoiceText;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.scheduler.Allocation;
import colltune.site.Site;
import colltune.store.SetChoice;
import colltune.store.StoredSets;
import colltune.store.Summary;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune which}: says which set of rules a job gets from a site or a run, and why. Users ask it when a job got
 * no rules, or before they submit a job. It runs the script with which real jobs choose their set, in the environment
 * that the job would have. It then prints the set's rules, and whether anything would load the set for a job from this
 * shell. It starts no ranks, and exits with 0 also if the job gets no set.
 */
@Command(
        name = "which",
        header = "Say which set of rules a job gets, and why.",
        description = "Asks the script that real jobs run. With no options, it looks at the present allocation.",
        footer = "%nExample:%n  colltune which /shared/colltune --hosts 4 --ppn 8")
final class WhichCommand extends Subcommand {
    @Parameters(paramLabel = "DIR", description = "A site, a run, or a set of either, such as SITE/current/guarded.")
    Path folder = Path.of("");

    @Option(names = "--hosts", paramLabel = "N", description = "The job's hosts. It needs --ppn.")
    @Nullable
    Integer hosts;

    @Option(names = "--ppn", paramLabel = "N", description = "The ranks on the job's fullest host.")
    @Nullable
    Integer ppn;

    @Option(names = "--ranks", paramLabel = "N", description = "The job's ranks, if its last host is not full.")
    @Nullable
    Integer ranks;

    @Option(
            names = {"--partition", "--queue"},
            paramLabel = "NAME",
            description = "Where the job runs. Default: that of the present allocation, or else the site's own.")
    String partition = "";

    @Option(names = "--mpi", paramLabel = "PREFIX", description = "The job's Open MPI. Default: the one on PATH.")
    String mpi = "";

    @Option(names = "--json", description = "Print the answer as JSON.")
    boolean json;

    /**
     * What the command prints.
     *
     * @param set the folder of the job's set, or null if the job gets no rules
     * @param delivery how the set reaches the ranks of a job that is started from this shell, or what they get instead
     * @param guarded the answer for a job that loads the folder's guarded set instead, if the guarded set has other
     *     rules
     */
    private record Answer(
            @Nullable String set,
            String reason,
            String delivery,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Integer> ranks,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Integer> hosts,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Integer> ppn,
            List<Summary.Rule> rules,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Answer> guarded) {}

    @Override
    int run(Console console) throws IOException {
        Path sets = (Site.exists(folder) ? folder.resolve(Site.CURRENT) : folder)
                .toAbsolutePath()
                .normalize();
        if (!Files.exists(sets.resolve(Deployment.RULES))) {
            throw Failure.usage(
                    sets.endsWith(Site.CANDIDATE)
                            ? "no candidate waits in " + sets.getParent()
                            : sets + " has no " + Deployment.RULES + ": it is not a site, a release or a finished run");
        }
        Map<String, String> environment = environment(console);
        Path guardedSets = sets.resolve(Guard.FOLDER);
        Optional<Answer> guarded = Files.exists(guardedSets.resolve(Deployment.RULES))
                ? Optional.of(ask(guardedSets, environment, Optional.empty(), console))
                : Optional.empty();
        Answer answer = ask(sets, environment, guarded, console);
        String text = describe(answer)
                + answer.guarded()
                        .map(wider -> "\nWith the guarded set, which has other rules:\n" + describe(wider))
                        .orElse("");
        console.result(json, answer, text + hints(answer, console.environment()));
        return 0;
    }

    private String hints(Answer answer, Map<String, String> shell) {
        String hints = "";
        if (hosts == null && answer.hosts().isEmpty()) {
            hints = "This shell is in no allocation. To ask about a job, give --hosts and --ppn.\n";
        } else if (hosts == null && shell.containsKey("SLURM_JOB_NUM_NODES") && !shell.containsKey("SLURM_NTASKS")) {
            hints =
                    "That holds for mpirun. The job asked for no number of tasks, so a plain srun starts one a node: ask with --hosts "
                            + answer.hosts().orElseThrow() + " --ppn 1.\n";
        }
        Path candidate = folder.resolve(Site.CANDIDATE);
        return hints
                + (Files.exists(candidate.resolve(Deployment.RULES))
                        ? "New rules wait for approval. Ask about " + candidate + " too.\n"
                        : "");
    }

    /**
     * The environment of the job in question. It is this shell's environment or, if options describe a job, the
     * environment that such a job would have when started from this shell.
     */
    private Map<String, String> environment(Console console) {
        if ((hosts == null) != (ppn == null) || (hosts != null && hosts < 1) || (ppn != null && ppn < 1)) {
            throw Failure.usage("give both --hosts and --ppn, each 1 or more");
        }
        Map<String, String> environment = new HashMap<>(
                (hosts == null && (partition + mpi).isEmpty() ? console : console.withoutOurSet()).environment());
        if (hosts != null) {
            environment.keySet().removeAll(List.of("SLURM_HET_SIZE", "SLURM_DISTRIBUTION", "SLURM_NTASKS"));
            environment.putAll(Map.of("COLLTUNE_HOSTS", hosts.toString(), "COLLTUNE_PPN", String.valueOf(ppn)));
        }
        if (ranks != null) {
            if (hosts == null || ppn == null || ranks < ppn + hosts - 1L || ranks > (long) hosts * ppn) {
                throw Failure.usage(
                        "--ranks needs --hosts and --ppn, and must fill one host, put a rank on each other, and fit on them all");
            }
            environment.put("SLURM_NTASKS", ranks.toString());
        }
        if (!partition.isEmpty() && !partition.equals(Allocation.partition(environment))) {
            // This node's processor says nothing about the nodes of another partition.
            environment.keySet().removeAll(List.of("SLURMD_NODENAME", "PBS_NODEFILE"));
            environment.put("SLURM_JOB_PARTITION", partition);
        }
        if (!mpi.isEmpty()) {
            if (!Files.isExecutable(Path.of(mpi, "bin", "ompi_info"))) {
                throw Failure.usage("--mpi " + mpi + " has no bin/ompi_info");
            }
            environment.put("COLLTUNE_MPI", Path.of(mpi).toAbsolutePath().toString());
        }
        return environment;
    }

    /** Runs the script of one folder of sets. The {@code guarded} answer is attached only if its rules differ. */
    private static Answer ask(Path sets, Map<String, String> environment, Optional<Answer> guarded, Console console)
            throws IOException {
        SetChoice choice = SetChoice.ask(sets, environment, console.err()::println);
        if (!choice.fact("warning").isEmpty()) {
            console.err().println("warning: " + choice.fact("warning"));
        }
        Optional<Path> set = choice.set();
        List<Summary.Rule> rules = set.isPresent() ? new StoredSets(set.get()).rules() : List.of();
        return new Answer(
                set.map(Path::toString).orElse(null),
                SetChoiceText.reason(choice, new StoredSets(sets).isReleased() ? "this site" : "this run"),
                delivery(set, sets, console.environment()),
                choice.layout().map(Layout::ranks),
                choice.layout().map(Layout::hosts),
                choice.layout().map(Layout::perHost),
                rules,
                guarded.filter(wider -> !wider.rules().equals(rules)));
    }

    private static String describe(Answer answer) {
        if (answer.set() == null) {
            return (answer.reason() + "\n" + answer.delivery()).strip() + "\n";
        }
        int ranks = answer.ranks().orElse(Integer.MAX_VALUE);
        List<Summary.Rule> usable = answer.rules().stream()
                .filter(rule -> rule.fromRanks() <= ranks)
                .toList();
        List<Summary.Rule> forWholeJob =
                usable.stream().filter(rule -> rule.toRanks() >= ranks).toList();
        List<Summary.Rule> smaller =
                usable.stream().filter(rule -> rule.toRanks() < ranks).toList();
        StringBuilder text = new StringBuilder(answer.reason() + "\n");
        if (answer.hosts().isEmpty()) {
            text.append(RuleText.overview(usable));
        } else {
            text.append(
                    forWholeJob.isEmpty()
                            ? "The set has no rule for a communicator of " + ranks + " ranks.\n"
                            : "Its rules for a communicator of " + ranks + " ranks:\n" + RuleText.table(forWholeJob));
            text.append(
                    smaller.isEmpty()
                            ? ""
                            : "Its rules for smaller communicators, which han or the program may make:\n"
                                    + RuleText.overview(smaller));
        }
        return text + answer.delivery() + "\n";
    }

    /**
     * Says how the set reaches the ranks, since a job that fits still gets nothing unless something loads the set.
     *
     * <p>The answer comes from variables that colltune's scripts leave. COLLTUNE_SET names the set that this shell has
     * loaded. COLLTUNE_WRAPPERS means that Slurm's task prolog has put wrappers for mpirun and srun on PATH.
     * COLLTUNE_FROM names the folder whose sets the job is offered. COLLTUNE=keep tells the prolog to change nothing.
     */
    private static String delivery(Optional<Path> set, Path sets, Map<String, String> environment) throws IOException {
        String loaded = environment.getOrDefault("COLLTUNE_SET", "");
        String wrappers = environment.getOrDefault("COLLTUNE_WRAPPERS", "");
        if (!loaded.isEmpty()) {
            return set.equals(Optional.of(Path.of(loaded)))
                    ? "This shell has loaded the set, so mpirun and srun pass it on."
                    : "But this shell has loaded " + loaded + ", which mpirun and srun pass on."
                            + " Only a task prolog chooses again for a smaller srun step.";
        }
        Path source = Path.of(environment.getOrDefault("COLLTUNE_FROM", wrappers.replaceFirst("/wrappers$", "")));
        if (!wrappers.isEmpty() && !(Files.exists(source) && Files.isSameFile(source, sets))) {
            return "But the task prolog takes this job's rules from " + source + " instead. Ask about that folder.";
        }
        String load = ":\n  " + Deployment.sourcing(sets);
        if (set.isEmpty()) {
            return "";
        }
        if (wrappers.isEmpty() || "keep".equals(environment.get("COLLTUNE"))) {
            return "This shell has not loaded the set."
                    + (environment.containsKey("SLURM_JOB_ID")
                            ? " A task prolog would give it only to the srun and mpirun of a batch script."
                            : "")
                    + " To load it here" + load;
        }
        return Programs.find("mpirun", environment)
                        .filter(path -> path.startsWith(wrappers))
                        .isPresent()
                ? "The task prolog gives the set to srun and mpirun, through wrappers on PATH."
                        + " An mpirun that is named by its full path passes them by, and needs" + load
                : "The task prolog gives the set to srun. The mpirun on PATH comes before the prolog's wrapper, so it needs"
                        + load;
    }
}
