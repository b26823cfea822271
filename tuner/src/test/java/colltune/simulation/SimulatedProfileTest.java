package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.decide.Deployed;
import colltune.execute.Executor;
import colltune.model.Demand;
import colltune.model.Program;
import colltune.model.Program.Use;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.platform.Machine;
import colltune.report.SummaryText;
import colltune.rules.Deployment;
import colltune.rules.RulesFile;
import colltune.scheduler.Allocation;
import colltune.site.Nightly;
import colltune.store.Event;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.store.Summary;
import colltune.tune.Layouts;
import colltune.tune.Session;
import colltune.tune.Sets;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tuning for profiles, on costs where the truth is known. */
class SimulatedProfileTest {
    private static final long GRADIENT = 300_000;

    /** Linear takes half the time of the others and ring a quarter, at every size. */
    private static final Costs COSTS = (call, choice) ->
            Costs.EQUAL.usec(call, choice) * (choice.algorithm() == 1 ? 0.5 : choice.algorithm() == 4 ? 0.25 : 1);

    @TempDir
    Path folder;

    private Sets sets;
    private final SimulatedCluster cluster = new SimulatedCluster(COSTS, Jitter.SLIGHT, 1);

    /** Calls that take as long as the default's, and wait as long again. */
    private static Use use(Collective collective, int ranks, long bytes, Style style, double calls) {
        double work = calls * (20 + bytes / 1000.0) / 1e6;
        return new Use(collective, ranks, 0, bytes, Datatype.DOUBLE, style, calls, 2 * work, work);
    }

    private static Program program(Set<Assumption> met, Use... uses) {
        return new Program("job.json", 20, 0, met, List.of(uses));
    }

    private Summary tune(Program... programs) throws IOException {
        Machine machine = cluster.machine();
        Settings settings = settings(machine, programs);
        try (RunFolder run = RunFolder.open(folder, false);
                Session session = new Session(machine, settings, run, _ -> false, 1, Progress.SILENT)) {
            Session.Outcome outcome = session.tune(run, settings, Deployed.NOTHING);
            sets = outcome.sets();
            return outcome.summary();
        }
    }

    private static Settings settings(Machine machine, Program... programs) {
        Demand demand = Demand.of(List.of(programs), Optional.empty());
        Layouts layouts = new Layouts(machine.allocation(), List.of(), false, false).serving(demand);
        return new Settings(
                demand.collectives(),
                layouts.shapes(demand.rankCounts()),
                layouts,
                demand.grid(),
                Set.of(),
                false,
                Executor.NO_DEADLINE);
    }

    private int algorithm(Deployment set, int ranks, long bytes) {
        return set.table()
                .lookup(cluster.call(new Series(Collective.ALLREDUCE, new Shape(ranks, 0)), bytes, Datatype.DOUBLE))
                .algorithm();
    }

    @Test
    void onlyWhatTakesTheTimeIsMeasuredAndGetsRules() throws IOException {
        Summary summary = tune(
                program(
                        Set.of(),
                        use(Collective.ALLREDUCE, 8, GRADIENT, Style.PLAIN, 10_000),
                        use(Collective.SCAN, 8, 8, Style.PLAIN, 5)),
                program(
                        Set.of(),
                        use(Collective.ALLREDUCE, 8, 16, Style.PLAIN, 100_000),
                        use(Collective.ALLTOALL, 4, 4096, Style.PLAIN, 50_000)));
        assertThat(sets.fit().journal().series())
                .extracting(String::valueOf)
                .containsExactly("allreduce, 8 ranks", "alltoall, 4 ranks");
        assertThat(sets.fit().allTimes().iterator().next().sizes())
                .contains(16L, GRADIENT)
                .noneMatch(size -> size > 32 && size < 200_000);
        assertThat(Stream.of(16L, 4096L, GRADIENT, 2 * GRADIENT).map(size -> algorithm(sets.top(), 8, size)))
                .containsExactly(1, 0, 1, 0);
        assertThat(algorithm(sets.top(), 6, GRADIENT)).isZero();
        assertThat(summary.results()).flatExtracting(Summary.Result::crossovers).isEmpty();
        assertThat(summary.coverage())
                .extracting(each -> each.collective() + each.from())
                .containsExactly("allreduce8", "alltoall4");
        assertThat(summary.applications())
                .extracting(Summary.Application::measured)
                .allMatch(share -> share > 0.99);
        assertThat(SummaryText.of(summary, folder))
                .contains("does not show that it meets the condition of commutative/");
    }

    @Test
    void onlyWorkShrinksAndAConditionThatWasMetIsOffered() throws IOException {
        Use use = use(Collective.ALLREDUCE, 8, GRADIENT, Style.IN_PLACE, 10_000);
        Summary summary = tune(program(Set.of(Assumption.COMMUTATIVE), use));
        List<Summary.Saving> savings = summary.applications().getFirst().savings();
        assertThat(savings).extracting(Summary.Saving::set).containsExactly("", "commutative/", "guarded/");
        assertThat(savings.getFirst().seconds()).isCloseTo(0.5 * use.work(), withinPercentage(5));
        assertThat(savings.getLast().seconds()).isCloseTo(0.75 * use.work(), withinPercentage(5));
        assertThat(algorithm(sets.top(), 8, GRADIENT)).isEqualTo(1);
        assertThat(SummaryText.of(summary, folder))
                .contains("met the condition of commutative/", "Other inputs may not meet");
        assertThat(Json.read(folder.resolve(RunFolder.SUMMARY), Summary.class).applications())
                .isEqualTo(summary.applications());
    }

    @Test
    void theProgramsOwnStyleDecidesBetweenTwoWinners() throws IOException {
        cluster.costs = (call, choice) ->
                Costs.EQUAL.usec(call, choice) * (choice.algorithm() == 1 ? 0.5 : choice.algorithm() == 2 ? 0.7 : 1);
        cluster.styles = (_, choice, style) -> style == Style.IN_PLACE && choice.algorithm() == 1 ? 1.9 : 1;
        var _ = tune(program(Set.of(), use(Collective.ALLREDUCE, 8, GRADIENT, Style.IN_PLACE, 10_000)));
        assertThat(algorithm(sets.top(), 8, GRADIENT)).isEqualTo(2);
    }

    @Test
    void aRuleThatLosesInAStyleOfOtherProgramsIsLeftOut() throws IOException {
        cluster.styles = (_, choice, style) -> style == Style.LATE && choice.algorithm() == 1 ? 3 : 1;
        Summary summary = tune(program(Set.of(), use(Collective.ALLREDUCE, 8, GRADIENT, Style.PLAIN, 10_000)));
        assertThat(algorithm(sets.top(), 8, GRADIENT)).isZero();
        assertThat(SummaryText.of(summary, folder)).contains("The top-level set should save nothing");
    }

    @Test
    void aLargeMessageAloneIsReachedFromASmallerOne() throws IOException {
        var _ = tune(program(Set.of(), use(Collective.ALLREDUCE, 16, 12 << 20, Style.PLAIN, 100)));
        assertThat(algorithm(sets.top(), 16, 12 << 20)).isEqualTo(1);
    }

    /** On 4 hosts of 2 ranks, where han owns the calls. */
    private Nightly.Result night(int number, long... sizes) throws IOException {
        SimulatedCluster hosts = new SimulatedCluster("5.0.11", 4, 2, COSTS, Jitter.SLIGHT, number);
        Program program = program(
                Set.of(),
                LongStream.of(sizes)
                        .mapToObj(size ->
                                new Use(Collective.ALLREDUCE, 8, 2, size, Datatype.DOUBLE, Style.PLAIN, 1000, 1, 1))
                        .toArray(Use[]::new));
        return Nightly.run(
                new Nightly.Options(folder, "", 3, 30, number),
                _ -> {},
                _ -> hosts.machine(),
                (machine, nightly) -> nightly.tune(machine, settings(machine, program), Progress.SILENT));
    }

    @Test
    void aNightPublishesAMixAndKeepsTheRulesBetweenItsSizes() throws IOException {
        assertThat(night(1, 8192).decision()).isEqualTo(Event.Kind.PROMOTED);
        assertThat(night(2, 8192).reason()).contains("nothing has changed");
        assertThat(night(3, 64, GRADIENT).decision()).isEqualTo(Event.Kind.PROMOTED);
        Steps<Choice> rules = RulesFile.read(folder.resolve("current/tuned.rules"), Version.parse("5.0.11"))
                .table()
                .block(Collective.ALLREDUCE, 8);
        assertThat(Stream.of(64L, 1024L, 8192L, GRADIENT)
                        .map(size -> rules.at(size).algorithm()))
                .containsExactly(1, 0, 1, 1);
    }

    @Test
    void communicatorsKeepTheirLayouts() {
        Use world = new Use(Collective.ALLREDUCE, 16, 4, 8, Datatype.DOUBLE, Style.PLAIN, 1, 1, 1);
        Use withinAHost = new Use(Collective.BCAST, 2, 2, 8, Datatype.DOUBLE, Style.PLAIN, 1, 1, 1);
        Demand demand = Demand.of(List.of(program(Set.of(), world, withinAHost)), Optional.empty());
        Allocation hosts = new SimulatedCluster("5.0.11", 8, 8, COSTS, Jitter.SLIGHT, 1)
                .machine()
                .allocation();
        assertThat(new Layouts(hosts, List.of(), false, false).serving(demand).shapes(demand.rankCounts()))
                .containsExactly(new Shape(2, 4), new Shape(16, 4));
    }
}
