package colltune.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.algorithms.Assumption;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.diagnose.LiveCheck;
import colltune.execute.Executor;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.report.Table;
import colltune.report.TerminalProgress;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.Guard;
import colltune.rules.HanFile;
import colltune.rules.JobScriptReader;
import colltune.rules.McaCheck;
import colltune.rules.McaFile;
import colltune.rules.McaMeaning;
import colltune.rules.McaSet;
import colltune.rules.McaSettings;
import colltune.rules.RuleTable;
import colltune.rules.RulesCheck;
import colltune.rules.RulesFile;
import colltune.rules.Script;
import colltune.store.CopiedFolder;
import colltune.tune.Layouts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune check}: finds mistakes in a rules file, an MCA parameter file or a job script, such as one that a
 * user wrote by hand. It tells the kind of file from its name and text, prints the findings, and exits with 1 if any
 * finding is an error. It changes no file.
 *
 * <p>Only {@code --live} starts ranks, and only if the file has no error. It then shows that Open MPI obeys the rules,
 * and times them against the default. That is also how the rules from {@code fit} get verified.
 */
@Command(
        name = "check",
        header = "Find what is wrong with a rules file, an MCA parameter file or a job script.",
        description =
                "Reads the file as the target's own parser does, and says what Open MPI will really do. Exits with 1 if there is an error.",
        footer =
                "%nExamples:%n  colltune check site.rules --target 4.1.4%n  colltune check run1/mca-params.conf --live --ranks 4,8")
final class CheckCommand extends Subcommand {
    /** A broken file can have a finding on every line, and the first ones are the cause. */
    private static final int MAX_FINDINGS = 200;

    @Parameters(
            paramLabel = "FILE",
            description = "Classic or JSON rules, han rules, MCA parameters, a job script, or the folder of a set.")
    Path file = Path.of("");

    @Option(
            names = "--assume",
            split = ",",
            paramLabel = "WHAT",
            order = 1,
            description = "commutative, uniform-calls: what holds of every job that will get the file.")
    List<Assumption> assumed = new ArrayList<>();

    @Option(names = "--json", order = 2, description = "Print the findings as JSON.")
    boolean json;

    @Option(
            names = "--live",
            order = 41,
            description = "Also prove that the file is in effect, and time it against the default.")
    boolean live;

    @Option(
            names = "--ranks",
            split = ",",
            paramLabel = "N",
            order = 42,
            description = "With --live: rank counts. Default: as for tune.")
    List<Integer> ranks = new ArrayList<>();

    @Option(names = "--ppn", split = ",", paramLabel = "N", order = 43, description = "With --live: layouts.")
    List<Integer> ppn = new ArrayList<>();

    @Option(names = "--sizes", paramLabel = "MIN:MAX", order = 44, description = "With --live: sizes. Default: 4:4M.")
    Values.Span sizes = new Values.Span(4, 4 << 20);

    @Option(
            names = "--datatype",
            paramLabel = "TYPE",
            order = 45,
            description = "With --live: int, long, float or double. Default: int.")
    Datatype type = Datatype.INT;

    @Mixin
    Target target = new Target();

    @Mixin
    MpiOptions mpi = new MpiOptions();

    /** A rule as {@code --live} timed it: its mean speed-up with the 90% interval, and its lowest speed-up. */
    private record Timed(String rule, double speedup, double speedupLow, double speedupHigh, double worst) {}

    /**
     * What the command prints. {@code unread} holds the numbers of the lines that mention an MCA setting and were not
     * understood.
     */
    private record Result(
            String file,
            String target,
            List<McaMeaning> settings,
            List<Integer> unread,
            List<Finding> findings,
            List<String> checks,
            List<Timed> timings) {}

    @Override
    int run(Console console) throws IOException {
        target.refuseIfLive(live);
        file = fileToCheck(file);
        String text = RulesFile.text(file);
        Version version = target.or(mpi.prefix, console);
        Set<Assumption> assumptions = Set.copyOf(assumed);
        List<Finding> findings = new ArrayList<>();
        // The MCA parameters with which --live loads the rules. They depend on the kind of file.
        Supplier<McaSet> loading = () -> McaSet.loading(file);
        Optional<Guard> guard = file.endsWith(Deployment.PARAMETERS)
                ? Guard.in(file.toAbsolutePath().resolveSibling(""))
                : Optional.empty();
        List<McaSettings> jobs = List.of();
        List<Integer> unread = List.of();
        if (JobScriptReader.recognises(file, text)) {
            JobScriptReader.Script script = JobScriptReader.read(new String(text.getBytes(ISO_8859_1), UTF_8));
            List<Finding> scriptFindings = new ArrayList<>(script.findings());
            jobs = McaCheck.jobs(script, version, scriptFindings);
            unread = script.unread();
            findings.addAll(McaCheck.check(jobs, scriptFindings, version, assumptions));
            loading = () -> script.last().ofCollectives();
        } else if (McaFile.recognises(file, text)) {
            McaFile parameters = McaFile.parse(text, version.atLeast(5, 0) && !McaFile.isInstalled(file));
            jobs = List.of(new McaSettings(parameters.settings()));
            findings.addAll(McaCheck.check(parameters, version, assumptions));
            loading = () -> guard.map(each -> each.loading(parameters.set())).orElse(parameters.set());
            if (guard.isPresent()) {
                findings.addAll(McaCheck.underTheGuard(parameters.set(), guard.get(), version));
            }
        } else if (!HanFile.recognises(text)) {
            findings.addAll(RulesCheck.check(RulesFile.parse(text, version), version, assumptions));
        } else if (live) {
            throw Failure.usage(file + " holds han rules. With --live, give the MCA parameter file that names it");
        } else {
            findings.addAll(HanFile.parse(text, version).findings());
        }
        findings.addAll(0, CopiedFolder.check(file));
        LiveCheck.Result launched = new LiveCheck.Result(List.of(), List.of(), List.of());
        if (live && Finding.anyError(findings)) {
            console.err().println("Not launching: mend the errors first.");
        } else if (live) {
            launched = launch(console, loading.get(), version);
        }
        findings.addAll(launched.findings());
        Result result = new Result(
                file.toString(),
                version.toString(),
                McaMeaning.of(jobs, version).stream()
                        .map(CheckCommand::withoutSecrets)
                        .toList(),
                unread,
                findings,
                launched.checks(),
                launched.audits().stream()
                        // A rule that broke has an error in place of figures.
                        .filter(audit ->
                                audit.gain().isKnown() && audit.atWorst().isKnown())
                        .map(audit -> new Timed(
                                audit.name(),
                                audit.gain().speedup(),
                                audit.gain().speedupLow(),
                                audit.gain().speedupHigh(),
                                audit.atWorst().speedup()))
                        .toList());
        console.result(json, result, text(result));
        return Finding.anyError(findings) ? Failure.CHECK : 0;
    }

    private LiveCheck.Result launch(Console console, McaSet loading, Version version) throws IOException {
        if (loading.get(Mca.RULES_FILE).isEmpty()) {
            throw Failure.usage("--live needs rules, and " + file + " sets no " + Mca.RULES_FILE);
        }
        Machine machine = mpi.machine(console.withoutOurSet());
        Layouts layouts = Layouts.of(machine.allocation(), ppn, machine.options());
        RuleTable table = RulesFile.read(Path.of(Guard.applied(loading).get(Mca.RULES_FILE)), version)
                .table();
        try (TerminalProgress progress = console.progress(Executor.NO_DEADLINE)) {
            return LiveCheck.run(
                    machine,
                    table,
                    loading,
                    layouts.shapes(ranks.isEmpty() ? layouts.defaultRanks() : ranks),
                    sizes.of(type),
                    Set.copyOf(assumed),
                    progress);
        }
    }

    /** Hides a secret value. The name is cut at its first "=" or blank, since a mistyped name may hold the value. */
    private static McaMeaning withoutSecrets(McaMeaning setting) {
        String name = setting.name().replaceFirst("(?s)[=\\s].*", "");
        return new McaMeaning(
                name, Secrets.parameter(name, setting.value()), setting.line(), setting.meaning(), setting.judged());
    }

    private static String text(Result result) {
        StringBuilder text = new StringBuilder();
        result.settings().stream()
                .limit(MAX_FINDINGS)
                .forEach(setting -> text.append("line " + setting.line() + ": " + setting.name() + "=" + setting.value()
                        + ": " + setting.meaning() + "\n"));
        text.append(
                result.settings().size() > MAX_FINDINGS
                        ? "... and " + (result.settings().size() - MAX_FINDINGS)
                                + " more settings, which --json lists\n"
                        : "");
        result.findings().stream()
                .limit(MAX_FINDINGS)
                .forEach(finding -> text.append(result.file() + (finding.line() == 0 ? "" : ":" + finding.line()) + ": "
                        + finding.severity() + ": " + finding.message() + "\n"));
        text.append(
                result.findings().size() > MAX_FINDINGS
                        ? "... and " + (result.findings().size() - MAX_FINDINGS) + " more\n"
                        : "");
        result.checks().forEach(check -> text.append("In effect: " + check + "\n"));
        Table table = new Table();
        result.timings()
                .forEach(timed -> table.add(
                        timed.rule(),
                        Texts.factor(timed.speedup(), timed.speedupLow(), timed.speedupHigh()) + " the default's speed",
                        "worst " + Texts.factor(timed.worst())));
        long unknown =
                result.settings().stream().filter(setting -> !setting.judged()).count();
        List<String> gaps = new ArrayList<>();
        if (!result.unread().isEmpty()) {
            gaps.add(Texts.count(result.unread().size(), "unread line"));
        }
        if (unknown > 0) {
            gaps.add(Texts.count(unknown, "setting") + " of unknown value");
        }
        return text + table.toString() + Texts.findings(result.findings()) + " for Open MPI " + result.target()
                + (gaps.isEmpty() ? "" : ". Not checked: " + String.join(" and ", gaps)) + "\n";
    }

    /**
     * The file to check. For a set's folder, or one of the scripts and modules that load the set, this is the set's MCA
     * parameter file.
     */
    private static Path fileToCheck(Path given) throws IOException {
        if (Files.exists(given.resolve(Deployment.PARAMETERS))) {
            return given.resolve(Deployment.PARAMETERS);
        }
        if (!Script.recognises(RulesFile.text(given))) {
            return given;
        }
        Path parameters = given.toRealPath().resolveSibling(Deployment.PARAMETERS);
        if (!Files.exists(parameters)) {
            throw Failure.usage(given
                    + " is a script that chooses among colltune's sets. Give the folder that it was exported from");
        }
        return parameters;
    }
}
