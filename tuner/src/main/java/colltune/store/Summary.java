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
 * What a run found: summary.json. {@code tune}, {@code fit} and a night's run write the file last, which marks the run
 * as finished. The terminal text, the {@code --json} output and the report are made from this record. Jobs never read
 * it.
 *
 * <p>A speed-up is the default's time over the time with the rules, as a geometric mean over message sizes, with the
 * ends of its 90% interval. The figures and rules are the top-level set's; {@code extras} describes the other sets.
 *
 * @param verified whether the run made launches, in which any rule had to win again. False for a fit
 * @param complete whether no budget cut the run short
 * @param baseline what the default is, in words
 * @param everywhere the set's MCA parameters that also affect calls without a rule, such as transport settings
 * @param deploy the line that loads the top-level set, whatever the job
 * @param deployFor the jobs that {@code deploy} is for; empty if that is not known
 * @param deployAuto the line that chooses a set for each job; empty if the run has no such script
 * @param worst the speed-up at the worst point, or 1 if there is none
 * @param worstPoint where the rules are slowest, of all calls and calling styles in which they were timed
 * @param checks what the verification showed
 * @param coverage the rank counts that were decided. All others keep the default
 * @param extras the other sets that were written, such as {@code guarded/} or {@code ppn-8/}
 * @param notes what was left out, and why. The warnings come first
 * @param warnings the notes that an administrator may have to act on; absent in older runs
 * @param coreHoursCovered the share of the core-hours in {@code --jobs} that gets a set, from 0 to 1
 * @param largestUncovered the layouts without a set that used the most core-hours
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

    /** The baseline on a cluster whose Open MPI is configured with no rules. */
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

    /**
     * Returns the guarded set to recommend: guarded/ itself if it adds rules, and else the guarded set for one layout
     * that gains most. Empty if the guard adds no rule.
     */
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

    /**
     * The call in which the top-level set gains least or loses most. {@code rule} is the number of the rule that steers
     * the call. {@code defaultUsec} is the default's median time, which older runs lack.
     */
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
     * A job that was given with {@code --profile}, and what the run's sets would save it.
     *
     * @param tunableSeconds the job's time in calls that a rule can steer
     * @param measured the share of the tunable time that lies at the rank counts and message sizes that the run
     *     measured
     * @param savings the saving under the top-level set, whose name is empty, and under each other set that suits the
     *     job
     */
    public record Application(
            String profile, double seconds, double tunableSeconds, double measured, List<Saving> savings) {}

    /** The predicted saving in wall time under a set, with the ends of its 90% interval. */
    public record Saving(String set, double seconds, double secondsLow, double secondsHigh, double speedup) {}

    /**
     * A range of rank counts, both ends inclusive, that the run has decided for one collective.
     *
     * @param measured false if the decision was predicted from other rank counts
     * @param rules false if the rank counts keep the default
     */
    public record Covered(String collective, int from, int to, boolean measured, boolean rules) {}

    /**
     * A rule as people read it. Rank counts and message sizes are inclusive. Open MPI looks up some collectives by the
     * bytes of all ranks together, so {@code from} and {@code to} are the message sizes at {@code fromRanks}. Both are
     * 0 for a rule that serves all sizes. {@code onOneHost} is true for a rule that is only for communicators within
     * one host, false if it is only for communicators that span hosts, and else absent.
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
        /** Names the calls that the rule is for, such as "bcast", "bcast under han" or "bcast within a host". */
        public String calls() {
            return collective
                    + (underHan
                            ? " under han"
                            : onOneHost
                                    .map(one -> one ? " within a host" : " across hosts")
                                    .orElse(""));
        }
    }

    /**
     * What the top-level set does in one series. {@code step} is true if the series was measured only as a communicator
     * inside larger jobs, such as han's leaders. Such a series counts in no overall speed-up.
     */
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
        /** Names the series' rank count and layout, for a row or a heading. */
        public String label() {
            return series().shape() + (step ? " (inside larger jobs)" : "");
        }

        public Series series() {
            return new Series(Collective.parse(collective), new Shape(ranks, ppn));
        }
    }

    /**
     * A range of message sizes, both ends inclusive, that has one algorithm without the rules and one with them.
     *
     * @param before what Open MPI runs without the rules
     * @param after the rule's choice, or the default
     * @param algorithm the number of the rule's algorithm; 0 if the default stays
     * @param rule the number of the rule in the summary's list
     * @param reason why the default stays; empty if it does not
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

    /**
     * A crossover: the choice {@code below} is faster up to about {@code bytes}, and the choice {@code above} beyond.
     * The true size lies between {@code low} and {@code high}, and {@code kind} names a {@code Crossover.Kind}: two
     * fitted curves may cross there, or a curve may jump. The {@code note} says why a rule stops short of the
     * crossover.
     */
    public record Crossing(String below, String above, long bytes, long low, long high, String kind, String note) {}

    /**
     * What a set other than the top-level set adds to its parent set. The rules and speed-ups cover only the addition.
     *
     * @param name the set's subfolder, with a slash at its end
     * @param condition the jobs that may use the set, in words
     * @param best the speed-up in the call that gains most, which {@code bestAt} names
     * @param deploy the line that loads the set; empty if the set was not written
     */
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
        /** Whether the set adds rules to its parent set, and was written. */
        @JsonIgnore
        public boolean isUsable() {
            return rules > 0 && !deploy.isEmpty();
        }

        /** The set's subfolder, without the slash that ends its name. */
        public String folder() {
            return name.replaceFirst("/$", "");
        }

        /** Whether the set is for one number of ranks on a host, as ppn-8/ and guarded/ppn-8/ are. */
        public boolean hasALayout() {
            return SetIndex.layout(folder()).isPresent();
        }

        /**
         * Whether the set is the top-level set's variant for one layout, such as ppn-8/. A job gets it without opting
         * in.
         */
        public boolean forOneLayout() {
            return hasALayout() && SetIndex.parent(folder()).isEmpty();
        }

        public boolean underTheGuard() {
            return Guard.isGuarded(name);
        }
    }

    /**
     * A component such as hcoll that runs these collectives by default, and the speed-up of tuned with the rules over
     * that component. If the set does not switch the component off, {@code reason} says why.
     */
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
