package colltune.site;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.decide.SetPlan;
import colltune.model.Failure;
import colltune.model.Platform;
import colltune.rules.Deployment;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.RulesException;
import colltune.rules.RulesFile;
import colltune.rules.Script;
import colltune.rules.SetIndex;
import colltune.rules.SiteRules;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.RunInfo;
import colltune.store.StoredRules;
import colltune.tune.Layouts;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A site's releases: a folder for each, written whole and never changed. */
record Releases(Path path) {
    private static final Set<PosixFilePermission> RUNNABLE =
            Set.of(PosixFilePermission.OTHERS_READ, PosixFilePermission.OTHERS_EXECUTE);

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

    /** Why a release's rules cannot be read, if so. Its other files can be written anew from them. */
    Optional<String> damage(String id) throws IOException {
        if (!Files.isDirectory(path.resolve(id))) {
            return Optional.of(path.resolve(id) + " is missing");
        }
        // A newer format is no damage, and is refused here.
        var _ = getIfWhole(id);
        try {
            Release release = get(id);
            if (!release.id().equals(id)) {
                return Optional.of("its " + Release.FILE + " is that of release " + release.id());
            }
            var _ = sets(release);
            return Optional.empty();
        } catch (NoSuchFileException e) {
            return Optional.of(Failure.describe(e));
        } catch (Failure | RulesException | IllegalArgumentException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** What jobs would miss in a release that has no {@link #damage}. A night writes such a release anew. */
    Optional<String> lack(String id) throws IOException {
        Release release = get(id);
        Path prolog = path.resolve(id).resolve(Script.PROLOG.file());
        try {
            for (String set : sets(release).all().keySet()) {
                var _ = inFiles(path.resolve(id).resolve(set), Version.parse(release.openMpi()));
            }
            // Format 1 has no prolog.
            return release.format() == 1
                            || Files.getPosixFilePermissions(prolog).containsAll(RUNNABLE)
                    ? Optional.empty()
                    : Optional.of("not every user can run " + prolog);
        } catch (FileSystemException e) {
            return Optional.of(Failure.describe(e));
        } catch (Failure | RulesException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** The parameters that a release's top-level set gives jobs; none if their file is lost. */
    McaSet parameters(String id) throws IOException {
        try {
            return McaFile.read(path.resolve(id).resolve(Deployment.PARAMETERS));
        } catch (NoSuchFileException | RulesException _) {
            return McaSet.EMPTY;
        }
    }

    /** What a release's top-level scripts offer, if it says. */
    Optional<SetIndex> index(String id) throws IOException {
        Path file = path.resolve(id).resolve(SetIndex.FILE);
        return Files.exists(file) ? Json.readIfWhole(file, SetIndex.class) : Optional.empty();
    }

    ReleaseSets sets(Release release) throws IOException {
        Path folder = path.resolve(release.id());
        SortedMap<String, Deployment> optIn = new TreeMap<>();
        Set<String> names = new TreeSet<>();
        index(release.id()).ifPresent(index -> index.sets().forEach(set -> names.add(set.name())));
        for (Path set : Stream.concat(
                        Disk.list(folder).stream(), Disk.list(folder.resolve(SetPlan.COMMUTATIVE)).stream())
                .toList()) {
            if (Files.exists(set.resolve(Deployment.RULES)) || Files.exists(set.resolve(StoredRules.FILE))) {
                names.add(folder.relativize(set).toString());
            }
        }
        if (release.audiences().containsKey(SetPlan.COMMUTATIVE)) {
            names.add(SetPlan.COMMUTATIVE);
        }
        names.remove(SetPlan.TOP);
        for (String name : names) {
            optIn.put(name, set(release, folder.resolve(name)));
        }
        return new ReleaseSets(set(release, folder), optIn, release.audiences());
    }

    private static Deployment set(Release release, Path folder) throws IOException {
        Version version = Version.parse(release.openMpi());
        RuleTable table = release.format() > 1
                ? Json.read(folder.resolve(StoredRules.FILE), StoredRules.class).table()
                : format1(folder, version);
        return new Deployment(table, version, SiteRules.NONE, new McaSet(release.transport()));
    }

    /** Format 1 has only the files for Open MPI, which hold nothing but the set's own rules. */
    private static RuleTable format1(Path folder, Version version) throws IOException {
        SiteRules stored = inFiles(folder, version);
        List<Integer> counts = IntStream.rangeClosed(2, Layouts.MAX_RANKS)
                .filter(stored.tuned()::hasRules)
                .boxed()
                .toList();
        // A set names every variable that its rules depend on, so the installation has nothing to add.
        return Platform.assumed(version)
                .complete(stored.asTable(version, counts), McaFile.read(folder.resolve(Deployment.PARAMETERS)));
    }

    /** All that a set's files for Open MPI select: its own rules, and the site's beneath them. */
    static SiteRules inFiles(Path folder, Version version) throws IOException {
        Path hanFile = folder.resolve(Deployment.HAN_RULES);
        McaSet parameters = McaFile.read(folder.resolve(Deployment.PARAMETERS));
        RulesFile tuned = RulesFile.read(folder.resolve(Deployment.RULES), version);
        Optional<HanFile> han = parameters.get(Mca.HAN_RULES_FILE).isEmpty()
                ? Optional.empty()
                : Optional.of(HanFile.read(hanFile, version));
        if (tuned.dropped() || han.filter(HanFile::dropped).isPresent()) {
            throw new RulesException((tuned.dropped() ? folder.resolve(Deployment.RULES) : hanFile)
                    + " is damaged: Open MPI would ignore it");
        }
        Map<Collective, Choice> forced = new EnumMap<>(Collective.class);
        for (Collective collective : Collective.values()) {
            String algorithm = parameters.get(Mca.forcedAlgorithm(collective));
            if (algorithm.matches("\\d{1,3}")) {
                forced.put(collective, Choice.of(Integer.parseInt(algorithm)));
            }
        }
        return new SiteRules(tuned.table(), han.map(HanFile::rules).orElse(HanRules.EMPTY), forced, false);
    }

    /** The releases' names, oldest first. */
    List<String> ids() throws IOException {
        return Numbering.entries(path).stream().map(Numbering::name).toList();
    }

    private Map<String, String> files(String id, ReleaseSets sets, Offers.Origin origin) {
        SortedMap<String, Offers.Offer> offers = new TreeMap<>();
        sets.all().forEach((folder, set) -> offers.put(folder, new Offers.Offer(set, sets.audience(folder))));
        Map<String, String> files = new LinkedHashMap<>(
                new Offers(origin, offers).files(path.resolve(id), Optional.of(path.resolveSibling(Kind.FOLDER))));
        sets.all()
                .forEach((folder, set) -> files.put(
                        Path.of(folder, StoredRules.FILE).toString(),
                        Json.compact(StoredRules.of(set.table())) + "\n"));
        return files;
    }

    /** Whether a release's files are what they would be if these sets were written to its folder today, and open to every user's job. */
    boolean isUpToDate(Release release, ReleaseSets sets, Offers.Origin origin) throws IOException {
        for (Map.Entry<String, String> file : files(release.id(), sets, origin).entrySet()) {
            Path stored = path.resolve(release.id()).resolve(file.getKey());
            Set<PosixFilePermission> needed =
                    file.getValue().startsWith("#!") ? RUNNABLE : Set.of(PosixFilePermission.OTHERS_READ);
            if (!Files.isRegularFile(stored)
                    || !Files.getPosixFilePermissions(stored).containsAll(needed)
                    || !Files.getPosixFilePermissions(requireNonNull(stored.getParent()))
                            .contains(PosixFilePermission.OTHERS_EXECUTE)
                    || !Arrays.equals(
                            Files.readAllBytes(stored), file.getValue().getBytes(StandardCharsets.UTF_8))) {
                return false;
            }
        }
        return true;
    }

    /** Writes a release that nothing names yet. */
    Release add(String id, ReleaseSets sets, Publisher.Place place, Map<String, String> identity, String copyOf)
            throws IOException {
        Path folder = path.resolve(id);
        Path draft = Disk.draft(folder);
        Disk.clear(draft);
        Disk.write(draft, files(id, sets, place.origin()));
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
