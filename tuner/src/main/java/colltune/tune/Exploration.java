package colltune.tune;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.execute.Testbed;
import colltune.fit.Estimate;
import colltune.model.Failure;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.platform.Preflight;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.verify.Duel;
import colltune.verify.Ledger;
import colltune.verify.Trial;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Races whole MCA sets against the user's own. Each winner becomes the base for the next race. */
final class Exploration {
    /** The share of the budget that exploring may take. */
    private static final double SHARE = 0.4;

    private static final int SCREENING_PAIRS = 2;
    private static final int CONFIRMING_PAIRS = 4;
    /** A transport touches all traffic, so it must gain this much to be worth the risk. */
    private static final double LEAST_GAIN = 0.05;

    private static final double LOSS = 0.05;

    private final Machine machine;
    private final Preflight preflight;
    private final Settings settings;
    private final Ledger ledger;
    private final List<String> notes = new ArrayList<>();

    Exploration(Machine machine, Preflight preflight, Settings settings, Ledger ledger) {
        this.machine = machine;
        this.preflight = preflight;
        this.settings = settings;
        this.ledger = ledger;
    }

    /** How each set did. */
    List<String> notes() {
        return notes;
    }

    McaSet run(Progress progress) {
        double now = preflight.testbed().runner().now();
        double deadline = now + SHARE * (settings.budget() - now);
        List<Variants.Variant> variants = new Variants(machine, preflight).all();
        McaSet best = McaSet.EMPTY;
        for (int i = 0; i < variants.size(); i++) {
            Variants.Variant variant = variants.get(i);
            if (variant.fits().test(best)) {
                Progress part = progress.part((double) i / variants.size(), (i + 1.0) / variants.size());
                Verdict verdict = race(preflight.testbed().with(best), variant, deadline, part);
                notes.add("Explored " + variant.name() + ": " + verdict.text() + ".");
                best = verdict.taken() ? best.with(variant.set()) : best;
            }
        }
        if (!best.isEmpty()) {
            notes.add("The set includes " + best + ". The speed-ups of the rules come on top of its gain.");
        }
        return best;
    }

    private record Verdict(boolean taken, String text) {}

    private Verdict race(Testbed testbed, Variants.Variant variant, double deadline, Progress progress) {
        String name = Integer.toHexString(
                testbed.base().with(variant.set()).toString().hashCode());
        // One pair at the largest shape shows whether the set works here and has a chance.
        Duel screening = new Duel(testbed, variant.set(), ledger, "screen-" + name);
        List<Trial> few = trials(List.of(settings.shapes().getLast()));
        Duel confirming = new Duel(testbed, variant.set(), ledger, "confirm-" + name);
        List<Trial> all = trials(settings.shapes());
        try {
            for (int pairs = 1; pairs <= SCREENING_PAIRS; pairs++) {
                screening.complete(few, pairs, deadline, progress.part(0, 0.5), "exploring " + variant.name());
                Optional<String> failure = failure(screening, few, pairs);
                if (failure.isPresent()) {
                    return new Verdict(false, failure.get());
                }
                if (gain(screening, few).value() > (pairs == 1 ? LOSS : -LEAST_GAIN)) {
                    return new Verdict(
                            false,
                            "no gain (" + Texts.factor(gain(screening, few).speedup()) + ")");
                }
            }
            if (!variant.veto().isEmpty()) {
                return new Verdict(
                        false,
                        Texts.factor(gain(screening, few).speedup()) + " faster in a first look, but left out because "
                                + variant.veto());
            }
            confirming.complete(all, CONFIRMING_PAIRS, deadline, progress.part(0.5, 1), "confirming " + variant.name());
        } catch (Failure e) {
            return new Verdict(
                    false,
                    "it does not run here ("
                            + String.valueOf(e.getMessage())
                                    .lines()
                                    .limit(2)
                                    .map(String::strip)
                                    .collect(joining(" ")) + ")");
        }
        return failure(confirming, all, CONFIRMING_PAIRS)
                .map(text -> new Verdict(false, text))
                .orElseGet(() -> judge(confirming, all));
    }

    private static Optional<String> failure(Duel duel, List<Trial> trials, int pairs) {
        return trials.stream()
                .filter(duel::broke)
                .findFirst()
                .map(trial -> "it fails at " + trial)
                .or(() -> trials.stream()
                        .filter(trial -> duel.pairs(trial) < pairs)
                        .findFirst()
                        .map(_ -> "the budget left no time to judge it"));
    }

    private static Verdict judge(Duel duel, List<Trial> trials) {
        Estimate gain = gain(duel, trials);
        // A ping-pong has to hold its own; a collective may not lose beyond doubt.
        Optional<Trial> loss = trials.stream()
                .filter(trial -> duel.estimate(trial).bound(trial.task() instanceof Task.PingPong ? -0.5 : -2) > LOSS)
                .findFirst();
        if (loss.isPresent()) {
            return new Verdict(
                    false,
                    Texts.factor(gain.speedup()) + " overall, but it loses at " + loss.get() + " ("
                            + Texts.factor(duel.estimate(loss.get()).speedup()) + ")");
        }
        return gain.bound(2.5) < -LEAST_GAIN
                ? new Verdict(
                        true,
                        "taken, " + Texts.factor(gain.speedup())
                                + " faster in fresh launches, with no loss at ping-pong")
                : new Verdict(false, "it did not win again in fresh launches (" + Texts.factor(gain.speedup()) + ")");
    }

    private static Estimate gain(Duel duel, List<Trial> trials) {
        return duel.estimate(trials.stream()
                .filter(trial -> trial.task() instanceof Task.Timing)
                .toList());
    }

    /** The tuned collectives every few octaves, and ping-pong over all common sizes, whatever is being tuned. */
    private List<Trial> trials(List<Shape> shapes) {
        List<Trial> trials = new ArrayList<>();
        for (Shape shape : shapes) {
            for (Collective collective : settings.collectives()) {
                List<Long> sizes = settings.grid().sizes(collective);
                IntStream.range(0, sizes.size())
                        .filter(i -> i % 2 == 0)
                        .forEach(i -> trials.add(Trial.of(new Series(collective, shape), sizes.get(i))));
            }
            // Ranks that only wait would disturb it, so it runs in the smallest shape of each kind.
            if (shapes.stream().noneMatch(other -> other.ppn() == shape.ppn() && other.ranks() < shape.ranks())) {
                IntStream.of(1, shape.ranks() - 1)
                        .distinct()
                        .forEach(peer -> LongStream.of(8, 1 << 10, 16 << 10, 128 << 10, 1 << 20)
                                .forEach(bytes -> trials.add(new Trial(shape, new Task.PingPong(peer, bytes)))));
            }
        }
        return trials;
    }
}
