package colltune.decide;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Phase;
import colltune.model.Platform;
import colltune.model.Router;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The search for Allreduce on 8 ranks from 4 B to 4 MiB, answered by formulas. */
class SearchTest {
    private static final Series SERIES = new Series(Collective.ALLREDUCE, new Shape(8, 0));
    private static final long LARGEST = 4 << 20;
    private static final Choice LINEAR = Choice.of(1);
    private static final Choice NONOVERLAPPING = Choice.of(2);
    private static final Choice RING = Choice.of(4);

    private final Journal journal = new Journal();
    private final Conditions conditions = new Conditions(
            Platform.assumed(Version.parse("4.1.6")),
            new Grid(4, LARGEST, Datatype.INT),
            List.of(SERIES.collective()),
            List.of(SERIES.shape()),
            Shape::stated,
            _ -> true,
            0);
    private final List<SetPlan> plans = SetPlan.all(Set.of(), conditions.shapes(), Shape::stated);
    private final List<Observation> timed = new ArrayList<>();

    private static double byDefault(long bytes) {
        return 100 + 0.01 * bytes;
    }

    /** Linear and nonoverlapping take the same 80 us at 3000 B. Both beat the default there, and the others take five times as long. */
    private static double twoWinners(Choice choice, long bytes) {
        return choice.equals(LINEAR)
                ? 35 + 0.015 * bytes
                : choice.equals(NONOVERLAPPING) ? 65 + 0.005 * bytes : 5 * byDefault(bytes);
    }

    private FitData fit() {
        return new FitData(new EvidenceCache(journal), conditions);
    }

    private Search search() {
        return new Search(new Lineup(conditions, 1), fit(), Phase.of(conditions).getFirst(), plans, Deployed.NOTHING);
    }

    private void run(ToDoubleBiFunction<Choice, Long> usec) {
        run(usec, Thresholds.FEW_LAUNCHES, (_, _) -> true);
    }

    /**
     * Answers launch after launch, each until the search asks it nothing new. Fails if the search wants more launches than these.
     *
     * @param reaches whether the launch with a number has the time for a size
     */
    private void run(ToDoubleBiFunction<Choice, Long> usec, int launches, BiPredicate<Integer, Long> reaches) {
        journal.keepIn(timed::add);
        Search search = search();
        Router standard = conditions.platform().standard();
        for (int launch = 0; !search.next(launch).isEmpty(); launch++) {
            assertThat(launch).as("launches so far").isLessThan(launches);
            Set<List<Object>> done = new HashSet<>();
            for (int known = -1; known < done.size(); ) {
                known = done.size();
                assertThat(known).as("timings in one launch").isLessThan(1000);
                for (Timing timing : Timing.merged(search.next(launch))) {
                    long bytes = timing.point().bytes();
                    for (Entrant entrant : timing.entrants()) {
                        if (reaches.test(launch, bytes) && done.add(List.of(timing.point(), entrant.name()))) {
                            Choice choice = entrant.name().forced();
                            double time = standard.runs(conditions.call(SERIES, bytes), choice)
                                    ? byDefault(bytes)
                                    : usec.applyAsDouble(choice, bytes);
                            journal.add(
                                    new Observation(
                                            timing.purpose(),
                                            timing.point(),
                                            entrant.name(),
                                            launch,
                                            Double.isNaN(time) ? Status.WRONG : Status.OK,
                                            time),
                                    Datatype.INT);
                        }
                    }
                }
            }
        }
    }

    private Steps<Choice> proposal(String folder) {
        SetPlan plan = SetPlan.of(folder, Set.of(), conditions.shapes(), Shape::stated);
        return new Proposer(fit(), plan).propose(RuleTable.EMPTY).block(SERIES.collective(), 8);
    }

    private List<Long> timedSizes(Choice choice) {
        return timed.stream()
                .filter(each -> each.candidate().forced().equals(choice))
                .map(each -> each.point().bytes())
                .toList();
    }

    @Test
    void itFindsBothWinnersAndWhereTheyCross() {
        run(SearchTest::twoWinners);
        Steps<Choice> rules = proposal(SetPlan.TOP);
        assertThat(rules.steps())
                .extracting(Steps.Step::value)
                .containsExactly(Choice.DEFAULT, LINEAR, NONOVERLAPPING, Choice.DEFAULT);
        assertThat(rules.switches()).startsWith(4L).endsWith(LARGEST + 1);
        // The grid alone would only place it between 2 KiB and 4 KiB.
        assertThat(rules.stepAt(4).to()).isBetween(2850L, 3150L);
    }

    @Test
    void aHopelessChoiceIsTimedOnceAtSomeSizesAndNeverAtTheDearOnes() {
        run(SearchTest::twoWinners);
        assertThat(timedSizes(RING)).isNotEmpty().doesNotHaveDuplicates().allMatch(size -> size < 1 << 20);
        assertThat(timedSizes(NONOVERLAPPING))
                .filteredOn(size -> size == LARGEST)
                .hasSize(Thresholds.FEW_LAUNCHES);
    }

    /** The protocol changes above 4000 B, and no grid has that size. */
    @Test
    void itClosesInOnAJump() {
        run((choice, bytes) -> (choice.equals(LINEAR) && bytes <= 4000 ? 0.5 : 3) * byDefault(bytes));
        Steps.Step<Choice> rule = proposal(SetPlan.TOP).stepAt(4);
        assertThat(rule.value()).isEqualTo(LINEAR);
        assertThat(rule.to()).isBetween(3900L, 4004L);
    }

    @Test
    void oneSearchAlsoServesTheOptInSet() {
        run((choice, bytes) -> choice.equals(RING) && bytes >= 65536
                ? 0.25 * byDefault(bytes)
                : choice.equals(RING) ? byDefault(bytes) : twoWinners(choice, bytes));
        assertThat(Stream.of(SetPlan.TOP, SetPlan.COMMUTATIVE)
                        .map(folder -> proposal(folder).at(1 << 20)))
                .containsExactly(NONOVERLAPPING, RING);
    }

    @Test
    void aWrongResultAtOneSizeBarsTheWinnerEverywhere() {
        run((choice, bytes) -> choice.equals(LINEAR) && bytes == 1024 ? Double.NaN : twoWinners(choice, bytes));
        assertThat(proposal(SetPlan.TOP)).isEqualTo(RuleTable.FENCE.with(4, LARGEST + 1, NONOVERLAPPING));
    }

    @Test
    void whereAllAreEqualItEndsWithNoRule() {
        run((_, bytes) -> byDefault(bytes));
        assertThat(timedSizes(LINEAR)).contains(4L, LARGEST);
        assertThat(proposal(SetPlan.TOP)).isEqualTo(RuleTable.FENCE);
    }

    @Test
    void whatABudgetCutFromItsLaunchesGetsAnother() {
        run(SearchTest::twoWinners, 3, (launch, bytes) -> launch != 1 || bytes < 1 << 20);

        assertThat(timedSizes(NONOVERLAPPING))
                .filteredOn(size -> size == LARGEST)
                .hasSize(Thresholds.FEW_LAUNCHES);
    }

    @Test
    void aResumedSearchRepeatsNothing() {
        run(SearchTest::twoWinners);
        assertThat(search().next(journal.nextLaunch())).isEmpty();
    }
}
