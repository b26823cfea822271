package colltune.model;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.HanDecision.Handover;
import colltune.rules.HanRules;
import colltune.rules.McaEffect;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The one model of how Open MPI decides: given a job's variables and rules files, it gives each call its {@link Route}.
 * It runs no MPI. {@code explain} puts its answers into words. Tuning asks it what the default runs, which rules a call
 * reaches, and whether two sets run the same code.
 *
 * <p>A call goes to libnbc if it is non-blocking, to han if {@link #owner} says so, and otherwise to tuned. han can
 * pass the call on to tuned.
 */
public final class Router {
    /** What made tuned pick a choice. */
    public enum Origin {
        VARIABLE,
        RULE,
        BUILT_IN
    }

    /** One of tuned's choices, and what made tuned pick it. */
    public record Decision(Choice choice, Origin origin) {}

    /** The component and the choice that run a call. {@code hanAlgorithm} is empty unless han itself runs the call. */
    private record Way(String component, Choice choice, String hanAlgorithm) {}

    private final Version version;
    private final McaValues variables;
    private final boolean hanFirst;
    private final RuleTable tunedRules;
    private final HanDecision han;
    private final Map<Call, Steps<Way>> ways = new HashMap<>();

    /**
     * Makes the router for a job.
     *
     * @param hanFirst whether han has a higher priority than tuned
     * @param tunedRules the contents of tuned's rules file
     * @param hanRules the contents of han's rules file
     */
    public Router(Version version, McaValues variables, boolean hanFirst, RuleTable tunedRules, HanRules hanRules) {
        this.version = version;
        this.variables = variables;
        this.hanFirst = hanFirst;
        this.tunedRules = tunedRules;
        han = new HanDecision(variables, version, hanRules);
    }

    /**
     * Returns the list of rules in which a call is looked up first. If the hosts have unequal numbers of ranks, han
     * hands most collectives back to tuned.
     */
    public static Owner owner(Version version, boolean hanFirst, Collective collective, Layout layout) {
        return hanFirst && layout.suitsHan() && collective.isTakenByHan(version, layout.even())
                ? Owner.HAN
                : Owner.of(version, collective, layout.hosts());
    }

    public Call call(Collective collective, Layout layout, long bytes, Datatype type) {
        return new Call(
                version, collective, layout.ranks(), bytes, type, true, owner(version, hanFirst, collective, layout));
    }

    public HanDecision han() {
        return han;
    }

    /**
     * Returns tuned's decision for each size (one rank's block) of calls like this one. A rule or a forced algorithm
     * overrides the built-in table, but only if dynamic rules are switched on. If both apply, the forced algorithm wins
     * from Open MPI 5.0 on, and the rule wins before.
     */
    public Steps<Decision> inTuned(Call call) {
        Steps<Decision> chosen = BuiltInTable.bySize(call).map(choice -> decision(call, choice, Origin.BUILT_IN));
        if (!Mca.isTrue(variables.value(Mca.USE_RULES))) {
            return chosen;
        }
        Steps<Decision> forced = Steps.of(new Decision(forced(call.collective()), Origin.VARIABLE));
        Steps<Decision> ruled = tunedRules.bySize(call.inTuned()).map(choice -> decision(call, choice, Origin.RULE));
        for (Steps<Decision> stronger : version.forcedBeatsRules() ? List.of(ruled, forced) : List.of(forced, ruled)) {
            chosen = chosen.zip(stronger, (weak, strong) -> strong.choice().isDefault() ? weak : strong);
        }
        return chosen;
    }

    private Decision decision(Call call, Choice choice, Origin origin) {
        return new Decision(withVariables(call.collective(), choice, Parameter::processWide), origin);
    }

    private Choice forced(Collective collective) {
        return McaEffect.named(variables.value(Mca.forcedAlgorithm(collective)), version, collective)
                .map(algorithm -> withVariables(collective, algorithm.forced(), _ -> true))
                .orElse(Choice.DEFAULT);
    }

    /** Gives each parameter that passes the test the value of its MCA variable, or its built-in value. */
    private Choice withVariables(Collective collective, Choice choice, Predicate<Parameter> fromVariable) {
        Choice complete = choice;
        for (Parameter parameter : Catalog.parameters(collective, choice)) {
            if (fromVariable.test(parameter)) {
                complete =
                        complete.with(parameter, variables.number(parameter.variable(collective), parameter.builtIn()));
            }
        }
        return complete;
    }

    private Steps<Way> ways(Call like) {
        return ways.computeIfAbsent(like.withBytes(0), call -> {
            if (!call.collective().isBlocking()) {
                return Steps.of(new Way("libnbc", forced(call.collective()), ""));
            }
            Steps<Handover> handovers =
                    call.owner() == Owner.HAN ? han.bySize(call, true) : Steps.of(Handover.to("tuned", ""));
            return handovers.zip(
                    inTuned(call), (handover, decision) -> way(call.collective(), handover, decision.choice()));
        });
    }

    private Way way(Collective collective, Handover handover, Choice inTuned) {
        Choice choice =
                switch (handover.component()) {
                    case "tuned" -> inTuned;
                    case "han" -> handover.algorithm().equals("simple") ? HanChoices.SIMPLE : HanChoices.INTRA;
                    case "basic" -> HanChoices.BASIC;
                    case "adapt" -> HanChoices.ADAPT;
                    default -> Choice.DEFAULT;
                };
        return new Way(
                handover.component(), withVariables(collective, choice, Parameter::processWide), handover.algorithm());
    }

    /** Returns the choice, before any fallback, for each size (one rank's block) of calls like this one. */
    public Steps<Choice> choices(Call like) {
        return ways(like).map(Way::choice);
    }

    public Choice choice(Call call) {
        return ways(call).at(call.bytes()).choice();
    }

    /** Whether forcing a choice would run the same code that runs for the call anyway. */
    public boolean runs(Call call, Choice choice) {
        return choice.isDefault() || Route.code(call, choice).equals(Route.code(call, choice(call)));
    }

    /** The calls that one of han's algorithms makes, the short last piece of a pipeline included. */
    public List<HanSteps.Step> steps(Call call, Layout layout, String hanAlgorithm) {
        return HanSteps.of(variables, han, call, layout, hanAlgorithm);
    }

    public Route route(Collective collective, Layout layout, long bytes, Datatype type) {
        Call call = call(collective, layout, bytes, type);
        return route(call, layout, ways(call).at(bytes), 1);
    }

    private Route route(Call call, Layout layout, Way way, long times) {
        Collective collective = call.collective();
        List<Route> further = new ArrayList<>();
        for (HanSteps.Step step :
                way.hanAlgorithm().isEmpty() ? List.<HanSteps.Step>of() : steps(call, layout, way.hanAlgorithm())) {
            // The short last segment of a pipeline is left out: the route of the whole segments stands for it.
            if (further.isEmpty() || !isLastPiece(step, further.getLast())) {
                Call made = step.inLibnbc().orElse(step.call());
                Way own = step.handover().component().equals("tuned")
                                || !made.collective().isBlocking()
                        ? ways(made).at(made.bytes())
                        : way(made.collective(), step.handover(), Choice.DEFAULT);
                further.add(route(made, step.layout(), own, step.times()));
            }
        }
        if (HanChoices.isNumbered(way.choice())) {
            collective
                    .callees(Fallback.effective(call, way.choice()).algorithm())
                    .forEach(inner -> further.add(route(
                            inner, layout, collective.innerBytes(inner, call.ranks(), call.bytes()), call.type())));
        }
        return new Route(call, layout, way.component(), way.choice(), times, further);
    }

    /** Whether a step is the short last segment of a pipeline whose whole segments have the route {@code before}. */
    private static boolean isLastPiece(HanSteps.Step step, Route before) {
        return step.call().collective() == before.call().collective().blocking()
                && step.layout().equals(before.layout())
                && step.call().bytes() < before.call().bytes();
    }
}
