package colltune.site;

import colltune.algorithms.Assumption;
import colltune.rules.Deployment;
import colltune.store.Event;
import colltune.tune.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Makes a night's changes to a site. After a rollback during the night it changes no release, so that the rollback holds. */
final class Publisher {
    private final Site site;
    private final ReleaseWriter writer;
    private final Map<String, String> installation;
    private final Deployment noRules;
    private final int firstEvent;
    private final List<String> withdrawn = new ArrayList<>();

    /** {@code firstEvent} is the number that the next event had when the night began. */
    Publisher(Site site, Session session, HardwareKind kind, int firstEvent) throws IOException {
        this.site = site;
        this.firstEvent = firstEvent;
        writer = ReleaseWriter.of(site, site.releases(), session.origin(), kind);
        installation = session.installation();
        noRules = session.preflight().testbed().platform().unchanged();
    }

    /** The partition that the site serves; empty if no night has had one. */
    String partition() {
        return writer.kind().partition();
    }

    /** In words, the rules that have left the site tonight. */
    List<String> withdrawn() {
        return withdrawn;
    }

    /** The current sets, with the site's own rules beneath them. */
    ReleaseSets deployed() throws IOException {
        return onSiteRules(StoredRelease.open(site, site.currentId()).sets());
    }

    private ReleaseSets onSiteRules(ReleaseSets sets) {
        return sets.withGuardedTwins()
                .map((_, set) -> new Deployment(set.table(), set.target(), noRules.site(), set.transport()));
    }

    /** Whether the current release's files are what tonight would write for its rules. */
    boolean isUpToDate() throws IOException {
        return writer.isUpToDate(site.currentId(), deployed());
    }

    /** Sees to it that the site has a release that is whole, is for tonight's installation, holds no unsafe rule and is up to date. */
    void makeSound(Set<Assumption> assumed) throws IOException {
        if (!Site.exists(site.path())) {
            site.point(writer.add(ReleaseSets.without(noRules), installation, ""));
        }
        startAfreshIfVoid();
        withdraw(Withdrawal.ofUnsafe(deployed(), assumed));
        if (!isUpToDate()) {
            republish(
                    deployed(),
                    "the same rules in new files: the site has moved, its own rules have changed, or release "
                            + site.currentId() + " was edited or is from another colltune");
        }
    }

    /** An earlier release may hold rules that were withdrawn for a reason, so a damaged one gives way to no rules either. */
    private void startAfreshIfVoid() throws IOException {
        String id = site.currentId();
        try {
            StoredRelease current = StoredRelease.open(site, id);
            String changes = String.join("; ", current.info().changesTo(installation));
            if (changes.isEmpty()) {
                return;
            }
            ReleaseSets none = current.sets().resetTo(noRules);
            if (current.sets().isEmpty()) {
                republish(none, "no rules yet for the changed installation: " + changes);
            } else {
                withdraw(Withdrawal.ofAll(none, "the installation changed: " + changes));
            }
        } catch (StoredRelease.Damage e) {
            withdraw(Withdrawal.ofAll(
                    ReleaseSets.without(noRules), "release " + id + " cannot be read: " + e.getMessage()));
        }
    }

    void republish(ReleaseSets sets, String reason) throws IOException {
        var _ = publish(Event.Kind.REPUBLISHED, reason, Optional.of(sets), List.of(), NightFindings.NONE);
    }

    /** Does nothing if no rule goes. */
    void withdraw(Withdrawal rest) throws IOException {
        if (!rest.removed().isEmpty()) {
            String reason = String.join("; ", rest.removed());
            var _ = publish(Event.Kind.WITHDRAWN, reason, Optional.of(rest.sets()), rest.removed(), NightFindings.NONE);
        }
    }

    /** Adds an event to the history, and with it makes any new sets current. {@code removed} names the deployed rules that those lack. */
    Event publish(
            Event.Kind kind, String reason, Optional<ReleaseSets> sets, List<String> removed, NightFindings findings)
            throws IOException {
        return site.exclusively(() -> {
            boolean rolledBack = site.history().stream()
                    .anyMatch(event -> event.number() >= firstEvent && event.kind() == Event.Kind.ROLLED_BACK);
            // Even rules that were kept were judged against another release than the one that is current now.
            if (rolledBack && (sets.isPresent() || !findings.tuned().isEmpty())) {
                return site.record(
                        Event.Kind.KEPT,
                        "a rollback came during the night, so this was not published: " + reason,
                        site.currentId(),
                        installation,
                        findings.toTuneAgain());
            }
            Map<String, String> tiedTo = site.described()
                    .map(release -> release.continuedOn(installation))
                    .orElse(installation);
            String release = sets.isPresent() ? writer.add(onSiteRules(sets.get()), tiedTo, "") : site.currentId();
            withdrawn.addAll(removed);
            return site.record(kind, reason, release, installation, findings);
        });
    }
}
