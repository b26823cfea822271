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
import java.util.function.Function;

/**
 * Makes a night's changes to a site: it writes releases, and records the events that make them current. A night uses
 * one publisher from start to end, to mend the release, to withdraw rules and to publish its decision. Each change is a
 * separate event, and reaches jobs at once unless it only changes the candidate.
 *
 * <p>An administrator's decision during the night takes precedence. After a rollback the publisher changes no release,
 * and after the rejection of a candidate it only withdraws rules.
 */
final class Publisher {
    private final Site site;
    private final ReleaseWriter writer;
    private final Map<String, String> installation;

    /** A set that changes nothing: it has only the rules that the cluster has without colltune. */
    private final Deployment noRules;

    private final int firstEvent;
    private final List<String> withdrawn = new ArrayList<>();

    /**
     * Creates the publisher for one night.
     *
     * @param firstEvent the number that the next event had when the night began. Events from this number on happened
     *     tonight
     */
    Publisher(Site site, Session session, HardwareKind kind, int firstEvent) throws IOException {
        this.site = site;
        this.firstEvent = firstEvent;
        writer = ReleaseWriter.of(site, site.releases(), session.origin(), kind);
        installation = session.installation();
        noRules = session.preflight().testbed().platform().unchanged();
    }

    /** Returns the scheduler partition that the site serves; empty if no night has run in a partition. */
    String partition() {
        return writer.kind().partition();
    }

    /** Returns, in words, the rules that were taken out of the current release tonight. */
    List<String> withdrawn() {
        return withdrawn;
    }

    /** Returns the sets of the current release, laid over the rules that the cluster has without colltune. */
    ReleaseSets deployed() throws IOException {
        return onSiteRules(StoredRelease.open(site, site.currentId()).sets());
    }

    /**
     * Returns the sets that wait for approval. Empty if no candidate waits, or if it is damaged or for another
     * installation.
     */
    Optional<ReleaseSets> candidate() throws IOException {
        String id = site.candidateId();
        return id.isEmpty()
                ? Optional.empty()
                : StoredRelease.usableOn(installation, site, id).map(release -> onSiteRules(release.sets()));
    }

    /**
     * Returns the sets that tonight's new rules build on and must beat: the candidate's, or else the current release's.
     */
    ReleaseSets newest() throws IOException {
        Optional<ReleaseSets> candidate = candidate();
        return candidate.isPresent() ? candidate.get() : deployed();
    }

    /** Drops the candidate and records the reason. Does nothing if no candidate waits. */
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

    /** Lays each set over the rules that the cluster has tonight without colltune, and adds any missing guarded set. */
    private ReleaseSets onSiteRules(ReleaseSets sets) {
        return sets.withGuardedTwins()
                .map((_, set) -> new Deployment(set.table(), set.target(), noRules.site(), set.transport()));
    }

    /** Whether the current release's files are what tonight would write for its rules. */
    boolean isUpToDate() throws IOException {
        return writer.isUpToDate(site.currentId(), deployed());
    }

    /**
     * Prepares the site for the night. Afterwards the current release exists, is undamaged, is for tonight's
     * installation, holds no unsafe rule, and has up-to-date files.
     */
    void makeSound(Set<Assumption> assumed, boolean needsApproval) throws IOException {
        if (!Site.exists(site.path())) {
            site.switchLink(Site.CURRENT, writer.add(ReleaseSets.without(noRules), installation, "", site.currentId()));
        }
        startAfreshIfUnusable();
        if (!needsApproval) {
            dropCandidate("tonight has no --approve manual, and decides by itself");
        } else if (candidate().isEmpty()) {
            dropCandidate("it is damaged, or is for another installation");
        }
        withdraw(sets -> Withdrawal.ofUnsafe(sets, assumed));
        Optional<ReleaseSets> candidate = candidate();
        boolean current = isUpToDate();
        if (!current || (candidate.isPresent() && !writer.isUpToDate(site.candidateId(), candidate.get()))) {
            String reason = "the same rules in new files: the site has moved, its own rules have changed, or release "
                    + (current ? site.candidateId() : site.currentId()) + " was edited or is from another colltune";
            var _ = site.exclusively(() -> record(
                    Event.Kind.REPUBLISHED,
                    reason,
                    current ? Optional.empty() : Optional.of(deployed()),
                    candidate(),
                    List.of(),
                    NightFindings.NONE));
        }
    }

    /**
     * Replaces the current release by one without rules if it is damaged or was made for another installation. Going
     * back to an earlier release would be wrong, because that may hold rules that were withdrawn for a reason.
     */
    private void startAfreshIfUnusable() throws IOException {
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
                withdrawAll(none, "the installation changed: " + changes);
            }
        } catch (StoredRelease.Damage e) {
            withdrawAll(ReleaseSets.without(noRules), "release " + id + " cannot be read: " + e.getMessage());
        }
    }

    /** Publishes sets as a new release although no rule has changed, for example to offer the rules to more jobs. */
    void republish(ReleaseSets sets, String reason) throws IOException {
        var _ = publish(Event.Kind.REPUBLISHED, reason, Optional.of(sets), List.of(), NightFindings.NONE);
    }

    private void withdrawAll(ReleaseSets none, String reason) throws IOException {
        String removed = "all rules of every set, because " + reason;
        var _ = publish(Event.Kind.WITHDRAWN, removed, Optional.of(none), List.of(removed), NightFindings.NONE);
    }

    /**
     * Takes rules out of the current release. It takes them out of the candidate too, so that an approval cannot bring
     * them back. Does nothing if {@code objection} removes no rule.
     */
    void withdraw(Function<ReleaseSets, Withdrawal> objection) throws IOException {
        var _ = site.exclusively(() -> {
            Withdrawal rest = objection.apply(deployed());
            Optional<Withdrawal> waiting = candidate().map(objection);
            List<String> reasons = rest.removed().isEmpty()
                    ? waiting.stream()
                            .flatMap(each -> each.removed().stream())
                            .map(rule -> "from the candidate, " + rule)
                            .toList()
                    : rest.removed();
            return reasons.isEmpty()
                    ? site
                    : record(
                            Event.Kind.WITHDRAWN,
                            String.join("; ", reasons),
                            Optional.of(rest.sets()).filter(_ -> !rest.removed().isEmpty()),
                            waiting.map(Withdrawal::sets)
                                    .filter(sets ->
                                            !Changes.between(rest.sets(), sets).isEmpty()),
                            rest.removed(),
                            NightFindings.NONE);
        });
    }

    /**
     * Adds an event to the history, and publishes {@code sets} if they are present. They become the candidate if the
     * event's kind is {@code CANDIDATE}, and the current release otherwise.
     *
     * @param removed the deployed rules that the new sets lack
     */
    Event publish(
            Event.Kind kind, String reason, Optional<ReleaseSets> sets, List<String> removed, NightFindings findings)
            throws IOException {
        return site.exclusively(() -> kind == Event.Kind.CANDIDATE
                ? record(kind, reason, Optional.empty(), sets, List.of(), findings)
                : record(kind, reason, sets, sets.isPresent() ? Optional.empty() : candidate(), removed, findings));
    }

    /**
     * Writes the releases that an event needs, and records the event. If an administrator has overruled the night, this
     * records only that nothing was published.
     *
     * @param current the sets that become current; empty if the current release stays
     * @param candidate the sets that wait for approval afterwards; empty for none
     */
    private Event record(
            Event.Kind kind,
            String reason,
            Optional<ReleaseSets> current,
            Optional<ReleaseSets> candidate,
            List<String> removed,
            NightFindings findings)
            throws IOException {
        boolean sameCandidate = current.isEmpty()
                && candidate.equals(candidate())
                && (candidate.isEmpty() || writer.isUpToDate(site.candidateId(), candidate.get()));
        Optional<String> overruled = overruling(kind);
        // A night that tuned and changed nothing is overruled too, because it judged its rules against sets that the
        // administrator has since taken away.
        if (overruled.isPresent() && (!sameCandidate || !findings.tuned().isEmpty())) {
            return site.record(
                    Event.Kind.KEPT,
                    overruled.get() + " came during the night, so this was not published: " + reason,
                    site.currentId(),
                    installation,
                    findings.toTuneAgain());
        }
        Map<String, String> tiedTo = site.lastReadableRelease()
                .map(release -> release.continuedOn(installation))
                .orElse(installation);
        String release = current.isPresent()
                ? writer.add(onSiteRules(current.get()), tiedTo, "", site.currentId())
                : site.currentId();
        String waiting = candidate.isEmpty()
                ? ""
                : sameCandidate ? site.candidateId() : writer.add(onSiteRules(candidate.get()), tiedTo, "", release);
        withdrawn.addAll(removed);
        return site.record(kind, reason, release, waiting, installation, findings);
    }

    /**
     * Names what an administrator has done tonight that an event of this kind would undo: a rollback or a rejection. An
     * approval does not count, because the night builds on the candidate anyway.
     */
    private Optional<String> overruling(Event.Kind kind) throws IOException {
        List<Event.Kind> tonight = site.history().stream()
                .filter(event -> event.number() >= firstEvent)
                .map(Event::kind)
                .toList();
        return tonight.contains(Event.Kind.ROLLED_BACK)
                ? Optional.of("a rollback")
                : Optional.of("the rejection of the candidate")
                        .filter(_ -> tonight.contains(Event.Kind.REJECTED) && kind != Event.Kind.WITHDRAWN);
    }
}
