package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.decide.Savings;
import colltune.model.Demand;
import colltune.model.Program;
import colltune.model.Progress;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.function.DoubleUnaryOperator;

/** Tells each profiled program what the sets of a run would save it: the top-level one, and those whose condition it met. */
final class Outlook {
    private static final String ASSUMING = "--assume " + Assumption.UNIFORM_CALLS;

    private final RunState state;
    private final Demand demand;
    private final Map<String, Deployment> sets = new LinkedHashMap<>();

    Outlook(RunState state, Deployment top, SortedMap<String, Deployment> optIn, RuleTable withheld) {
        this.state = state;
        demand = state.settings().grid().demand();
        sets.put("", top);
        optIn.forEach((folder, set) -> sets.put(folder + "/", set));
        if (!withheld.isEmpty()) {
            sets.put(ASSUMING, top.with(top.table().yieldingTo(withheld, top.target())));
        }
    }

    private static boolean suits(String set, Program program) {
        return set.isEmpty()
                || set.equals(Sets.folder(program.ppn()) + "/")
                || program.met().stream()
                        .anyMatch(met -> set.equals(met == Assumption.COMMUTATIVE ? Sets.COMMUTATIVE + "/" : ASSUMING));
    }

    /** Times the sets, each in its share of the time that is left. None is timed if there is no profile. */
    List<Summary.Application> run(DoubleUnaryOperator deadline, Progress progress) {
        Map<RuleTable, Savings> timed = new HashMap<>();
        int left = sets.size();
        for (Map.Entry<String, Deployment> set : sets.entrySet()) {
            double share = 1.0 / left--;
            if (demand.programs().stream().anyMatch(program -> suits(set.getKey(), program))) {
                timed.computeIfAbsent(set.getValue().table(), table -> {
                    Savings savings = new Savings(
                            state.conditions(),
                            state.testbed().base(),
                            state.loading(set.getValue()),
                            table,
                            demand.programs());
                    state.run(savings, deadline.applyAsDouble(share), progress, "timing the programs' calls on");
                    return savings;
                });
            }
        }
        return demand.programs().stream()
                .map(program -> describe(program, timed))
                .toList();
    }

    private Summary.Application describe(Program program, Map<RuleTable, Savings> timed) {
        double tunable =
                program.uses().stream().mapToDouble(Program.Use::seconds).sum();
        double measured = demand.covered(program)
                .filter(use -> state.journal().series().stream()
                        .anyMatch(series -> series.collective() == use.collective()
                                && series.shape().ranks() == use.ranks()))
                .mapToDouble(Program.Use::seconds)
                .sum();
        List<Summary.Saving> savings = new ArrayList<>();
        sets.forEach((name, set) -> {
            if (suits(name, program)) {
                Savings.Saved saved =
                        Objects.requireNonNull(timed.get(set.table())).of(state.journal(), program);
                savings.add(new Summary.Saving(
                        name,
                        Texts.rounded(saved.seconds()),
                        Texts.rounded(saved.low()),
                        Texts.rounded(saved.high()),
                        Texts.rounded(
                                program.seconds() == 0
                                        ? 1
                                        : program.seconds() / (program.seconds() - saved.seconds()))));
            }
        });
        return new Summary.Application(
                program.name(),
                program.seconds(),
                Texts.rounded(tunable),
                tunable == 0 ? 1 : Texts.rounded(measured / tunable),
                savings);
    }
}
