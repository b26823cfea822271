package colltune.tune;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.decide.Duel;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Failure;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.stats.Budgets;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Looks for faster MCA settings, such as another transport or eager limit, when a run has {@code --explore}. This step
 * comes before the search, because the rules must be tuned under the settings that win. The winning settings then
 * become part of every set that the run writes.
 *
 * <p>Each of the {@link Variants} races against the user's settings plus the winners so far, in separate launches. A
 * variant must look faster in a short screening, then win in fresh launches, and lose nowhere, not even at ping-pong.
 *
 * @param today a testbed with the settings and rules that the user's jobs have today
 */
record Exploration(Testbed today, Settings settings, Progress progress) {

    private static final String NO_TIME = "the budget left no time to judge it";

    /** The settings that won, and their gain together over the user's own. */
    record Winners(McaSet settings, Estimate gain) {}

    /** One race in words, with the gain if the challenger is taken. */
    private record Outcome(Optional<Estimate> gain, String text) {
        static Outcome refused(String text) {
            return new Outcome(Optional.empty(), text);
        }
    }

    /** Gives {@code notes} a sentence on how each variant did. */
    Winners run(List<Variants.Variant> variants, Consumer<String> notes) {
        double now = today.executor().now();
        double deadline = now + Budgets.EXPLORING * (settings.budget() - now);
        McaSet best = McaSet.EMPTY;
        Estimate gain = Estimate.SAME;
        for (Variants.Variant variant : variants) {
            if (variant.fits().test(best)) {
                Outcome outcome = race(best, variant, deadline);
                notes.accept("Explored " + variant.name() + ": " + outcome.text() + ".");
                if (outcome.gain().isPresent()) {
                    best = best.with(variant.set());
                    gain = gain.plus(outcome.gain().get());
                }
            }
        }
        return new Winners(best, gain);
    }

    /** Races the settings {@code chosen} plus a variant against {@code chosen} alone. */
    private Outcome race(McaSet chosen, Variants.Variant variant, double deadline) {
        Testbed testbed = today.with(chosen);
        String name = Integer.toHexString((chosen + " " + variant.set()).hashCode());
        Conditions conditions = testbed.conditions(settings.grid(), settings.collectives(), settings.shapes());
        BiFunction<String, List<Shape>, Duel> duel = (purpose, shapes) -> new Duel(
                conditions,
                testbed.executor().journal(),
                purpose + name,
                variant.set(),
                McaSet.EMPTY,
                calls(shapes),
                pings(shapes));
        // A first look at the largest shape shows whether the set works here and has a chance.
        Duel screening = duel.apply("screen-", List.of(settings.shapes().getLast()));
        Duel confirming = duel.apply("confirm-", settings.shapes());
        try {
            for (int launches = 1; launches <= Thresholds.FEW_LAUNCHES; launches++) {
                boolean timed = new Rounds(testbed, progress, "exploring " + variant.name() + " on")
                        .run(screening.look(launches), deadline);
                Duel.Outcome look = screening.outcome();
                if (look.verdict() == Verdict.BROKEN || !timed) {
                    return Outcome.refused(
                            timed ? "it fails at " + look.worst().orElseThrow().point() : NO_TIME);
                }
                // One launch is noisy, so it rejects only a variant that is over 8% slower. After that, the variant
                // must gain 5%. The value is a log ratio of times, so a gain is negative.
                if (launches == 1 ? Verdict.isSlower(look.gain()) : look.gain().value() > -Thresholds.WORTH_A_CHANGE) {
                    return Outcome.refused(
                            "no gain (" + Texts.factor(look.gain().speedup()) + ")");
                }
            }
            // A variant with a veto, such as a component that the site excludes, is never taken.
            // It is screened only to
            // tell the user what it would gain.
            if (!variant.veto().isEmpty()) {
                return Outcome.refused(Texts.factor(screening.outcome().gain().speedup())
                        + " faster in a first look, but left out because " + variant.veto());
            }
            boolean timed =
                    new Rounds(testbed, progress, "confirming " + variant.name() + " on").run(confirming, deadline);
            return timed ? describe(confirming.outcome()) : Outcome.refused(NO_TIME);
        } catch (Failure e) {
            String cause = String.valueOf(e.getMessage())
                    .lines()
                    .limit(2)
                    .map(String::strip)
                    .collect(joining(" "));
            return Outcome.refused("it does not run here (" + cause + ")");
        }
    }

    private static Outcome describe(Duel.Outcome outcome) {
        Estimate gain = outcome.gain();
        String factor = Texts.factor(gain.speedup(), gain.speedupLow(), gain.speedupHigh());
        if (outcome.verdict().showsHarm()) {
            Duel.Worst worst = outcome.worst().orElseThrow();
            return Outcome.refused(
                    outcome.verdict() == Verdict.BROKEN
                            ? "it fails at " + worst.point()
                            : factor + " overall, but it loses at " + worst.point() + " ("
                                    + Texts.factor(worst.estimate().speedup()) + ")");
        }
        return outcome.isWorthAChange()
                ? new Outcome(
                        Optional.of(gain), "taken, " + factor + " faster in fresh launches, with no loss at ping-pong")
                : Outcome.refused("it did not win again in fresh launches: " + factor);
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

    /**
     * Returns ping-pongs of 8 bytes to 1 MiB, from rank 0 to rank 1 and to the last rank. They show whether a variant
     * would slow down a program's point-to-point messages. Ranks that only wait would disturb a ping-pong, so it runs
     * in the smallest shape of each layout.
     */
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
