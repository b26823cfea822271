package colltune.store;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Mca;
import colltune.rules.Deployment;
import colltune.rules.Finding;
import colltune.rules.Guard;
import colltune.rules.McaFile;
import colltune.rules.McaSettings;
import colltune.rules.RulesFile;
import colltune.rules.Setting;
import colltune.rules.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Notices for {@code colltune check} that a set's folder was copied or moved. A set's files name their folder by its
 * absolute path, so the copy would still load the rules from the old place.
 */
public final class CopiedFolder {
    private CopiedFolder() {}

    /**
     * Returns an error if the file is a set's parameter file and names the rules of the wrong folder. Otherwise finds
     * nothing.
     *
     * <p>The right folder is the file's own, except in a guarded set. A job of a guarded set starts with the rules of a
     * set that is safe without the guard, so the file must name that set's folder, {@link Guard#fallback()}.
     */
    public static List<Finding> check(Path file) throws IOException {
        Path rules = file.toAbsolutePath().resolveSibling(Deployment.RULES);
        if (!file.endsWith(Deployment.PARAMETERS)
                || !Files.exists(rules)
                || !Files.exists(file.resolveSibling(Deployment.SCRIPT))) {
            return List.of();
        }
        Optional<Setting> setting = new McaSettings(
                        McaFile.parse(RulesFile.text(file), false).settings())
                .get(Mca.RULES_FILE)
                .filter(each -> each.value().matches("/[^\0]*/" + Deployment.RULES));
        if (setting.isEmpty()) {
            return List.of();
        }
        Path named = Path.of(setting.get().value());
        Path here = requireNonNull(rules.getParent());
        Path there = requireNonNull(named.getParent());
        return Files.exists(there)
                        && Files.isSameFile(
                                there,
                                Guard.in(here)
                                        .map(Guard::fallback)
                                        .filter(Files::exists)
                                        .orElse(here))
                ? List.of()
                : List.of(Finding.error(
                        setting.get().line(),
                        "this folder was copied or moved: its parameters, scripts and modules still name " + there
                                + ". For a script that names this one: colltune export "
                                + Shell.quote(here.toString()) + " --format env"));
    }
}
