package colltune.simulation;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Version;
import colltune.model.Layout;
import colltune.model.McaValues;
import colltune.model.Route;
import colltune.model.Router;
import colltune.rules.HanRules;
import colltune.rules.RuleTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What runs on a communicator that has these variables and rules. It remembers each route. */
final class SimulatedRoutes {
    private record Key(Collective collective, Layout layout, long bytes, Datatype type) {}

    private final Version version;
    private final McaValues variables;
    private final HanRules hanRules;
    private final Router router;
    private final boolean uccFirst;
    private final Map<Key, Route> routes = new HashMap<>();

    SimulatedRoutes(Version version, McaValues variables, RuleTable tunedRules, HanRules hanRules) {
        this.version = version;
        this.variables = variables;
        this.hanRules = hanRules;
        int tuned = variables.number("coll_tuned_priority", Mca.TUNED_PRIORITY);
        boolean hanFirst = variables.enables("coll", "han")
                && variables.number("coll_han_priority", version.hanPriority()) > tuned;
        uccFirst = variables.number("coll_ucc_priority", 0) > tuned;
        router = new Router(version, variables, hanFirst, tunedRules, hanRules);
    }

    /** Whether ucc gets the calls that it serves. */
    boolean uccOutranksTuned() {
        return uccFirst;
    }

    Route route(Collective collective, Layout layout, long bytes, Datatype type) {
        return routes.computeIfAbsent(
                new Key(collective, layout, bytes, type), _ -> router.route(collective, layout, bytes, type));
    }

    /** The reductions that run for an operation that does not commute. han hands all of them to tuned. */
    Route nonCommutative(Collective collective, Layout layout, long bytes, Datatype type) {
        Call call =
                new Call(version, collective, layout.ranks(), bytes, type, false, Owner.tuned(version, layout.hosts()));
        Choice choice = router.choice(call);
        List<Route> steps =
                collective.callees(Fallback.effective(call, choice).algorithm()).contains(Collective.REDUCE)
                        ? List.of(nonCommutative(
                                Collective.REDUCE,
                                layout,
                                collective.innerBytes(Collective.REDUCE, layout.ranks(), bytes),
                                type))
                        : List.of();
        return new Route(call, layout, "tuned", choice, 1, steps);
    }

    /** Whether tuned is asked for the canary. A {@link Router} reads variables as Open MPI's start-up does, which refuses the canary. */
    boolean reachesCanary(Route route) {
        return route.calls().filter(each -> each.component().equals("tuned")).anyMatch(each -> {
            Call call = each.call();
            boolean forced = Mca.isTrue(variables.value(Mca.USE_RULES))
                    && variables.number(Mca.forcedAlgorithm(call.collective()), 0) == Choice.CANARY.algorithm();
            boolean ruled = router.inTuned(call).at(call.bytes()).origin() == Router.Origin.RULE;
            return each.choice().equals(Choice.CANARY) || (forced && (!ruled || version.forcedBeatsRules()));
        });
    }

    /** The algorithm of the rule that Open MPI 6's tuned says it has found, or -1. */
    int loggedByTuned(Route route) {
        Router.Decision decision = router.inTuned(route.call()).at(route.call().bytes());
        return route.component().equals("tuned") && decision.origin() == Router.Origin.RULE
                ? decision.choice().algorithm()
                : -1;
    }

    /** The number that han logs for a call: 0 unless a rule or a variable names its algorithm, and -1 if han does not run the call. */
    int loggedByHan(Route route) {
        Call call = route.call();
        boolean named = variables.isSet(Mca.hanAlgorithm(call.collective()))
                || !hanRules.lookup(call.collective(), HanRules.Level.GLOBAL_COMMUNICATOR, call.ranks(), call.bytes())
                        .algorithm()
                        .isEmpty();
        return !route.component().equals("han") ? -1 : named ? HanChoices.number(call.collective(), route.choice()) : 0;
    }
}
