package colltune.diagnose;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Sizes;
import colltune.diagnose.Scan.Edge;
import colltune.launch.Installation;
import colltune.measure.Failure;
import colltune.measure.Placement;
import colltune.measure.Progress;
import colltune.measure.Reading;
import colltune.measure.Runner;
import colltune.measure.Series;
import colltune.measure.Shape;
import colltune.measure.Testbed;
import colltune.measure.Texts;
import colltune.measure.Transport;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.store.Json;
import colltune.store.Spike;
import colltune.store.Spike.Cause;
import colltune.verify.Trial;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reproduces a reported spike in the user's own environment, names its cause and measures a fix. */
public final class Investigation {
    /** A jump within this many octaves is the reported one. */
    private static final double NEAR = 0.8;
    /** Further from a jump, the call is a spike only if an algorithm is this much faster. */
    private static final double FAR_GAIN = 1.5;

    private static final double PLACEMENT_GAIN = 2.5;
    private static final double LONG_TAIL = 5;
    private static final double TAIL_COST = 1.5;
    /** A message header counts towards a limit, so the jump comes up to this much before it. */
    private static final int HEADER_BYTES = 128;

    private final Machine machine;
    private final Series series;
    private final long size;
    private final Runner runner;
    private final Progress progress;
    private final List<String> evidence = new ArrayList<>();

    private record Verdict(Cause cause, String headline) {}

    public Investigation(Machine machine, Series series, long size, Datatype type, Progress progress) {
        this.machine = machine;
        this.series = series;
        this.size = size;
        this.runner = new Runner(machine.cluster(), type, 0);
        this.progress = progress;
    }

    public Spike run() throws IOException {
        Installation installation = machine.installation();
        Shape shape = series.shape();
        machine.checkMemory(List.of(series.collective()), List.of(shape), Scan.reach(size));
        progress.step("looking at the transport", 0);
        List<Reading> tail = new ArrayList<>();
        List<String> log = runner.survey(
                shape, McaSet.EMPTY, List.of(new Task.Tail(series.collective(), size)), Runner.NO_DEADLINE, tail::add);
        Placement placement =
                runner.placement(shape).orElseThrow(() -> Failure.machine("not every rank reported back"));
        Transport transport = Transport.from(log, placement);
        Testbed user = new Testbed(runner, installation.platform(), Preflight.pinning(transport), placement);
        Explainer explainer = new Explainer(installation, user.call(series, size), placement.mostOnOneHost());

        Scan scan = new Scan(
                runner,
                series,
                user.base(),
                size,
                explainer.component(size).equals("tuned") ? explainer.switches() : List.of());
        scan.run(progress.part(0.05, 0.3));
        Optional<Edge> edge = scan.edge(progress.part(0.3, 0.5));
        Optional<Edge> near = edge.filter(found -> found.octavesFrom(size) <= NEAR
                || (found.rises() && size < found.above() && found.octavesFrom(size) <= 1.01));
        NavigableMap<Long, Double> curve = scan.curve();
        double usec = requireNonNull(curve.get(size));
        Map<Long, Double> sides = new TreeMap<>(Map.of(size, usec));
        near.ifPresent(
                found -> sides.putAll(Map.of(found.below(), found.timeBelow(), found.above(), found.timeAbove())));
        edge.ifPresent(
                found -> curve.putAll(Map.of(found.below(), found.timeBelow(), found.above(), found.timeAbove())));
        long slow = near.filter(found -> found.rises() ? size < found.above() : size > found.below())
                .map(Edge::slowSide)
                .orElse(size);

        Remedies remedies = new Remedies(machine, user, series, sides, slow);
        remedies.algorithms(progress.part(0.5, 0.7));
        remedies.components(progress.part(0.7, 0.8));
        edge.ifPresent(found -> evidence.add(
                "The time goes from " + Texts.time(found.timeBelow()) + " at " + found.below() + " bytes to "
                        + Texts.time(found.timeAbove()) + " at " + found.above() + " bytes: the slow side is "
                        + (found.rises() ? "above" : "below") + " the edge, by " + Texts.factor(found.jump()) + "."));
        Optional<Verdict> verdict = byPlacement(placement, remedies);
        if (verdict.isEmpty() && near.isPresent()) {
            verdict = Optional.of(atEdge(near.get(), explainer, transport, remedies));
        }
        if (verdict.isEmpty() && (edge.isPresent() || !scan.switches().isEmpty())) {
            verdict = onPlateau(explainer, remedies);
        }
        verdict = verdict.or(() -> byNoise(tail));
        context(scan, usec, tail, user, transport);
        Optional<Spike.Fix> fix = remedies.confirm(progress.part(0.85, 1));

        String headline = verdict.map(Verdict::headline)
                .orElse("Not reproduced: the time has no jump near " + Texts.size(size) + ".");
        return new Spike(
                Json.FORMAT,
                series.collective() + " of " + Texts.size(size) + " on " + shape,
                size,
                verdict.isPresent(),
                verdict.map(Verdict::cause).orElse(Cause.UNKNOWN),
                headline,
                installation + "; " + transport + "; "
                        + Texts.count(placement.hosts().size(), "host") + " ("
                        + Texts.list(placement.hosts().stream().limit(8).toList()) + ")",
                edge
                        .map(found -> new Spike.Edge(
                                found.below(), found.above(), found.rises() ? "above" : "below", found.jump()))
                        .stream()
                        .toList(),
                evidence,
                curve,
                Stream.concat(
                                Stream.of(new Spike.Alternative("as you run it", sides, false)),
                                remedies.all().stream()
                                        .map(remedy -> new Spike.Alternative(
                                                remedy.name(),
                                                remedy.usec(),
                                                remedy.needs().contains(Assumption.COMMUTATIVE))))
                        .toList(),
                fix.stream().toList());
    }

    private Optional<Verdict> byPlacement(Placement placement, Remedies remedies) {
        Optional<String> shared = placement.sharedCores();
        shared.ifPresent(text -> evidence.add("Placement: " + text + "."));
        // mpirun makes ranks yield by itself when it knows that they share cores.
        if (shared.isEmpty() || Mca.isTrue(machine.installation().value("mpi_yield_when_idle"))) {
            return Optional.empty();
        }
        double gain =
                remedies.gain(remedies.setting("yielding the core", McaSet.EMPTY.with("mpi_yield_when_idle", "1")));
        return gain < PLACEMENT_GAIN
                ? Optional.empty()
                : Optional.of(new Verdict(
                        Cause.PLACEMENT,
                        "Reproduced. The cause is process placement: " + shared.get()
                                + " and spin while they wait; letting them yield is " + Texts.factor(gain)
                                + " faster. The real cure is a core for each rank."));
    }

    private Verdict atEdge(Edge edge, Explainer explainer, Transport transport, Remedies remedies) throws IOException {
        Collective collective = series.collective();
        String at = Sizes.format(edge.above());
        Choice below = explainer.effective(edge.below());
        Choice above = explainer.effective(edge.above());
        String component = explainer.component(edge.below());
        if (!component.equals(explainer.component(edge.above()))) {
            return new Verdict(
                    Cause.ALGORITHM,
                    "Reproduced. At " + at + " the call passes from coll/" + component + " to coll/"
                            + explainer.component(edge.above()) + ".");
        }
        if (component.equals("tuned") && below.algorithm() != above.algorithm()) {
            boolean fallback = explainer
                    .decision(edge.below())
                    .choice()
                    .equals(explainer.decision(edge.above()).choice());
            return new Verdict(
                    Cause.ALGORITHM,
                    "Reproduced. The cause is " + (fallback ? "the end of a silent fallback" : "a switch of algorithm")
                            + " at " + at + ": from " + Catalog.describe(collective, below) + " to "
                            + Catalog.describe(collective, above) + ", by "
                            + explainer.decision(edge.slowSide()).source() + ".");
        }
        List<String> alsoJump = remedies.all().stream()
                .filter(Remedies.Remedy::forced)
                .filter(remedy -> {
                    double ratio = remedy.usec().getOrDefault(edge.above(), 1.0)
                            / remedy.usec().getOrDefault(edge.below(), 1.0);
                    return (edge.rises() ? ratio : 1 / ratio) >= Math.sqrt(edge.jump());
                })
                .map(Remedies.Remedy::name)
                .toList();
        Optional<String> limit = limit(edge, transport);
        if (!alsoJump.isEmpty()) {
            evidence.add("Forced algorithms jump there too: " + Texts.list(alsoJump) + ".");
        }
        if (limit.isPresent() && (!alsoJump.isEmpty() || !component.equals("tuned"))) {
            String name = limit.get();
            int value = machine.installation().number(name, 0);
            if (name.endsWith("eager_limit")) {
                int raised = Math.max(
                        4 * value, Math.min(1 << 20, Integer.highestOneBit((int) Math.min(size, 1 << 20)) * 4));
                String fragment = name.replace("eager_limit", "max_send_size");
                var _ = remedies.setting(
                        "a higher eager limit",
                        McaSet.EMPTY
                                .with(name, Integer.toString(raised))
                                .with(
                                        fragment,
                                        Integer.toString(Math.max(
                                                raised, machine.installation().number(fragment, 0)))));
            }
            return new Verdict(
                    Cause.TRANSPORT,
                    "Reproduced. The cause is a protocol limit of the transport: at " + at
                            + " the messages, with their headers, pass " + name + "=" + value + ".");
        }
        if (!alsoJump.isEmpty() && component.equals("tuned")) {
            return new Verdict(
                    Cause.TRANSPORT,
                    "Reproduced. The jump at " + at
                            + " stays when the algorithm is forced, so it lies in the transport (" + transport
                            + "), at no limit that its variables name.");
        }
        return below.isDefault() || !component.equals("tuned")
                ? new Verdict(
                        Cause.ALGORITHM,
                        "Reproduced. No forced algorithm jumps at " + at + ", so coll/" + component
                                + " changes its own choice there.")
                : new Verdict(
                        Cause.UNKNOWN,
                        "Reproduced: the time jumps at " + at
                                + ", but no switch of algorithm and no limit of the transport lies there.");
    }

    /** A btl limit that the whole message, a share of it, or several blocks together pass at this edge. */
    private Optional<String> limit(Edge edge, Transport transport) {
        int ranks = series.shape().ranks();
        double[] scales = DoubleStream.concat(
                        DoubleStream.of(1, ranks, 1.0 / ranks),
                        IntStream.iterate(2, parts -> parts <= ranks, parts -> parts * 2)
                                .mapToDouble(parts -> parts)
                                .flatMap(parts -> DoubleStream.of(1 / parts, parts)))
                .toArray();
        return transport.btls().stream()
                .flatMap(btl -> Stream.of("eager_limit", "max_send_size", "max_inline_send")
                        .map(limit -> "btl_" + btl + "_" + limit))
                .filter(name -> Arrays.stream(scales).anyMatch(scale -> {
                    double slack = machine.installation().number(name, -HEADER_BYTES) - edge.above() * scale;
                    return slack >= -runner.type().bytes() * Math.max(1, scale) && slack <= HEADER_BYTES;
                }))
                .findFirst();
    }

    private Optional<Verdict> onPlateau(Explainer explainer, Remedies remedies) throws IOException {
        Explanation now = explainer.explain();
        return remedies.all().stream()
                .filter(Remedies.Remedy::forced)
                .max(Comparator.comparingDouble(remedies::gain))
                .filter(best -> remedies.gain(best) >= FAR_GAIN)
                .map(best -> new Verdict(
                        Cause.ALGORITHM,
                        "Reproduced. The cause is the choice of algorithm: " + now.effectiveAlgorithm() + ", by "
                                + now.source() + ", takes " + Texts.factor(remedies.gain(best)) + " as long as "
                                + best.name() + " here."));
    }

    private static Optional<Verdict> byNoise(List<Reading> tail) {
        return tail.stream()
                .filter(Reading::ok)
                .map(Reading::values)
                .filter(v -> v.get(1) >= LONG_TAIL * v.get(0) && v.get(3) >= TAIL_COST * v.get(0))
                .findFirst()
                .map(v -> new Verdict(
                        Cause.NOISE,
                        "Reproduced. The cause is noise: most calls take " + Texts.time(v.get(0))
                                + ", but one in a hundred takes " + Texts.time(v.get(1))
                                + " or more. Look for other work on these cores or links."));
    }

    /** The evidence that every investigation shows. */
    private void context(Scan scan, double usec, List<Reading> tail, Testbed user, Transport transport) {
        scan.halves()
                .ifPresent(halves -> evidence.add("One call takes " + Texts.time(usec) + "; two of half the size take "
                        + Texts.time(halves) + " together."));
        List<String> neighbours = new ArrayList<>();
        for (int ranks : new int[] {series.shape().ranks() - 1, series.shape().ranks() + 1}) {
            int room = series.shape().ppn() > 0
                    ? series.shape().ppn() * machine.allocation().hosts()
                    : machine.options().oversubscribe()
                            ? ranks
                            : machine.allocation().total();
            if (ranks >= 2 && ranks <= room) {
                progress.step("timing " + ranks + " ranks", 0.82);
                Series other = new Series(
                        series.collective(), new Shape(ranks, series.shape().ppn()));
                try {
                    runner
                            .run(
                                    other.shape(),
                                    user.base(),
                                    List.of(Trial.of(other, size).task()),
                                    Runner.NO_DEADLINE)
                            .stream()
                            .filter(Reading::ok)
                            .forEach(
                                    reading -> neighbours.add(Texts.time(reading.value()) + " on " + ranks + " ranks"));
                } catch (Failure _) {
                    neighbours.add("no launch on " + ranks + " ranks");
                }
            }
        }
        if (!neighbours.isEmpty()) {
            evidence.add("Neighbouring rank counts: " + String.join(", ", neighbours) + ".");
        }
        tail.stream()
                .filter(Reading::ok)
                .map(Reading::values)
                .forEach(v -> evidence.add("Single calls: median " + Texts.time(v.get(0)) + ", 99th percentile "
                        + Texts.time(v.get(1)) + ", slowest " + Texts.time(v.get(2)) + "."));
        new Checkup(machine.installation(), Checkup.SYSFS)
                .quick(transport)
                .forEach(finding -> evidence.add("Also: " + finding.message() + "."));
    }
}
