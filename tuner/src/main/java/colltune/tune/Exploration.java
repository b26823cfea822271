package colltune.tune;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Failure;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.platform.Preflight;
import colltune.rules.McaSet;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Races whole MCA sets against the user's own. Each winner becomes the base for the next race. */
final class Exploration {
    /** The share of the budget that exploring may take. */
    private static final double SHARE = 0.4;

    private static final int SCREENING_PAIRS = 2;

    private final Machine machine;
    private final Preflight preflight;
    private final Settings settings;
    private final Journal journal;
    private final List<String> notes = new ArrayList<>();

    Exploration(Machine machine, Preflight preflight, Settings settings, Journal journal) {
        this.machine = machine;
        this.preflight = preflight;
        this.settings = settings;
        this.journal = journal;
    }

    /** How each set did. */
    List<String> notes() {
        return notes;
    }

    McaSet run(Progress progress) {
        double now = preflight.testbed().executor().now();
        double deadline = now + SHARE * (settings.budget() - now);
        List<Variants.Variant> variants = new Variants(machine, preflight).all();
        McaSet best = McaSet.EMPTY;
        for (int i = 0; i < variants.size(); i++) {
            Variants.Variant variant = variants.get(i);
            if (variant.fits().test(best)) {
                Progress part = progress.part((double) i / variants.size(), (i + 1.0) / variants.size());
                Outcome outcome = race(preflight.testbed().with(best), variant, deadline, part);
                notes.add("Explored " + variant.name() + ": " + outcome.text() + ".");
                best = outcome.taken() ? best.with(variant.set()) : best;
            }
        }

        return best;
    }

    private record Outcome(boolean taken, String text) {}

    private Outcome race(Testbed testbed, Variants.Variant variant, double deadline, Progress progress) {
        String name = Integer.toHexString(
                testbed.base().with(variant.set()).toString().hashCode());
        Conditions conditions = testbed.conditions(settings.grid(), settings.shapes());
        Rounds executor = new Rounds(testbed, journal);
        // A first look at the largest shape shows whether the set works here and has a chance.
        PairedComparison screening = new PairedComparison("screen-" + name, conditions, testbed.base(), variant.set());
        List<Shape> largest = List.of(settings.shapes().getLast());
        List<Point> few =
                Stream.concat(calls(largest).stream(), pings(largest).stream()).toList();
        PairedComparison confirming =
                new PairedComparison("confirm-" + name, conditions, testbed.base(), variant.set());
        try {
            for (int launches = 1; launches <= SCREENING_PAIRS; launches++) {
                var _ = executor.run(
                        screening.timing(few, launches),
                        deadline,
                        progress.part(0, 0.5),
                        "exploring " + variant.name() + " on");
                Optional<String> failure = failure(screening, few, launches);
                Estimate gain = screening.mean(journal, calls(largest));
                if (failure.isPresent()
                        || gain.value() > (launches == 1 ? Thresholds.LEAST_LOSS : -Thresholds.WORTH_A_CHANGE)) {
                    return new Outcome(false, failure.orElse("no gain (" + Texts.factor(gain.speedup()) + ")"));
                }
            }
            if (!variant.veto().isEmpty()) {
                return new Outcome(
                        false,
                        Texts.factor(screening.mean(journal, calls(largest)).speedup())
                                + " faster in a first look, but left out because " + variant.veto());
            }
            var _ = executor.run(
                    confirming.deciding(calls(settings.shapes()), pings(settings.shapes())),
                    deadline,
                    progress.part(0.5, 1),
                    "confirming " + variant.name() + " on");
        } catch (Failure e) {
            return new Outcome(
                    false,
                    "it does not run here ("
                            + String.valueOf(e.getMessage())
                                    .lines()
                                    .limit(2)
                                    .map(String::strip)
                                    .collect(joining(" ")) + ")");
        }
        return judge(confirming);
    }

    private Optional<String> failure(PairedComparison comparison, List<Point> points, int launches) {
        return points.stream()
                .filter(point -> comparison.judge(journal, point) == Verdict.BROKEN)
                .findFirst()
                .map(point -> "it fails at " + point)
                .or(() -> points.stream()
                        .filter(point -> comparison.launches(journal, point) < launches)
                        .findFirst()
                        .map(_ -> "the budget left no time to judge it"));
    }

    private Outcome judge(PairedComparison comparison) {
        List<Point> all = Stream.concat(calls(settings.shapes()).stream(), pings(settings.shapes()).stream())
                .toList();
        Estimate gain = comparison.mean(journal, calls(settings.shapes()));
        String factor = Texts.factor(gain.speedup(), gain.speedupLow(), gain.speedupHigh());
        Optional<String> objection = failure(comparison, all, 1)
                .or(() -> all.stream()
                        .filter(point -> comparison.judge(journal, point) == Verdict.LOSES)
                        .findFirst()
                        .map(point -> factor + " overall, but it loses at " + point + " ("
                                + Texts.factor(
                                        comparison.mean(journal, List.of(point)).speedup()) + ")"));
        if (objection.isPresent()) {
            return new Outcome(false, objection.get());
        }
        return Verdict.of(gain) == Verdict.WINS && gain.value() < -Thresholds.WORTH_A_CHANGE
                ? new Outcome(true, "taken, " + factor + " faster in fresh launches, with no loss at ping-pong")
                : new Outcome(false, "it did not win again in fresh launches: " + factor);
    }

    /** The tuned collectives, at every other size of the grid. */
    private List<Point> calls(List<Shape> shapes) {
        List<Point> points = new ArrayList<>();
        for (Shape shape : shapes) {
            for (Collective collective : settings.collectives()) {
                List<Long> sizes = settings.grid().sizes(collective);
                IntStream.range(0, sizes.size())
                        .filter(i -> i % 2 == 0)
                        .forEach(i -> points.add(Point.of(new Series(collective, shape), Style.PLAIN, sizes.get(i))));
            }
        }
        return points;
    }

    /** Ping-pong over all common sizes. Ranks that only wait would disturb it, so it runs in the smallest shape of each layout. */
    private static List<Point> pings(List<Shape> shapes) {
        return shapes.stream()
                .filter(shape ->
                        shapes.stream().noneMatch(other -> other.ppn() == shape.ppn() && other.ranks() < shape.ranks()))
                .flatMap(shape -> Stream.of(false, shape.ranks() > 2)
                        .distinct()
                        .flatMap(far -> LongStream.of(8, 1 << 10, 16 << 10, 128 << 10, 1 << 20)
                                .mapToObj(bytes -> Point.pingPong(shape, far, bytes))))
                .toList();
    }
}
