package colltune.decide;

import colltune.model.Workload;
import colltune.stats.Estimate;
import colltune.stats.Segments;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The comparisons of a challenger with a reference in one workload (a series in one calling style), in the order of
 * their sizes. The challenger is a rule, a forced algorithm or a whole setup. The reference is what it must beat, such
 * as the default.
 *
 * <p>A single time ratio is noisy, so decisions rest on pieces of a curve, each of which pools several sizes. The
 * {@link Judge} gives its verdicts from these pieces, the fit avoids a choice where a piece is slower, and
 * {@code compare} reports the pieces in which two setups differ.
 */
final class Curve {
    /**
     * A stretch of neighbouring sizes at which the challenger does about equally well, with one estimate and one
     * verdict for all of them.
     */
    record Piece(Curve curve, List<Pairing> pairings, Estimate estimate, Verdict verdict) {
        /** Whether the challenger broke here, or is slower by the estimate, even if that loss is still in doubt. */
        boolean isSlower() {
            return verdict == Verdict.BROKEN || Verdict.isSlower(estimate);
        }

        boolean isTimed() {
            return verdict == Verdict.BROKEN || estimate.isKnown();
        }

        /** Returns the curve's pairing just before this piece, or empty if the piece begins the curve. */
        Optional<Pairing> before() {
            return curve.pairing(curve.pairings.indexOf(pairings.getFirst()) - 1);
        }

        Optional<Pairing> after() {
            return curve.pairing(curve.pairings.indexOf(pairings.getLast()) + 1);
        }
    }

    private final List<Pairing> pairings;

    /** The times from which {@link #pieces} was worked out. The pieces are reused until there are new times. */
    private @Nullable Evidence evidenceOfPieces;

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
     * Cuts the curve into pieces, and estimates each piece from all its sizes and launches. A new piece begins where an
     * algorithm changes, and elsewhere only at a step that stands out from the noise. A pairing that has no time, or at
     * which the challenger broke, is a piece by itself.
     */
    List<Piece> pieces(Evidence evidence) {
        if (!evidence.equals(evidenceOfPieces)) {
            evidenceOfPieces = evidence;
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

    /** Adds the pieces of neighbouring pairings that all run the same algorithms, cut at each step in their ratios. */
    private void addPieces(List<Pairing> smooth, Evidence evidence) {
        int from = 0;
        for (int to : Segments.ends(
                smooth.stream().map(pairing -> pairing.estimate(evidence)).toList())) {
            List<Pairing> inPiece = smooth.subList(from, to);
            Estimate mean = Estimate.of(inPiece.stream()
                    .flatMap(pairing -> pairing.terms(evidence, 1.0 / inPiece.size()).stream())
                    .toList());
            pieces.add(new Piece(this, inPiece, mean, Verdict.of(mean)));
            from = to;
        }
    }
}
