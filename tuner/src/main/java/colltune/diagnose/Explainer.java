package colltune.diagnose;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fallback;
import colltune.algorithms.Mca;
import colltune.algorithms.Steps;
import colltune.diagnose.TunedDecision.Decision;
import colltune.launch.Installation;
import colltune.model.HanDecision.Handover;
import colltune.model.HanSteps;
import colltune.model.Layout;
import colltune.model.Router;
import colltune.model.Shape;
import colltune.rules.Components;
import colltune.rules.Finding;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.RuleTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongToIntFunction;
import java.util.stream.Stream;

/**
 * Works out, without a launch, what Open MPI runs for one blocking collective at one rank count and layout. It finds
 * the component first, and then tuned's algorithm, or han's algorithm and its steps. It goes by the installation's MCA
 * parameters, the rules files that they name, and any preloaded guard.
 *
 * <p>{@code colltune explain} shows the result. {@code investigate} and {@code compare} use it to name causes, and
 * {@code doctor} to say which component runs Allreduce.
 */
public final class Explainer {
    /** No call is larger. */
    private static final long LARGEST = 1L << 50;

    private final Installation installation;
    private final GuardEffect guard;
    private final Call call;
    private final int ppn;
    private final TunedDecision tuned;
    private final Layout layout;
    private final Router router;

    /** What is wrong with han's rules file. */
    private final List<String> hanNotes = new ArrayList<>();

    /** For each size, the component that runs the call, and han's algorithm if han keeps the call. */
    private final Steps<Handover> routes;

    /**
     * Reads the variables and the rules files. {@code ppn} is the most ranks on one host, or 0 if that is not known.
     * Each host is taken to be filled before the next.
     */
    public Explainer(Installation given, Call call, int ppn) throws IOException {
        this.layout = new Shape(call.ranks(), ppn).stated();
        this.guard = GuardEffect.of(given, call, layout);
        this.installation = guard.installation();
        this.call = call;
        this.ppn = ppn;
        this.tuned = new TunedDecision(guard, call, ppn);
        this.router = new Router(call.version(), installation, hanComesFirst(), tuned.table(), readHanRules());
        this.routes = routes();
    }

    private HanRules readHanRules() throws IOException {
        String name = installation.value(Mca.HAN_RULES_FILE);
        if (name.isEmpty() || !Mca.isTrue(installation.value(Mca.USE_HAN_RULES))) {
            return HanRules.EMPTY;
        }
        if (!Files.isRegularFile(Path.of(name))) {
            hanNotes.add("The han rules file " + name + " does not exist, and han goes on without it.");
            return HanRules.EMPTY;
        }
        HanFile file = HanFile.read(Path.of(name), call.version());
        file.findings().stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .findFirst()
                .ifPresent(finding -> hanNotes.add(name + ":" + finding.line() + ": " + finding.message() + "."));
        return file.rules();
    }

    private Steps<Handover> routes() {
        Handover below = outranking().stream()
                .filter(component -> !component.equals("han"))
                .findFirst()
                .map(component -> Handover.to(
                        component,
                        "coll/" + component + " outranks tuned, so tuned's rules and forced algorithms do not apply"))
                .orElse(Handover.to("tuned", ""));
        if (!hanComesFirst() || !layout.suitsHan()) {
            return Steps.of(below);
        }
        return router.han().bySize(call, layout.even());
    }

    private boolean hanComesFirst() {
        return outranking().indexOf("han") == 0 && call.collective().isTakenByHan(call.version(), true);
    }

    /**
     * Returns the components that outrank tuned and serve this call. coll/sm serves only communicators within a host.
     */
    private List<String> outranking() {
        return installation.outrankingTuned().stream()
                .filter(component -> Components.serves(component, call.collective())
                        && (!component.equals("sm") || ppn == 0 || ppn >= call.ranks()))
                .toList();
    }

    /** The rules that tuned has loaded. */
    RuleTable table() {
        return tuned.table();
    }

    Call call() {
        return call;
    }

    /** Returns what tuned chooses at a size, whether or not tuned gets the call. */
    Decision decision(long bytes) {
        return tuned.bySize().at(bytes);
    }

    /** Returns what tuned would run at a size, after its fallbacks. */
    Choice effective(long bytes) {
        return tuned.effective(bytes);
    }

    /** The sizes at which tuned's choice changes. */
    List<Long> switches() {
        return tuned.bySize().map(Decision::choice).switches();
    }

    String component(long bytes) {
        return routes.at(bytes).component();
    }

    public Explanation explain() throws IOException {
        Handover route = routes.at(call.bytes());
        Set<String> notes = new LinkedHashSet<>(hanComesFirst() && layout.suitsHan() ? hanNotes : List.of());
        notes.addAll(guard.notes());
        if (route.component().equals("tuned")) {
            return inTuned(route, notes);
        }
        List<Explanation.Step> steps = new ArrayList<>();
        for (HanSteps.Step step : router.steps(call, layout, route.algorithm())) {
            steps.add(explain(step, notes));
        }
        if (route.staysInHan() && call.ranks() % ppn != 0) {
            notes.add("The intra_node steps are those of a full host. The last host has only " + call.ranks() % ppn
                    + " of the ranks, so it may pick other algorithms.");
        }
        if (overruns(steps)) {
            notes.add("Warning: before Open MPI 4.1.6, han broadcasts the short last piece at the full segment size,"
                    + " beyond the end of the buffer.");
        }
        if (route.algorithm().equals("smsc")) {
            notes.add("han moves the blocks itself, through mapped memory. It hands the call back to tuned if it is in"
                    + " place or on a GPU, or if a host's ranks are not consecutive.");
        }
        return new Explanation(
                installation.release(),
                route.component(),
                route.staysInHan() ? "coll/han outranks tuned on several hosts" : "",
                name(route),
                0,
                name(route),
                "",
                route.source(),
                "",
                List.of(),
                nearestSwitches(),
                steps,
                List.copyOf(notes),
                "",
                false);
    }

    /**
     * Returns what runs in each range of sizes. A range also ends where a fallback ends, which depends on the call's
     * datatype.
     */
    public List<Explanation.Range> ranges() {
        List<Explanation.Range> ranges = new ArrayList<>();
        int width = call.type().bytes();
        for (Steps.Step<Handover> route : routes.steps()) {
            String component = route.value().component();
            if (!component.equals("tuned")) {
                String name = name(route.value());
                ranges.add(new Explanation.Range(
                        route.from(), component, name, name, route.value().source()));
                continue;
            }
            for (Steps.Step<Decision> step : tuned.bySize().steps()) {
                long end = Math.min(LARGEST, Math.min(step.to(), route.to()));
                long from = Math.max(step.from(), route.from());
                while (from < end) {
                    String reason = tuned.reason(from);
                    Choice choice = step.value().choice();
                    LongToIntFunction runs = bytes -> Fallback.effective(call.withBytes(Math.max(width, bytes)), choice)
                            .algorithm();
                    ranges.add(new Explanation.Range(
                            from,
                            tuned.leftToBasic() ? "basic" : component,
                            Catalog.describe(call.collective(), choice),
                            Catalog.label(call.collective(), runs.applyAsInt(from)),
                            step.value().source() + (reason.isEmpty() ? "" : "; " + reason)));
                    from = firstChange(runs, from, end);
                }
            }
        }
        return ranges;
    }

    /**
     * Returns the first size after {@code from} at which another algorithm runs, or {@code end} if there is none.
     * Fallbacks end as the size grows and never return, so bisection finds that size.
     */
    private static long firstChange(LongToIntFunction runs, long from, long end) {
        long same = from;
        long other = end;
        while (other - same > 1) {
            long middle = (same + other) / 2;
            if (runs.applyAsInt(middle) == runs.applyAsInt(from)) {
                same = middle;
            } else {
                other = middle;
            }
        }
        return other;
    }

    private Explanation inTuned(Handover route, Set<String> notes) {
        Collective collective = call.collective();
        notes.addAll(tuned.notes());
        if (ppn == 0 && hanComesFirst()) {
            notes.add(
                    "On several hosts with more than one rank on any, han gets this call first. Give --ppn to see that.");
        }
        Decision decision = decision(call.bytes());
        Choice choice = decision.choice();
        String name = Catalog.label(collective, choice.algorithm());
        return new Explanation(
                installation.release(),
                tuned.leftToBasic() ? "basic" : "tuned",
                route.source(),
                name,
                choice.algorithm(),
                Catalog.label(collective, effective(call.bytes()).algorithm()),
                Catalog.describe(collective, choice).substring(name.length()).strip(),
                decision.source(),
                tuned.ruleSize(),
                Fallback.chain(call, choice).stream()
                        .map(fallback ->
                                "to " + Catalog.label(collective, fallback.to().algorithm()) + ", because "
                                        + fallback.reason())
                        .toList(),
                nearestSwitches(),
                List.of(),
                List.copyOf(notes),
                "",
                false);
    }

    private Explanation.Step explain(HanSteps.Step step, Set<String> notes) throws IOException {
        Call inner = step.call();
        String algorithm = "";
        String fallback = "";
        String chosenBy = "";
        if (step.handover().component().equals("tuned")) {
            TunedDecision decision =
                    new TunedDecision(guard, inner, step.layout().perHost());
            Decision picked = decision.bySize().at(inner.bytes());
            int runs = decision.effective(inner.bytes()).algorithm();
            algorithm = Catalog.describe(inner.collective(), picked.choice());
            fallback = runs == picked.choice().algorithm() ? "" : Catalog.label(inner.collective(), runs);
            chosenBy = picked.source();
            notes.addAll(decision.notes());
        }
        return new Explanation.Step(
                (step.blocking() ? "" : "i") + inner.collective(),
                step.level().toString(),
                inner.ranks(),
                inner.bytes(),
                step.times(),
                step.handover().component(),
                algorithm,
                fallback,
                Stream.of(chosenBy, step.handover().source())
                        .filter(source -> !source.isEmpty())
                        .collect(joining("; ")));
    }

    /** Whether han's Allreduce has a short last segment, which overruns the buffer before Open MPI 4.1.6. */
    private boolean overruns(List<Explanation.Step> steps) {
        return call.collective() == Collective.ALLREDUCE
                && !call.version().atLeast(4, 1, 6)
                && steps.stream()
                        .anyMatch(step -> step.bytes() < steps.getFirst().bytes());
    }

    private static String name(Handover route) {
        return route.staysInHan() ? "han_" + route.algorithm() : route.component();
    }

    /** Returns the last size up to the call's size, and the first size above it, at which the choice changes. */
    private List<Explanation.Switch> nearestSwitches() {
        Steps<String> names = routes.zip(
                tuned.bySize(),
                (route, decision) -> route.component().equals("tuned")
                        ? Catalog.describe(call.collective(), decision.choice())
                        : name(route));
        return Stream.of(
                        names.switches().stream()
                                .filter(at -> at <= call.bytes())
                                .max(Long::compare),
                        names.switches().stream()
                                .filter(at -> at > call.bytes())
                                .findFirst())
                .flatMap(Optional::stream)
                .map(at -> new Explanation.Switch(at, names.at(at - 1), names.at(at), tuned.reason(at)))
                .toList();
    }
}
