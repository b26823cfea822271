package colltune.tune;

import colltune.decide.FitData;
import colltune.decide.Savings;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.model.Program;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.rules.SetIndex;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Estimates, for the summary of a run with {@code --profile}, how much time each set would save each profiled program.
 * The estimate combines the profile's times with the measured speed-ups; the program is not run again, and no rule
 * depends on the result. A program is shown only the sets that fit its layout and whose condition, if any, it met.
 */
final class ProgramSavings {
    private ProgramSavings() {}

    /** Returns an entry for each profiled program. {@code tables} holds the rules of all sets, by subfolder. */
    static List<Summary.Application> of(Selection selection, Map<String, RuleTable> tables) {
        return selection.fit().demand().programs().stream()
                .map(program -> describe(program, selection, tables))
                .toList();
    }

    private static boolean suits(String folder, Program program) {
        return SetIndex.layout(folder).orElse(program.ppn()) == program.ppn()
                && SetPlan.condition(folder).map(program.met()::contains).orElse(true);
    }

    private static Summary.Application describe(Program program, Selection selection, Map<String, RuleTable> tables) {
        FitData fit = selection.fit();
        double tunable =
                program.uses().stream().mapToDouble(Program.Use::seconds).sum();
        double measured = fit.demand()
                .covered(program)
                .filter(use -> fit.journal().series().stream()
                        .anyMatch(series -> series.collective() == use.collective()
                                && series.shape().ranks() == use.ranks()))
                .mapToDouble(Program.Use::seconds)
                .sum();
        List<Summary.Saving> savings = new ArrayList<>();
        tables.forEach((folder, table) -> {
            if (suits(folder, program) && Sets.isShown(folder, tables)) {
                Savings.Saved saved = selection.savings(table).of(program);
                savings.add(new Summary.Saving(
                        Sets.label(folder),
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
