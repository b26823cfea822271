package colltune.store;

import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.model.Failure;
import colltune.rules.Conversion;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.RulesCheck;
import colltune.rules.RulesFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A folder's set or a rules file, in another format. */
public final class Export {
    /** The newest versions of each kind, which read all that their kind can express. */
    private static final Version CLASSIC = Version.parse("5.0.11");

    private static final Version JSON = Version.parse("6.0");

    /** The first three hold rules; the others hold the parameters that load them. */
    public enum Format {
        V1,
        V2,
        JSON,
        MCA,
        ENV,
        LMOD,
        TCL
    }

    private final Path rules;
    private final Optional<Version> target;
    private final Optional<Version> made;
    private final Version source;
    private final RulesFile file;
    private final McaSet parameters;
    private final Optional<Path> parameterFile;

    public Export(Path input, Optional<Version> writtenFor, Optional<Version> target) throws IOException {
        boolean folder = Files.isDirectory(input);
        this.target = target;
        rules = folder ? input.resolve(Deployment.RULES) : input;
        if (folder && !Files.exists(rules)) {
            throw Failure.usage(input + " has no " + Deployment.RULES + ": it is not a finished run or a release");
        }
        made = folder ? version(input.toRealPath()) : Optional.empty();
        String text = RulesFile.text(rules);
        if (McaFile.recognises(text)) {
            throw Failure.usage(
                    input + " is an MCA parameter file. Export the rules file that it names, or its run folder");
        }
        source = writtenFor.or(() -> made).orElse(RulesFile.isJson(text) ? JSON : CLASSIC);
        file = RulesFile.parse(text, source);
        file.findings().stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .findFirst()
                .ifPresent(finding -> {
                    throw Failure.usage(rules + ":" + finding.line() + ": " + finding.message()
                            + ". Mend that first; 'colltune check' lists all");
                });
        // The real path, since a link such as a site's current can change while a job starts.
        McaSet loading = McaSet.loading(rules.toRealPath());
        McaSet own = folder
                ? McaFile.read(input.resolve(Deployment.PARAMETERS)).filter(name -> !name.equals(McaSet.WATCHED_FILES))
                : McaSet.EMPTY;
        parameterFile = folder ? Optional.of(input.toRealPath().resolve(Deployment.PARAMETERS)) : Optional.empty();
        parameters = own.with(
                own.get(Mca.HAN_RULES_FILE).isEmpty()
                        ? loading
                        : loading.with(
                                Mca.HAN_RULES_FILE,
                                input.resolve(Deployment.HAN_RULES).toRealPath().toString()));
    }

    private record Stamp(int format, String openMpi) {}

    /** The version that a run or a release was made for. An opt-in set lies one folder down. */
    private static Optional<Version> version(Path folder) throws IOException {
        for (Path file : Stream.of(folder, folder.resolve(".."))
                .flatMap(each -> Stream.of(RunFolder.INFO, "release.json").map(each::resolve))
                .filter(Files::exists)
                .limit(1)
                .toList()) {
            return Optional.of(Version.parse(Json.read(file, Stamp.class).openMpi()));
        }
        return Optional.empty();
    }

    public String text(Format format, Consumer<String> warnings) throws IOException {
        return switch (format) {
            case V1 -> convert(RulesFile.Format.V1, CLASSIC, warnings);
            case V2 -> convert(RulesFile.Format.V2, CLASSIC, warnings);
            case JSON -> convert(RulesFile.Format.JSON, JSON, warnings);
            case MCA -> {
                boolean five = target.or(() -> made).orElse(CLASSIC).atLeast(5, 0);
                McaSet set = five ? environment(warnings) : loading(warnings);
                if (five && !set.fitsTuneFile()) {
                    warnings.accept(
                            "warning: the path has characters that abort mpirun --tune on Open MPI 5. Use --format env, lmod or tcl");
                }
                yield set.parameterFile();
            }
            case ENV -> environment(warnings).shellScript(Optional.empty());
            case LMOD -> environment(warnings).lmodModule(Optional.empty());
            case TCL -> environment(warnings).tclModule(Optional.empty());
        };
    }

    private String convert(RulesFile.Format format, Version usual, Consumer<String> warnings) {
        Version version = target.orElse(usual);
        String text = Conversion.convert(Conversion.retarget(file, source, version), format, version);
        warnIfUnsafe(warnings);
        McaSet rest = parameters.filter(name -> !name.equals(Mca.USE_RULES) && !name.equals(Mca.RULES_FILE));
        if (!rest.isEmpty()) {
            warnings.accept(
                    "warning: these rules were measured together with " + rest + ", which a rules file cannot hold");
        }
        return text;
    }

    private McaSet environment(Consumer<String> warnings) throws IOException {
        McaSet set = loading(warnings);
        return parameterFile.map(set::watching).orElse(set);
    }

    /** Parameters name the file as it is, so the target must read it to the same meaning. */
    private McaSet loading(Consumer<String> warnings) throws IOException {
        if (target.isPresent()) {
            RulesFile seen = RulesFile.read(rules, target.get());
            if (Finding.anyError(seen.findings()) || !seen.table().equals(file.table())) {
                throw Failure.usage("Open MPI " + target.get() + " would not read " + rules
                        + " as it is meant. Convert it first, with --format "
                        + (target.get().readsJson() ? "json" : "v1"));
            }
        }
        warnIfUnsafe(warnings);
        return parameters;
    }

    private void warnIfUnsafe(Consumer<String> warnings) {
        RulesCheck.check(file, source, Set.of()).stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .findFirst()
                .ifPresent(finding ->
                        warnings.accept("warning: " + rules + ":" + finding.line() + ": " + finding.message()));
    }
}
