package colltune.diagnose;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Datatype;
import colltune.decide.Jumps;
import colltune.diagnose.Causes.Verdict;
import colltune.diagnose.Scan.Edge;
import colltune.execute.Executor;
import colltune.execute.Placement;
import colltune.execute.Reading;
import colltune.execute.Testbed;
import colltune.execute.Transport;
import colltune.launch.Installation;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Observation;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.platform.TransportCheck;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.store.Json;
import colltune.store.Spike;
import colltune.store.Spike.Cause;
import colltune.store.Spike.Confidence;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Reproduces a reported spike in the user's environment, names its cause and measures a fix, for {@code colltune
 * investigate} without files. A {@link Scan} finds the jump in the times, {@link Remedies} times the alternatives, and
 * {@link Causes} names the cause. If the user gives no size, a {@link RangeSearch} finds one first.
 *
 * <p>The resulting {@link Spike} is printed, and written as a report and a ticket. Its fix is a launch line for the
 * user to try; nothing is installed. An edge is a pair of sizes, one element apart, between which the time jumps.
 */
public final class Investigation {
    /** A jump within this many octaves of the reported size is taken to be the reported spike. */
    private static final double NEAR = 0.8;

    /** The most jumps of a range search that the evidence names. */
    private static final int LISTED = 5;

    /** The name of the user's own times among the alternatives. */
    private static final String OWN = "as you run it";

    private static final String STOPPED = " The investigation was stopped before its end.";

    private final Machine machine;
    private final Series series;
    private final Executor executor;
    private final TimeBudget allowance;
    private final Tuner tuner;
    private final Progress progress;
    private final List<String> evidence = new ArrayList<>();
    private final NavigableMap<Long, Double> curve = new TreeMap<>();
    /** The times in the user's environment at the reported size, and on both sides of a jump near that size. */
    private final Map<Long, Double> sides = new TreeMap<>();

    private long size;
    private String environment = "";
    private Optional<Edge> edge = Optional.empty();
    private List<Remedies.Remedy> alternatives = List.of();
    private Optional<Verdict> verdict = Optional.empty();
    private Optional<Spike.Fix> fix = Optional.empty();

    /** Stores what is known so far. */
    public interface Keeper {
        void keep(Spike spike) throws IOException;
    }

    /** Tunes a range of sizes, and returns the set as a fix if it makes the slow size clearly faster. */
    public interface Tuner {
        Optional<Spike.Fix> find(Grid range, long slow, Progress progress) throws IOException;
    }

    public Investigation(Machine machine, Series series, Datatype type, double budget, Tuner tuner, Progress progress) {
        this.tuner = tuner;
        this.machine = machine;
        this.series = series;
        this.executor = new Executor(machine.cluster(), type, 0);
        this.allowance = new TimeBudget(executor, budget);
        this.progress = progress;
    }

    /** Passes on each answer of the ranks as it enters the journal. */
    public void keepAnswersIn(Consumer<Observation> store) {
        executor.journal().keepIn(store);
    }

    /** Looks for the largest spike in a range, and investigates that. */
    public Spike search(Grid range, Keeper keeper) throws IOException {
        machine.checkMemory(List.of(series.collective()), List.of(series.shape()), Scan.reach(range.max()));
        Installation installation = machine.installation();
        RangeSearch search = new RangeSearch(executor, allowance, series);
        search.run(
                range,
                new Explainer(
                                installation,
                                series.call(installation.version(), range.min(), range.type()),
                                series.shape().ppn())
                        .switches(),
                progress);
        curve.putAll(search.curve());
        List<Jumps.Jump> jumps = search.jumps();
        String span = Texts.size(range.min()) + " to " + Texts.size(range.max());
        evidence.add("Searched " + curve.size() + " sizes from " + span + ".");
        jumps.stream()
                .limit(LISTED)
                .forEach(jump -> evidence.add("The search found a step of " + Texts.factor(jump.factor()) + " between "
                        + Texts.size(jump.below()) + " and " + Texts.size(jump.above()) + "."));
        boolean complete = !allowance.wasCut();
        Map<Long, Double> ends = new TreeMap<>(curve);
        ends.keySet().retainAll(List.of(range.min(), range.max()));
        Spike searched = new Spike(
                Json.FORMAT,
                series.collective() + " of " + span + " on " + series.shape(),
                jumps.isEmpty() ? range.max() : jumps.getFirst().slowSide(),
                complete && jumps.isEmpty(),
                false,
                Cause.UNKNOWN,
                complete && jumps.isEmpty() ? Confidence.HIGH : Confidence.LOW,
                (jumps.isEmpty() ? "Not reproduced: the time has no jump from " + span + "." : "No cause is known yet.")
                        + (complete && jumps.isEmpty() ? "" : STOPPED),
                installation.toString(),
                List.of(),
                List.copyOf(evidence),
                new TreeMap<>(curve),
                List.of(new Spike.Alternative(OWN, ends, false)),
                List.of(),
                "");
        keeper.keep(searched);
        if (jumps.isEmpty() || !allowance.affords(2)) {
            return searched;
        }
        return run(searched.bytes(), keeper);
    }

    /**
     * Investigates a spike at one size. The keeper gets the result after each step, so that a stopped investigation
     * loses only its last step.
     */
    public Spike run(long bytes, Keeper keeper) throws IOException {
        size = bytes;
        Installation installation = machine.installation();
        Shape shape = series.shape();
        machine.checkMemory(List.of(series.collective()), List.of(shape), Scan.reach(size));
        progress.step("looking at the transport");
        List<Reading> tail = new ArrayList<>();
        List<String> log = executor.survey(
                shape,
                McaSet.EMPTY,
                List.of(new Task.Tail(series.collective(), size)),
                allowance.deadline(),
                tail::add);
        // Every further step starts and ends its own launches.
        executor.endLaunch();
        Placement placement =
                executor.placement(shape).orElseThrow(() -> Failure.machine("not every rank reported back"));
        Transport transport = Transport.from(log, placement);
        Testbed user = new Testbed(executor, installation.platform(), transport.pinning(), placement);
        Explainer explainer = new Explainer(installation, user.call(series, size), placement.mostOnOneHost());

        environment = installation + "; " + transport + "; "
                + Texts.count(placement.hosts().size(), "host") + " ("
                + Texts.list(placement.hosts().stream().limit(8).toList()) + ")";
        Scan scan = new Scan(
                executor,
                allowance,
                series,
                user.base(),
                size,
                explainer.component(size).equals("tuned") ? explainer.switches() : List.of());
        scan.run(progress);
        curve.putAll(scan.curve());
        double usec = requireNonNull(curve.get(size));
        sides.put(size, usec);
        keeper.keep(spike(false));
        edge = scan.edge(progress);
        // A rise up to an octave above the reported size also counts as near.
        Optional<Edge> near = edge.filter(found -> found.octavesFrom(size) <= NEAR
                || (found.rises() && size < found.above() && found.octavesFrom(size) <= 1.01));

        near.ifPresent(
                found -> sides.putAll(Map.of(found.below(), found.timeBelow(), found.above(), found.timeAbove())));
        edge.ifPresent(
                found -> curve.putAll(Map.of(found.below(), found.timeBelow(), found.above(), found.timeAbove())));
        // If the reported size lies on the fast side of the jump, remedies are judged on the slow side instead.
        long slow = near.filter(found -> found.rises() ? size < found.above() : size > found.below())
                .map(Edge::slowSide)
                .orElse(size);

        edge.ifPresent(found -> evidence.add("The time goes from " + Texts.time(found.timeBelow()) + " at "
                + found.below() + " bytes to " + Texts.time(found.timeAbove()) + " at " + found.above() + " bytes: a "
                + (found.rises() ? "rise" : "drop") + " of " + Texts.factor(found.jump()) + "."));
        keeper.keep(spike(false));
        Remedies remedies = new Remedies(machine, allowance, user, series, sides, slow);
        alternatives = remedies.all();
        remedies.algorithms(progress);
        keeper.keep(spike(false));
        remedies.components(progress);
        List<String> reasons = new ArrayList<>();
        Causes causes = new Causes(machine.installation(), explainer, remedies, reasons::add);
        Optional<Verdict> found = causes.byPlacement(placement);
        if (found.isEmpty() && near.isPresent()) {
            found = Optional.of(causes.atEdge(near.get(), transport));
        }
        if (found.isEmpty() && (edge.isPresent() || !scan.switches().isEmpty())) {
            found = causes.onPlateau();
        }
        // A cause is partly told by the remedies that did not help, so a verdict needs all of them to have been tried.
        if (!allowance.wasCut()) {
            verdict = found.or(() -> Causes.byNoise(tail));
            evidence.addAll(reasons);
        }
        keeper.keep(spike(false));
        fix = remedies.confirm(() -> tune(scan.around(slow, edge), slow, progress), progress);
        keeper.keep(spike(false));
        addCommonEvidence(scan, usec, tail, user, transport);
        Spike spike = spike(!allowance.wasCut());
        keeper.keep(spike);
        return spike;
    }

    /**
     * Looks for rules that fix the slow size. A failure only adds to the evidence, so that what is known of the spike
     * is kept even if no set of rules can be made.
     */
    private Optional<Spike.Fix> tune(Grid range, long slow, Progress part) throws IOException {
        executor.endLaunch();
        try {
            Optional<Spike.Fix> found = tuner.find(range, slow, part);
            if (found.isEmpty()) {
                evidence.add(
                        "An algorithm looks faster, but no rule for it held in fresh launches and in every calling style."
                                + " If other work shared the hosts or their network, try again without it.");
            }
            return found;
        } catch (Failure e) {
            evidence.add("An algorithm looks faster, but no set could be made for it: " + e.getMessage() + ".");
            return Optional.empty();
        }
    }

    private Spike spike(boolean complete) {
        String headline = verdict.map(Verdict::headline)
                .orElse(
                        complete
                                ? "Not reproduced: the time has no jump near " + Texts.size(size) + "."
                                : "No cause is known yet.");
        return new Spike(
                Json.FORMAT,
                series.collective() + " of " + Texts.size(size) + " on " + series.shape(),
                size,
                complete,
                verdict.isPresent(),
                verdict.map(Verdict::cause).orElse(Cause.UNKNOWN),
                complete ? Confidence.HIGH : Confidence.LOW,
                headline + (complete ? "" : STOPPED),
                environment,
                edge.map(found -> Spike.Edge.of(found.below(), found.above(), found.rises(), found.jump())).stream()
                        .toList(),
                List.copyOf(evidence),
                new TreeMap<>(curve),
                Stream.concat(
                                Stream.of(new Spike.Alternative(OWN, new TreeMap<>(sides), false)),
                                alternatives.stream()
                                        .map(remedy -> new Spike.Alternative(
                                                remedy.name(), remedy.usec(), remedy.commutativeOnly())))
                        .toList(),
                fix.stream().toList(),
                "");
    }

    /**
     * Adds the evidence that every investigation shows: two calls of half the size, the neighbouring rank counts, the
     * spread of single calls, and the quick checks of the installation.
     */
    private void addCommonEvidence(Scan scan, double usec, List<Reading> tail, Testbed user, Transport transport) {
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
            if (ranks >= 2 && ranks <= room && allowance.affords(1)) {
                progress.step("timing " + ranks + " ranks");
                Series other = new Series(
                        series.collective(), new Shape(ranks, series.shape().ppn()));
                try {
                    executor
                            .launch(
                                    "neighbours",
                                    other.shape(),
                                    user.base(),
                                    List.of(new Task.Timing(
                                            other.collective(),
                                            ranks,
                                            size,
                                            Style.PLAIN,
                                            List.of(Contender.CONFIGURED))),
                                    Executor.NO_DEADLINE)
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
        new TransportCheck(machine.installation())
                .quick(transport, user.survey().ports())
                .forEach(finding -> evidence.add("Also: " + finding.message() + "."));
    }
}
