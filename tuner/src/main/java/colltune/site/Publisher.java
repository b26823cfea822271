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
import java.util.stream.Stream;

/** Makes a night's changes to a site. After an administrator's rollback or approval during the night it changes no release, so that the decision holds. */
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

    /** The sets that wait for approval, if any do. */
    Optional<ReleaseSets> candidate() throws IOException {
        String id = site.candidateId();
        return id.isEmpty()
                ? Optional.empty()
                : StoredRelease.usableOn(installation, site, id).map(release -> onSiteRules(release.sets()));
    }

    /** The sets that tonight's new rules are added to, and must beat. */
    ReleaseSets newest() throws IOException {
        Optional<ReleaseSets> candidate = candidate();
        return candidate.isPresent() ? candidate.get() : deployed();
    }

    /** Does nothing if no candidate waits. */
    void dropCandidate(String reason) throws IOException {
        var _ = site.exclusively(() -> site.candidateId().isEmpty()
                ? site
                : site.record(
                        Event.Kind.WITHDRAWN,
                        "candidate " + site.candidateId() + ", because " + reason,
                        site.currentId(),
                        "",
                        installation,
                        NightFindings.NONE));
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
    void makeSound(Set<Assumption> assumed, boolean needsApproval) throws IOException {
        if (!Site.exists(site.path())) {
            site.point(Site.CURRENT, writer.add(ReleaseSets.without(noRules), installation, ""));
        }
        startAfreshIfVoid();
        withdraw(Withdrawal.ofUnsafe(deployed(), assumed));
        if (!isUpToDate()) {
            republish(
                    deployed(),
                    "the same rules in new files: the site has moved, its own rules have changed, or release "
                            + site.currentId() + " was edited or is from another colltune");
        }
        Optional<ReleaseSets> candidate = candidate();
        if (!needsApproval) {
            dropCandidate("tonight has no --approve manual, and decides by itself");
        } else if (candidate.isEmpty() || !writer.isUpToDate(site.candidateId(), candidate.get())) {
            dropCandidate("its files are damaged or out of date");
        } else if (!Withdrawal.ofUnsafe(candidate.get(), assumed).removed().isEmpty()) {
            dropCandidate("it holds an unsafe rule");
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

    /** Adds an event to the history, and with it makes any new sets current, or the candidate if the event is of that kind. {@code removed} names the deployed rules that those lack. */
    Event publish(
            Event.Kind kind, String reason, Optional<ReleaseSets> sets, List<String> removed, NightFindings findings)
            throws IOException {
        return site.exclusively(() -> {
            Optional<String> decision = site.history().stream()
                    .filter(event -> event.number() >= firstEvent)
                    .flatMap(event -> switch (event.kind()) {
                        case ROLLED_BACK -> Stream.of("a rollback");
                        case PROMOTED, REJECTED -> Stream.of("a decision on the candidate");
                        default -> Stream.<String>empty();
                    })
                    .findFirst();
            // Even rules that were kept were judged against another release than the one that is current now.
            if (decision.isPresent() && (sets.isPresent() || !findings.tuned().isEmpty())) {
                return site.record(
                        Event.Kind.KEPT,
                        decision.get() + " came during the night, so this was not published: " + reason,
                        site.currentId(),
                        installation,
                        findings.toTuneAgain());
            }
            Map<String, String> tiedTo = site.described()
                    .map(release -> release.continuedOn(installation))
                    .orElse(installation);
            String release = sets.isPresent() ? writer.add(onSiteRules(sets.get()), tiedTo, "") : site.currentId();
            if (kind == Event.Kind.CANDIDATE) {
                return site.record(kind, reason, site.currentId(), release, installation, findings);
            }
            withdrawn.addAll(removed);
            return site.record(kind, reason, release, installation, findings);
        });
    }
}
