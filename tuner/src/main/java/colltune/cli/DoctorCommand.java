package colltune.cli;

import static java.util.stream.Collectors.joining;

import colltune.diagnose.Doctor;
import colltune.diagnose.Doctor.Diagnosis;
import colltune.diagnose.JobSettings;
import colltune.diagnose.LinkCheck;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.report.Table;
import colltune.rules.Finding;
import colltune.rules.LaunchLine;
import colltune.rules.McaSet;
import colltune.rules.McaSettings;
import colltune.tune.Layouts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * {@code colltune doctor}: shows the transports, binding and settings that jobs really get, and what is wrong with
 * them. A user runs it before tuning, or when MPI is slower than it should be. It launches a small job in the user's
 * environment, prints the findings, and exits with 1 if any finding is an error. {@code --compare} examines a second
 * installation too, and {@code --command} also checks a user's launch line, which is never run.
 */
@Command(
        name = "doctor",
        header = "Show the transports, binding and settings really in use, and what is wrong with them.",
        description = "Each finding says what to do. Exits with 1 if there is an error.",
        footer =
                "%nExamples:%n  colltune doctor --compare /opt/openmpi-new%n  colltune doctor --command \"mpirun -np 4 ./app --mca btl self,vader\"")
final class DoctorCommand extends Subcommand {
    @Option(
            names = "--ranks",
            paramLabel = "N",
            order = 1,
            description = "Check the binding of this many ranks. Default: two on each of two hosts.")
    int ranks;

    @Option(
            names = "--compare",
            paramLabel = "PREFIX",
            order = 2,
            description = "Set another installation beside this one.")
    String other = "";

    @Option(
            names = "--command",
            paramLabel = "\"mpirun ...\"",
            order = 3,
            description = "Also read a user's launch line, without running it.")
    String command = "";

    @Option(
            names = "--sysfs",
            paramLabel = "DIR",
            order = 4,
            description = "Look for InfiniBand ports in this copy of /sys, instead of on rank 0's host.")
    Optional<Path> sysfs = Optional.empty();

    @Option(names = "--json", order = 5, description = "Print the result as JSON.")
    boolean json;

    @Mixin
    MpiOptions mpi = new MpiOptions();

    private record Result(String pml, String btl, List<Finding> findings, List<Diagnosis> installations) {}

    @Override
    int run(Console console) throws IOException {
        LaunchOptions options = mpi.options(console);
        Optional<LaunchLine> line = command.isEmpty() ? Optional.empty() : Optional.of(Values.launchLine(command));
        if (line.isPresent()) {
            // Only the line's choice of components is used for the launches, since some other parameters name programs
            // to run.
            McaSettings settings = line.get().settings();
            for (String framework : List.of("pml", "btl", "mtl", "coll")) {
                if (!settings.value(framework).isEmpty()) {
                    options = options.with(McaSet.EMPTY.with(framework, settings.value(framework)));
                }
            }
        }
        List<Machine> machines = new ArrayList<>(List.of(Machine.open(options, console.start())));
        if (!other.isEmpty()) {
            machines.add(Machine.open(options.withPrefix(other), console.start()));
        }
        List<Finding> findings = settings(machines.getFirst().installation(), options, line, console);
        List<Diagnosis> diagnoses = new ArrayList<>();
        for (Machine machine : machines) {
            if (ranks != 0) {
                // Throws if the ranks do not fit the hosts.
                var _ = Layouts.of(machine.allocation(), List.of(), options).shapes(List.of(ranks));
            }
            Diagnosis diagnosis =
                    new Doctor(machine, sysfs).examine(ranks == 0 ? Doctor.smallest(machine) : new Shape(ranks, 0));
            diagnoses.add(diagnosis);
            diagnosis
                    .findings()
                    .forEach(finding -> findings.add(
                            other.isEmpty()
                                    ? finding
                                    : new Finding(
                                            finding.severity(),
                                            0,
                                            diagnosis.installation() + ": " + finding.message())));
        }
        findings.addAll(Doctor.compare(diagnoses.getFirst(), diagnoses.getLast()));
        console.result(
                json,
                new Result(diagnoses.getFirst().pml(), diagnoses.getFirst().btl(), findings, diagnoses),
                text(diagnoses, findings)
                        + (other.isEmpty() ? "" : Doctor.compareHint(machines.getFirst(), machines.getLast())));
        return Finding.anyError(findings) ? Failure.CHECK : 0;
    }

    /**
     * The mistakes that show with no launch: in the MCA settings of the environment and the options, and in the user's
     * launch line.
     */
    private static List<Finding> settings(
            Installation installation, LaunchOptions options, Optional<LaunchLine> line, Console console)
            throws IOException {
        List<Finding> findings = new ArrayList<>();
        McaSettings given = McaSettings.ofEnvironment(options.rankEnvironment(McaSet.EMPTY));
        if (line.isPresent()) {
            findings.addAll(line.get().findings());
            findings.addAll(LinkCheck.of(line.get(), installation, console.environment()));
            given = given.under(line.get().withTuneFiles(installation.version().atLeast(5, 0), findings));
        }
        findings.addAll(JobSettings.findings(installation, given));
        return findings;
    }

    private static String text(List<Diagnosis> diagnoses, List<Finding> findings) {
        String settings =
                sideBySide(diagnoses, Diagnosis::settings, new Table()).toString();
        return sideBySide(
                        diagnoses,
                        Diagnosis::facts,
                        new Table()
                                .add(Stream.concat(
                                                Stream.of("installation"),
                                                diagnoses.stream().map(Diagnosis::installation))
                                        .toArray()))
                + (settings.isEmpty() ? "" : "\nSettings:\n" + settings) + "\n"
                + findings.stream()
                        .map(finding -> finding.severity() + ": " + finding.message() + "\n")
                        .collect(joining())
                + Texts.findings(findings) + "\n";
    }

    /** Adds a row for each name to the table, with a column for each installation. */
    private static Table sideBySide(
            List<Diagnosis> diagnoses, Function<Diagnosis, Map<String, String>> rows, Table table) {
        diagnoses.stream()
                .flatMap(diagnosis -> rows.apply(diagnosis).keySet().stream())
                .distinct()
                .forEach(name -> table.add(Stream.concat(
                                Stream.of(name),
                                diagnoses.stream()
                                        .map(diagnosis -> rows.apply(diagnosis).getOrDefault(name, "-")))
                        .toArray()));
        return table;
    }
}
