package colltune.site;

import colltune.algorithms.Mca;
import colltune.model.Failure;
import colltune.rules.Deployment;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.Offers;
import colltune.rules.RulesException;
import colltune.rules.RulesFile;
import colltune.rules.SetIndex;
import colltune.rules.SiteRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Makes a stored release fit to become current again. Jobs run its scripts, and Slurm starts no task without its
 * prolog. So it is used as it lies only if its files are exactly what this colltune would write for its rules.
 */
final class Comeback {
    private Comeback() {}

    /** The release itself, or else a new one with its rules. Throws if those are damaged. It must run {@link Site#exclusively}. */
    static Release of(Site site, String id) throws IOException {
        Optional<String> damage = site.releases().damage(id);
        if (damage.isPresent()) {
            throw refusal(id, damage.get());
        }
        Release release = site.releases().get(id);
        ReleaseSets sets;
        try {
            sets = withSiteRules(site.sets(release), site.releases().path().resolve(id));
        } catch (NoSuchFileException e) {
            throw refusal(id, Failure.describe(e));
        } catch (RulesException e) {
            throw refusal(id, String.valueOf(e.getMessage()));
        }
        Releases releases = asNamedBy(site, id);
        Publisher.Place place = place(site, release);
        return releases.isUpToDate(release, sets, place.origin())
                ? release
                : releases.add(site.nextRelease(), sets, place, release.installation(), id);
    }

    private static Failure refusal(String id, String damage) {
        return Failure.usage("release " + id + " is damaged, so it was not made current: " + damage
                + ". Choose another with 'colltune rollback --to'");
    }

    /** The site may have several names, of which the hosts need only know the one that its nights use. */
    private static Releases asNamedBy(Site site, String id) throws IOException {
        Releases given = site.releases();
        String file = given.parameters(id).get(Mca.RULES_FILE);
        String tail = "/" + id + "/" + Deployment.RULES;
        if (!file.endsWith(tail)) {
            return given;
        }
        Path named = Path.of(file.substring(0, file.length() - tail.length()));
        return Files.exists(named) && Files.isSameFile(named, given.path()) ? new Releases(named) : given;
    }

    /** Later releases may know more about the site's hardware than this one did. */
    private static Publisher.Place place(Site site, Release release) throws IOException {
        Release latest = site.described().orElse(release);
        Kind kind = latest.kind().completedBy(release.kind());
        String ompiInfo = site.releases()
                .index(release.id())
                .map(SetIndex::origin)
                .map(Offers.Origin::ompiInfo)
                .orElse(release.installation().getOrDefault("prefix", "") + "/bin/ompi_info");
        return new Publisher.Place(
                new Offers.Origin(
                        release.openMpi(), ompiInfo, kind.hardware(), release.scheduled() || latest.scheduled()),
                kind);
    }

    private static ReleaseSets withSiteRules(ReleaseSets sets, Path folder) throws IOException {
        SortedMap<String, Deployment> optIn = new TreeMap<>();
        for (Map.Entry<String, Deployment> set : sets.optIn().entrySet()) {
            optIn.put(set.getKey(), withSiteRules(set.getValue(), folder.resolve(set.getKey())));
        }
        return new ReleaseSets(withSiteRules(sets.top(), folder), optIn, sets.audiences());
    }

    /** Only the files for Open MPI hold the site's own rules. Laying the set's rules over them again must change nothing. */
    private static Deployment withSiteRules(Deployment set, Path folder) throws IOException {
        SiteRules stored = Releases.inFiles(folder, set.target());
        Deployment whole = new Deployment(set.table(), set.target(), stored, set.transport());
        Map<String, String> files = whole.ruleFiles();
        HanRules han = files.containsKey(Deployment.HAN_RULES)
                ? HanFile.parse(files.get(Deployment.HAN_RULES), set.target()).rules()
                : HanRules.EMPTY;
        if (!RulesFile.parse(files.getOrDefault(Deployment.RULES, ""), set.target())
                        .table()
                        .equals(stored.tuned())
                || !han.equals(stored.han())) {
            throw new RulesException("the rules files in " + folder + " lack some of the set's rules");
        }
        return whole;
    }
}
