package colltune.diagnose;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.decide.Audit;
import colltune.decide.Duel;
import colltune.decide.EvidenceCache;
import colltune.decide.Lineup;
import colltune.execute.Executor;
import colltune.execute.Proof;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.platform.Forcing;
import colltune.platform.Machine;
import colltune.platform.Preflight;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.Guard;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.McaEffect;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.SiteRules;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import colltune.store.Staging;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Proves that a rules file is in effect, and times its rules against the default, for {@code colltune check --live}.
 * The file may be a user's own or a run's, and is never changed. A rule that Open MPI does not obey, or that loses to
 * the default, is an error and makes the command fail. Each shape, which is a rank count with a layout, is timed in a
 * job of just that many ranks.
 */
public final class LiveCheck {
    /**
     * What the launches showed.
     *
     * @param checks a sentence for each thing that was proven
     * @param audits how the rules fared against the default
     * @param findings the errors and warnings
     */
    public record Result(List<String> checks, List<Audit.Finding> audits, List<Finding> findings) {}

    private LiveCheck() {}

    /**
     * Runs the proof and the timings. {@code loading} holds the parameters that load the file, as jobs would get them.
     */
    public static Result run(
            Machine machine,
            RuleTable inFile,
            McaSet loading,
            List<Shape> shapes,
            Grid grid,
            Set<Assumption> assumed,
            Progress progress)
            throws IOException {
        Version version = machine.installation().version();
        McaSet inEffect = Guard.applied(loading);
        HanRules ofHan = hanRules(inEffect, version);
        // All rules in one table: tuned's, han's and libnbc's. The proof also tries one rank more than each shape has.
        RuleTable steering = new SiteRules(inFile, ofHan, Map.of(), false)
                .asTable(
                        version,
                        IntStream.rangeClosed(
                                        2,
                                        shapes.stream()
                                                        .mapToInt(Shape::ranks)
                                                        .max()
                                                        .orElse(0)
                                                + 1)
                                .boxed()
                                .toList());
        for (Collective collective : Collective.NON_BLOCKING) {
            Optional<Algorithm> inLibnbc =
                    McaEffect.named(inEffect.get(Mca.forcedAlgorithm(collective)), version, collective);
            if (inLibnbc.isPresent()) {
                steering = steering.with(
                        collective, 2, Steps.END, Steps.of(inLibnbc.get().forced()));
            }
        }
        Set<Collective> named = new TreeSet<>(steering.steered());
        named.addAll(ofHan.withSteeredSteps());
        List<Collective> collectives = named.isEmpty() ? List.of(Collective.ALLREDUCE) : List.copyOf(named);
        machine.checkMemory(collectives, shapes, grid.max());
        List<String> checks = new ArrayList<>();
        List<Finding> findings = new ArrayList<>();
        long seed = new Random().nextLong();
        try (Staging staging = Staging.temporary(machine.allocation().local());
                Executor executor = new Executor(machine.cluster(), grid.type(), seed)) {
            Preflight preflight = Preflight.run(machine, executor, shapes, collectives, staging, Executor.NO_DEADLINE);
            findings.addAll(preflight.warnings());
            findings.addAll(Forcing.inherited(
                    machine.installation(),
                    collectives.stream()
                            .filter(each ->
                                    loading.get(Mca.forcedAlgorithm(each)).isEmpty())
                            .toList()));
            if (preflight
                    .rivals()
                    .filter(rivals -> rivals.lowered().values().keySet().stream()
                            .anyMatch(name -> loading.get(name).isEmpty()))
                    .isPresent()) {
                throw Failure.machine("the rules would have no effect: " + Forcing.cause(machine.installation()));
            }
            Testbed testbed = preflight.testbed();
            RuleTable table = testbed.platform().complete(steering, inEffect);
            for (Shape shape : shapes) {
                List<Collective> taken = collectives.stream()
                        .filter(each -> testbed.call(new Series(each, shape), 0).owner() == Owner.HAN
                                && !table.block(each, shape.ranks()).equals(RuleTable.FENCE)
                                && !table.ofHan().containsKey(each)
                                && inEffect.get(Mca.HAN_RULES_FILE).isEmpty())
                        .toList();
                if (!taken.isEmpty()) {
                    findings.add(Finding.error(
                            0,
                            "the rules are not in effect on " + shape + ": han takes " + Texts.list(taken)
                                    + " there. Use the parameter file of a run, which hands the ranges over"));
                }
            }
            progress.step("proving that the rules are in effect");
            Proof.Result proof;
            try {
                proof = new Proof(testbed.with(loading), grid)
                        .prove(List.of(new Proof.Subject(
                                new Deployment(table, version),
                                shapes,
                                assumed.contains(Assumption.COMMUTATIVE) ? List.of() : collectives)));
            } catch (Failure e) {
                if (e.exitCode() != Failure.CHECK) {
                    throw e;
                }
                findings.add(Finding.error(0, String.valueOf(e.getMessage())));
                return new Result(checks, List.of(), findings);
            }
            Conditions conditions =
                    testbed.conditions(grid, collectives, shapes).withRealSizeUpTo(Integer.MAX_VALUE);
            Audit audit = new Audit(
                    new Lineup(conditions, seed),
                    new EvidenceCache(executor.journal()),
                    "check",
                    Thresholds.LEAST_LAUNCHES);
            // One series at a time, so that a rule gets figures for each layout.
            conditions.series().forEach(series -> audit.add("", table, List.of(series), _ -> true));
            List<Series> throughHan = conditions.series().stream()
                    .filter(series -> conditions.owner(series) == Owner.HAN
                            && !ofHan.withSteeredSteps().isEmpty())
                    .toList();
            if (audit.isEmpty() && throughHan.isEmpty()) {
                findings.add(
                        Finding.warning(
                                0,
                                "no rule applies to the rank counts and sizes that were tried, so nothing shows that the file is loaded. See --ranks and --sizes"));
            } else if (!Finding.anyError(findings)) {
                checks.addAll(proof.describe());
            }
            var _ = new Rounds(testbed.with(withoutRules(loading)), progress, "timing the rules on")
                    .run(audit, Executor.NO_DEADLINE);
            audit.losing().forEach(lost -> findings.add(Finding.error(0, lost.loss())));
            // A rule that loses would make the whole file lose too, and say nothing of the steps.
            if (!throughHan.isEmpty() && audit.losing().isEmpty()) {
                lossInSteps(testbed.with(withoutRules(loading)), conditions, throughHan, loading, progress)
                        .ifPresent(findings::add);
            }
            return new Result(checks, audit.findings(), findings);
        }
    }

    /**
     * Returns an error if the entries for han's steps make a call slower or break it. A rule table cannot hold such
     * entries, so the audit cannot time them. Instead, launches with the whole file and without it take turns.
     */
    private static Optional<Finding> lossInSteps(
            Testbed testbed, Conditions conditions, List<Series> throughHan, McaSet loading, Progress progress) {
        Duel duel = Duel.ofASetupInUse(
                conditions,
                testbed.executor().journal(),
                "check-steps",
                loading,
                McaSet.EMPTY,
                throughHan.stream()
                        .flatMap(series -> conditions.grid().sizes(series).stream()
                                .map(size -> Point.of(series, Style.PLAIN, size)))
                        .toList());
        var _ = new Rounds(testbed, progress, "timing han's steps on").run(duel, Executor.NO_DEADLINE);
        Duel.Outcome outcome = duel.outcome();
        return outcome.worst()
                .filter(_ -> outcome.verdict().showsHarm())
                .map(worst -> Finding.error(
                        0,
                        worst.point() + ": with the file's entries for han's steps, the call "
                                + (outcome.verdict() == Verdict.BROKEN
                                        ? "hangs, crashes or is wrong"
                                        : "loses to the default: it takes "
                                                + Texts.factor(
                                                        1 / worst.estimate().speedup()) + " as long")));
    }

    /**
     * Returns the parameters that choose a transport or a component, without the parameters that load rules. The rules
     * and the default are both timed under the result, side by side in one launch, where the ranks load the rules for
     * some communicators only.
     */
    private static McaSet withoutRules(McaSet loading) {
        return loading.filter(name -> name.startsWith("coll_")
                ? name.endsWith("_priority")
                : !name.equals(McaSet.WATCHED_FILES) && !name.equals(Guard.PARAMETER));
    }

    /**
     * Returns the rules that the parameters give han: the entries of han's rules file, on top of any variable that
     * hands a whole collective to tuned.
     */
    private static HanRules hanRules(McaSet loading, Version version) throws IOException {
        Map<HanRules.Section, Steps<Steps<HanRules.Entry>>> handed = new HashMap<>();
        Collective.BLOCKING.stream()
                .filter(each -> loading.get(Mca.hanModule(each)).equals(Integer.toString(Mca.HAN_TO_TUNED)))
                .forEach(each -> handed.put(
                        new HanRules.Section(each, HanRules.Level.GLOBAL_COMMUNICATOR),
                        Steps.of(Steps.of(HanRules.Entry.of("tuned")))));
        return new HanRules(handed)
                .overlay(
                        Mca.isTrue(loading.get(Mca.USE_HAN_RULES))
                                        && !loading.get(Mca.HAN_RULES_FILE).isEmpty()
                                ? HanFile.read(Path.of(loading.get(Mca.HAN_RULES_FILE)), version)
                                        .rules()
                                : HanRules.EMPTY);
    }
}
