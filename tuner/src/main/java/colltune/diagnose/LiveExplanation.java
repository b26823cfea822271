package colltune.diagnose;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Owner;
import colltune.execute.Executor;
import colltune.execute.Placement;
import colltune.execute.Reading;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.platform.Forcing;
import colltune.platform.Machine;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.store.Staging;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Checks what the {@link Explainer} says about one blocking call against real launches, for {@code colltune explain
 * --live}. It returns the explanation with what the launches showed, and the command fails if the two disagree. Nothing
 * is timed.
 *
 * <p>Only a reduction shows which algorithm really runs. For other collectives, the launches show only whether tuned
 * gets the call and uses the expected rule.
 */
public final class LiveExplanation {
    private final Machine machine;
    private final Shape shape;
    private final Call call;
    private final Executor executor;
    private final Platform platform;

    private LiveExplanation(Machine machine, Shape shape, Call call) {
        this.machine = machine;
        this.shape = shape;
        this.call = call;
        this.executor = new Executor(machine.cluster(), Datatype.CHAR, 0);
        this.platform = machine.installation().platform();
    }

    public static Explanation confirm(Machine machine, Shape shape, Call call) throws IOException {
        machine.checkMemory(List.of(call.collective()), List.of(shape), call.bytes());
        try (Staging staging = Staging.temporary(machine.allocation().local())) {
            LiveExplanation live = new LiveExplanation(machine, shape, call);
            return call.collective().has(Collective.Trait.REDUCES) ? live.byWitness(staging) : live.byCanary(staging);
        }
    }

    /**
     * Checks a reduction by comparing its fingerprint with the fingerprint of each forced algorithm. A fingerprint
     * records how much each rank reduces, and in what pieces.
     */
    private Explanation byWitness(StagingArea staging) throws IOException {
        Reading real = executor.launch(
                        "explain", shape, McaSet.EMPTY, List.of(witness(Choice.DEFAULT)), Executor.NO_DEADLINE)
                .getFirst();
        Explainer explainer = explainer();
        Explanation explanation = explainer.explain();
        Choice chosen = explainer.decision(call.bytes()).choice();
        if (!real.ok()) {
            return explanation.withLive(
                    "the call ended as " + real.status(), !Catalog.exists(call.version(), call.collective(), chosen));
        }
        List<Choice> choices = Stream.concat(
                        Stream.of(chosen),
                        platform.algorithms(call.collective()).stream().map(Algorithm::forced))
                .filter(choice -> !choice.isDefault() && Catalog.exists(call.version(), call.collective(), choice))
                .distinct()
                .toList();
        RuleTable inner =
                platform.complete(explainer.table().only(call.collective().inner(call.version())), McaSet.EMPTY);
        McaSet neutral = platform.neutral().with(staging.stage(new Deployment(inner, call.version())));
        List<String> alike = executor
                .launch(
                        "explain: forced",
                        shape,
                        neutral,
                        choices.stream().map(this::witness).toList(),
                        Executor.NO_DEADLINE)
                .stream()
                .filter(reading -> reading.ok() && reading.values().equals(real.values()))
                .map(reading -> Fallback.effective(
                        call, ((Contender.Forced) ((Task.Witness) reading.task()).contender()).choice()))
                .map(choice -> Catalog.label(call.collective(), choice.algorithm()))
                .distinct()
                .toList();
        return explanation.withLive(
                "its reductions match "
                        + (alike.isEmpty() ? "none of tuned's algorithms" : "those of " + String.join(" and ", alike)),
                !Set.of("tuned", "basic").contains(explanation.component())
                        || (chosen.isDefault() ? !alike.isEmpty() : alike.contains(explanation.effectiveAlgorithm())));
    }

    /**
     * Checks a collective that does not reduce, and so leaves no fingerprint. A canary shows whether tuned uses the
     * rule that the explanation names. The canary is an algorithm that does not exist, so a call that reaches it
     * returns MPI_ERR_ARG. Open MPI 6 names the rule that it finds instead.
     */
    private Explanation byCanary(StagingArea staging) throws IOException {
        boolean owned = Forcing.wasReached(executor.launch(
                        "explain: forced",
                        shape,
                        platform.neutral(),
                        List.of(Forcing.canary(call.collective(), call.ranks(), Datatype.CHAR)),
                        Executor.NO_DEADLINE)
                .getFirst());
        Explainer explainer = explainer();
        Explanation explanation = explainer.explain();
        Choice ruled = explainer.table().lookup(call);
        if (!owned
                || !explanation.component().equals("tuned")
                || ruled.isDefault()
                || ruled.algorithm()
                        != explainer.decision(call.bytes()).choice().algorithm()) {
            return explanation.withLive(
                    owned
                            ? "tuned can be reached; only reductions show which algorithm runs"
                            : "tuned does not get the call",
                    owned || !explanation.component().equals("tuned"));
        }
        if (call.version().readsJson()) {
            Task trace =
                    new Task.Trace(Owner.TUNED, call.collective(), call.ranks(), call.bytes(), Contender.CONFIGURED);
            Reading said = executor.launch("explain", shape, McaSet.EMPTY, List.of(trace), Executor.NO_DEADLINE)
                    .getFirst();
            boolean found = said.ok() && said.value() == ruled.algorithm();
            return explanation.withLive(
                    "tuned says that it " + (found ? "finds" : "does not find") + " that rule", found);
        }
        RuleTable twin = explainer
                .table()
                .only(List.of(call.collective()))
                .map((_, choice) -> choice.equals(ruled) ? Choice.CANARY : Choice.DEFAULT);
        Task canary = new Task.Canary(call.collective(), call.ranks(), call.bytes(), Contender.CONFIGURED);
        boolean canaryReached = Forcing.wasReached(executor.launch(
                        "explain: twin",
                        shape,
                        staging.stage(new Deployment(twin, call.version())),
                        List.of(canary),
                        Executor.NO_DEADLINE)
                .getFirst());
        return explanation.withLive(
                "a canary in place of that rule " + (canaryReached ? "is" : "is not") + " reached", canaryReached);
    }

    /** Returns an explainer for the layout that the last launch really had. */
    private Explainer explainer() throws IOException {
        return new Explainer(
                machine.installation(),
                call,
                executor.placement(shape).map(Placement::mostOnOneHost).orElse(shape.ppn()));
    }

    /** Returns the task that takes the call's fingerprint, with this algorithm forced or with the default. */
    private Task witness(Choice choice) {
        return new Task.Witness(
                call.collective(),
                call.ranks(),
                call.bytes(),
                call.type(),
                call.commutative(),
                new Contender.Forced(choice));
    }
}
