package colltune.decide;

import colltune.model.Candidate;
import colltune.model.Curves;
import colltune.model.Status;
import colltune.stats.Estimate;
import colltune.stats.NoiseModel;
import colltune.stats.Sample;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The times of one experiment in one workload (a series in one calling style), ready for comparing any two candidates.
 * A <i>candidate</i> here is a name under which the journal keeps times: the default, a forced algorithm or a set of
 * rules. The search, the fit and the judge all take their time ratios from here.
 *
 * <p>The evidence leaves out the disturbed launches, and estimates the noise from the rest. It is a snapshot of the
 * journal, which {@link EvidenceCache} replaces when the workload gets new times.
 */
public final class Evidence {

    private static final Sample NONE = new Sample(new int[0], new double[0]);

    private final Curves curves;
    private final int count;
    private final Map<Candidate, NavigableMap<Long, Sample>> times;
    private final Set<Integer> disturbed;
    private final List<Evidence> noiseSources;
    private final Map<Pair, Estimate> estimates = new HashMap<>();

    private record Pair(long size, Candidate candidate, Candidate reference) {}

    /** The noise of a ratio of two times from the same launch. It is worked out on first use. */
    private @Nullable NoiseModel paired;

    /** The noise of a single time, which also varies with the speed of its launch. It is worked out on first use. */
    private @Nullable NoiseModel unpaired;

    /**
     * Takes a snapshot of the times. {@code noiseSources} holds the workload's times from other experiments, which help
     * to estimate its noise and enter no comparison.
     */
    Evidence(Curves curves, List<Evidence> noiseSources) {
        this.curves = curves;
        this.count = curves.count();
        this.noiseSources = noiseSources;
        times = curves.samples();
        disturbed = disturbed(times.values());
        if (!disturbed.isEmpty()) {
            for (NavigableMap<Long, Sample> curve : times.values()) {
                curve.replaceAll((_, sample) -> sample.only(launch -> !disturbed.contains(launch)));
                curve.values().removeIf(sample -> sample.count() == 0);
            }
        }
    }

    /**
     * Returns the numbers of the disturbed launches: those in which most times are over 1.5 times the usual time of the
     * same candidate and size.
     */
    private static Set<Integer> disturbed(Collection<NavigableMap<Long, Sample>> curves) {
        Map<Integer, Integer> votes = new HashMap<>();
        for (NavigableMap<Long, Sample> curve : curves) {
            for (Sample sample : curve.values()) {
                // A disturbance only slows calls down, and it can hit two of a few launches. So the fastest time counts
                // as the usual time, until there are enough launches to trust their median.
                double usual = sample.count() < 2
                        ? 0
                        : sample.values()
                                .sorted()
                                .toArray()[
                                sample.count() < Thresholds.MAJORITY_LAUNCHES ? 0 : (sample.count() - 1) / 2];
                for (int i = 0; sample.count() > 1 && i < sample.count(); i++) {
                    votes.merge(
                            sample.launch(i), sample.value(i) > usual + Thresholds.DISTURBED ? 1 : -1, Integer::sum);
                }
            }
        }
        votes.values().removeIf(vote -> vote <= 0);
        return votes.keySet();
    }

    boolean isCurrent() {
        return count == curves.count();
    }

    public Curves curves() {
        return curves;
    }

    /** Returns how many undisturbed launches came before the launch with this number. */
    int launchesBefore(int number) {
        return (int) curves.launches().stream()
                .filter(launch -> launch < number && !disturbed.contains(launch))
                .count();
    }

    /** Whether the launch with this number, or a later launch, has timed the workload. */
    boolean hasLaunchFrom(int number) {
        return curves.launches().stream().anyMatch(launch -> launch >= number);
    }

    /** Whether the journal holds a failure in place of a candidate's time at this size. */
    boolean failed(long size, Candidate candidate) {
        return curves.failure(size, candidate).isPresent();
    }

    /** Whether a candidate hung, crashed or was wrong where the default was not. */
    boolean broke(long size, Candidate candidate) {
        return curves.failure(size, candidate).filter(Status::disqualifies).isPresent()
                && !failed(size, Candidate.DEFAULT);
    }

    public Set<Candidate> candidates() {
        return times.keySet();
    }

    public NavigableSet<Long> sizes(Candidate candidate) {
        return curve(candidate).navigableKeySet();
    }

    private NavigableMap<Long, Sample> curve(Candidate candidate) {
        return times.getOrDefault(candidate, Collections.emptyNavigableMap());
    }

    /** Returns the logarithms of a candidate's times in microseconds, one for each launch. */
    public Sample times(long size, Candidate candidate) {
        return curve(candidate).getOrDefault(size, NONE);
    }

    /**
     * Returns the terms from which {@link Estimate#of} works out the logarithm of a candidate's time over a
     * reference's. If the two shared launches, the ratio is taken within each launch, which cancels that launch's own
     * speed. The list is empty if either lacks a time.
     */
    List<Term> terms(long size, Candidate candidate, Candidate reference, double weight) {
        Sample ours = times(size, candidate);
        Sample theirs = times(size, reference);
        if (ours.count() == 0 || theirs.count() == 0) {
            return List.of();
        }
        Sample ratios = ours.minus(theirs);
        return ratios.count() > 0
                ? List.of(new Term(weight, ratios, pairedNoise().at(size)))
                : List.of(
                        new Term(weight, ours, unpairedNoise().at(size)),
                        new Term(-weight, theirs, unpairedNoise().at(size)));
    }

    /** Returns the logarithm of a candidate's time over a reference's. Below 0, the candidate is faster. */
    Estimate compare(long size, Candidate candidate, Candidate reference) {
        return estimates.computeIfAbsent(
                new Pair(size, candidate, reference), _ -> Estimate.of(terms(size, candidate, reference, 1)));
    }

    /**
     * Returns the standard deviation of a single log ratio at a size. It is that of unpaired times if some candidate
     * shared no launch with the default there.
     */
    double noise(long size) {
        boolean separate = candidates().stream()
                .map(candidate -> times(size, candidate))
                .anyMatch(own -> own.count() > 0
                        && own.minus(times(size, Candidate.DEFAULT)).count() == 0);
        return separate
                ? Math.sqrt(2) * unpairedNoise().at(size).total()
                : pairedNoise().at(size).total();
    }

    private NoiseModel pairedNoise() {
        if (paired == null) {
            List<NavigableMap<Long, Sample>> ratios = new ArrayList<>();
            for (Evidence source : sources()) {
                source.times.forEach((candidate, curve) -> {
                    if (!candidate.equals(Candidate.DEFAULT)) {
                        NavigableMap<Long, Sample> own = new TreeMap<>(curve);
                        own.replaceAll((size, sample) -> sample.minus(source.times(size, Candidate.DEFAULT)));
                        ratios.add(own);
                    }
                });
            }
            paired = new NoiseModel(ratios, Thresholds.PAIRED_NOISE);
        }
        return paired;
    }

    private NoiseModel unpairedNoise() {
        if (unpaired == null) {
            unpaired = new NoiseModel(
                    sources().stream()
                            .flatMap(source -> source.times.values().stream())
                            .toList(),
                    Thresholds.UNPAIRED_NOISE);
        }
        return unpaired;
    }

    private List<Evidence> sources() {
        return Stream.concat(Stream.of(this), noiseSources.stream()).toList();
    }
}
