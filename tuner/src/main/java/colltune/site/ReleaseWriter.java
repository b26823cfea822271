package colltune.site;

import colltune.Mapping;
import colltune.rules.Offers;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.RunInfo;
import colltune.store.SetFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Writes sets as the files of a new release, and checks whether an existing release has the files that it should. A
 * night writes a release for each change. A rollback, an approval or the repair of {@code current} writes one only if
 * the wanted release's files are out of date. A release's folder appears whole or not at all, and no job gets the
 * release until the caller switches a link to it.
 *
 * @param releases the site's releases, under the path that the written files will name
 * @param origin the installation and hardware that the rules were measured on. The scripts give other jobs no rules
 */
record ReleaseWriter(Site site, Releases releases, Offers.Origin origin, HardwareKind kind) {
    /**
     * Creates a writer that combines {@code origin} and {@code kind} with what the site's current release records. That
     * release may know more about the hardware than one night or one older release does.
     */
    static ReleaseWriter of(Site site, Releases releases, Offers.Origin origin, HardwareKind kind) throws IOException {
        Optional<Release> latest = site.lastReadableRelease();
        HardwareKind known =
                latest.map(release -> release.kind().completedBy(kind)).orElse(kind);
        boolean scheduled =
                origin.scheduled() || latest.filter(Release::scheduled).isPresent();
        return new ReleaseWriter(
                site,
                releases,
                new Offers.Origin(
                        origin.release(),
                        origin.ompiInfo(),
                        known.hardware(),
                        scheduled,
                        origin.mapping().or(() -> latest.flatMap(release -> Mapping.in(release.installation())))),
                known);
    }

    private Map<String, byte[]> files(String id, ReleaseSets sets) throws IOException {
        SortedMap<String, Offers.Offer> offers = new TreeMap<>();
        sets.all().forEach((folder, set) -> offers.put(folder, new Offers.Offer(set, sets.audience(folder))));
        return SetFiles.of(
                new Offers(origin, offers),
                releases.folder(id),
                Optional.of(releases.path().resolveSibling(HardwareKind.FOLDER)));
    }

    /**
     * Whether a release has exactly the files that these sets would get today, and every user's job can read or run
     * them.
     */
    boolean isUpToDate(String id, ReleaseSets sets) throws IOException {
        for (Map.Entry<String, byte[]> file : files(id, sets).entrySet()) {
            Path stored = releases.folder(id).resolve(file.getKey());
            if (!SiteHealth.isOpenToAll(stored, Disk.isScript(file.getValue()))
                    || !Arrays.equals(Files.readAllBytes(stored), file.getValue())) {
                return false;
            }
        }
        return true;
    }

    /**
     * Writes a new release and returns its id. No link leads to the release yet.
     *
     * @param copyOf see {@link Release#copyOf}
     * @param replaces the release that the new release's changes.txt compares it with
     */
    String add(ReleaseSets sets, Map<String, String> installation, String copyOf, String replaces) throws IOException {
        String id = site.nextRelease();
        Path draft = Disk.draft(releases.folder(id));
        Disk.clear(draft);
        Disk.writeBytes(draft, files(id, sets));
        Release release = new Release(
                Json.FORMAT,
                id,
                RunInfo.now(),
                origin.release(),
                installation,
                sets.top().table().ruleCount(),
                sets.top().transport().values(),
                kind.partition(),
                kind.hardware().processor(),
                kind.hardware().network(),
                kind.span(),
                origin.scheduled(),
                sets.audiences(),
                copyOf);
        Disk.write(draft.resolve(Release.FILE), Json.pretty(release));
        Disk.write(draft.resolve(Changes.FILE), Changes.file(site, replaces, id, sets));
        Disk.replace(draft, releases.folder(id));
        return id;
    }
}
