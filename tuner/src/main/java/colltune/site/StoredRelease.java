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
 * Reads a release's rules from disk, and notices if the release is damaged. Nights, rollbacks, approvals, the site's
 * page and the gauges all get a release's rules this way. A night replaces a damaged release by one without rules, and
 * a rollback or an approval refuses a damaged release.
 *
 * <p>A release is defined by its release.json and each set's rules.json. All its other files can be written anew from
 * these files, as {@link #fitForJobs} does before a stored release becomes current.
 *
 * @param sets the sets with only colltune's rules, not the rules that the cluster has without colltune
 */
record StoredRelease(Release info, Path folder, ReleaseSets sets) {
    /** Thrown if a file of a release is missing or cannot be understood. */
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

    /** Reads a release. Throws {@link Damage} if its rules cannot be read. */
    static StoredRelease open(Site site, String id) throws IOException {
        Path folder = site.releases().folder(id);
        if (!Files.isDirectory(folder)) {
            throw new Damage(folder + " is missing");
        }
        // This throws on a release of a newer format, which must be refused and not be taken for damage.
        var _ = site.releases().getIfWhole(id);
        return orDamage(() -> {
            Release info = site.releases().get(id);
            if (!info.id().equals(id)) {
                throw new Damage("its " + Release.FILE + " is that of release " + info.id());
            }
            ReleaseSets sets = readSets(info, folder);
            // Format 1 does not record which jobs its sets are for, so that is worked out from the site's runs.
            return new StoredRelease(
                    info,
                    folder,
                    info.format() > 1 || sets.isEmpty()
                            ? sets
                            : sets.alsoFor(site.runs()
                                    .audiences(site.history(), sets.all().keySet())));
        });
    }

    /** Reads a release. Empty if the release is damaged, or was made for another installation. */
    static Optional<StoredRelease> usableOn(Map<String, String> installation, Site site, String id) throws IOException {
        try {
            return Optional.of(open(site, id))
                    .filter(release -> release.info.changesTo(installation).isEmpty());
        } catch (Damage _) {
            return Optional.empty();
        }
    }

    /** Reads the sets of a release. Empty if the release is damaged or missing. */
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

    /**
     * Reads the sets in a release's folder. It also tries to read every set that the release's own files name, so that
     * a deleted set counts as damage.
     */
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
     * Returns the sets as jobs get them: laid over the cluster's own rules, which only the files for Open MPI hold.
     * Throws {@link Damage} if those files cannot be read, or if they lack some of the rules in a set's rules.json.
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
        // If the files hold all of the set's rules, laying these rules over the files' rules changes nothing.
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
     * Returns the id of a release that has this release's rules and is safe to make current. That is this release if
     * its files are exactly what this colltune would write, and otherwise a newly written copy. The test is strict
     * because jobs run the release's scripts, and Slurm starts no task if the prolog is broken.
     *
     * @param copyOf the {@link Release#copyOf} of the copy, if one is written
     */
    String fitForJobs(Site site, String copyOf) throws IOException {
        ReleaseSets whole = withSiteRules().withGuardedTwins();
        ReleaseWriter writer = ReleaseWriter.of(site, site.releases().asNamedBy(info.id()), origin(), info.kind());
        return writer.isUpToDate(info.id(), whole)
                ? info.id()
                : writer.add(whole, info.installation(), copyOf, site.currentId());
    }

    /** Returns the installation and the hardware on which the release's rules were measured. */
    Offers.Origin origin() throws IOException {
        String ompiInfo = index(folder)
                .map(index -> index.origin().ompiInfo())
                .orElse(info.installation().getOrDefault("prefix", "") + "/bin/ompi_info");
        return new Offers.Origin(
                info.openMpi(), ompiInfo, info.kind().hardware(), info.scheduled(), Mapping.in(info.installation()));
    }
}
