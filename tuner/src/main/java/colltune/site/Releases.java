package colltune.site;

import colltune.algorithms.Mca;
import colltune.rules.Deployment;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.RulesException;
import colltune.store.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A site's {@code releases/} folder. It has a subfolder for each release, which is written whole and never changed.
 * Every command on a site finds releases through this class. It reads only a release's description and MCA parameters;
 * {@link StoredRelease} reads the rules, and {@link ReleaseWriter} writes them.
 */
record Releases(Path path) {
    Path folder(String id) {
        return path.resolve(id);
    }

    /** Returns the ids of the releases, such as {@code 00007}, oldest first. */
    List<String> ids() throws IOException {
        return Numbering.entries(path).stream().map(Numbering::name).toList();
    }

    /** Whether colltune has written a release here. */
    boolean any() throws IOException {
        return ids().stream().anyMatch(id -> Files.exists(folder(id).resolve(Release.FILE)));
    }

    Release get(String id) throws IOException {
        return Json.read(folder(id).resolve(Release.FILE), Release.class);
    }

    /** Returns a release's description; empty if its release.json is missing or damaged. */
    Optional<Release> getIfWhole(String id) throws IOException {
        return Json.readIfWhole(folder(id).resolve(Release.FILE), Release.class);
    }

    /** Returns the MCA parameters of a release's top-level set; none if its parameter file is missing or damaged. */
    McaSet parameters(String id) throws IOException {
        try {
            return McaFile.read(folder(id).resolve(Deployment.PARAMETERS));
        } catch (NoSuchFileException | RulesException _) {
            return McaSet.EMPTY;
        }
    }

    /**
     * Returns this folder under the path that a release's own files use for it. Links or mounts can give a site several
     * paths, and the compute hosts may know only the path in the release's files.
     */
    Releases asNamedBy(String id) throws IOException {
        String file = parameters(id).get(Mca.RULES_FILE);
        String tail = "/" + id + "/" + Deployment.RULES;
        if (!file.endsWith(tail)) {
            return this;
        }
        Path named = Path.of(file.substring(0, file.length() - tail.length()));
        return Files.exists(named) && Files.isSameFile(named, path) ? new Releases(named) : this;
    }
}
