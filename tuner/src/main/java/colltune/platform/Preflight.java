package colltune.platform;

import colltune.algorithms.Collective;
import colltune.execute.Jobs;
import colltune.execute.Placement;
import colltune.execute.Reading;
import colltune.execute.Runner;
import colltune.execute.Testbed;
import colltune.execute.Transport;
import colltune.launch.Installation;
import colltune.model.Failure;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The quick checks before measuring: one launch of each job that holds others shows the transport, the placement, that all hosts
 * see the files, and that tuned owns each collective.
 */
public record Preflight(Testbed testbed, Transport transport, List<String> hosts, List<Finding> warnings) {

    public static Preflight run(
            Machine machine,
            Runner runner,
            List<Shape> shapes,
            List<Collective> collectives,
            StagingArea staging,
            double deadline) {
        Installation installation = machine.installation();
        Platform platform = installation.platform();
        Forcing.refuseOverrides(installation, collectives);
        McaSet probe = platform.neutral()
                .with(staging.stage(new Deployment(RuleTable.EMPTY, platform.version(), Set.of(), McaSet.EMPTY)));
        List<Task> canaries = new ArrayList<>();
        Set<Finding> warnings = new LinkedHashSet<>();
        Set<String> hosts = new LinkedHashSet<>();
        Transport transport = new Transport("", "", "", "", "");
        for (Shape shape : Jobs.on(
                        machine.allocation().hosts(), machine.allocation().total())
                .of(shapes)
                .keySet()) {
            canaries.clear();
            collectives.forEach(collective -> canaries.add(Forcing.canary(collective, shape.ranks(), runner.type())));
            List<Reading> readings = new ArrayList<>();
            List<String> log = runner.survey(shape, probe, canaries, deadline, readings::add);
            Placement placement = runner.placement(shape)
                    .orElseThrow(() -> Failure.machine(
                            "not every rank of " + shape + " reported back; the launcher must forward their output"));
            Optional<String> shared = placement.sharedCores();
            if (shared.isPresent() && !machine.options().oversubscribe()) {
                throw Failure.usage(
                        shared.get()
                                + ", so the times would not be those of real jobs. Fix the binding, or give --oversubscribe if that is meant");
            }
            readings.stream()
                    .filter(reading -> !Forcing.wasReached(reading))
                    .findFirst()
                    .ifPresent(reading -> {
                        throw Failure.machine("forcing an algorithm has no effect on "
                                + ((Task.Canary) reading.task()).collective() + ": " + Forcing.cause(installation));
                    });
            transport = transport.merge(Transport.from(log, placement));
            hosts.addAll(placement.hosts());
            warnings.addAll(new Checkup(installation, Checkup.SYSFS).quick(transport));
        }
        int all = machine.allocation().hosts();
        if (hosts.size() < all && shapes.getFirst().ppn() > 0) {
            // Jobs will run on the hosts that these shapes leave idle too.
            var _ = runner.survey(new Shape(all, 1), probe, List.of(), deadline, _ -> {});
        }
        warnings.addAll(Forcing.inherited(installation, collectives));
        Placement largest = shapes.stream()
                .sorted(Comparator.reverseOrder())
                .flatMap(shape -> runner.placement(shape).stream())
                .findFirst()
                .orElseThrow();
        return new Preflight(
                new Testbed(runner, platform, platform.neutral().with(pinning(transport)), largest),
                transport,
                List.copyOf(hosts),
                List.copyOf(warnings));
    }

    /** Naming the pml that is selected anyway spares each launch the start-up of the others. */
    public static McaSet pinning(Transport transport) {
        return transport.pml().equals("ob1") ? McaSet.EMPTY.with("pml", "ob1") : McaSet.EMPTY;
    }
}
