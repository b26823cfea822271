package colltune.cli;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Call;
import colltune.algorithms.Sizes;
import colltune.algorithms.Version;
import colltune.diagnose.AssumedBuild;
import colltune.diagnose.Explainer;
import colltune.diagnose.Explanation;
import colltune.diagnose.JobSettings;
import colltune.diagnose.LibnbcExplainer;
import colltune.diagnose.LiveExplanation;
import colltune.importer.LaunchLayout;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.platform.Machine;
import colltune.report.Table;
import colltune.rules.Finding;
import colltune.rules.LaunchLine;
import colltune.rules.McaSet;
import colltune.rules.McaSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * {@code colltune explain}: says which algorithm Open MPI runs for one call, or at every message size, and why. The
 * answer comes from colltune's model of Open MPI, given the installation's parameters, the user's environment and any
 * launch line or rules file. It is only printed.
 *
 * <p>No rank starts unless {@code --live} asks to confirm the answer in a launch. The exit code is 1 if that launch
 * does not confirm it.
 */
@Command(
        name = "explain",
        header = "Say which algorithm a call runs, and why.",
        description =
                "Takes the installation's parameters and your environment into account. With --target it needs no MPI. Without --size it prints the whole table.",
        footer =
                "%nExamples:%n  colltune explain --ranks 96 --size 8M --target 4.1.4%n  colltune explain --collective bcast --ranks 128 --target 5.0.11")
final class ExplainCommand extends Subcommand {
    @Mixin
    CallOptions options = new CallOptions();

    @Option(names = "--non-commutative", order = 6, description = "The operation does not commute.")
    boolean ordered;

    @Option(names = "--rules", paramLabel = "FILE", order = 7, description = "As if this rules file were loaded.")
    @Nullable
    Path rules;

    @Option(
            names = "--command",
            paramLabel = "\"mpirun ...\"",
            order = 7,
            description = "Take the ranks, the layout and the settings from a user's launch line, without running it.")
    String command = "";

    @Option(names = "--live", order = 8, description = "Confirm it in a real launch.")
    boolean live;

    @Option(names = "--json", order = 9, description = "Print the answer as JSON.")
    boolean json;

    @Mixin
    Target target = new Target();

    @Mixin
    MpiOptions mpi = new MpiOptions();

    /** The answer without {@code --size}: the algorithm for each range of message sizes. */
    private record WholeTable(String openMpi, List<Explanation.Range> table, List<String> notes) {}

    @Override
    int run(Console console) throws IOException {
        target.refuseIfLive(live);
        Optional<LaunchLine> line =
                Optional.of(command).filter(text -> !text.isEmpty()).map(Values::launchLine);
        line.map(LaunchLayout::of).ifPresent(options::completeFrom);
        long bytes = options.bytes();
        if (rules != null && !Files.isRegularFile(rules)) {
            throw Failure.usage("--rules " + rules + ": no such file");
        }
        if (live && options.allSizes()) {
            throw Failure.usage("--live confirms one call, so it needs a --size");
        }
        if (live && !options.collective().isBlocking()) {
            throw Failure.usage("--live confirms only blocking collectives");
        }
        Version version = target.or(mpi.prefix, console);
        List<Finding> findings = new ArrayList<>();
        McaSettings ofLine = new McaSettings(List.of());
        if (line.isPresent()) {
            findings.addAll(line.get().findings(version));
            ofLine = line.get().withTuneFiles(version.atLeast(5, 0), findings);
        }
        LaunchOptions launch = mpi.options(console)
                .with(ofLine.ofCollectives())
                .with(rules == null ? McaSet.EMPTY : McaSet.loading(rules));
        McaSettings given = ofLine.under(McaSettings.ofEnvironment(launch.rankEnvironment(McaSet.EMPTY)));
        Call call = new Call(
                version,
                options.collective(),
                options.ranks,
                options.allSizes() ? options.type().bytes() : bytes,
                options.type(),
                !ordered);
        boolean assumed = target.given().isPresent();
        Optional<Machine> machine = live ? Optional.of(Machine.open(launch, console.start())) : Optional.empty();
        Installation installation = machine.map(Machine::installation)
                .orElseGet(() -> assumed ? AssumedBuild.of(version, given) : Installation.find(launch));
        List<String> notes =
                new ArrayList<>(findings.stream().map(JobSettings::sentence).toList());
        notes.addAll(JobSettings.notes(installation, given, call, options.ppn, assumed));
        Explanation explanation;
        List<Explanation.Range> ranges;
        if (call.collective().isBlocking()) {
            Explainer explainer = new Explainer(installation, call, options.ppn);
            explanation = machine.isPresent()
                    ? LiveExplanation.confirm(machine.get(), options.shape(machine.get()), call)
                    : explainer.explain();
            ranges = explainer.ranges();
        } else {
            LibnbcExplainer explainer = new LibnbcExplainer(installation, call, options.ppn);
            explanation = explainer.explain();
            ranges = explainer.ranges();
        }
        explanation = explanation.noting(notes);
        if (options.allSizes()) {
            WholeTable table = new WholeTable(explanation.openMpi(), ranges, explanation.notes());
            console.result(json, table, text(call, table));
        } else {
            console.result(json, explanation, text(call, explanation));
        }
        return live && !explanation.confirmed() ? Failure.CHECK : 0;
    }

    private static String text(Call call, WholeTable whole) {
        Table table = new Table().add("from", "component", "algorithm", "chosen by");
        for (Explanation.Range range : whole.table()) {
            boolean itself = range.algorithm().split(" ", 2)[0].equals(range.effectiveAlgorithm());
            table.add(
                    Sizes.format(range.from()),
                    range.component(),
                    range.algorithm() + (itself ? "" : ", falls back to " + range.effectiveAlgorithm()),
                    range.source());
        }
        return call.collective() + " of " + call.type() + " on " + call.ranks()
                + " ranks, by one rank's block, Open MPI "
                + whole.openMpi() + "\n" + table
                + whole.notes().stream().map(note -> note + "\n").collect(joining());
    }

    private String text(Call call, Explanation explanation) {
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
        if (!explanation.ruleSize().isEmpty()) {
            table.add("size in rules", explanation.ruleSize());
        }
        explanation.fallbacks().forEach(fallback -> table.add("falls back", fallback));
        explanation
                .switches()
                .forEach(at -> table.add(
                        "switch point",
                        Sizes.format(at.bytes()) + ": " + at.below() + " below, " + at.above() + " from there"
                                + (at.reason().isEmpty() ? "" : "; " + at.reason())));
        if (!explanation.live().isEmpty()) {
            table.add(explanation.confirmed() ? "confirmed" : "NOT CONFIRMED", explanation.live());
        }
        return call.collective() + " of " + Sizes.format(call.bytes()) + " (" + call.count() + " x " + call.type()
                + ") on " + new Shape(call.ranks(), options.ppn) + ", Open MPI " + explanation.openMpi() + "\n" + table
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
