package colltune.decide;

import colltune.model.Workload;
import colltune.stats.Estimate;
import colltune.stats.Segments;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The pairings of one workload, in the order of their sizes. */
final class Curve {
    /** Neighbouring pairings at which the challenger does about equally well. */
    record Piece(Curve curve, List<Pairing> pairings, Estimate estimate, Verdict verdict) {
        /** Whether the times speak against the challenger here. */
        boolean isSlower() {
            return verdict == Verdict.BROKEN || Verdict.isSlower(estimate);
        }

        boolean isTimed() {
            return verdict == Verdict.BROKEN || estimate.isKnown();
        }

        /** The pairing before its first one, if the curve has one. */
        Optional<Pairing> before() {
            return curve.pairing(curve.pairings.indexOf(pairings.getFirst()) - 1);
        }

        Optional<Pairing> after() {
            return curve.pairing(curve.pairings.indexOf(pairings.getLast()) + 1);
        }
    }

    private final List<Pairing> pairings;
    private @Nullable Evidence seen;
    private List<Piece> pieces = List.of();

    Curve(List<Pairing> pairings) {
        this.pairings = pairings;
    }

    List<Pairing> pairings() {
        return pairings;
    }

    Workload workload() {
        return pairings.getFirst().point().workload();
    }

    private Optional<Pairing> pairing(int index) {
        return index < 0 || index >= pairings.size() ? Optional.empty() : Optional.of(pairings.get(index));
    }

    /**
     * Estimates the curve from all its sizes and launches together. It steps where an algorithm changes, and elsewhere only if the
     * step stands out from the noise. A pairing that has no time is a piece by itself.
     */
    List<Piece> pieces(Evidence evidence) {
        if (!evidence.equals(seen)) {
            seen = evidence;
            pieces = new ArrayList<>();
            List<Pairing> smooth = new ArrayList<>();
            for (Pairing pairing : pairings) {
                boolean broke = evidence.broke(pairing.bytes(), pairing.ours().name())
                        && !evidence.failed(pairing.bytes(), pairing.theirs().name());
                boolean alone = broke || !pairing.estimate(evidence).isKnown();
                if (alone || (!smooth.isEmpty() && !smooth.getLast().code().equals(pairing.code()))) {
                    addPieces(List.copyOf(smooth), evidence);
                    smooth.clear();
                }
                if (alone) {
                    pieces.add(new Piece(
                            this, List.of(pairing), Estimate.UNKNOWN, broke ? Verdict.BROKEN : Verdict.UNKNOWN));
                } else {
                    smooth.add(pairing);
                }
            }
            addPieces(smooth, evidence);
        }
        return pieces;
    }

    private void addPieces(List<Pairing> smooth, Evidence evidence) {
        int from = 0;
        for (int to : Segments.ends(
                smooth.stream().map(pairing -> pairing.estimate(evidence)).toList())) {
            List<Pairing> own = smooth.subList(from, to);
            Estimate mean = Estimate.of(own.stream()
                    .flatMap(pairing -> pairing.terms(evidence, 1.0 / own.size()).stream())
                    .toList());
            pieces.add(new Piece(this, own, mean, Verdict.of(mean)));
            from = to;
        }
    }
}
