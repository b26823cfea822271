package colltune.decide;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.decide.Curve.Piece;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.stats.Verdict;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One rule for basic_linear on 8 ranks from 4 B to 8 KiB, judged by made-up times. */
class JudgeTest {
    private static final String PURPOSE = Observation.VERIFY;
    private static final Series SERIES = new Series(Collective.ALLREDUCE, new Shape(8, 0));
    private static final Candidate LINEAR = Candidate.of(Choice.of(1));

    /** 21 sizes, half an octave apart. */
    private static final List<Long> SIZES =
            new Grid(4, 8192, Datatype.INT).lattice(Collective.ALLREDUCE, new Steps.Step<>(4, 8193, true), 2);

    /** Each time is off by one of these, in turn. They average 0, and their standard deviation is 0.15. */
    private static final double[] SCATTER = {-0.212, 0.106, -0.106, 0.212, 0};

    private final Journal journal = new Journal();
    private final Conditions conditions = new Conditions(
            Platform.assumed(Version.parse("4.1.6")),
            new Grid(4, 8192, Datatype.INT),
            List.of(SERIES.collective()),
            List.of(SERIES.shape()),
            Shape::stated,
            _ -> true,
            0);
    private final Judge judge = new Judge(conditions, new EvidenceCache(journal), PURPOSE);
    private final Curve plain = curve(Style.PLAIN);
    private final Curve late = curve(Style.LATE);

    private Curve curve(Style style) {
        return Duel.curves(
                        conditions,
                        SIZES.stream()
                                .map(size -> Point.of(SERIES, style, size))
                                .toList(),
                        Entrant.named(LINEAR),
                        Entrant.named(Candidate.DEFAULT))
                .getFirst();
    }

    private void add(Style style, long size, Candidate candidate, int launch, Status status, double usec) {
        journal.add(
                new Observation(PURPOSE, Point.of(SERIES, style, size), candidate, launch, status, usec), Datatype.INT);
    }

    /** Gives the rule these ratios to the default's 100 us, with a share of the scatter. A size whose ratio is NaN is not timed. */
    private void time(Style style, int launches, double scatter, LongToDoubleFunction ratio) {
        int turn = 0;
        for (long size : SIZES) {
            for (int launch = 0; launch < launches && !Double.isNaN(ratio.applyAsDouble(size)); launch++) {
                add(style, size, Candidate.DEFAULT, launch, Status.OK, 100);
                add(
                        style,
                        size,
                        LINEAR,
                        launch,
                        Status.OK,
                        100 * ratio.applyAsDouble(size) * Math.exp(scatter * SCATTER[turn++ % SCATTER.length]));
            }
        }
    }

    private Judge.Finding finding() {
        return judge.find(List.of(new Trial(List.of(plain.pairings()), List.of(plain, late), true)))
                .getFirst();
    }

    private Stream<Point> wanted() {
        return new MissingTimes(judge, 3, 8)
                .wanted(finding(), journal.nextLaunch()).stream()
                        .map(Timing::point)
                        .distinct();
    }

    /** Each piece as "first-last verdict". */
    private Stream<String> pieces(Curve curve) {
        return judge.pieces(curve).stream()
                .map(piece -> piece.pairings().getFirst().bytes() + "-"
                        + piece.pairings().getLast().bytes() + " " + piece.verdict());
    }

    @Test
    void aLossWithALateRankIsOneVerdictForAllSizesAlthoughSomePassByLuck() {
        time(Style.PLAIN, 4, 1, _ -> 0.78);
        time(Style.LATE, 4, 1, _ -> 1.12);
        Evidence evidence = judge.evidence(late.workload());
        assertThat(late.pairings().stream().map(pairing -> Verdict.isSlower(pairing.estimate(evidence))))
                .contains(true, false);

        assertThat(pieces(plain)).containsExactly("4-8192 wins");
        assertThat(pieces(late)).containsExactly("4-8192 loses");
        assertThat(finding().verdict()).isEqualTo(Verdict.LOSES);
        assertThat(1 / finding().gain().speedup()).isCloseTo(0.78, Offset.offset(0.01));
        assertThat(1 / finding().worst().orElseThrow().estimate().speedup()).isCloseTo(1.12, Offset.offset(0.01));
        assertThat(wanted()).isEmpty();
    }

    @Test
    void withoutThatLossTheRuleWinsWholeAlthoughSomeSizesFailByLuck() {
        time(Style.PLAIN, 3, 1, _ -> 0.78);
        time(Style.LATE, 3, 1, _ -> 1.02);
        Evidence evidence = judge.evidence(late.workload());
        assertThat(late.pairings()).anyMatch(pairing -> Verdict.isSlower(pairing.estimate(evidence)));

        assertThat(pieces(late)).hasSize(1);
        assertThat(finding().verdict()).isEqualTo(Verdict.WINS);
    }

    @Test
    void aRealHoleIsFoundAndDoesNotCountAgainstTheRest() {
        time(Style.PLAIN, 3, 1, size -> size >= 1024 && size <= 2048 ? 1.6 : 0.78);
        time(Style.LATE, 3, 0, _ -> 1);
        assertThat(pieces(plain)).containsExactly("4-724 wins", "1024-2048 loses", "2896-8192 wins");
        assertThat(finding().verdict()).isEqualTo(Verdict.LOSES);
        assertThat(finding().gainWins()).isTrue();
        assertThat(1 / finding().gain().speedup()).isCloseTo(0.78, Offset.offset(0.02));
    }

    @Test
    void fasterNeighboursDoNotExcuseASizeThatIsSlowerInEveryQuietLaunch() {
        time(Style.PLAIN, 3, 0.1, size -> size == 4096 ? 1.13 : 0.78);
        assertThat(pieces(plain)).containsExactly("4-2896 wins", "4096-4096 loses", "5792-8192 wins");
    }

    @Test
    void aCurveIsNotSmoothedAcrossAChangeOfTheDefaultsAlgorithm() {
        time(Style.PLAIN, 3, 0, _ -> 0.78);
        Curve switching = new Curve(plain.pairings().stream()
                .map(each -> new Pairing(
                        each.point(),
                        each.cell(),
                        each.ours(),
                        each.theirs(),
                        List.of(Choice.of(each.bytes() < 1024 ? 3 : 6))))
                .toList());
        assertThat(pieces(switching)).containsExactly("4-724 wins", "1024-8192 wins");
    }

    @Test
    void whatWasNotTimedIsUnknownAndATieIsHarmless() {
        assertThat(finding().verdict()).isEqualTo(Verdict.UNKNOWN);
        assertThat(finding().gain().isKnown()).isFalse();
        assertThat(finding().worst()).isEmpty();
        time(Style.PLAIN, 3, 0.1, _ -> 1);
        assertThat(finding().verdict()).isEqualTo(Verdict.UNKNOWN);
        time(Style.LATE, 3, 0.1, _ -> 1);
        assertThat(finding().verdict()).isEqualTo(Verdict.HARMLESS);
    }

    @Test
    void oneUntimedSizeKeepsAWinnerUnknownAndIsAskedFor() {
        time(Style.PLAIN, 3, 0, _ -> 0.78);
        time(Style.LATE, 3, 0, size -> size == 1024 ? Double.NaN : 1);
        assertThat(pieces(late)).containsExactly("4-724 harmless", "1024-1024 unknown", "1448-8192 harmless");
        assertThat(finding().verdict()).isEqualTo(Verdict.UNKNOWN);
        assertThat(wanted()).containsExactly(Point.of(SERIES, Style.LATE, 1024));
    }

    @Test
    void noGainWinsInTwoLaunches() {
        time(Style.PLAIN, 2, 0, _ -> 0.5);
        time(Style.LATE, 2, 0, _ -> 0.5);
        assertThat(finding().verdict()).isEqualTo(Verdict.HARMLESS);
        assertThat(wanted()).contains(Point.of(SERIES, Style.PLAIN, 1024));
    }

    @Test
    void callingStylesAreNotTimedForARuleThatGainsNothing() {
        time(Style.PLAIN, 2, 0, _ -> 1);
        assertThat(wanted()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"WRONG", "ERROR", "HUNG", "CRASHED"})
    void oneFaultBreaksAWinnerUnlessTheDefaultHasItToo(Status fault) {
        time(Style.PLAIN, 3, 0, _ -> 0.5);
        time(Style.LATE, 3, 0, _ -> 0.5);
        add(Style.LATE, 1024, LINEAR, 3, fault, Double.NaN);
        assertThat(finding().verdict()).isEqualTo(Verdict.BROKEN);
        assertThat(finding().worst().map(Piece::pairings).orElseThrow())
                .extracting(Pairing::bytes)
                .containsExactly(1024L);
        assertThat(wanted()).isEmpty();

        add(Style.LATE, 1024, Candidate.DEFAULT, 3, fault, Double.NaN);
        assertThat(finding().verdict()).isEqualTo(Verdict.WINS);
    }
}
