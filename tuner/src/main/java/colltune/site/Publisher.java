package colltune.site;

import colltune.rules.Deployment;
import colltune.rules.Offers;
import colltune.rules.SiteRules;
import colltune.store.Event;
import colltune.tune.Session;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/** Makes a night's changes to a site. After a rollback during the night it changes no release, so that the rollback holds. */
final class Publisher {
    /** What a release's files say beside its rules. */
    record Place(Offers.Origin origin, Kind kind) {}

    private final Site site;
    private final Map<String, String> identity;
    private final Place place;
    private final SiteRules siteRules;
    private final int firstEvent;

    /** {@code firstEvent} is the number that the next event had when the night began. */
    Publisher(Site site, Session session, Kind tonight, int firstEvent) throws IOException {
        this.site = site;
        this.firstEvent = firstEvent;
        identity = session.installation();
        Optional<Release> current = site.described();
        Kind kind = current.map(release -> release.kind().completedBy(tonight)).orElse(tonight);
        Offers.Origin origin = session.origin();
        place = new Place(
                new Offers.Origin(
                        origin.release(),
                        origin.ompiInfo(),
                        kind.hardware(),
                        origin.scheduled() || current.filter(Release::scheduled).isPresent()),
                kind);
        siteRules = session.preflight().testbed().platform().site();
    }

    Place place() {
        return place;
    }

    /** Gives a new site its first release. */
    void found(Deployment none) throws IOException {
        if (!Site.exists(site.path())) {
            site.point(site.releases()
                    .add(site.nextRelease(), onSiteRules(ReleaseSets.without(none)), place, identity, "")
                    .id());
        }
    }

    /** The current sets, with the site's own rules beneath them. */
    ReleaseSets deployed() throws IOException {
        return onSiteRules(site.sets(site.current()));
    }

    private ReleaseSets onSiteRules(ReleaseSets sets) {
        return sets.map((_, set) -> new Deployment(set.table(), set.target(), siteRules, set.transport()));
    }

    /** Writes the current sets anew if their files are not what jobs need. */
    void refresh() throws IOException {
        ReleaseSets sets = deployed();
        if (!site.releases().isUpToDate(site.current(), sets, place.origin())) {
            var _ = publish(
                    Event.Kind.REPUBLISHED,
                    "the same rules in new files: the site has moved, its own rules have changed, or release "
                            + site.current().id() + " was edited or is from another colltune",
                    Optional.of(sets),
                    Site.Night.NONE);
        }
    }

    /** Adds an event to the history, and with it makes new sets current. */
    Event publish(Event.Kind kind, String reason, Optional<ReleaseSets> sets, Site.Night night) throws IOException {
        return site.exclusively(() -> {
            String current = site.currentId();
            Map<String, String> installation = site.described()
                    .map(release -> release.continuedOn(identity))
                    .orElse(identity);
            // Even rules that were kept were judged against another release than the one that is current now.
            if ((sets.isPresent() || !night.tuned().isEmpty())
                    && site.history().stream()
                            .anyMatch(
                                    event -> event.number() >= firstEvent && event.kind() == Event.Kind.ROLLED_BACK)) {
                return site.record(
                        Event.Kind.KEPT,
                        "a rollback came during the night, so this was not published: " + reason,
                        current,
                        identity,
                        night.unfinished());
            }
            return site.record(
                    kind,
                    reason,
                    sets.isPresent()
                            ? site.releases()
                                    .add(site.nextRelease(), onSiteRules(sets.get()), place, installation, "")
                                    .id()
                            : current,
                    identity,
                    night);
        });
    }
}
