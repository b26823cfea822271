package colltune.store;

import colltune.algorithms.Collective;
import colltune.model.JobMix;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Guard;
import colltune.rules.SetIndex;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a run found: summary.json. A speed-up is the default's time over ours, as a geometric mean over sizes,
 * with the ends of its 90% interval.
 *
 * @param complete whether no budget cut the run short
 * @param baseline what the default is, in words
 * @param everywhere the parameters of the set that act outside its rules too
 * @param deploy the line that puts the rules to use
 * @param deployFor the jobs that this line is for; empty if that is not known
 * @param deployAuto the line that chooses a set for each job; empty if the run has no such script
 * @param worst the speed-up at the worst point, or 1 if there is none
 * @param worstPoint where the rules are slowest, of all calls and calling styles in which they were timed
 * @param checks what the verification showed
 * @param coverage the rank counts that were decided. All others keep the default
 * @param extras sets that are not in the top-level files
 * @param notes what was left out, and why. The warnings come first
 * @param warnings those of the notes that an administrator may have to act on. Older runs do not say
 * @param coreHoursCovered with {@code largestUncovered}, how much of the work in {@code --jobs} gets a set
 */
public record Summary(
        int format,
        boolean verified,
        boolean complete,
        String openMpi,
        String baseline,
        Map<String, String> everywhere,
        String deploy,
        String deployFor,
        String deployAuto,
        int rules,
        double speedup,
        double speedupLow,
        double speedupHigh,
        double worst,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<WorstPoint> worstPoint,
        List<String> checks,
        List<Covered> coverage,
        List<Rule> ruleList,
        List<Result> results,
        List<Extra> extras,
        List<Rival> rivals,
        List<String> notes,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<List<String>> warnings,
        Cost cost,
        List<Application> applications,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Double> coreHoursCovered,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<List<JobMix.Use>> largestUncovered) {

    /** The baseline of a site that has no rules of its own. */
    public static final String STOCK = "Open MPI's default";

    /** How much of the work in {@code --jobs} gets a set, if that was given. */
    public Optional<JobMix.Served> served() {
        return coreHoursCovered.map(share -> new JobMix.Served(share, largestUncovered.orElse(List.of())));
    }

    /** Whether any set that the scripts give jobs changes what they run. */
    public boolean changesJobs() {
        return rules > 0
                || !everywhere.isEmpty()
                || extras.stream().anyMatch(extra -> extra.forOneLayout() && extra.rules() > 0);
    }

    /** The guarded set that gains most over its parent, if any has rules of its own. guarded/ itself comes before its layouts' sets. */
    public Optional<Extra> recommended() {
        return extras.stream()
                .filter(extra -> extra.underTheGuard() && extra.rules() > 0 && !repeatsItsLayout(extra))
                .max(Comparator.comparing((Extra extra) -> extra.name().equals(Guard.FOLDER + "/"))
                        .thenComparingDouble(Extra::speedup));
    }

    /** Whether a set such as guarded/ppn-2/ adds only rules that ppn-2/ has too. */
    public boolean repeatsItsLayout(Extra set) {
        return extras.stream()
                .filter(layout -> layout.forOneLayout() && set.name().endsWith("/" + layout.name()))
                .anyMatch(layout -> unnumbered(layout).containsAll(unnumbered(set)));
    }

    private static List<Rule> unnumbered(Extra set) {
        return set.ruleList().stream()
                .map(rule -> new Rule(
                        0,
                        rule.collective(),
                        rule.underHan(),
                        rule.onOneHost(),
                        rule.fromRanks(),
                        rule.toRanks(),
                        rule.from(),
                        rule.to(),
                        rule.choice()))
                .toList();
    }

    /** An older run does not tell warnings from other notes, so all of its notes count. */
    public List<String> shownWarnings() {
        return warnings.orElse(notes);
    }

    /** Whether any set that a job can load differs from the default. */
    public boolean offersAnything() {
        return changesJobs() || extras.stream().anyMatch(Extra::isUsable);
    }

    /** A call, the number of the rule that steers it, its speed-up, and the default's median time. Older runs lack that time. */
    public record WorstPoint(
            String collective,
            int ranks,
            int ppn,
            long bytes,
            String style,
            int rule,
            double speedup,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Double> defaultUsec) {}

    /**
     * A profile of the run.
     *
     * @param measured the share of its tunable time that lies at the sizes that the run measured
     * @param savings of the top-level set, whose name is empty, and then of each set whose condition it met
     */
    public record Application(
            String profile, double seconds, double tunableSeconds, double measured, List<Saving> savings) {}

    /** The predicted saving in wall time under a set, with the ends of its 90% interval. */
    public record Saving(String set, double seconds, double secondsLow, double secondsHigh, double speedup) {}

    /** Rank counts from and to, inclusive, that were measured or else predicted, and that got rules or keep the default. */
    public record Covered(String collective, int from, int to, boolean measured, boolean rules) {}

    /**
     * A rule. Rank counts and sizes are inclusive. Sizes are one rank's block at the first rank
     * count, and both are 0 for a rule that serves all sizes. {@code onOneHost} is absent unless the rule is only for communicators
     * within one host, or only for those that span hosts.
     */
    public record Rule(
            int number,
            String collective,
            boolean underHan,
            Optional<Boolean> onOneHost,
            int fromRanks,
            int toRanks,
            long from,
            long to,
            String choice) {
        /** Its collective, and the communicators that it is for if those are not all of tuned's. */
        public String calls() {
            return collective
                    + (underHan
                            ? " under han"
                            : onOneHost
                                    .map(one -> one ? " within a host" : " across hosts")
                                    .orElse(""));
        }
    }

    /** One collective in one shape. A {@code step} was measured only as a communicator inside larger jobs, and counts in no overall speed-up. */
    public record Result(
            String collective,
            int ranks,
            int ppn,
            boolean step,
            double speedup,
            double speedupLow,
            double speedupHigh,
            List<Range> ranges,
            List<Crossing> crossovers) {
        /** Its layout, for a row or a heading. */
        public String label() {
            return series().shape() + (step ? " (inside larger jobs)" : "");
        }

        public Series series() {
            return new Series(Collective.parse(collective), new Shape(ranks, ppn));
        }
    }

    /**
     * Message sizes from and to, inclusive.
     *
     * @param before what Open MPI runs without the rules
     * @param algorithm 0 if the default stays, for the {@code reason}. Otherwise {@code rule} is the number of the rule
     * @param why names the faster choice that was passed up, with its gain and the objection to it
     */
    public record Range(
            long from,
            long to,
            String before,
            String after,
            int algorithm,
            int rule,
            String reason,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<String> why,
            double speedup,
            double speedupLow,
            double speedupHigh) {}

    /** A crossover, with its interval. The {@code note} says why a rule stops short of it. */
    public record Crossing(String below, String above, long bytes, long low, long high, String kind, String note) {}

    /** What a set adds to the top-level one: overall, and at its best point. It is written if it has a {@code deploy} line. */
    public record Extra(
            String name,
            String condition,
            int rules,
            List<Rule> ruleList,
            double speedup,
            double speedupLow,
            double speedupHigh,
            double best,
            String bestAt,
            String deploy,
            String deployFor) {
        /** Whether it has rules of its own and was written. */
        @JsonIgnore
        public boolean isUsable() {
            return rules > 0 && !deploy.isEmpty();
        }

        /** The set's subfolder, without the slash that ends its name. */
        private String folder() {
            return name.replaceFirst("/$", "");
        }

        /** Whether the set is for one number of ranks on a host, as ppn-8/ and guarded/ppn-8/ are. */
        public boolean hasALayout() {
            return SetIndex.layout(folder()).isPresent();
        }

        /** Whether the set is the top-level set's variant for one layout, such as ppn-8/. A job gets it without opting in. */
        public boolean forOneLayout() {
            return hasALayout() && SetIndex.parent(folder()).isEmpty();
        }

        public boolean underTheGuard() {
            return Guard.isGuarded(name);
        }
    }

    /** A component that owned the calls, and how tuned with the rules did against it. Unless it is {@code switchedOff}, the {@code reason} says why. */
    public record Rival(
            String component,
            List<String> collectives,
            boolean switchedOff,
            double speedup,
            double speedupLow,
            double speedupHigh,
            String reason) {}

    /** What the run took. The memory is a rank's peak, buffers included. */
    public record Cost(double seconds, int launches, long rankMemoryKib) {}
}
