package colltune.cli;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Call;
import colltune.algorithms.Sizes;
import colltune.algorithms.Version;
import colltune.diagnose.Explainer;
import colltune.diagnose.Explanation;
import colltune.diagnose.LiveExplanation;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import colltune.model.Failure;
import colltune.platform.Machine;
import colltune.report.Table;
import colltune.rules.McaSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "explain",
        header = "Say which algorithm a call runs, and why.",
        description =
                "Takes the installation's parameters and your environment into account. With --target it needs no MPI.",
        footer = "%nExample:%n  colltune explain --ranks 96 --size 8M --target 4.1.4")
final class ExplainCommand extends Subcommand {
    @Mixin
    CallOptions options = new CallOptions();

    @Option(names = "--non-commutative", order = 6, description = "The operation does not commute.")
    boolean ordered;

    @Option(names = "--rules", paramLabel = "FILE", order = 7, description = "As if this rules file were loaded.")
    @Nullable
    Path rules;

    @Option(names = "--live", order = 8, description = "Confirm it in a real launch.")
    boolean live;

    @Option(names = "--json", order = 9, description = "Print the answer as JSON.")
    boolean json;

    @Mixin
    Target target = new Target();

    @Mixin
    MpiOptions mpi = new MpiOptions();

    @Override
    int run(Console console) throws IOException {
        target.refuseIfLive(live);
        long bytes = options.bytes();
        if (rules != null && !Files.isRegularFile(rules)) {
            throw Failure.usage("--rules " + rules + ": no such file");
        }
        LaunchOptions launch = mpi.options(console).with(rules == null ? McaSet.EMPTY : McaSet.loading(rules));
        Version version = target.or(mpi.prefix, console);
        Call call = new Call(version, options.collective, options.ranks, bytes, options.type(), !ordered);
        Explanation explanation;
        if (live) {
            Machine machine = Machine.open(launch, console.start());
            explanation = LiveExplanation.confirm(machine, options.shape(machine), call);
        } else {
            Installation installation = target.given().isPresent()
                    ? Installation.assumed(version, launch.rankEnvironment(McaSet.EMPTY))
                    : Installation.find(launch);
            explanation = new Explainer(installation, call, options.ppn).explain();
        }
        console.result(json, explanation, text(call, explanation));
        return live && !explanation.confirmed() ? Failure.CHECK : 0;
    }

    private static String text(Call call, Explanation explanation) {
        Table table = new Table()
                .add(
                        "component",
                        explanation.component() + (explanation.route().isEmpty() ? "" : ": " + explanation.route()));
        if (explanation.algorithmId() != 0) {
            table.add(
                    "algorithm",
                    explanation.algorithm() + " (" + explanation.algorithmId() + ") " + explanation.parameters());
        } else if (!explanation.algorithm().equals(explanation.component())) {
            table.add("algorithm", explanation.algorithm());
        }
        table.add("chosen by", explanation.source());
        explanation.fallbacks().forEach(fallback -> table.add("falls back", fallback));
        explanation
                .switches()
                .forEach(at -> table.add(
                        "switch point",
                        Sizes.format(at.bytes()) + ": " + at.below() + " below, " + at.above() + " from there"));
        if (!explanation.live().isEmpty()) {
            table.add(explanation.confirmed() ? "confirmed" : "NOT CONFIRMED", explanation.live());
        }
        return call.collective() + " of " + Sizes.format(call.bytes()) + " (" + call.count() + " x " + call.type()
                + ") on " + call.ranks() + " ranks, Open MPI " + explanation.openMpi() + "\n" + table
                + steps(explanation.steps())
                + explanation.notes().stream().map(note -> note + "\n").collect(joining());
    }

    private static String steps(List<Explanation.Step> steps) {
        if (steps.isEmpty()) {
            return "";
        }
        Table table = new Table().add("step", "level", "ranks", "size", "runs", "chosen by");
        for (Explanation.Step step : steps) {
            table.add(
                    step.collective(),
                    step.level(),
                    step.ranks(),
                    (step.times() > 1 ? step.times() + " x " : "") + Sizes.format(step.bytes()),
                    step.component() + " " + step.algorithm()
                            + (step.fallback().isEmpty() ? "" : ", falls back to " + step.fallback()),
                    step.source());
        }
        return "\n" + table;
    }
}
