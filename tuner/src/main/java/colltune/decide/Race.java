package colltune.decide;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Series;
import colltune.model.Style;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.math3.distribution.NormalDistribution;

/**
 * Finds the fastest choice at each size of the grid. The first launch times every algorithm at every other octave.
 * After that a choice stays in at a size while knowing it better is expected to make the rules faster.
 */
final class Race {
    /** Other parameters are tried for a choice that is within this of the leader. */
    private static final double CLOSE_BEHIND = 0.03;

    private static final NormalDistribution NORMAL = new NormalDistribution(null, 0, 1);

    private final Profile profile;
    private final Wishes wishes;
    private final List<Choice> starting;
    private final NavigableSet<Long> grid;
    private final Search.Tier tier;
    private final Map<Long, Choice> leaders = new HashMap<>();
    private final Map<Choice, Steps<Boolean>> allowed = new HashMap<>();
    private final Map<Choice, Boolean> harmful = new HashMap<>();
    private final int launches;

    Race(Profile profile, Wishes wishes, NavigableSet<Long> grid, Search.Tier tier) {
        this.profile = profile;
        this.wishes = wishes;
        this.grid = grid;
        this.tier = tier;
        this.starting = Candidates.starting(tier.policy().platform(), profile.call(0));
        this.launches = profile.launches();
    }

    /** The powers of two of a run, and both sides of the sizes at which the default jumps to another algorithm. */
    static NavigableSet<Long> grid(Series series, Conditions conditions) {
        Grid sizes = conditions.grid();
        NavigableSet<Long> grid = new TreeSet<>(sizes.sizes(series));
        for (long at : conditions.platform().switches(conditions.call(series, 0))) {
            LongStream.of(at - sizes.type().bytes(), at)
                    .filter(size -> size >= sizes.min() && size <= sizes.max() && grid.first() > 0)
                    .forEach(grid::add);
        }
        Steps<Boolean> bands = sizes.demand().bands(series);

        bands.switches().forEach(at -> grid.add(bands.at(at) ? at : at - 1));
        grid.removeIf(size -> !bands.at(size));
        return grid;
    }

    /** Asks for the first launch. An algorithm that would run nowhere as itself is still timed once. */
    static void open(Series series, Conditions conditions, Journal journal, Wishes wishes) {
        NavigableSet<Long> grid = grid(series, conditions);
        List<Long> sizes = grid.stream()
                .filter(size -> size.equals(grid.first())
                        || conditions.grid().demand().anchors(series).contains(size)
                        || (Long.bitCount(size) == 1 && Long.numberOfTrailingZeros(size) % 2 == 0))
                .toList();
        sizes.forEach(size -> wishes.want(Style.PLAIN, size, Choice.DEFAULT, true));
        Set<Integer> timed = new HashSet<>();
        List<Choice> starting = Candidates.starting(conditions.platform(), conditions.call(series, 0)).stream()
                .filter(choice -> !journal.bars(series.collective(), choice)
                        && !(choice.equals(HanChoices.TABLE)
                                && conditions
                                        .shared()
                                        .open(conditions.call(series, 0), choice)
                                        .equals(Steps.of(false))))
                .toList();
        for (Choice choice : starting) {
            for (long size : sizes.stream()
                    .filter(each -> wishes.isDistinct(each, choice))
                    .toList()) {
                wishes.want(Style.PLAIN, size, choice, true);
                timed.add(choice.algorithm());
            }
        }
        starting.stream()
                .filter(choice -> HanChoices.isNumbered(choice) && timed.add(choice.algorithm()))
                .forEach(choice -> wishes.want(Style.PLAIN, sizes.get(sizes.size() / 3), choice, true));
    }

    /** Asks for the choices that are still in, and for a launch if that promises enough. */
    void run() {
        double gain = 0;
        double octaves = 0;
        for (long size : grid) {
            if (profile.plain().curves().failure(size, Candidate.DEFAULT).isEmpty()) {
                double weight = Profile.weight(
                        grid, size, profile.series(), tier.policy().demand());
                gain += weight * race(size);
                octaves += weight;
            }
        }
        for (Choice choice : new TreeSet<>(leaders.values())) {
            if (HanChoices.isOwn(choice)
                    && !Catalog.parameters(profile.series().collective(), choice)
                            .isEmpty()) {
                ProcessWideValues.sizesToShow(profile, choice).stream()
                        .filter(size -> count(size, choice) < 2)
                        .forEach(size -> wishes.want(Style.PLAIN, size, choice, true));
            }
        }
        if (gain > Thresholds.WORTH_A_LAUNCH * octaves) {
            wishes.need();
        }
    }

    /** Returns the gain expected from knowing the choices at one size better. */
    private double race(long size) {
        Choice leader = leader(size);
        Set<Choice> nextDoor = new TreeSet<>();
        Stream.of(grid.lower(size), grid.higher(size))
                .filter(Objects::nonNull)
                .forEach(other -> nextDoor.add(leader(other)));
        Set<Choice> variations = variations(size, leader);
        Set<Choice> pool = new TreeSet<>(starting);
        Stream.of(profile.choices(size), nextDoor, variations).forEach(pool::addAll);
        pool.removeIf(choice -> !mayLead(size, choice) || count(size, choice) >= tier.launches());
        if (count(size, Choice.DEFAULT) == 0) {
            wishes.want(Style.PLAIN, size, Choice.DEFAULT, true);
        }
        double gain = 0;
        for (Choice choice : pool) {
            // The leader's rival is the default.
            Optional<Estimate> known = profile.compare(size, choice, choice.equals(leader) ? Choice.DEFAULT : leader);
            if (known.isEmpty()) {
                boolean untried = starting.contains(choice) && !losesAllAround(size, choice);
                if (untried || nextDoor.contains(choice) || variations.contains(choice)) {
                    want(size, choice, leader, untried && launches < tier.launches());
                }
                continue;
            }
            Estimate gap = known.get().doubted();
            int count = count(size, choice);
            double z = -Math.abs(gap.value()) / gap.error();
            double expected = gap.error() * (NORMAL.density(z) + z * NORMAL.cumulativeProbability(z));
            boolean open = expected > (count == 1 ? Thresholds.WORTH_A_TIMING / 4 : Thresholds.WORTH_A_TIMING);
            // A clear win needs no third launch here, as the verification will give it three more.
            boolean unsettled = count < 2 || (count < Thresholds.LEAST_LAUNCHES && gap.bound(3) > 0);
            if (open || (unsettled && (choice.equals(leader) || (nextDoor.contains(choice) && gap.bound(-2) < 0)))) {
                boolean promising = launches < Thresholds.LEAST_LAUNCHES
                        ? gap.value() < -CLOSE_BEHIND
                        : count < 2 && gap.bound(1) < 0;
                want(size, choice, leader, unsettled && choice.equals(leader) && promising);
            }
            gain = Math.max(gain, open ? expected : 0);
        }
        return gain;
    }

    /** Other parameters for the choices that lead or nearly do, while there are launches left to settle them. */
    private Set<Choice> variations(long size, Choice leader) {
        Set<Choice> variations = new TreeSet<>();
        if (launches <= Thresholds.LEAST_LAUNCHES && tier.launches() > Thresholds.LEAST_LAUNCHES) {
            profile.choices(size).stream()
                    .filter(choice -> allows(size, choice)
                            && !Catalog.parameters(profile.series().collective(), choice)
                                    .isEmpty())
                    .filter(choice -> profile.compare(size, choice, leader)
                            .filter(gap -> gap.value() < CLOSE_BEHIND)
                            .isPresent())
                    .forEach(choice -> variations.addAll(
                            Candidates.neighbours(tier.policy().platform(), profile.call(0), choice)));
        }
        return variations;
    }

    private Choice leader(long size) {
        return leaders.computeIfAbsent(size, _ -> {
            Choice leader = Choice.DEFAULT;
            double best = tier.policy().shared().credit(profile.call(0)).at(size);
            for (Choice choice : profile.choices(size)) {
                double cost = profile.asUsed(size, choice, tier.policy().demand())
                        .orElse(profile.measured(size, choice).orElseThrow())
                        .bound(0.5);
                if (cost < best && mayLead(size, choice)) {
                    leader = choice;
                    best = cost;
                }
            }
            return leader;
        });
    }

    private boolean allows(long size, Choice choice) {
        Policy policy = tier.policy();
        return allowed.computeIfAbsent(
                        choice,
                        _ -> policy.allows(profile.call(0), choice)
                                ? policy.shared().open(profile.call(0), choice)
                                : Steps.of(false))
                .at(size);
    }

    /** han's parameters act at every size, so a choice whose parameters lose at one cannot lead at another. */
    private boolean harmsTheDefault(Choice choice) {
        return choice.algorithm() == HanChoices.INTRA.algorithm()
                && harmful.computeIfAbsent(
                        choice,
                        _ -> !Catalog.parameters(profile.series().collective(), choice)
                                        .isEmpty()
                                && profile.sizes().stream()
                                        .anyMatch(size -> profile.plain().looksSlower(size, Candidate.of(choice))));
    }

    private boolean mayLead(long size, Choice choice) {
        return allows(size, choice)
                && !harmsTheDefault(choice)
                && wishes.isDistinct(size, choice)
                && !profile.losesInAStyle(size, choice)
                && profile.plain().curves().failure(size, Candidate.of(choice)).isEmpty();
    }

    /** Whether a choice was far behind at the nearest sizes that have it, on both sides where there are two. Where the default runs it, the default's times count. */
    private boolean losesAllAround(long size, Choice choice) {
        List<Long> around = Stream.of(
                        grid.subSet(size / 4, true, size, false).descendingSet(),
                        grid.subSet(size, false, size * 4, true))
                .flatMap(side -> side.stream()
                        .filter(other -> count(other, profile.timedAs(other, choice)) > 0)
                        .limit(1))
                .toList();
        return !around.isEmpty()
                && around.stream()
                        .allMatch(other -> profile.compare(other, profile.timedAs(other, choice), leader(other))
                                .filter(gap -> gap.doubted().bound(-2) > 0)
                                .isPresent());
    }

    private int count(long size, Choice choice) {
        return profile.times(size, choice).count();
    }

    private void want(long size, Choice choice, Choice leader, boolean need) {
        wishes.want(Style.PLAIN, size, choice, need);
        wishes.want(Style.PLAIN, size, leader, false);
    }
}
