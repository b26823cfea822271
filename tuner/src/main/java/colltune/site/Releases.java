package colltune.site;

import colltune.algorithms.Version;
import colltune.model.Platform;
import colltune.rules.Deployment;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.rules.SiteRules;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.RunInfo;
import colltune.store.StoredRules;
import colltune.tune.Layouts;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A site's releases: a folder for each, written whole and never changed. */
record Releases(Path path) {

    /** Whether colltune has written a release here. */
    boolean any() throws IOException {
        return Numbering.entries(path).stream().anyMatch(folder -> Files.exists(folder.resolve(Release.FILE)));
    }

    Release get(String id) throws IOException {
        return Json.read(path.resolve(id).resolve(Release.FILE), Release.class);
    }

    Optional<Release> getIfWhole(String id) throws IOException {
        Path file = path.resolve(id).resolve(Release.FILE);
        return Files.exists(file) ? Json.readIfWhole(file, Release.class) : Optional.empty();
    }

    /** The parameters that a release's top-level set gives jobs. */
    McaSet parameters(Release release) throws IOException {
        return McaFile.read(path.resolve(release.id()).resolve(Deployment.PARAMETERS));
    }

    ReleaseSets sets(Release release) throws IOException {
        Path folder = path.resolve(release.id());
        SortedMap<String, Deployment> optIn = new TreeMap<>();
        for (Path subfolder : Disk.list(folder)) {
            if (Files.exists(subfolder.resolve(Deployment.RULES))) {
                optIn.put(Numbering.name(subfolder), set(release, subfolder));
            }
        }
        return new ReleaseSets(set(release, folder), optIn, release.audiences());
    }

    private static Deployment set(Release release, Path folder) throws IOException {
        Version version = Version.parse(release.openMpi());
        RuleTable table = Files.exists(folder.resolve(StoredRules.FILE))
                ? Json.read(folder.resolve(StoredRules.FILE), StoredRules.class).table()
                : format1(folder, version);
        return new Deployment(table, version, SiteRules.NONE, new McaSet(release.transport()));
    }

    /** Format 1 has only the files for Open MPI, which hold nothing but the set's own rules. */
    private static RuleTable format1(Path folder, Version version) throws IOException {
        RuleTable tuned =
                RulesFile.read(folder.resolve(Deployment.RULES), version).table();
        HanRules han = Files.exists(folder.resolve(Deployment.HAN_RULES))
                ? HanFile.read(folder.resolve(Deployment.HAN_RULES), version).rules()
                : HanRules.EMPTY;
        List<Integer> counts = IntStream.rangeClosed(2, Layouts.MAX_RANKS)
                .filter(tuned::hasRules)
                .boxed()
                .toList();
        // A set names every variable that its rules depend on, so the installation has nothing to add.
        return Platform.assumed(version)
                .complete(
                        new SiteRules(tuned, han, Map.of(), false).asTable(version, counts),
                        McaFile.read(folder.resolve(Deployment.PARAMETERS)));
    }

    /** The releases' names, oldest first. */
    List<String> ids() throws IOException {
        return Numbering.entries(path).stream().map(Numbering::name).toList();
    }

    private Map<String, String> files(String id, ReleaseSets sets, Publisher.Place place) {
        SortedMap<String, Offers.Offer> offers = new TreeMap<>();
        sets.all()
                .forEach((folder, set) -> offers.put(
                        folder,
                        new Offers.Offer(
                                new Deployment(set.table(), set.target(), place.siteRules(), set.transport()),
                                sets.audience(folder))));
        Map<String, String> files = new LinkedHashMap<>(new Offers(place.origin(), offers)
                .files(path.resolve(id), Optional.of(path.resolveSibling(Kind.FOLDER))));
        sets.all()
                .forEach((folder, set) -> files.put(
                        Path.of(folder, StoredRules.FILE).toString(),
                        Json.compact(StoredRules.of(set.table())) + "\n"));
        return files;
    }

    /** Whether a release's files are what they would be if these sets were written to its folder today. */
    boolean isUpToDate(Release release, ReleaseSets sets, Publisher.Place place) throws IOException {
        for (Map.Entry<String, String> file : files(release.id(), sets, place).entrySet()) {
            Path stored = path.resolve(release.id()).resolve(file.getKey());
            if (!Files.isRegularFile(stored)
                    || !Arrays.equals(
                            Files.readAllBytes(stored), file.getValue().getBytes(StandardCharsets.UTF_8))) {
                return false;
            }
        }
        return true;
    }

    /** Writes a release that nothing names yet. */
    Release add(ReleaseSets sets, Publisher.Place place, Map<String, String> identity, String copyOf)
            throws IOException {
        String id = Numbering.format(Numbering.next(path));
        Path folder = path.resolve(id);
        Path draft = Disk.draft(folder);
        Disk.delete(draft);
        Disk.write(draft, files(id, sets, place));
        Deployment top = sets.top();
        Kind kind = place.kind();
        Release release = new Release(
                Json.FORMAT,
                id,
                RunInfo.now(),
                place.origin().release(),
                identity,
                top.table().ruleCount(),
                top.transport().values(),
                kind.partition(),
                kind.hardware().processor(),
                kind.hardware().network(),
                kind.span(),
                place.origin().scheduled(),
                sets.audiences(),
                copyOf);
        Disk.write(draft.resolve(Release.FILE), Json.pretty(release));
        Disk.replace(draft, folder);
        return release;
    }
}
