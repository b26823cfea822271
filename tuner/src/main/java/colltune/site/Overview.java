package colltune.site;

import colltune.decide.SetPlan;
import colltune.model.Failure;
import colltune.model.JobMix;
import colltune.model.Texts;
import colltune.report.SitePage;
import colltune.store.Disk;
import colltune.store.Event;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Writes the files of a site that only present its state: index.html, the gauges for Prometheus, and the reports of
 * earlier nights. They are written anew after each night, finished or failed, and after a rollback, approval or
 * rejection. No job and no decision depends on them. {@code colltune report} makes the same page for a site.
 */
public final class Overview {
    static final String INDEX = "index.html";
    static final String GAUGES = "colltune.prom";

    private Overview() {}

    static void write(Site site, Consumer<String> warnings) throws IOException {
        Disk.write(site.path().resolve(GAUGES), Metrics.of(site, false));
        Disk.write(site.path().resolve(INDEX), page(site));
        NightPages.update(site, warnings);
    }

    /**
     * Takes the site's lock and writes the files. The change that they show is in effect already, so a failure here is
     * only a warning.
     */
    static void update(Site site, Consumer<String> warnings) {
        try {
            var _ = site.exclusively(() -> {
                write(site, warnings);
                return site;
            });
        } catch (IOException e) {
            warnings.accept("warning: could not update the index or the metrics: " + Failure.describe(e));
        }
    }

    /**
     * Sets the failure gauge for a night that could not write its failure into the history. In a read-only folder no
     * draft can be made, so the gauges' file is overwritten in place.
     */
    static void writeUnrecordedFailure(Site site) throws IOException {
        Path file = site.path().resolve(GAUGES);
        if (Files.isWritable(site.path())) {
            Disk.write(file, Metrics.of(site, true));
        } else {
            Files.writeString(
                    file, Metrics.of(site, true), StandardOpenOption.TRUNCATE_EXISTING, LinkOption.NOFOLLOW_LINKS);
        }
    }

    public static String page(Site site) throws IOException {
        Optional<String> fault = SiteHealth.fault(site);
        Optional<StoredRelease> release =
                fault.isPresent() ? Optional.empty() : Optional.of(StoredRelease.open(site, site.currentId()));
        List<Event> history = site.history();
        return SitePage.html(
                site.path(),
                site.currentId(),
                release.isPresent()
                        ? live(release.get(), site)
                        : new SitePage.Live(false, List.of(), List.of(), List.of(), List.of()),
                fault,
                candidate(site),
                Disk.list(site.path().resolve(HardwareKind.FOLDER)).stream()
                        .filter(Site::exists)
                        .map(Numbering::name)
                        .toList(),
                history,
                Drift.lasting(history),
                site.runs()::hasReport);
    }

    private static SitePage.Live live(StoredRelease release, Site site) throws IOException {
        ReleaseSets sets = release.sets();
        List<String> reach = new ArrayList<>(reach(release));
        sets.serving(site.jobMix()).map(JobMix.Served::describe).ifPresent(reach::add);
        return new SitePage.Live(
                sets.gainsFromTheGuard(),
                reach,
                sets.rules(SetPlan.TOP),
                sets.addedByTheGuard(),
                LargeJobRules.inEffect(site));
    }

    private static Optional<SitePage.Candidate> candidate(Site site) throws IOException {
        String id = site.candidateId();
        if (id.isEmpty()) {
            return Optional.empty();
        }
        Optional<ReleaseSets> current = StoredRelease.setsIfWhole(site, site.currentId());
        return StoredRelease.setsIfWhole(site, id)
                .map(sets -> new SitePage.Candidate(
                        id, sets.gainsFromTheGuard(), Changes.between(current.orElse(sets.withoutRules()), sets)));
    }

    /**
     * Returns the sentences that say which jobs get the release: the Open MPI version and hardware, then the rules and
     * the jobs of each set. A set with just the top-level rules is not listed again.
     */
    private static List<String> reach(StoredRelease release) {
        Release current = release.info();
        ReleaseSets sets = release.sets();
        if (sets.isEmpty()) {
            return List.of("It has no rules, so all jobs stay as they are.");
        }
        List<String> lines = new ArrayList<>(List.of("It is for Open MPI " + current.openMpi()
                + (current.partition().isEmpty() ? "" : " in partition " + current.partition())
                + (current.processor().isEmpty() ? "" : " on " + current.processor())
                + ". All other jobs stay as they are."));
        sets.all().forEach((folder, set) -> {
            if (!set.table().isEmpty()
                    && (folder.equals(SetPlan.TOP)
                            || !set.table().equals(sets.top().table()))) {
                lines.add(Texts.count(set.table().ruleCount(), "rule") + " for "
                        + Texts.list(set.table().steered()) + " in " + Removals.name(folder)
                        + (sets.audiences().containsKey(folder)
                                ? ", for " + sets.audience(folder).describe()
                                : "") + ".");
            }
        });
        return lines;
    }
}
