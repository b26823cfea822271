package colltune.decide;

import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Program;
import colltune.model.Program.Use;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Term;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Predicts how many seconds a set of rules saves a profiled program. The closing launches time the set against the
 * default at the program's own sizes and calling styles. A call's work is taken to shrink by the measured ratio: 10 s
 * of work at a speed-up of 1.25 save 2 s. The time spent waiting for other ranks does not shrink, and neither does what
 * a call took beyond the default's measured time.
 *
 * <p>The prediction appears in the summary of a run that tunes for profiles, and changes no rule. A {@link Use} here is
 * a group of like calls in a program's profile, not a use of a rule.
 */
public final class Savings {
    /** The seconds of a program's wall time that are saved, with the ends of their 90% interval. */
    public record Saved(double seconds, double low, double high) {}

    private final Conditions conditions;
    private final Judge judge;
    private final Map<Use, Pairing> pairings = new LinkedHashMap<>();

    Savings(Lineup lineup, Judge judge, RuleTable table) {
        this.conditions = lineup.conditions();
        this.judge = judge;
        Demand demand = conditions.grid().demand();
        Lineup.Whole set = lineup.whole(table);
        // Calls within half an octave that run the same code share one timing, at the size of the call with the most
        // work.
        Map<List<Object>, Pairing> shared = new HashMap<>();
        for (Use use : demand.programs().stream()
                .flatMap(demand::covered)
                .sorted(Comparator.comparingDouble(Use::work).reversed())
                .toList()) {
            long bytes = Demand.size(use, conditions.grid().type());
            workload(use, bytes)
                    .flatMap(workload -> lineup.pairing(
                            workload,
                            new Cell(bytes, bytes, bytes),
                            lineup.load(lineup.part(set, workload.series())),
                            lineup.standard()))
                    .ifPresent(pairing -> pairings.put(
                            use,
                            shared.computeIfAbsent(
                                    List.of(
                                            pairing.point().workload(),
                                            use.halfOctave(),
                                            pairing.ours().name()),
                                    _ -> pairing)));
        }
    }

    /**
     * Returns the workload that stands for a program's calls: their rank count, in the measured layout nearest to
     * theirs. Empty if that rank count was not measured.
     */
    private Optional<Workload> workload(Use use, long bytes) {
        return conditions.shapes().reversed().stream()
                .filter(shape -> shape.ranks() == use.ranks())
                .min(Comparator.comparingInt(shape ->
                        use.ppn() == 0 ? 0 : Math.abs(conditions.layout(shape).perHost() - use.ppn())))
                .map(shape -> new Series(use.collective(), shape))
                .map(series -> new Workload(
                        series, conditions.styles(series, bytes).contains(use.style()) ? use.style() : Style.PLAIN));
    }

    Collection<Pairing> pairings() {
        return pairings.values();
    }

    /** Returns what the set saves a program. Calls that were not timed count as no gain. */
    public Saved of(Program program) {
        double saved = 0;
        List<Term> terms = new ArrayList<>();
        for (Use use : program.uses()) {
            Pairing pairing = pairings.get(use);
            if (pairing != null && judge.launches(pairing) > 0) {
                Evidence evidence = judge.evidence(pairing.point().workload());
                double before = Math.min(
                        use.work(),
                        use.calls()
                                * Math.exp(evidence.times(pairing.bytes(), Candidate.DEFAULT)
                                        .median())
                                / 1e6);
                double after = before / pairing.estimate(evidence).speedup();
                saved += before - after;
                // An error of 0.01 in the log ratio moves the saving by 0.01 * after seconds, so that is the weight.
                terms.addAll(pairing.terms(evidence, after));
            }
        }
        Estimate spread = Estimate.of(terms);
        double reach = Estimate.quantile(spread.freedom()) * spread.error();
        return new Saved(saved, saved - reach, saved + reach);
    }
}
