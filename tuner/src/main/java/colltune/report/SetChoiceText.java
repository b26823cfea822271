package colltune.report;

import colltune.Mapping;
import colltune.algorithms.Mca;
import colltune.model.Layout;
import colltune.model.Texts;
import colltune.rules.Audience;
import colltune.rules.Hardware;
import colltune.store.SetChoice;
import java.util.List;
import java.util.Optional;

/**
 * Words the answer of {@code colltune which}: the set that a job gets, or else why it gets none and what would change
 * that. The decision was made by choose.sh, the script that real jobs run. This class only explains the facts that the
 * script printed.
 */
public final class SetChoiceText {
    private SetChoiceText() {}

    /**
     * Such as "A job on ... gets no rules, because this site was tuned on one host. To serve such jobs, tune on ...".
     * {@code tunedFolder} is what the sentence calls the folder: "this site" or "this run".
     */
    public static String reason(SetChoice choice, String tunedFolder) {
        String job = choice.layout()
                .map(layout -> "A job on " + Texts.layout(layout.hosts(), layout.perHost()))
                .orElse("A job whose layout is not known");
        return job
                + choice.set()
                        .map(set -> " gets the set " + set + ".")
                        .orElseGet(() -> " gets no rules, because " + obstacle(choice, tunedFolder))
                + (choice.otherPartitions().isEmpty()
                        ? ""
                        : " Jobs in partition " + Texts.list(choice.otherPartitions())
                                + " have further rules, so ask again with --partition.");
    }

    /**
     * Why the job gets no set. Among the script's facts, "chosen" is the set that fits the job, "changes" says that
     * this set is not empty, and "conflict" names an MCA parameter that the job sets itself. If no set fits, the reason
     * is taken from the sets that came nearest to fitting.
     */
    private static String obstacle(SetChoice choice, String tuned) {
        if (!choice.fact("off").isEmpty()) {
            return "COLLTUNE=off is set. Unset it to get the rules.";
        }
        if (!choice.fact("conflict").isEmpty() && !choice.fact("changes").isEmpty()) {
            return "it sets " + Mca.ENVIRONMENT_PREFIX + choice.fact("conflict")
                    + " itself, and the task prolog gives way to that. Unset the variable, or source env.sh.";
        }
        if (!choice.fact("chosen").isEmpty()) {
            return "no algorithm beat the default for such jobs. Their set, " + choice.fact("chosen") + ", is empty.";
        }
        List<SetChoice.Refusal> nearest = choice.nearest();
        if (nearest.isEmpty()) {
            return choice.fact("notice").isEmpty()
                    ? tuned + " has no rules for any job."
                    : choice.fact("notice").replaceFirst("^no rules are applied: ", "") + ".";
        }
        SetChoice.Refusal widest = nearest.getLast();
        return switch (widest.unmet()) {
            case HARDWARE -> hardware(choice, widest, tuned);
            case LAYOUT ->
                layout(
                        choice.layout(),
                        nearest.stream().map(SetChoice.Refusal::audience).reduce(Audience.NOBODY, Audience::union),
                        tuned);
            case MAPPING ->
                widest.field("flags").contains(Mapping.CYCLIC.toString())
                        ? "the rules were tuned with ranks dealt out to the hosts in turn, and this job fills one host after another."
                                + " To serve such jobs, tune without --map-by node."
                        : "the rules were tuned with one host filled after another, and this job deals its ranks out to the hosts in turn."
                                + " To serve such jobs, tune with --map-by node into a folder of their own.";
            case MPI ->
                "the rules are for Open MPI " + widest.field("release")
                        + (choice.fact("found").isEmpty()
                                ? ", and no Open MPI is on PATH. Load it first, or give --mpi PREFIX."
                                : ", and the job has " + choice.fact("found")
                                        + ". To serve it, tune with that Open MPI into a folder of its own.");
            case LAUNCHER ->
                "mpirun of Open MPI 4 would let a remote shell expand the path " + widest.field("set")
                        + ". Use srun, or a folder without $, `, \", \\ or !.";
        };
    }

    private static String hardware(SetChoice choice, SetChoice.Refusal set, String tuned) {
        Hardware measured = new Hardware(set.field("partition"), set.field("processor"), set.field("network"));
        Hardware jobs = new Hardware(choice.fact("queue"), choice.fact("cpu"), choice.fact("adapters"));
        return tuned + " was tuned on other nodes: the " + String.join("; the ", measured.differences(jobs))
                + ". To serve such jobs, tune on their nodes.";
    }

    private static String layout(Optional<Layout> known, Audience served, String tuned) {
        if (served.equals(Audience.NOBODY)) {
            return "it is not known in which layout the times were measured. Fit them again with a ppn or nodes column.";
        }
        if (known.isEmpty()) {
            return tuned + " is only for " + served.describe() + ". Give --hosts and --ppn to ask about a job.";
        }
        Layout job = known.get();
        String measured;
        if (job.hosts() == 1) {
            measured = served.mostOnOneHost() == 0
                    ? "only on several hosts"
                    : "with at most " + Texts.count(served.mostOnOneHost(), "rank") + " on a single host";
        } else if (job.hosts() > served.mostHosts()) {
            measured = served.mostHosts() == 0 ? "on one host" : "on at most " + served.mostHosts() + " hosts";
        } else {
            measured = "with " + RangeText.ranks(served.fewestPerHost(), served.mostPerHost()) + " ranks a host";
        }
        return tuned + " was tuned " + measured + ". To serve such jobs, tune on " + Texts.count(job.hosts(), "host")
                + ", with " + job.ranks() + " among --ranks and " + job.perHost() + " among --ppn.";
    }
}
