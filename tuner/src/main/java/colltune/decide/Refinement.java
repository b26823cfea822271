package colltune.decide;

import colltune.algorithms.Choice;
import colltune.model.Style;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Picks the extra sizes that place the boundary between two choices, in one layout. */
record Refinement(Profile profile, Wishes wishes, NavigableSet<Long> grid) {
    /** A smooth crossing is measured until its interval is no wider than this factor. */
    private static final double TIGHT = 1.15;

    /** Sizes in an octave around such a crossing. */
    private static final int LATTICE = 6;

    /** A lead this large is worth launches of its own. */
    private static final double CLEAR = 0.3;

    /** Each launch cuts the gap around a jump into this many parts. */
    private static final int PARTS = 8;

    void around(Block.Boundary boundary, Crossover crossover) {
        long left = boundary.left();
        long right = boundary.right();
        Choice below = crossover.below();
        Choice above = crossover.above();
        // The styles place such a boundary, and the default's own switch needs no placing.
        if (profile.losesInAStyle(right, below)
                || profile.losesInAStyle(left, above)
                || crossover.kind() == Crossover.Kind.SWITCH) {
            return;
        }
        if (isClearCrossing(crossover, left, right)
                && (crossover.kind() != Crossover.Kind.CROSSING || crossover.high() > TIGHT * crossover.low())) {
            // Every size near a smooth crossing tells where it is, and more sizes cost less than more launches.
            boolean need =
                    crossover.kind() != Crossover.Kind.STEP || profile.launches() <= Thresholds.LEAST_LAUNCHES + 1;
            double centre = Math.rint(LATTICE * Math.log((double) crossover.bytes()) / Math.log(2));
            for (int step = -LATTICE; step <= LATTICE; step++) {
                want(
                        Math.clamp(
                                profile.type().round(Math.pow(2, (centre + step) / LATTICE)),
                                grid.first(),
                                grid.last()),
                        crossover,
                        Thresholds.SEARCH_LAUNCHES,
                        need);
            }
        }
        Optional<Estimate> before = gap(left, below, above);
        Optional<Estimate> after = gap(right, below, above);
        double jump = after.map(Estimate::value).orElse(0.0)
                - before.map(Estimate::value).orElse(0.0);
        double error = Math.hypot(
                before.map(Estimate::error).orElse(0.0),
                after.map(Estimate::error).orElse(0.0));
        boolean sharp = jump > Math.max(Thresholds.HARM, 2.5 * error);
        boolean urgent = sharp && jump > CLEAR;
        boolean wide = right > 1.5 * left;
        if (jump > Thresholds.LEAST_LOSS || before.isEmpty() || after.isEmpty()) {
            // The jump may be one odd time, which would leave a hole in a rule.
            LongStream.of(left, right).forEach(size -> want(size, crossover, Thresholds.LEAST_LAUNCHES, urgent));
        }
        if (sharp || (wide && jump > Thresholds.LEAST_LOSS)) {
            inner(left, right, sharp ? PARTS : 3)
                    .forEach(size ->
                            want(size, crossover, 1, urgent || profile.launches() <= Thresholds.LEAST_LAUNCHES));
        }
    }

    /** Sizes between two others. Protocol limits lie at a power of two, just above it, or a header's length below it. */
    private LongStream inner(long left, long right, int parts) {
        int width = profile.type().bytes();
        DoubleStream even =
                IntStream.range(1, parts).mapToDouble(part -> left + (double) (right - left) * part / parts);
        DoubleStream likely = DoubleStream.concat(
                Long.bitCount(left) == 1 ? DoubleStream.of((double) (left + width)) : DoubleStream.empty(),
                Long.bitCount(right) == 1
                        ? DoubleStream.of(right * 31.0 / 32, (double) (right - width))
                        : DoubleStream.empty());
        return DoubleStream.concat(even, likely)
                .mapToLong(profile.type()::round)
                .filter(size -> left < size && size < right);
    }

    private void want(long size, Crossover crossover, int launches, boolean need) {
        List<Choice> both = Stream.of(crossover.below(), crossover.above())
                .filter(choice -> wishes.isDistinct(size, choice))
                .toList();
        if (both.stream().anyMatch(choice -> profile.times(size, choice).count() < launches)) {
            both.forEach(choice -> wishes.want(Style.PLAIN, size, choice, need));
        }
    }

    /** Two algorithms that both beat the default, and of which each is well ahead within a few octaves on its side. */
    private boolean isClearCrossing(Crossover crossover, long left, long right) {
        return !crossover.below().isDefault()
                && !crossover.above().isDefault()
                && leadsSomewhere(grid.subSet(left / 12, true, left, true), crossover.below(), crossover.above())
                && leadsSomewhere(grid.subSet(right, true, right * 12, true), crossover.above(), crossover.below());
    }

    private boolean leadsSomewhere(Set<Long> sizes, Choice winner, Choice loser) {
        return sizes.stream().flatMap(size -> gap(size, winner, loser).stream()).anyMatch(gap -> gap.value() < -CLEAR);
    }

    private Optional<Estimate> gap(long size, Choice first, Choice second) {
        return profile.compare(size, profile.timedAs(size, first), profile.timedAs(size, second));
    }
}
