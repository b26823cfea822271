package colltune.store;

import colltune.algorithms.Assumption;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.model.Failure;
import colltune.rules.Audience;
import colltune.rules.Chooser;
import colltune.rules.Conversion;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.Guard;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.Offers;
import colltune.rules.RulesCheck;
import colltune.rules.RulesFile;
import colltune.rules.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Carries out {@code colltune export}: it converts a rules file, or the set of a run or a release, to another format.
 * The result is either a rules file, possibly for another Open MPI version, or a parameter file, script or module that
 * loads the input where it lies. This class only returns the text, and changes no file. {@code colltune which} also
 * gets a script from it, for a folder whose scripts are missing or too old.
 */
public final class Export {
    /**
     * The Open MPI versions to assume if none is given: one for the classic rules formats and one for JSON. Each is the
     * newest of its kind, so it reads all that its format can express.
     */
    private static final Version CLASSIC = Version.parse("5.0.11");

    private static final Version JSON = Version.parse("6.0");

    /**
     * The output formats. V1, V2 and JSON are rules files; the others hold the MCA parameters that load a rules file.
     */
    public enum Format {
        V1,
        V2,
        JSON,
        MCA,
        ENV,
        LMOD,
        TCL,
        PROLOG
    }

    private final Path rules;
    private final Optional<Version> target;
    private final Optional<Version> storedVersion;
    private final Version source;
    private final RulesFile file;
    private final McaSet parameters;
    private final Optional<StoredSets> sets;

    /**
     * Reads the input, and refuses a rules file that has an error.
     *
     * @param input a rules file, or the folder of a set
     * @param writtenFor the Open MPI version that reads the input as it is meant; empty to take it from the folder or
     *     the file's format
     * @param target the Open MPI version that the output is for; empty if the user named none
     */
    public Export(Path input, Optional<Version> writtenFor, Optional<Version> target) throws IOException {
        boolean folder = Files.isDirectory(input);
        this.target = target;
        rules = folder ? input.resolve(Deployment.RULES) : input;
        if (folder && !Files.exists(rules)) {
            throw Failure.usage(input + " has no " + Deployment.RULES + ": it is not a finished run or a release");
        }
        sets = folder ? Optional.of(new StoredSets(input)) : Optional.empty();
        storedVersion = folder ? sets.orElseThrow().version() : Optional.empty();
        String text = RulesFile.text(rules);
        if (McaFile.recognises(text)) {
            throw Failure.usage(
                    input + " is an MCA parameter file. Export the rules file that it names, or its run folder");
        }
        source = writtenFor.or(() -> storedVersion).orElse(RulesFile.isJson(text) ? JSON : CLASSIC);
        file = RulesFile.parse(text, source);
        file.findings().stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .findFirst()
                .ifPresent(finding -> {
                    throw Failure.usage(rules + ":" + finding.line() + ": " + finding.message()
                            + ". Mend that first; 'colltune check' lists all");
                });
        parameters = folder ? sets.orElseThrow().parameters("") : McaSet.loading(rules.toRealPath());
    }

    public String text(Format format, Consumer<String> warnings) throws IOException {
        return switch (format) {
            case V1 -> convert(RulesFile.Format.V1, CLASSIC, warnings);
            case V2 -> convert(RulesFile.Format.V2, CLASSIC, warnings);
            case JSON -> convert(RulesFile.Format.JSON, JSON, warnings);
            case MCA -> {
                boolean five = target.or(() -> storedVersion).orElse(CLASSIC).atLeast(5, 0);
                checkLoading(warnings);
                McaSet set = five && sets.isPresent() ? sets.get().environment("") : parameters;
                if (five && !set.fitsTuneFile()) {
                    warnings.accept(
                            "warning: the path has characters that abort mpirun --tune on Open MPI 5. Use --format env, lmod or tcl");
                }
                if (isGuarded()) {
                    warnings.accept(
                            "warning: a parameter file cannot load the guard, so this one gives the top-level rules. Use --format env, lmod or tcl");
                }
                yield set.filter(name -> !name.equals(Guard.PARAMETER)).parameterFile();
            }
            case ENV -> Script.SHELL.text(chooser(warnings));
            case LMOD -> Script.LMOD.text(chooser(warnings));
            case TCL -> Script.TCL.text(chooser(warnings));
            case PROLOG -> Script.PROLOG.text(chooser(warnings));
        };
    }

    private boolean isGuarded() {
        return Guard.isNamedIn(parameters);
    }

    private String convert(RulesFile.Format format, Version usual, Consumer<String> warnings) {
        if (isGuarded()) {
            throw Failure.usage(rules + " is safe only under the guard, which a rules file cannot load."
                    + " Export the top-level set, or this one with --format env, lmod, tcl or prolog");
        }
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

    /**
     * Returns the shell program for a script or module, which gives each job the set that fits it. A bare rules file is
     * offered to every job.
     */
    private Chooser chooser(Consumer<String> warnings) throws IOException {
        checkLoading(warnings);
        Path file = rules.toRealPath();
        Chooser own = sets.isPresent()
                ? sets.get().chooser(source)
                : new Chooser(
                        file,
                        StoredSets.ANYWHERE,
                        false,
                        Optional.empty(),
                        List.of(new Chooser.Candidate(file, Audience.EVERYBODY, parameters)));
        if (target.isEmpty() || target.equals(storedVersion)) {
            return own;
        }
        // Only the folder's main rules file was checked for the target version, so the script offers that set alone. It
        // names the file and not the folder, so that a task prolog does not call the folder's prolog, which is for
        // another version.
        Chooser.Candidate set = own.sets().getLast();
        return new Chooser(
                file,
                new Offers.Origin(
                        target.get().toString(),
                        "",
                        own.origin().hardware(),
                        own.origin().scheduled(),
                        own.origin().mapping()),
                own.released(),
                Optional.empty(),
                List.of(new Chooser.Candidate(file, set.audience(), set.parameters())));
    }

    /**
     * Checks an export that loads the rules file unconverted. Throws unless the target version reads the same rules
     * from the file, and warns of unsafe rules.
     */
    private void checkLoading(Consumer<String> warnings) throws IOException {
        if (target.isPresent()) {
            RulesFile seen = RulesFile.read(rules, target.get());
            if (Finding.anyError(seen.findings()) || !seen.table().equals(file.table())) {
                throw Failure.usage("Open MPI " + target.get() + " would not read " + rules
                        + " as it is meant. Convert it first, with --format "
                        + (target.get().readsJson() ? "json" : "v1"));
            }
        }
        warnIfUnsafe(warnings);
    }

    private void warnIfUnsafe(Consumer<String> warnings) {
        RulesCheck.check(file, source, isGuarded() ? EnumSet.allOf(Assumption.class) : Set.of()).stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .findFirst()
                .ifPresent(finding ->
                        warnings.accept("warning: " + rules + ":" + finding.line() + ": " + finding.message()));
    }
}
