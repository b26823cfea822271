package colltune.site;

import colltune.decide.Audit;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Phase;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.tune.Sets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Times a site's deployed sets and a sample of the default, and finds the rules that no longer hold. */
final class Lookout {
    /** What a look showed. {@code speedup} is that of the top-level set, over all sizes of the sampled series. It is {@code whole} if the time reached every rule. */
    record View(List<Audit.Finding> losing, Map<String, Map<Long, Double>> baseline, double speedup, boolean whole) {}

    private final Testbed testbed;
    private final Grid grid;
    private final StagingArea staging;
    private final ReleaseSets sets;
    private final List<Shape> shapes;
    private final Random random;
    private final Journal journal = new Journal();
    private boolean hurried;

    Lookout(Testbed testbed, Grid grid, StagingArea staging, ReleaseSets sets, List<Shape> shapes, long seed) {
        this.testbed = testbed.with(sets.top().transport());
        this.grid = grid;
        this.staging = staging;
        this.sets = sets;
        this.shapes = shapes;
        random = new Random(seed);
    }

    /** Times every rule of every set, in the shapes that the set serves. */
    View look(List<Series> sampled, double deadline, Progress progress) {
        Conditions conditions = testbed.conditions(grid, shapes);
        List<Claim> top = Claim.of(conditions, sets.top(), conditions.shapes(), random);
        List<Claim> claims = new ArrayList<>(top);
        sets.optIn()
                .forEach((folder, set) -> claims.addAll(Claim.of(
                        conditions,
                        set.with(set.table().except(sets.top().table())),
                        conditions.shapes().stream()
                                .filter(shape -> Sets.serves(folder, shape))
                                .toList(),
                        random)));
        List<Watch> watches = watch("watch", claims, sampled, deadline, progress);
        List<Audit.Finding> findings = watches.stream()
                .flatMap(watch -> watch.findings(journal).stream())
                .toList();
        double gain = findings.stream()
                .filter(finding -> top.contains(finding.claim())
                        && sampled.contains(finding.claim().series()))
                .mapToDouble(finding -> finding.overall().value() * share(finding.claim()))
                .sum();
        return new View(
                findings.stream().filter(Audit.Finding::fails).toList(),
                Drift.baseline(
                        watches.stream()
                                .flatMap(watch -> watch.profiles(journal).stream())
                                .toList(),
                        grid),
                Math.rint(1000 * Math.exp(-gain / Math.max(1, sampled.size()))) / 1000,
                !hurried);
    }

    /** The part of the grid's octaves that a rule covers. */
    private double share(Claim claim) {
        double width = grid.type().bytes();
        return Math.log((grid.last(claim.rule()) + width) / grid.first(claim.rule()))
                / Math.log((grid.max() + width) / grid.min());
    }

    /** Those that lose at the same points in two further looks. Among many points on a year of nights, some lose twice by chance. A suspect that the time does not reach is not cleared. */
    List<Audit.Finding> confirm(List<Audit.Finding> suspects, double deadline, Progress progress) {
        List<Audit.Finding> losing = suspects;
        for (int left = 2; left > 0; left--) {
            Map<Claim, Audit.Finding> again = new LinkedHashMap<>();
            losing.forEach(finding -> again.put(finding.claim().only(finding.lost()::contains), finding));
            double now = testbed.executor().now();
            watch("look-" + left, List.copyOf(again.keySet()), List.of(), now + (deadline - now) / left, progress)
                    .forEach(watch -> watch.findings(journal).forEach(finding -> again.put(finding.claim(), finding)));
            losing = again.values().stream().filter(Audit.Finding::fails).toList();
        }
        return losing;
    }

    private List<Watch> watch(
            String name, List<Claim> claims, List<Series> sampled, double deadline, Progress progress) {
        Conditions conditions = testbed.conditions(grid, shapes);
        List<Phase> phases = Phase.of(
                Stream.concat(sampled.stream(), claims.stream().map(Claim::series))
                        .map(Series::collective)
                        .collect(Collectors.toSet()),
                shapes,
                conditions.han());
        List<Watch> watches = new ArrayList<>();
        for (Phase phase : phases) {
            Predicate<Series> own = series ->
                    phase.has(series, conditions.han()) && conditions.shapes().contains(series.shape());
            Watch watch = new Watch(
                    name + watches.size(),
                    conditions,
                    testbed.base(),
                    staging.stage(phase.below(sets.top(), testbed.platform())),
                    claims.stream()
                            .filter(claim -> own.test(claim.series()))
                            .map(claim -> claim.only(
                                    point -> conditions.job(point.workload()).isPresent()))
                            .toList(),
                    sampled.stream().filter(own).toList());
            double now = testbed.executor().now();
            hurried |= !new Rounds(testbed, journal)
                    .run(
                            watch,
                            now + (deadline - now) / (phases.size() - watches.size()),
                            progress.part(
                                    (double) watches.size() / phases.size(), (watches.size() + 1.0) / phases.size()),
                            "checking the deployed rules on");
            journal.requireRightDefault();
            watches.add(watch);
        }
        return watches;
    }
}
