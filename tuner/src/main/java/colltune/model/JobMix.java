package colltune.model;

import colltune.rules.Audience;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The MPI jobs that a cluster has run, added up by their hosts and ranks a host. They come from Slurm's accounting,
 * through {@code --jobs}, and hold no name of a user, an account or a job. A run or a night chooses from them which
 * layouts and rank counts to measure. Summaries and a site's reports then say what share of the core-hours gets a set
 * of rules.
 *
 * @param uses one entry for each layout, with the most core-hours first
 */
public record JobMix(List<Use> uses) {
    public static final JobMix UNKNOWN = new JobMix(List.of());

    /** How many of the layouts that get no set are named in the description. */
    private static final int NAMED = 3;

    /** The jobs on so many hosts, with so many ranks on the fullest one. */
    public record Use(int hosts, int ppn, double coreHours) {}

    /**
     * How much of the cluster's work runs in jobs that get a set of rules.
     *
     * @param share the share of the core-hours, from 0 to 1
     * @param largestUnserved the layouts with the most core-hours that get no set
     */
    public record Served(double share, List<Use> largestUnserved) {
        public String describe() {
            return (int) (100 * share) + "% of the core-hours are in jobs that get a set."
                    + (largestUnserved.isEmpty()
                            ? ""
                            : " The most work without one is on "
                                    + largestUnserved.stream()
                                            .map(use -> Texts.layout(use.hosts(), use.ppn()) + " ("
                                                    + Texts.decimal(use.coreHours(), use.coreHours() < 10 ? 2 : 0)
                                                    + " core-hours)")
                                            .collect(Collectors.joining("; "))
                                    + ".");
        }
    }

    public JobMix {
        uses = uses.stream()
                .sorted(Comparator.comparingDouble(Use::coreHours)
                        .thenComparingInt(Use::hosts)
                        .thenComparingInt(Use::ppn)
                        .reversed())
                .toList();
    }

    /** Returns how much of the work gets a set, given which jobs each set is for. Empty if no jobs are known. */
    public Optional<Served> servedBy(Collection<Audience> audiences) {
        List<Use> unserved = uses.stream()
                .filter(use -> audiences.stream().noneMatch(set -> set.fits(use.hosts(), use.ppn())))
                .toList();
        return Optional.of(uses)
                .filter(all -> !all.isEmpty())
                .map(all -> new Served(
                        Texts.rounded(1 - coreHours(unserved) / coreHours(all)),
                        unserved.stream().limit(NAMED).toList()));
    }

    public static double coreHours(Collection<Use> uses) {
        return uses.stream().mapToDouble(Use::coreHours).sum();
    }
}
