package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Sizes;
import colltune.algorithms.Steps;
import colltune.campaign.Campaign;
import colltune.execute.LegalityCheck;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.fit.Coverage;
import colltune.fit.Crossover;
import colltune.fit.Fit;
import colltune.fit.Measurements;
import colltune.model.Measurement;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.model.Texts;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.verify.Ledger;
import colltune.verify.Verifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Measures, fits and verifies. Inner collectives go through all of that first, so the others are tuned on top of them. */
public final class Tuning {
    /** The share of a stage's time that measuring may take; verifying gets the rest. */
    private static final double MEASURING = 0.58;
    /** The share of the progress bar that the top-level set takes. */
    private static final double MAIN_PART = 0.85;

    private final Testbed testbed;
    private final Settings settings;
    private final StagingArea staging;
    private final Verifier verifier;
    private final Schedule schedule;
    private final Progress progress;
    private final List<Verifier.Evidence> evidence = new ArrayList<>();
    private final List<Verifier.Evidence> broken = new ArrayList<>();
    private final List<String> checks = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    public Tuning(
            Testbed testbed, Settings settings, StagingArea staging, Ledger ledger, long seed, Progress progress) {
        this.testbed = testbed;
        this.settings = settings;
        this.staging = staging;
        this.verifier = new Verifier(testbed, settings.grid(), staging, ledger, seed);
        this.schedule = new Schedule(testbed, settings);
        this.progress = progress;
    }

    /** What the verification showed, in words. */
    public List<String> checks() {
        return checks;
    }

    /** What was left out, and why. */
    public List<String> notes() {
        return notes;
    }

    /**
     * Returns the verified sets.
     *
     * @param data what was measured before the run was resumed
     * @param transport the winner of a race of MCA sets, which the testbed already uses
     */
    public Sets run(Measurements data, Consumer<Measurement> log, McaSet transport) {
        List<Shape> shapes = schedule.shapes();
        List<Integer> skipped = settings.rankCounts().stream()
                .filter(ranks -> shapes.stream().noneMatch(shape -> shape.ranks() == ranks))
                .toList();
        if (!skipped.isEmpty()) {
            notes.add("The budget was too short to measure and verify " + Texts.list(skipped)
                    + " ranks, so they keep the default.");
        }
        Set<Integer> hanRanks = shapes.stream()
                .filter(testbed::underHan)
                .map(Shape::ranks)
                .collect(Collectors.toCollection(TreeSet::new));
        Deployment top = new Deployment(RuleTable.EMPTY, testbed.platform().version(), hanRanks, transport);
        checkLegality(shapes.getLast(), data, log);
        Campaign campaign = new Campaign(testbed, settings.grid(), settings.assumed(), data, log);
        Map<Series, List<Crossover>> crossovers = new TreeMap<>();
        boolean enough = true;
        int proposedRules = 0;
        int done = 0;
        int all = settings.collectives().size();
        for (List<Collective> stage : Collective.stages(settings.collectives())) {
            Progress part = progress.part(MAIN_PART * done / all, MAIN_PART * (done + stage.size()) / all);
            double share = done + stage.size() == all ? 1 : 0.5;
            enough &= campaign.run(
                    stage, shapes, staging.stage(top), schedule.deadline(share * MEASURING), part.part(0, 0.7));
            Fit fit = fit(data);
            Fit.Result fitted = fit.rules(
                    settings.assumed(),
                    series -> stage.contains(series.collective()) && shapes.contains(series.shape()));
            Verifier.Result verified =
                    verify(fit, top, fitted.table(), shapes, schedule.deadline(share < 1 ? 0.3 : 1), part.part(0.7, 1));
            top = withoutBroken(top.with(top.table().overlay(verified.kept())));
            crossovers.putAll(fitted.crossovers());
            evidence.addAll(verified.evidence());
            proposedRules += fitted.table().ruleCount();
            done += stage.size();
        }
        if (proposedRules > 0) {
            checks.add(Texts.count(proposedRules, "fitted rule") + " ran against the default in fresh launches, at "
                    + evidence.size() + " points; what did not win was taken out");
        }
        enough &= testbed.runner().now() + schedule.reserve(shapes) <= 0.95 * settings.budget();
        if (!enough) {
            notes.add(
                    top.table().isEmpty()
                            ? "The budget was too short to verify any rule, so this does not show that the default is best."
                            : "The budget cut the measuring short. A longer one may find more rules.");
        }
        Deployment measured = top;
        Fit fit = fit(data);
        top = top.with(top.table().overlay(coverGaps(fit, top, shapes)));
        SortedMap<String, Deployment> optIn = optIn(fit, measured, top);
        optIn.replaceAll((_, set) -> withoutBroken(set));
        top = withoutBroken(top);

        progress.step("proving that the rules are in effect", 0.96);
        Set<Collective> ordered = Arrays.stream(Collective.values())
                .filter(each -> settings.collectives().contains(each)
                        || !Collections.disjoint(each.inner(), settings.collectives()))
                .collect(Collectors.toCollection(TreeSet::new));
        checks.addAll(prove(top, shapes, ordered).describe());
        return new Sets(fit, settings.assumed(), top, optIn, crossovers, evidence, enough && skipped.isEmpty());
    }

    /** A failure enters the measurements, so that a later fit of them bars the algorithm too. */
    private void checkLegality(Shape largest, Measurements data, Consumer<Measurement> log) {
        progress.step("trying each algorithm on awkward but legal calls", 0);
        Shape shape = LegalityCheck.shape(largest);
        List<Task.LegalCalls> tasks =
                LegalityCheck.tasks(testbed.platform(), settings.collectives(), shape.ranks(), settings.assumed());
        for (LegalityCheck.Finding finding : LegalityCheck.run(testbed, shape, tasks)) {
            notes.add("Left out " + finding + ".");
            if (!data.banned(finding.series().collective(), finding.choice())) {
                Measurement fault = new Measurement(
                        new Series(finding.series().collective(), largest),
                        0,
                        finding.choice(),
                        data.nextLaunch(),
                        finding.status(),
                        Double.NaN);
                log.accept(fault);
                data.add(fault, settings.grid().type());
            }
        }
        checks.add(
                "every algorithm in the sets is right on this installation for derived datatypes, calls in place, zero and uneven counts and changing roots");
    }

    private Verifier.Result verify(
            Fit fit, Deployment trusted, RuleTable proposed, List<Shape> shapes, double deadline, Progress part) {
        Verifier.Result result = verifier.verify(fit, trusted, proposed, shapes, deadline, part);
        for (Verifier.Evidence fault : result.broken()) {
            broken.add(fault);
            notes.add("Left out " + fault.series().collective() + " "
                    + Catalog.describe(fault.series().collective(), fault.choice())
                    + ", which hung, crashed or was wrong in the verification, at " + Sizes.format(fault.bytes())
                    + " on " + fault.series().shape() + ".");
        }
        return result;
    }

    /** An algorithm that failed in any verification is used nowhere. */
    private Deployment withoutBroken(Deployment set) {
        return set.with(set.table()
                .map((collective, choice) -> broken.stream()
                                .anyMatch(fault -> fault.series().collective() == collective
                                        && fault.choice().algorithm() == choice.algorithm())
                        ? Choice.DEFAULT
                        : choice));
    }

    private Fit fit(Measurements data) {
        return new Fit(data, testbed.platform(), testbed::underHan);
    }

    private Proof.Result prove(Deployment deployment, List<Shape> shapes, Collection<Collective> ordered) {
        return new Proof(testbed, settings.grid(), staging)
                .prove(deployment, staging.stage(deployment), shapes, ordered);
    }

    /** Rules for unmeasured rank counts: those of the smallest count that has many are verified, and only what held there is kept. */
    private RuleTable coverGaps(Fit fit, Deployment top, List<Shape> shapes) {
        RuleTable gaps = Coverage.between(
                top.table(),
                shapes.stream().map(Shape::ranks).collect(Collectors.toCollection(TreeSet::new)),
                top.target());
        List<Integer> counts = gaps.collectives().values().stream()
                .flatMap(blocks -> blocks.steps().stream())
                .filter(block -> !block.value().equals(RuleTable.FENCE))
                .map(block -> (int) Math.min(block.to() - 1, ((block.from() + block.to() - 1) / 2) | 1))
                .filter(ranks -> settings.layouts().of(ranks).stream().anyMatch(shape -> !testbed.underHan(shape)))
                .sorted()
                .toList();
        double most =
                counts.stream().mapToDouble(ranks -> reach(gaps, ranks)).max().orElse(0);
        Optional<Integer> chosen =
                counts.stream().filter(ranks -> reach(gaps, ranks) >= most / 2).findFirst();
        List<Shape> tried = chosen.map(settings.layouts()::of).orElse(List.of());
        if (tried.isEmpty() || !schedule.affords(tried)) {
            return RuleTable.EMPTY;
        }
        int ranks = chosen.orElseThrow();
        RuleTable held = verify(fit, top, gaps, tried, schedule.deadline(0.5), progress.part(MAIN_PART, 0.9))
                .kept();
        Map<Collective, Steps<Steps<Choice>>> kept = new HashMap<>();
        gaps.collectives()
                .forEach((collective, blocks) -> kept.put(
                        collective,
                        blocks.map(block -> block.zip(
                                held.block(collective, ranks),
                                (choice, verified) -> choice.equals(verified) ? choice : Choice.DEFAULT))));
        RuleTable covered = new RuleTable(kept);
        if (!covered.isEmpty()) {
            checks.add("rules for the rank counts between the measured ones also won on " + ranks + " ranks");
        }
        return covered;
    }

    /** How far the rules of a rank count reach, over the logarithm of size. */
    private static double reach(RuleTable table, int ranks) {
        return table.collectives().keySet().stream()
                .flatMap(collective -> table.block(collective, ranks).steps().stream())
                .filter(rule -> !rule.value().isDefault())
                .mapToDouble(rule -> Math.min(20, Math.log1p(rule.to() / (rule.from() + 1.0))))
                .sum();
    }

    /** Each opt-in set is the top-level one, plus what holds under its condition. */
    private SortedMap<String, Deployment> optIn(Fit fit, Deployment measured, Deployment top) {
        SortedMap<String, Deployment> sets = new TreeMap<>();
        List<Shape> shapes = schedule.shapes();
        sets.put(
                Sets.COMMUTATIVE,
                extend(
                        fit,
                        Sets.COMMUTATIVE,
                        top,
                        fit.needing(Assumption.COMMUTATIVE, settings.assumed()),
                        shapes,
                        List.of()));
        for (int ppn : Sets.layouts(shapes)) {
            List<Shape> layout =
                    shapes.stream().filter(shape -> shape.ppn() == ppn).toList();
            // Where a rank count has just this layout, the top-level set has already had its try.
            RuleTable own = fit.rules(
                            settings.assumed(),
                            series -> layout.contains(series.shape())
                                    && shapes.stream()
                                                    .filter(shape -> shape.ranks()
                                                            == series.shape().ranks())
                                                    .count()
                                            > 1)
                    .table();
            sets.put(
                    Sets.folder(ppn),
                    extend(
                            fit,
                            Sets.folder(ppn),
                            top,
                            withSameVariables(own, top).except(measured.table()),
                            layout,
                            settings.collectives()));
        }
        return sets;
    }

    /** One variable serves all rules of a set, so a layout's rules must make do with the top-level set's values. */
    private RuleTable withSameVariables(RuleTable table, Deployment top) {
        return table.except(table.except(testbed.platform().complete(table, top.parameters(Path.of("/")))));
    }

    private Deployment extend(
            Fit fit, String name, Deployment top, RuleTable more, List<Shape> shapes, List<Collective> ordered) {
        List<Shape> touched = shapes.stream()
                .filter(shape -> more.collectives().keySet().stream()
                        .anyMatch(collective ->
                                !more.block(collective, shape.ranks()).equals(RuleTable.FENCE)))
                .toList();
        if (touched.isEmpty()) {
            return top;
        }
        if (!schedule.affords(touched)) {
            notes.add(
                    "The budget was too short to verify more rules for " + name + "/, so it equals the top-level set.");
            return top;
        }
        double deadline = schedule.deadline(1) - schedule.reserve(touched);
        RuleTable held = verify(fit, top, more, touched, deadline, progress.part(0.9, 0.96))
                .kept();
        Deployment extended = top.with(top.table().overlay(held));
        if (!held.isEmpty()) {
            var _ = prove(extended, touched, ordered);
        }
        return extended;
    }
}
