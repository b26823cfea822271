package colltune.decide;

import colltune.model.Workload;
import colltune.stats.Estimate;
import colltune.stats.Segments;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The stations of one workload, in the order of their sizes. */
final class Curve {
    /** Neighbouring stations at which the challenger does about equally well. */
    record Piece(Curve curve, List<Station> stations, Estimate estimate, Verdict verdict) {
        /** Whether the times speak against the challenger here. */
        boolean isSlower() {
            return verdict == Verdict.BROKEN || Verdict.isSlower(estimate);
        }

        boolean isTimed() {
            return verdict == Verdict.BROKEN || estimate.isKnown();
        }

        /** The station before its first one, if the curve has one. */
        Optional<Station> before() {
            return curve.station(curve.stations.indexOf(stations.getFirst()) - 1);
        }

        Optional<Station> after() {
            return curve.station(curve.stations.indexOf(stations.getLast()) + 1);
        }
    }

    private final List<Station> stations;
    private @Nullable Evidence seen;
    private List<Piece> pieces = List.of();

    Curve(List<Station> stations) {
        this.stations = stations;
    }

    List<Station> stations() {
        return stations;
    }

    Workload workload() {
        return stations.getFirst().point().workload();
    }

    private Optional<Station> station(int index) {
        return index < 0 || index >= stations.size() ? Optional.empty() : Optional.of(stations.get(index));
    }

    /**
     * Estimates the curve from all its sizes and launches together. It steps where an algorithm changes, and elsewhere only if the
     * step stands out from the noise. A station that has no time is a piece by itself.
     */
    List<Piece> pieces(Evidence evidence) {
        if (!evidence.equals(seen)) {
            seen = evidence;
            pieces = new ArrayList<>();
            List<Station> smooth = new ArrayList<>();
            for (Station station : stations) {
                boolean broke = evidence.broke(station.bytes(), station.ours().name())
                        && !evidence.failed(station.bytes(), station.theirs().name());
                boolean alone = broke || !station.estimate(evidence).isKnown();
                if (alone || (!smooth.isEmpty() && !smooth.getLast().code().equals(station.code()))) {
                    addPieces(List.copyOf(smooth), evidence);
                    smooth.clear();
                }
                if (alone) {
                    pieces.add(new Piece(
                            this, List.of(station), Estimate.UNKNOWN, broke ? Verdict.BROKEN : Verdict.UNKNOWN));
                } else {
                    smooth.add(station);
                }
            }
            addPieces(smooth, evidence);
        }
        return pieces;
    }

    private void addPieces(List<Station> smooth, Evidence evidence) {
        int from = 0;
        for (int to : Segments.ends(
                smooth.stream().map(station -> station.estimate(evidence)).toList())) {
            List<Station> own = smooth.subList(from, to);
            Estimate mean = Estimate.of(own.stream()
                    .flatMap(station -> station.terms(evidence, 1.0 / own.size()).stream())
                    .toList());
            pieces.add(new Piece(this, own, mean, Verdict.of(mean)));
            from = to;
        }
    }
}
