package colltune.decide;

import colltune.model.Candidate;
import colltune.model.Curves;
import colltune.model.Status;
import colltune.stats.Estimate;
import colltune.stats.NoiseModel;
import colltune.stats.Sample;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the undisturbed launches of one workload show about its candidates. */
public final class Evidence {
    /** Neighbouring sizes within this factor inform each other. */
    static final double NEAR = 2.05;

    private static final Sample NONE = new Sample(new int[0], new double[0]);

    private final Curves curves;
    private final int count;
    private final Map<Candidate, NavigableMap<Long, Sample>> times;
    private final Set<Integer> disturbed;
    private final List<Evidence> alike;
    private @Nullable NoiseModel paired;
    private @Nullable NoiseModel unpaired;

    /** {@code alike} holds other launches of the workload. They tell its noise, and nothing about the candidates. */
    Evidence(Curves curves, List<Evidence> alike) {
        this.curves = curves;
        this.count = curves.count();
        this.alike = alike;
        times = curves.samples();
        disturbed = disturbed(times.values());
        if (!disturbed.isEmpty()) {
            for (NavigableMap<Long, Sample> curve : times.values()) {
                curve.replaceAll((_, sample) -> sample.only(launch -> !disturbed.contains(launch)));
                curve.values().removeIf(sample -> sample.count() == 0);
            }
        }
    }

    /** The launches in which most times are far above those of the same points in other launches. */
    private static Set<Integer> disturbed(Collection<NavigableMap<Long, Sample>> curves) {
        Map<Integer, Integer> votes = new HashMap<>();
        for (NavigableMap<Long, Sample> curve : curves) {
            for (Sample sample : curve.values()) {
                // Disturbance only slows down. Two of a few launches can be hit, so until there are more the fastest is
                // the usual one.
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

    /** The launches that count. */
    Set<Integer> launches() {
        Set<Integer> launches = new HashSet<>(curves.launches());
        launches.removeAll(disturbed);
        return launches;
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

    /** The logarithms of a candidate's times. */
    public Sample times(long size, Candidate candidate) {
        return curve(candidate).getOrDefault(size, NONE);
    }

    /** The terms of one candidate's log time over another's: paired if they shared launches, and none if either lacks a time. */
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

    Optional<Estimate> compare(long size, Candidate candidate, Candidate reference) {
        List<Term> terms = terms(size, candidate, reference, 1);
        return terms.isEmpty() ? Optional.empty() : Optional.of(Estimate.of(terms));
    }

    /** The standard deviation of one ratio at a size. */
    double noise(long size) {
        boolean separate = candidates().stream()
                .map(candidate -> times(size, candidate))
                .anyMatch(own -> own.count() > 0
                        && own.minus(times(size, Candidate.DEFAULT)).count() == 0);
        return separate
                ? Math.sqrt(2) * unpairedNoise().at(size).total()
                : pairedNoise().at(size).total();
    }

    /** A candidate against the default at a size, together with its nearest size on each side. */
    Estimate around(long size, Candidate candidate) {
        List<Long> neighbours = Stream.of(
                        sizes(candidate).lower(size), sizes(candidate).higher(size))
                .filter(other -> other != null
                        && other <= NEAR * size
                        && size <= NEAR * other
                        && times(other, Candidate.DEFAULT).count() > 0)
                .map(Objects::requireNonNull)
                .toList();
        double weight = 1.0 / (1 + neighbours.size());
        List<Term> terms = new ArrayList<>(terms(size, candidate, Candidate.DEFAULT, weight));
        int own = Estimate.of(terms).launches();
        neighbours.forEach(other -> terms.addAll(terms(other, candidate, Candidate.DEFAULT, weight)));
        Estimate pooled = Estimate.of(terms);
        return new Estimate(pooled.value(), pooled.error(), pooled.freedom(), own);
    }

    /** A candidate against the default at one size. A slowdown that its neighbours share is shown with fewer launches. */
    public Verdict judge(long size, Candidate candidate) {
        if (curves.failure(size, candidate).filter(Status::disqualifies).isPresent()
                && curves.failure(size, Candidate.DEFAULT).isEmpty()
                && times(size, Candidate.DEFAULT).count() > 0) {
            return Verdict.BROKEN;
        }
        return compare(size, candidate, Candidate.DEFAULT)
                .map(own -> own.value() > Thresholds.LEAST_LOSS && Verdict.of(around(size, candidate)) == Verdict.LOSES
                        ? Verdict.LOSES
                        : Verdict.of(own))
                .orElse(Verdict.UNDECIDED);
    }

    /**
     * Whether a candidate loses at a size, or shows a harmful slowdown there: in most of two launches or more together with
     * its neighbours, or in every one of enough launches whatever they do. A protocol's limit can hurt just one size.
     */
    boolean looksSlower(long size, Candidate candidate) {
        Sample ratios = times(size, candidate).minus(times(size, Candidate.DEFAULT));
        long harmed = ratios.values().filter(ratio -> ratio > Thresholds.HARM).count();
        return (ratios.count() > 1
                        && 2 * harmed > ratios.count()
                        && around(size, candidate).value() > Thresholds.LEAST_LOSS)
                || (harmed == ratios.count() && harmed >= Thresholds.LEAST_LAUNCHES)
                || judge(size, candidate) == Verdict.LOSES;
    }

    /** Whether another launch could still show that a candidate does harm at a size. */
    boolean isOpen(long size, Candidate candidate) {
        if (curves.failure(size, Candidate.DEFAULT).isPresent()
                || judge(size, candidate) == Verdict.BROKEN
                || curves.failure(size, candidate).equals(Optional.of(Status.FAILED))) {
            return false;
        }
        return compare(size, candidate, Candidate.DEFAULT)
                .map(own -> own.launches() < Thresholds.MOST_LAUNCHES
                        && !Verdict.isHarmless(own)
                        && (own.value() > Thresholds.LEAST_LOSS
                                ? judge(size, candidate) != Verdict.LOSES
                                : !Verdict.isHarmless(around(size, candidate))))
                .orElse(true);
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
        return Stream.concat(Stream.of(this), alike.stream()).toList();
    }
}
