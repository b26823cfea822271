package colltune.site;

import colltune.Mapping;
import colltune.algorithms.Version;
import colltune.decide.SetPlan;
import colltune.model.Failure;
import colltune.rules.Deployment;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.McaSet;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.RulesException;
import colltune.rules.RulesFile;
import colltune.rules.SetIndex;
import colltune.rules.SiteRules;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.OpenMpiFiles;
import colltune.store.StoredRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A release as it lies on disk. It is what its release.json and each set's rules.json say, and all its other files can be written
 * anew from those.
 *
 * @param sets with colltune's own rules only
 */
record StoredRelease(Release info, Path folder, ReleaseSets sets) {
    /** A file of a release is missing or makes no sense. */
    static final class Damage extends IOException {
        private static final long serialVersionUID = 1;

        private Damage(@Nullable String why) {
            super(why);
        }
    }

    private interface Reading<T> {
        T read() throws IOException;
    }

    private static <T> T orDamage(Reading<T> reading) throws IOException {
        try {
            return reading.read();
        } catch (NoSuchFileException e) {
            throw new Damage(Failure.describe(e));
        } catch (Failure | RulesException | IllegalArgumentException e) {
            throw new Damage(e.getMessage());
        }
    }

    /** Throws {@link Damage} if its rules cannot be read. */
    static StoredRelease open(Site site, String id) throws IOException {
        Path folder = site.releases().folder(id);
        if (!Files.isDirectory(folder)) {
            throw new Damage(folder + " is missing");
        }
        // A newer format is no damage, and is refused here.
        var _ = site.releases().getIfWhole(id);
        return orDamage(() -> {
            Release info = site.releases().get(id);
            if (!info.id().equals(id)) {
                throw new Damage("its " + Release.FILE + " is that of release " + info.id());
            }
            ReleaseSets sets = readSets(info, folder);
            // Format 1 does not say which jobs its sets are for, so its runs do.
            return new StoredRelease(
                    info,
                    folder,
                    info.format() > 1 || sets.isEmpty()
                            ? sets
                            : sets.alsoFor(site.runs()
                                    .audiences(site.history(), sets.all().keySet())));
        });
    }

    /** Nothing if it is damaged, or was made for another installation. */
    static Optional<StoredRelease> usableOn(Map<String, String> installation, Site site, String id) throws IOException {
        try {
            return Optional.of(open(site, id))
                    .filter(release -> release.info.changesTo(installation).isEmpty());
        } catch (Damage _) {
            return Optional.empty();
        }
    }

    /** Nothing if it is damaged or missing. */
    static Optional<ReleaseSets> setsIfWhole(Site site, String id) throws IOException {
        try {
            return Optional.of(open(site, id).sets().withGuardedTwins());
        } catch (Damage _) {
            return Optional.empty();
        }
    }

    private static Optional<SetIndex> index(Path folder) throws IOException {
        return Json.readIfWhole(folder.resolve(SetIndex.FILE), SetIndex.class);
    }

    /** The sets that it holds, and those that it names, so that a lost one counts as damage. */
    private static ReleaseSets readSets(Release info, Path folder) throws IOException {
        Set<String> names = new TreeSet<>();
        for (String family : SetPlan.FAMILIES) {
            if (family.equals(SetPlan.TOP) || info.audiences().containsKey(family)) {
                names.add(family);
            }
            Disk.list(folder.resolve(family)).stream()
                    .filter(set ->
                            Files.exists(set.resolve(Deployment.RULES)) || Files.exists(set.resolve(StoredRules.FILE)))
                    .forEach(set -> names.add(folder.relativize(set).toString()));
        }
        index(folder).ifPresent(index -> index.sets().forEach(set -> names.add(set.name())));

        Version version = Version.parse(info.openMpi());
        SortedMap<String, Deployment> sets = new TreeMap<>();
        for (String name : names) {
            Path set = folder.resolve(name);
            RuleTable table = info.format() > 1
                    ? Json.read(set.resolve(StoredRules.FILE), StoredRules.class)
                            .table()
                    : OpenMpiFiles.table(set, version);
            sets.put(name, new Deployment(table, version, SiteRules.NONE, new McaSet(info.transport())));
        }
        return new ReleaseSets(sets, info.audiences());
    }

    /**
     * Its sets as jobs get them. Only the files for Open MPI hold the site's own rules too. Throws {@link Damage} if those files
     * cannot be read, or if laying a set's rules over them again would change them.
     */
    ReleaseSets withSiteRules() throws IOException {
        SortedMap<String, Deployment> whole = new TreeMap<>(sets.all());
        for (Map.Entry<String, Deployment> entry : whole.entrySet()) {
            entry.setValue(orDamage(() -> withSiteRules(entry.getValue(), folder.resolve(entry.getKey()))));
        }
        return new ReleaseSets(whole, sets.audiences());
    }

    private static Deployment withSiteRules(Deployment own, Path set) throws IOException {
        Version version = own.target();
        SiteRules stored = OpenMpiFiles.rules(set, version);
        Deployment whole = new Deployment(own.table(), version, stored, own.transport());
        Map<String, String> files = whole.ruleFiles();
        RuleTable tuned = RulesFile.parse(files.getOrDefault(Deployment.RULES, ""), version)
                .table();
        HanRules han = files.containsKey(Deployment.HAN_RULES)
                ? HanFile.parse(files.get(Deployment.HAN_RULES), version).rules()
                : HanRules.EMPTY;
        if (!tuned.equals(stored.tuned()) || !han.equals(stored.han())) {
            throw new Damage("the rules files in " + set + " lack some of the set's rules");
        }
        return whole;
    }

    /**
     * The name of this release, or else of a new one with its rules. Jobs run its scripts, and Slurm starts no task without its
     * prolog, so it is used as it lies only if its files are exactly what this colltune would write.
     *
     * @param copyOf as in {@link Release}, for a new one
     */
    String fitForJobs(Site site, String copyOf) throws IOException {
        ReleaseSets whole = withSiteRules().withGuardedTwins();
        ReleaseWriter writer = ReleaseWriter.of(site, site.releases().asNamedBy(info.id()), origin(), info.kind());
        return writer.isUpToDate(info.id(), whole)
                ? info.id()
                : writer.add(whole, info.installation(), copyOf, site.currentId());
    }

    /** Where its rules were measured. */
    Offers.Origin origin() throws IOException {
        String ompiInfo = index(folder)
                .map(index -> index.origin().ompiInfo())
                .orElse(info.installation().getOrDefault("prefix", "") + "/bin/ompi_info");
        return new Offers.Origin(
                info.openMpi(), ompiInfo, info.kind().hardware(), info.scheduled(), Mapping.in(info.installation()));
    }
}
