package colltune.decide;

import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Style;
import colltune.rules.McaSet;
import java.util.ArrayList;
import java.util.List;

/** A quick look at a site in one phase: its rules against the default, and the default's own times on the grid. */
public final class Watch implements Experiment {
    /** One launch may be the odd one. */
    private static final int LAUNCHES = 2;

    private final String purpose;
    private final Conditions conditions;
    private final McaSet inner;
    private final List<Series> sampled;
    private final Audit audit;
    private final EvidenceCache cache;

    /** {@code inner} loads the rules that the claims' choices obey. */
    public Watch(
            String purpose,
            Conditions conditions,
            McaSet base,
            McaSet inner,
            List<Claim> claims,
            List<Series> sampled) {
        this.purpose = purpose;
        this.conditions = conditions;
        this.inner = inner;
        this.sampled = sampled;
        audit = new Audit(conditions, new PairedComparison(purpose, conditions, base, inner), true, claims);
        cache = new EvidenceCache(purpose);
    }

    @Override
    public int leastRounds() {
        return LAUNCHES;
    }

    @Override
    public int usualRounds() {
        return LAUNCHES;
    }

    @Override
    public List<Request> next(Journal journal) {
        List<Request.Timing> timings = new ArrayList<>(audit.timings(journal, LAUNCHES));
        for (Series series : sampled) {
            if (cache.hasLaunchesLeft(journal, series, LAUNCHES)) {
                conditions
                        .grid()
                        .sizes(series)
                        .forEach(size -> timings.add(
                                new Request.Timing(Point.of(series, Style.PLAIN, size), List.of(Candidate.DEFAULT))));
            }
        }
        return Request.of(purpose, inner, conditions, timings);
    }

    public List<Audit.Finding> findings(Journal journal) {
        return audit.findings(journal);
    }

    /** For the sampled series that were reached. */
    public List<Profile> profiles(Journal journal) {
        return sampled.stream()
                .flatMap(series -> Profile.of(journal, cache, series, conditions.platform(), conditions.han()).stream())
                .toList();
    }
}
