package colltune.platform;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.execute.Executor;
import colltune.execute.JobPacking;
import colltune.execute.Placement;
import colltune.execute.Reading;
import colltune.execute.Testbed;
import colltune.execute.Transport;
import colltune.execute.Work;
import colltune.launch.Installation;
import colltune.model.Failure;
import colltune.model.Platform;
import colltune.model.Rivals;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.SiteRules;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The quick checks before measuring, and what they found. They come first in {@code tune}, {@code nightly} and
 * {@code check --live}, and before {@code investigate} tunes a fix. If a check fails, {@link #run} throws, and the
 * rules are neither tuned nor checked.
 *
 * <p>The shapes (rank counts with their layouts) are packed into as few jobs as can hold them, and each job is
 * launched. The launch shows the transport and the placement of ranks, that all hosts see the files, and that tuned and
 * han obey forcing. The last job stays alive for the measuring.
 *
 * @param testbed what later steps measure with: the executor of launches, and the parameters that each launch gets
 * @param rivals the components that take some of the collectives from tuned. The checks passed only with their
 *     priorities lowered, and the testbed does not lower them
 */
public record Preflight(
        Testbed testbed, Transport transport, List<String> hosts, Optional<Rivals> rivals, List<Finding> warnings) {
    public static Preflight run(
            Machine machine,
            Executor executor,
            List<Shape> shapes,
            List<Collective> collectives,
            StagingArea staging,
            double deadline) {
        Installation installation = machine.installation();
        Platform platform = installation.platform();
        Forcing.refuseOverrides(installation, collectives);
        if (platform.hanOutranksTuned()
                && !platform.version().atLeast(5, 0)
                && machine.allocation().hosts() > 1
                && collectives.contains(Collective.ALLREDUCE)) {
            throw Failure.machine(
                    "han outranks tuned (coll_han_priority is from " + installation.source("coll_han_priority")
                            + "), and in Open MPI 4 it crashes when it passes Allreduce on. Jobs cannot use rules until its priority is lowered");
        }
        McaSet probe = platform.neutral().with(staging.stage(new Deployment(RuleTable.EMPTY, platform.version())));
        // The rivals keep a reference to this set. The loop fills it with the collectives in which forcing fails.
        Set<Collective> taken = new TreeSet<>();
        Optional<Rivals> rivals = Forcing.rivals(installation, taken);
        Set<Finding> warnings = new LinkedHashSet<>();
        Set<String> hosts = new LinkedHashSet<>();
        Transport transport = Transport.UNKNOWN;
        for (Shape shape : JobPacking.on(
                        machine.allocation().hosts(), machine.allocation().total())
                .of(shapes)
                .keySet()) {
            List<Reading> readings = new ArrayList<>();
            List<String> log = executor.survey(
                    shape,
                    probe,
                    tasks(platform, rivals.isPresent() ? Collective.BLOCKING : collectives, shape, executor.type()),
                    deadline,
                    readings::add);
            Placement placement = executor.placement(shape)
                    .orElseThrow(() -> Failure.machine(
                            "not every rank of " + shape + " reported back; the launcher must forward their output"));
            Optional<String> shared = placement.sharedCores();
            if (shared.isPresent() && !machine.options().oversubscribe()) {
                throw Failure.usage(
                        shared.get()
                                + ", so the times would not be those of real jobs. Fix the binding, or give --oversubscribe if that is meant");
            }
            Testbed testbed = new Testbed(executor, platform, probe, placement);
            measureLink(machine, testbed, shape, deadline);
            Set<Collective> unforced = unforced(testbed, shape, readings);
            taken.addAll(unforced);
            if (rivals.isPresent() && !Collections.disjoint(unforced, collectives)) {
                readings.clear();
                var _ = executor.survey(
                        shape,
                        probe.with(rivals.get().lowered()),
                        tasks(platform, collectives, shape, executor.type()),
                        deadline,
                        readings::add);
                unforced = unforced(testbed, shape, readings);
            }
            unforced.stream().filter(collectives::contains).findFirst().ifPresent(collective -> {
                throw Failure.machine(
                        "forcing an algorithm has no effect on " + collective + ": " + Forcing.cause(installation));
            });
            transport = transport.merge(Transport.from(log, placement));
            hosts.addAll(placement.hosts());
            warnings.addAll(new TransportCheck(installation).quick(transport, placement.ports()));
        }
        int all = machine.allocation().hosts();
        if (hosts.size() < all && shapes.getFirst().ppn() > 0) {
            // Jobs will run on the hosts that these shapes leave idle too.
            var _ = executor.survey(new Shape(all, 1), probe, List.of(), deadline, _ -> {});
        }
        Placement largest = shapes.stream()
                .sorted(Comparator.reverseOrder())
                .flatMap(shape -> executor.placement(shape).stream())
                .findFirst()
                .orElseThrow();
        executor.expect(transport);
        CachedNumber.transport(machine, transport);
        Testbed testbed = new Testbed(executor, platform, probe, largest);
        // The transport is known by now. Under UCX, part of a larger job cannot always stand in for a shape, so such a
        // shape is launched separately.
        for (Shape shape : new TreeSet<>(shapes).reversed()) {
            if (!testbed.jobs().standIn(shape)) {
                var _ = executor.survey(shape, probe, List.of(), deadline, _ -> {});
            }
        }
        return new Preflight(
                testbed,
                transport,
                List.copyOf(hosts),
                rivals.filter(_ -> !Collections.disjoint(taken, collectives)),
                List.copyOf(warnings));
    }

    /** Measures the bandwidth between two hosts, and remembers it for the forecasts of later runs. */
    private static void measureLink(Machine machine, Testbed testbed, Shape job, double deadline) {
        testbed.survey().peer(false).ifPresent(peer -> {
            Task.PingPong ping = new Task.PingPong(peer, Thresholds.BANDWIDTH_BOUND);
            testbed.executor().ask("link", job, testbed.base(), Work.of(job, List.of(ping)), deadline, reading -> {
                if (reading.ok()) {
                    CachedNumber.link(machine, ping, reading.value());
                }
            });
        });
    }

    /** A copy whose testbed takes the site's rules as the default. */
    public Preflight with(SiteRules rules) {
        return new Preflight(testbed.with(rules), transport, hosts, rivals, warnings);
    }

    /**
     * The tests of forcing. Each blocking collective gets a canary: an algorithm that does not exist is forced, so the
     * call fails if tuned obeys. Where han's algorithm can be chosen, han must also name a forced algorithm in its
     * verbose output.
     */
    private static List<Task> tasks(Platform platform, List<Collective> collectives, Shape shape, Datatype type) {
        List<Task> tasks = new ArrayList<>();
        // Non-blocking collectives get no canary, as libnbc runs one of its algorithms even for an unknown number.
        for (Collective collective :
                collectives.stream().filter(Collective::isBlocking).toList()) {
            tasks.add(Forcing.canary(collective, shape.ranks(), type));
            if (platform.hanOutranksTuned()
                    && platform.han().choosable().contains(collective)
                    && !HanChoices.own(collective).isEmpty()) {
                tasks.add(Forcing.trace(collective, shape.ranks(), type));
            }
        }
        return tasks;
    }

    /** The collectives in which forcing had no effect. */
    private static Set<Collective> unforced(Testbed testbed, Shape shape, List<Reading> readings) {
        Set<Collective> unforced = new TreeSet<>();
        for (Reading reading : readings) {
            if (reading.task() instanceof Task.Canary canary && !Forcing.wasReached(reading)) {
                unforced.add(canary.collective());
            } else if (reading.task() instanceof Task.Trace trace
                    && testbed.call(new Series(trace.collective(), shape), 0).owner() == Owner.HAN
                    && !(reading.ok() && reading.value() > 0)) {
                unforced.add(trace.collective());
            }
        }
        return unforced;
    }
}
