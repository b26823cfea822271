package colltune.verify;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.execute.Runner;
import colltune.execute.Testbed;
import colltune.fit.Estimate;
import colltune.fit.Fit;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Loads proposed rules in fresh launches, times them against the default at new sizes, and takes out what does not win. */
public final class Verifier {
    /** The launches that a shape usually takes. */
    public static final int USUAL_LAUNCHES = Claim.MIN_PAIRS + 1;

    static final int MAX_ROUNDS = 6;

    /** A rule against the default at one size, in fresh launches. */
    public record Evidence(Series series, long bytes, Choice choice, Estimate estimate) {}

    /** The proposed rules that held, how they did, and the trials in which one hung, crashed or was wrong. */
    public record Result(RuleTable kept, List<Evidence> evidence, List<Evidence> broken) {}

    private final Testbed testbed;
    private final Grid grid;
    private final StagingArea staging;
    private final Ledger ledger;
    private final long seed;

    public Verifier(Testbed testbed, Grid grid, StagingArea staging, Ledger ledger, long seed) {
        this.testbed = testbed;
        this.grid = grid;
        this.staging = staging;
        this.ledger = ledger;
        this.seed = seed;
    }

    /** Tries rules on top of a deployment that is already verified. A rule must win in some layout on a used heap, and lose in none on either heap. */
    public Result verify(
            Fit fit, Deployment trusted, RuleTable proposed, List<Shape> shapes, double deadline, Progress progress) {
        Deployment whole = trusted.with(trusted.table().overlay(proposed));
        String name = "verify-"
                + Integer.toHexString(Objects.hash(whole.files(Path.of("/")).toString(), shapes.toString()));
        Duel duel = new Duel(
                        testbed,
                        staging.stage(whole)
                                .filter(key -> trusted.transport().get(key).isEmpty()),
                        ledger,
                        name)
                .verifying(fit);
        Random random = new Random(seed + name.hashCode());
        List<Claim> claims = new ArrayList<>();
        List<Bystander> bystanders = new ArrayList<>();
        for (Shape shape : shapes) {
            claims.addAll(claims(
                    fit,
                    proposed,
                    shape,
                    trusted.hanRanks(),
                    shapes.stream()
                                    .filter(other -> other.ranks() == shape.ranks())
                                    .count()
                            == 1,
                    random));
            bystanders.addAll(Bystander.of(testbed, grid, shape, proposed, random));
        }
        measure(duel, claims, bystanders, deadline, progress);

        RuleTable kept = RuleTable.EMPTY;
        for (Claim claim : claims) {
            kept = claim.onUsedHeap() && claim.wins(duel)
                    ? paint(kept, claim, claim.rule(), claim.rule().value())
                    : kept;
        }
        for (Claim claim : claims) {
            for (Steps.Step<Choice> loss :
                    claim.losses(duel, claim.series().collective().looksUpSize(whole.target()))) {
                kept = paint(kept, claim, loss, Choice.DEFAULT);
            }
        }
        for (Bystander bystander : bystanders) {
            kept = bystander.protect(testbed, duel, kept);
        }
        List<Evidence> evidence = new ArrayList<>();
        for (Claim claim : claims) {
            claim.trials().stream()
                    .filter(trial -> duel.pairs(trial) > 0)
                    .forEach(trial -> evidence.add(new Evidence(
                            claim.series(), trial.bytes(), claim.rule().value(), duel.estimate(trial))));
        }
        return new Result(
                withoutSlivers(kept, claims),
                evidence,
                Stream.concat(
                                evidence.stream().filter(each -> each.estimate().value() == Duel.BROKEN),
                                bystanders.stream().flatMap(each -> each.culprits(duel, proposed).stream()))
                        .toList());
    }

    private List<Claim> claims(
            Fit fit, RuleTable proposed, Shape shape, Set<Integer> hanRanks, boolean onlyLayout, Random random) {
        List<Claim> claims = new ArrayList<>();
        for (Collective collective : proposed.collectives().keySet()) {
            Series series = new Series(collective, shape);
            if (testbed.underHan(series) && !hanRanks.contains(shape.ranks())) {
                continue;
            }
            for (Steps.Step<Choice> rule :
                    proposed.bySize(testbed.call(series, 0)).steps()) {
                if (rule.value().isDefault()) {
                    continue;
                }
                List<Trial> used = trials(series, rule, true, random);
                if (!used.isEmpty()) {
                    claims.add(new Claim(series, rule, used, onlyLayout, fit.profile(series)));
                }
                // The campaign ran on a fresh heap, but its page faults can come and go between two of its sizes.
                if (Trial.dependsOnHeap(series, grid.last(rule))) {
                    long first = Task.Timing.HEAP_MATTERS / collective.largestBuffer(shape.ranks(), 1);
                    Steps.Step<Choice> large = new Steps.Step<>(Math.max(first, rule.from()), rule.to(), rule.value());
                    List<Trial> fresh = trials(series, large, false, random);
                    if (!fresh.isEmpty()) {
                        claims.add(new Claim(series, large, fresh, false, fit.profile(series)));
                    }
                }
            }
        }
        return claims;
    }

    private List<Trial> trials(Series series, Steps.Step<Choice> rule, boolean usedHeap, Random random) {
        return grid.sample(series.collective(), rule, 1, random).stream()
                // A rule that wins in another layout may name just what the default runs in this one.
                .filter(size -> testbed.underHan(series)
                        || BuiltInTable.effective(testbed.call(series, size))
                                .filter(rule.value()::equals)
                                .isEmpty())
                .map(size -> Trial.of(series, size, usedHeap))
                .toList();
    }

    private void measure(
            Duel duel, List<Claim> claims, List<Bystander> bystanders, double deadline, Progress progress) {
        Runner runner = testbed.runner();
        for (int round = 0; round < MAX_ROUNDS; round++) {
            Map<Shape, List<Trial>> open = Stream.concat(
                            claims.stream().flatMap(claim -> claim.open(duel).stream()),
                            bystanders.stream().flatMap(each -> each.open(duel).stream()))
                    .filter(trial -> duel.pairs(trial) < MAX_ROUNDS)
                    .distinct()
                    .sorted(Comparator.comparingLong(Trial::bytes))
                    .collect(Collectors.groupingBy(Trial::shape, TreeMap::new, Collectors.toList()));
            ToDoubleFunction<Shape> weight = shape -> (0.01 + runner.overhead(shape)) * duel.launchesPerRound(shape);
            double whole = open.keySet().stream().mapToDouble(weight).sum();
            double left = whole;
            for (Map.Entry<Shape, List<Trial>> turn : open.entrySet()) {
                progress.step(
                        "verifying " + turn.getKey() + ", launch " + (round + 1),
                        (round + 1 - left / whole) / Math.max(USUAL_LAUNCHES, round + 1.2));
                double ahead = left + Math.max(0, Claim.MIN_PAIRS - 1 - round) * whole;
                duel.round(
                        turn.getValue(),
                        runner.now() + (deadline - runner.now()) * weight.applyAsDouble(turn.getKey()) / ahead,
                        deadline);
                left -= weight.applyAsDouble(turn.getKey());
            }
        }
    }

    private RuleTable paint(RuleTable table, Claim claim, Steps.Step<?> range, Choice choice) {
        Call call = testbed.call(claim.series(), 0);
        return table.withBySize(call, table.bySize(call).with(range.from(), range.to(), choice));
    }

    /** What cuts leave of a rule around a single trial has not been shown to win. */
    private RuleTable withoutSlivers(RuleTable table, List<Claim> claims) {
        RuleTable kept = table;
        for (Claim claim : claims) {
            for (Steps.Step<Choice> piece :
                    table.bySize(testbed.call(claim.series(), 0)).steps()) {
                boolean remnant = claim.rule().contains(piece.from())
                        && piece.to() - piece.from() <= grid.type().bytes()
                        && claim.trials().size() > 1;
                kept = remnant ? paint(kept, claim, piece, Choice.DEFAULT) : kept;
            }
        }
        return kept;
    }
}
