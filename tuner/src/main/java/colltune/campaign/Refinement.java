package colltune.campaign;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Choice;
import colltune.fit.Block;
import colltune.fit.Crossover;
import colltune.fit.Profile;
import java.util.List;
import java.util.NavigableSet;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;

/**
 * Picks the extra sizes that place a boundary between two choices.
 *
 * @param distinct whether a choice is worth timing at a size
 * @param want asks the next launch for a choice at a size
 */
record Refinement(
        Profile profile, NavigableSet<Long> grid, BiPredicate<Long, Choice> distinct, BiConsumer<Long, Choice> want) {
    /** A crossing is measured until its interval is no wider than this factor. */
    private static final double TIGHT = 1.15;

    private static final double CLEAR = 0.3;
    /** Sizes in an octave around a clear crossing. */
    private static final int LATTICE = 6;
    /** A boundary at which the two choices differ by less than this in all is not worth placing exactly. */
    private static final double STAKE = 0.05;

    /**
     * Measures inside the octave that holds a boundary. Protocol limits lie at a power of two or just below.
     * Returns whether that is worth a launch by itself.
     */
    boolean around(Block.Boundary boundary) {
        boolean needed = false;
        Crossover crossover = boundary.crossovers().getFirst();
        long left = requireNonNull(grid.floor(boundary.left()));
        Long right = grid.higher(left);
        if (crossover.kind() == Crossover.Kind.SWITCH || right == null) {
            return false;
        }
        double stake =
                lead(left, crossover.below(), crossover.above()) + lead(right, crossover.above(), crossover.below());
        List<Choice> both = List.of(crossover.below(), crossover.above());
        if (isClearCrossing(crossover, left, right)
                && (crossover.kind() != Crossover.Kind.CROSSING || crossover.high() > TIGHT * crossover.low())) {
            // Every size near a smooth crossing tells where it is, and more sizes cost less than more launches.
            needed |=
                    crossover.kind() != Crossover.Kind.STEP || profile.curves().launches() <= Race.MIN_LAUNCHES + 1;
            double centre = Math.rint(LATTICE * Math.log((double) crossover.bytes()) / Math.log(2));
            for (int step = -LATTICE; step <= LATTICE; step++) {
                long size = Math.clamp(
                        profile.curves().type().round(Math.pow(2, (centre + step) / LATTICE)),
                        grid.first(),
                        grid.last());
                both.stream()
                        .filter(choice -> distinct.test(size, choice))
                        .forEach(choice -> want.accept(size, choice));
            }
        }
        double ratio = (double) right / left;
        for (double target : new double[] {
            left,
            (double) (left + profile.curves().type().bytes()),
            left * Math.cbrt(ratio),
            right / Math.cbrt(ratio),
            right * 31.0 / 32,
            right
        }) {
            long size = Math.clamp(profile.curves().type().round(target), left, right);
            for (Choice choice : both) {
                if (stake > STAKE
                        && !choice.isDefault()
                        && distinct.test(size, choice)
                        && profile.curves().samples(size, choice).count() < Race.MIN_LAUNCHES) {
                    want.accept(size, choice);
                    // A large step that shows late still gets one look.
                    boolean unseen = stake > CLEAR
                            && profile.curves().samples(size, choice).count() == 0;
                    needed |= unseen || profile.curves().launches() <= Race.MIN_LAUNCHES;
                }
            }
        }
        return needed;
    }

    /** Two algorithms that both beat the default, and of which each is well ahead within a few octaves on its side. */
    private boolean isClearCrossing(Crossover crossover, long left, long right) {
        return !crossover.below().isDefault()
                && !crossover.above().isDefault()
                && grid.subSet(left / 8, true, left, true).stream()
                        .anyMatch(size -> lead(size, crossover.below(), crossover.above()) > CLEAR)
                && grid.subSet(right, true, right * 8, true).stream()
                        .anyMatch(size -> lead(size, crossover.above(), crossover.below()) > CLEAR);
    }

    private double lead(long size, Choice winner, Choice loser) {
        return profile.compare(size, winner, loser)
                .map(gap -> Math.max(0, -gap.value()))
                .orElse(0.0);
    }
}
