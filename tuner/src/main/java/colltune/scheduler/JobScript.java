package colltune.scheduler;

import colltune.launch.Programs;
import colltune.launch.SystemText;
import colltune.model.Failure;
import colltune.rules.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A Slurm or PBS batch script that runs one colltune command on whole nodes that no other job shares. {@code colltune
 * job} prints the script, or submits it under {@code --submit}.
 *
 * @param time the job's time limit
 * @param more further options for the scheduler, as words
 * @param folder the folder in which the command runs
 */
public record JobScript(
        Scheduler scheduler,
        int nodes,
        int tasksPerNode,
        Duration time,
        List<String> more,
        Path folder,
        List<String> command) {

    /** The batch systems, with the programs that submit to them. */
    public enum Scheduler {
        SLURM("sbatch"),
        PBS("qsub");

        private final String submitter;

        Scheduler(String submitter) {
            this.submitter = submitter;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public JobScript {
        // Directives are not shell, so there is no quoting that would keep other characters as text.
        for (String word : more) {
            if (word.isEmpty() || !word.matches("[\\p{Print}&&[^\"'\\\\#]]+")) {
                throw Failure.usage(
                        "a scheduler's option cannot be empty or hold a quote, a backslash, # or a line break: "
                                + word.lines().findFirst().orElse(""));
            }
        }
        if (!more.isEmpty() && !more.getFirst().startsWith("-")) {
            throw Failure.usage("'" + more.getFirst() + "' is no option of the scheduler");
        }
        if (nodes < 1 || tasksPerNode < 1) {
            throw Failure.usage("--nodes and --ntasks-per-node must be at least 1");
        }
    }

    public String text() {
        String clock = String.format(
                Locale.ROOT, "%02d:%02d:%02d", time.toHours(), time.toMinutesPart(), time.toSecondsPart());
        List<String> lines = new ArrayList<>(List.of("#!/bin/sh"));
        if (scheduler == Scheduler.SLURM) {
            directives(
                    lines,
                    "#SBATCH ",
                    "--job-name=",
                    "colltune",
                    "--nodes=",
                    nodes,
                    "--ntasks-per-node=",
                    tasksPerNode,
                    "--time=",
                    clock,
                    "--output=",
                    "colltune-%j.log");
            lines.add("#SBATCH --exclusive");
            // A rank gets a core, not one of its hardware threads.
            lines.add("#SBATCH --threads-per-core=1");
            // Otherwise Slurm ends the whole job when one of its nodes fails.
            lines.add("#SBATCH --no-kill");
            more(lines, "#SBATCH");
        } else {
            directives(
                    lines,
                    "#PBS ",
                    "-N ",
                    "colltune",
                    "-l select=",
                    nodes + ":ncpus=" + tasksPerNode + ":mpiprocs=" + tasksPerNode,
                    "-l place=",
                    "scatter:excl",
                    "-l walltime=",
                    clock,
                    "-j ",
                    "oe");
            lines.add("#PBS -V");
            more(lines, "#PBS");
            lines.add("export " + TimeLimit.END_VARIABLE + "=$(($(date +%s) + " + time.toSeconds() + "))");
        }
        // Each malloc arena reserves 64 MB, which counts against the job's limit on address space, so colltune gets one
        // arena. The user's value is saved, to be given back to a user's program. Under --submit, the start script has
        // saved it already.
        lines.add(
                "export COLLTUNE_USERS_MALLOC_ARENA_MAX=\"${COLLTUNE_USERS_MALLOC_ARENA_MAX-${MALLOC_ARENA_MAX:-}}\"");
        lines.add("export MALLOC_ARENA_MAX=1");
        lines.add(SystemText.SWITCH_TO_UTF8);
        lines.add("cd " + Shell.quote(folder.toString()) + " || exit 3");
        lines.add("exec " + Shell.join(command));
        return String.join("\n", lines) + "\n";
    }

    /** Adds the user's options, each on one line with its values. They come last, and so override our directives. */
    private void more(List<String> lines, String prefix) {
        for (String word : more) {
            lines.add((word.startsWith("-") ? prefix : lines.removeLast()) + " "
                    + (word.contains(" ") ? '"' + word + '"' : word));
        }
    }

    private static void directives(List<String> lines, String prefix, Object... optionsAndValues) {
        for (int i = 0; i < optionsAndValues.length; i += 2) {
            lines.add(prefix + optionsAndValues[i] + optionsAndValues[i + 1]);
        }
    }

    /** Submits the script and returns the scheduler's answer. */
    public String submit(Map<String, String> environment) {
        Path program = Programs.find(scheduler.submitter, environment)
                .orElseThrow(() -> Failure.machine("--submit needs " + scheduler.submitter + ", which is not on PATH"));
        Programs.Output output = Programs.run(List.of(program.toString()), environment, text());
        if (output.code() != 0) {
            throw Failure.machine(
                    scheduler.submitter + " refused the job: " + output.text().strip());
        }
        return output.text().strip();
    }
}
