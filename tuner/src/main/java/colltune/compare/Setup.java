package colltune.compare;

import colltune.algorithms.Mca;
import colltune.application.UserCommand;
import colltune.launch.Installation;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.Guard;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.Preload;
import colltune.rules.RulesFile;
import colltune.store.Comparison;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One side of {@code colltune compare}: the default, a set of MCA parameters, or another installation. The side's
 * collectives, or the user's command, are timed under this setup. A run's or a site's folder stands for exactly its
 * top-level set, whichever set its scripts would choose for the job; name a subfolder to time another set.
 *
 * @param name the word or path that the user gave
 * @param prefix the prefix of the setup's installation; empty for the usual installation
 * @param parameters the MCA parameters that the setup sets on top of the user's environment
 */
public record Setup(String name, String prefix, McaSet parameters) {
    private static final String KINDS =
            "Give default, a run, set or site folder, an MCA file, or an installation's prefix";

    public static Setup parse(String name) throws IOException {
        if (name.equalsIgnoreCase("default")) {
            return new Setup(name, "", McaSet.EMPTY);
        }
        Path path = Path.of(name);
        if (Files.isExecutable(path.resolve("bin/ompi_info"))) {
            return new Setup(name, path.toAbsolutePath().normalize().toString(), McaSet.EMPTY);
        }
        Path file = Stream.of(
                        path,
                        path.resolve(Deployment.PARAMETERS),
                        path.resolve("current").resolve(Deployment.PARAMETERS))
                .filter(Files::isRegularFile)
                .findFirst()
                .orElseThrow(() -> Failure.usage(name
                        + (Files.exists(path)
                                ? " holds neither " + Deployment.PARAMETERS + " nor bin/ompi_info. "
                                : ": no such file or folder. ")
                        + KINDS));
        McaSet parameters = read(file);
        // A parameter file by itself cannot load the guard.
        Optional<Guard> guard = Files.isDirectory(path) ? Guard.in(file.resolveSibling("")) : Optional.empty();
        if (guard.isPresent() && !Preload.canName(guard.get().preload().library())) {
            throw Failure.usage(
                    "LD_PRELOAD cannot name the guard in " + name + ". It needs a path with " + Preload.PLAIN_PATH);
        }
        return new Setup(name, "", guard.map(each -> each.loading(parameters)).orElse(parameters));
    }

    /**
     * Reads a file of MCA parameters. A Windows editor's byte order mark and carriage returns are dropped. They do no
     * harm, because Open MPI gets the values from us and never reads this file.
     */
    private static McaSet read(Path file) throws IOException {
        String text =
                RulesFile.text(file).replaceFirst("^\u00ef\u00bb\u00bf", "").replace("\r", "");
        if (text.lines().anyMatch(line -> line.strip().startsWith("-x"))) {
            throw Failure.usage(file + " has an -x line, and compare takes only MCA parameters from a file");
        }
        McaFile parsed = McaFile.parse(text, false);
        if (!parsed.findings().isEmpty()) {
            Finding first = parsed.findings().getFirst();
            throw Failure.usage(file + ":" + first.line() + ": " + first.message() + ". " + KINDS);
        }
        // A set's parameter file names itself in the list of parameter files, only so that Open MPI warns if the folder
        // is lost. That entry would replace the user's list of files, so it is dropped.
        McaSet set = parsed.set()
                .filter(name -> !name.equals(McaSet.WATCHED_FILES)
                        || !Path.of(parsed.set().get(name)).endsWith(Deployment.PARAMETERS));
        // Open MPI would pass over a missing file in silence, and the verdict would be "same".
        for (String variable : List.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE)) {
            if (!set.get(variable).isEmpty() && !Files.isReadable(Path.of(set.get(variable)))) {
                throw Failure.usage(file + " names the rules " + set.get(variable)
                        + ", which cannot be read. Was the folder moved?");
            }
        }
        return set;
    }

    boolean isGuarded() {
        return Guard.isNamedIn(parameters);
    }

    /** Describes this setup for the stored and printed result, with secret values hidden. */
    Comparison.Side describe(String installation) {
        Map<String, String> shown = new LinkedHashMap<>(parameters.values());
        shown.replaceAll(Secrets::parameter);
        return new Comparison.Side(name, installation, shown);
    }

    /**
     * Returns a user's command as it would run with this setup loaded, as if by env.sh or by an installation's module.
     */
    public UserCommand apply(UserCommand command) {
        if (parameters.expandedByRemoteShell().isPresent()) {
            Installation.find(prefix, command.environment()).refuseRemoteExpansion(parameters);
        }
        // A site's task prolog must not give its rules to either side.
        UserCommand applied = command.with("COLLTUNE", "keep");
        for (Map.Entry<String, String> parameter : parameters.values().entrySet()) {
            applied = applied.with(Mca.ENVIRONMENT_PREFIX + parameter.getKey(), parameter.getValue());
        }
        if (isGuarded()) {
            return applied.with(new Preload(Path.of(parameters.get(Guard.PARAMETER))));
        }
        if (prefix.isEmpty()) {
            return applied;
        }
        Installation installation = Installation.find(prefix, command.environment());
        List<String> words = new ArrayList<>(command.words());
        // By its full path, mpirun sets up the other hosts for its own installation.
        command.mpirun()
                .ifPresent(
                        at -> words.set(at, installation.bin().resolve("mpirun").toString()));
        return applied.with(words)
                .with("PATH", prepend(installation.bin(), command.variable("PATH")))
                .with(
                        "LD_LIBRARY_PATH",
                        prepend(
                                Objects.requireNonNull(installation.libmpi().getParent()),
                                command.variable("LD_LIBRARY_PATH")));
    }

    private static String prepend(Path folder, String list) {
        return folder + (list.isEmpty() ? "" : ":" + list);
    }
}
