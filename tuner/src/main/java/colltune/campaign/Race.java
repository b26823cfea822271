package colltune.campaign;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Fallback;
import colltune.execute.Testbed;
import colltune.fit.Block;
import colltune.fit.Curves;
import colltune.fit.Estimate;
import colltune.fit.Policy;
import colltune.fit.Profile;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.probe.Contender;
import colltune.probe.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.math3.distribution.NormalDistribution;

/** Decides what the next launch measures of one series. It depends on the data alone, so a resumed run just goes on. */
final class Race {
    /** No rule rests on fewer launches: about one in five ranks the algorithms differently. */
    static final int MIN_LAUNCHES = 3;

    static final int MAX_LAUNCHES = 8;

    /** A choice stays in while knowing it better is expected to save this share of the time. */
    private static final double WORTH = 0.008;
    /** Other parameters are tried for a choice that is within this of the leader. */
    private static final double INDIFFERENCE = 0.03;
    /** The least doubt about a result of one launch; it shrinks with each further one. */
    private static final double FIRST_DOUBT = 0.22;
    /** The race ends when more launches are expected to make the rules faster by less than this, on average. */
    private static final double REGRET = 0.012;

    private static final NormalDistribution NORMAL = new NormalDistribution(null, 0, 1);

    /** A set of rules that the run will fit, and how many launches a point of it may take. */
    record Tier(Policy policy, int launches) {}

    private final Series series;
    private final Testbed testbed;
    private final List<Tier> tiers;
    private final List<Choice> starting;
    private final NavigableSet<Long> grid;
    private final Map<Long, Set<Choice>> wanted = new TreeMap<>();
    private boolean needed;
    private double regret;

    /** The first tier is that of the top-level set. */
    Race(Series series, Testbed testbed, Grid sizes, List<Tier> tiers) {
        this.series = series;
        this.testbed = testbed;
        this.tiers = tiers;
        this.starting = Candidates.starting(testbed.platform(), series);
        this.grid = new TreeSet<>(sizes.sizes(series.collective()));
        if (!testbed.underHan(series)) {
            // The default jumps at its own switch points, so look on both sides.
            for (long at : BuiltInTable.switches(testbed.call(series, 0))) {
                LongStream.of(at - sizes.type().bytes(), at)
                        .filter(size -> size >= sizes.min() && size <= sizes.max())
                        .forEach(grid::add);
            }
        }
    }

    /** The timings of the next launch; none when the series is settled. */
    List<Task.Timing> next(Optional<Curves> curves) {
        if (curves.isEmpty()) {
            coarse();
        } else if (curves.get().launches() < MAX_LAUNCHES) {
            Profile profile = new Profile(curves.get(), testbed.platform().version(), !testbed.underHan(series));
            for (long size : grid) {
                if (!curves.get().failed(size, Choice.DEFAULT)) {
                    regret += Profile.weight(grid, size)
                            * tiers.stream()
                                    .mapToDouble(tier -> race(profile, size, tier))
                                    .max()
                                    .orElse(0);
                }
            }
            if (curves.get().launches() >= 2 && !profile.sizes().isEmpty()) {
                Refinement refinement = new Refinement(profile, grid, this::isDistinct, this::want);
                for (Block.Boundary boundary :
                        new Block(List.of(profile), tiers.getFirst().policy()).boundaries()) {
                    needed |= refinement.around(boundary);
                }
            }
        }
        List<Task.Timing> timings = new ArrayList<>();
        wanted.forEach((size, choices) -> timings.add(new Task.Timing(
                series.collective(),
                size,
                Stream.concat(Stream.of(Choice.DEFAULT), choices.stream())
                        .distinct()
                        .<Contender>map(Contender.Forced::new)
                        .toList())));
        return needed
                        || regret
                                > REGRET
                                        * grid.stream()
                                                .mapToDouble(size -> Profile.weight(grid, size))
                                                .sum()
                ? timings
                : List.of();
    }

    /** Every other octave. An algorithm that would run nowhere as itself is still timed once. */
    private void coarse() {
        needed = true;
        List<Long> sizes = grid.stream()
                .filter(size -> size.equals(grid.first())
                        || (Long.bitCount(size) == 1 && Long.numberOfTrailingZeros(size) % 2 == 0))
                .toList();
        for (long size : sizes) {
            want(size, Choice.DEFAULT);
            starting.stream().filter(choice -> isDistinct(size, choice)).forEach(choice -> want(size, choice));
        }
        for (Choice choice : starting) {
            if (wanted.values().stream()
                    .flatMap(Set::stream)
                    .noneMatch(other -> other.algorithm() == choice.algorithm())) {
                want(sizes.get(sizes.size() / 2), choice);
            }
        }
        wanted.values()
                .forEach(choices -> choices.removeIf(
                        choice -> tiers.getFirst().policy().data().banned(series.collective(), choice)));
    }

    /** Whether a choice runs as itself at this size, and is not simply what the default runs. */
    private boolean isDistinct(long size, Choice choice) {
        Call call = testbed.call(series, size);
        return Fallback.effective(call, choice).equals(choice)
                && (testbed.underHan(series)
                        || BuiltInTable.effective(call).filter(choice::equals).isEmpty());
    }

    /** Picks the choices that are still in at one size, and returns the gain expected from knowing them better. */
    private double race(Profile profile, long size, Tier tier) {
        Choice leader = leader(profile, size, tier);
        Set<Choice> nextDoor = new TreeSet<>();
        Stream.of(grid.lower(size), grid.higher(size))
                .filter(Objects::nonNull)
                .forEach(other -> nextDoor.add(leader(profile, other, tier)));
        Set<Choice> pool = new TreeSet<>(starting);
        pool.addAll(profile.curves().choices(size));
        pool.addAll(nextDoor);
        Set<Choice> variations = variations(profile, size, leader, tier);
        pool.addAll(variations);
        pool.removeIf(choice -> !tier.policy().allows(series, choice) || !isDistinct(size, choice));
        if (count(profile, size, Choice.DEFAULT) == 0) {
            want(size, Choice.DEFAULT);
            needed = true;
        }
        double gain = 0;
        for (Choice choice : pool) {
            int count = count(profile, size, choice);
            boolean unsettled = count < Math.min(MIN_LAUNCHES, tier.launches());
            if (count >= tier.launches()) {
                continue;
            }
            if (count == 0) {
                boolean open = starting.contains(choice) && !losesAllAround(profile, size, choice, tier);
                needed |= open && profile.curves().launches() < MIN_LAUNCHES;
                wantIf(open || nextDoor.contains(choice) || variations.contains(choice), size, choice, leader);
                continue;
            }
            // The leader's rival is the default.
            Estimate gap = doubted(profile.compare(size, choice, choice.equals(leader) ? Choice.DEFAULT : leader)
                    .orElseThrow());
            double z = -Math.abs(gap.value()) / gap.error();
            double expected = gap.error() * (NORMAL.density(z) + z * NORMAL.cumulativeProbability(z));
            boolean open = expected > (count == 1 ? WORTH / 4 : WORTH);
            // A clear win needs no third launch here, as the verification will give it three more.
            unsettled &= count < 2 || gap.bound(3) > 0;
            needed |= unsettled
                    && choice.equals(leader)
                    && gap.value() < -INDIFFERENCE
                    && profile.curves().launches() < MIN_LAUNCHES;
            wantIf(
                    open || (unsettled && (choice.equals(leader) || (nextDoor.contains(choice) && gap.bound(-2) < 0))),
                    size,
                    choice,
                    leader);
            gain = Math.max(gain, open ? expected : 0);
        }
        return gain;
    }

    /** Other parameters for the choices that lead or nearly do, while there are launches left to settle them. */
    private Set<Choice> variations(Profile profile, long size, Choice leader, Tier tier) {
        Set<Choice> variations = new TreeSet<>();
        if (count(profile, size, Choice.DEFAULT) >= 1 && profile.curves().launches() <= MIN_LAUNCHES) {
            profile.curves().choices(size).stream()
                    .filter(choice -> !choice.isDefault()
                            && tier.policy().allows(series, choice)
                            && tier.launches() > MIN_LAUNCHES)
                    .filter(choice -> profile.compare(size, choice, leader)
                            .filter(gap -> gap.value() < INDIFFERENCE)
                            .isPresent())
                    .forEach(choice -> variations.addAll(Candidates.neighbours(series, choice)));
        }
        return variations;
    }

    private Choice leader(Profile profile, long size, Tier tier) {
        Choice leader = Choice.DEFAULT;
        double best = 0;
        for (Choice choice : profile.curves().choices(size)) {
            double cost = profile.measured(size, choice)
                    .map(estimate -> estimate.bound(0.5))
                    .orElse(0.0);
            if (cost < best && tier.policy().allows(series, choice) && isDistinct(size, choice)) {
                leader = choice;
                best = cost;
            }
        }
        return leader;
    }

    /** Whether a choice clearly lost at the nearest sizes that have it, on both sides where there are two. */
    private boolean losesAllAround(Profile profile, long size, Choice choice, Tier tier) {
        List<Long> around = Stream.of(
                        grid.subSet(size / 4, true, size, false).descendingSet(),
                        grid.subSet(size, false, size * 4, true))
                .flatMap(side -> side.stream()
                        .filter(other -> count(profile, other, choice) > 0)
                        .limit(1))
                .toList();
        return !around.isEmpty()
                && around.stream()
                        .allMatch(other -> profile.compare(other, choice, leader(profile, other, tier))
                                .filter(gap -> doubted(gap).bound(-2) > 0)
                                .isPresent());
    }

    private static Estimate doubted(Estimate estimate) {
        return new Estimate(
                estimate.value(),
                Math.max(estimate.error(), FIRST_DOUBT / (estimate.launches() * Math.sqrt(estimate.launches()))),
                estimate.launches());
    }

    private static int count(Profile profile, long size, Choice choice) {
        return profile.curves().samples(size, choice).count();
    }

    private void wantIf(boolean condition, long size, Choice choice, Choice leader) {
        if (condition) {
            want(size, choice);
            want(size, leader);
        }
    }

    private void want(long size, Choice choice) {
        wanted.computeIfAbsent(size, _ -> new TreeSet<>()).add(choice);
    }
}
