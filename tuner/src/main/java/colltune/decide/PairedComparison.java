package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.McaSet;
import colltune.stats.Estimate;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A set of parameters, loaded as jobs would load it, or a forced choice, against the default. Where the set only loads tuned's rules, each
 * launch also times the default on a communicator that ignores them, and the speed of the launch cancels. Otherwise
 * the two take turns, a launch each, and their times are compared as unpaired.
 */
public final class PairedComparison {
    private final String purpose;
    private final Conditions conditions;
    private final McaSet base;
    private final McaSet incumbent;
    private final McaSet challenger;
    private final Candidate candidate;
    private final EvidenceCache cache;

    /**
     * Starts or resumes a comparison.
     *
     * @param purpose tells this comparison from others in the journal
     * @param base the parameters of every launch, under which the default runs
     */
    public PairedComparison(String purpose, Conditions conditions, McaSet base, McaSet challenger) {
        this(purpose, conditions, base, McaSet.EMPTY, challenger, Candidate.LOADED, new EvidenceCache(purpose));
    }

    private PairedComparison(
            String purpose,
            Conditions conditions,
            McaSet base,
            McaSet incumbent,
            McaSet challenger,
            Candidate candidate,
            EvidenceCache cache) {
        this.purpose = purpose;
        this.candidate = candidate;
        this.conditions = conditions;
        this.base = base;
        this.incumbent = incumbent;
        this.challenger = challenger;
        this.cache = cache;
    }

    /** The same launches, for a choice that is forced on top of the set. It always shares them with the default. */
    PairedComparison forcing(Choice choice) {
        return new PairedComparison(purpose, conditions, base, incumbent, challenger, Candidate.of(choice), cache);
    }

    /** With these parameters on the default's side. */
    public PairedComparison against(McaSet parameters) {
        return new PairedComparison(purpose, conditions, base, parameters, challenger, candidate, cache);
    }

    /** Each point once more, unless it has had all its attempts. */
    List<Request.Timing> timings(Journal journal, Collection<Point> points) {
        return points.stream()
                .distinct()
                .filter(point -> canGoOn(journal, point))
                .map(point -> new Request.Timing(point, List.of(Candidate.DEFAULT, candidate)))
                .toList();
    }

    /** The launches for those timings. */
    List<Request> requests(Journal journal, Collection<Point> points) {
        List<Request> requests = new ArrayList<>();

        for (Request both : Request.of(purpose, challenger, conditions, timings(journal, points))) {
            if (sharesLaunch(both.shape())) {
                requests.add(both);
            } else {
                List<Request> turns =
                        List.of(alone(both, incumbent, Candidate.DEFAULT), alone(both, challenger, Candidate.LOADED));
                requests.addAll(
                        launches(journal, both.timings().getFirst().point()) % 2 == 0 ? turns : turns.reversed());
            }
        }
        return requests;
    }

    private static Request alone(Request both, McaSet parameters, Candidate candidate) {
        return new Request(
                both.purpose(),
                both.shape(),
                parameters,
                both.timings().stream()
                        .map(timing -> new Request.Timing(timing.point(), List.of(candidate)))
                        .toList(),
                both.realSize());
    }

    private boolean sharesLaunch(Shape shape) {
        return !candidate.equals(Candidate.LOADED) || (incumbent.isEmpty() && onlyLoadsTunedRules(shape));
    }

    private boolean onlyLoadsTunedRules(Shape shape) {
        return challenger.values().keySet().stream()
                        .allMatch(name -> name.startsWith("coll_tuned_")
                                || name.equals(McaSet.WATCHED_FILES)
                                || (name.startsWith("coll_han_")
                                        && !name.endsWith("_priority")
                                        && !conditions.han().serves(shape)))
                && !challenger.get(Mca.USE_RULES).isEmpty()
                // A base that does not set this may have rules of its own, which a communicator without rules would
                // lack.
                && !base.get(Mca.USE_RULES).isEmpty()
                && conditions.platform().site().isEmpty();
    }

    private boolean canGoOn(Journal journal, Point point) {
        int perRound = sharesLaunch(conditions.job(point.workload()).orElseThrow()) ? 1 : 2;
        return launches(journal, point) < Thresholds.MOST_LAUNCHES
                && judge(journal, point) != Verdict.BROKEN
                && evidence(journal, point)
                        .map(Evidence::curves)
                        .filter(curves -> curves.launches().size() >= perRound * Thresholds.MOST_ATTEMPTS
                                || curves.failure(point.bytes(), Candidate.DEFAULT)
                                        .isPresent())
                        .isEmpty();
    }

    private Optional<Evidence> evidence(Journal journal, Point point) {
        return cache.of(journal, point.workload());
    }

    boolean hasLaunchesLeft(Journal journal, Series series, int most) {
        return cache.hasLaunchesLeft(journal, series, most);
    }

    /** The undisturbed launches that each side has at a point. */
    public int launches(Journal journal, Point point) {
        return evidence(journal, point)
                .map(known -> Math.min(
                        known.times(point.bytes(), candidate).count(),
                        known.times(point.bytes(), Candidate.DEFAULT).count()))
                .orElse(0);
    }

    public Verdict judge(Journal journal, Point point) {
        return evidence(journal, point)
                .map(known -> known.judge(point.bytes(), candidate))
                .orElse(Verdict.UNDECIDED);
    }

    /** For the journal: blames a choice of a collective for the way in which the set broke at a point. */
    Observation blame(Journal journal, Point point, Collective collective, Choice choice) {
        return new Observation(
                Observation.SEARCH,
                Point.of(new Series(collective, point.series().shape()), Style.PLAIN, point.bytes()),
                Candidate.of(choice),
                journal.nextLaunch(),
                evidence(journal, point)
                        .flatMap(known -> known.curves().failure(point.bytes(), candidate))
                        .orElseThrow(),
                Double.NaN);
    }

    /** Whether a point is shown to lose, or looks harmful together with its neighbours. */
    boolean looksSlower(Journal journal, Point point) {
        return evidence(journal, point)
                .filter(known -> known.looksSlower(point.bytes(), candidate))
                .isPresent();
    }

    /** Whether another launch could still show harm at a point. */
    boolean isOpen(Journal journal, Point point) {
        return evidence(journal, point)
                .map(known -> known.isOpen(point.bytes(), candidate))
                .orElse(true);
    }

    /** Whether a point showed no loss in several launches, or no need of a second. */
    boolean holds(Journal journal, Point point) {
        int launches = launches(journal, point);
        return !looksSlower(journal, point)
                && judge(journal, point) != Verdict.BROKEN
                && (launches > 1
                        || (launches > 0 && (mean(journal, List.of(point)).value() < 0 || !isOpen(journal, point))));
    }

    List<Term> terms(Journal journal, Point point, double weight) {
        return evidence(journal, point)
                .map(known -> known.terms(point.bytes(), candidate, Candidate.DEFAULT, weight))
                .orElse(List.of());
    }

    /** The mean over the points that have times; a tie if none has. */
    public Estimate mean(Journal journal, List<Point> points) {
        List<Point> timed =
                points.stream().filter(point -> launches(journal, point) > 0).toList();
        return Estimate.of(timed.stream()
                .flatMap(point -> terms(journal, point, 1.0 / timed.size()).stream())
                .toList());
    }

    /** Times each point so often. */
    public Experiment timing(List<Point> points, int launches) {
        return journal -> requests(
                journal,
                points.stream()
                        .filter(point -> launches(journal, point) < launches)
                        .toList());
    }

    /** Goes on until the mean of some points wins or cannot win. While it can, those and the guarded ones are checked for harm. */
    public Experiment deciding(List<Point> points, List<Point> guarded) {
        return journal -> {
            Estimate mean = mean(journal, points);
            boolean early = points.stream().anyMatch(point -> launches(journal, point) < Thresholds.LEAST_LAUNCHES);
            boolean undecided = early || (Verdict.of(mean) == Verdict.UNDECIDED && Verdict.promises(mean));
            return requests(
                    journal,
                    Stream.concat(points.stream(), guarded.stream())
                            .filter(point -> (undecided && points.contains(point))
                                    || ((early || Verdict.promises(mean)) && isOpen(journal, point)))
                            .toList());
        };
    }
}
