package colltune.site;

import colltune.model.Failure;
import colltune.store.Event;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes a stored release current again, for {@code colltune rollback}. The command launches nothing, and works at once,
 * even while a night runs. If the release's files are out of date, a copy with new scripts becomes current instead.
 * Later nights do not bring back the rules that were taken away; see {@link RolledBackRules}.
 *
 * <p>The class also restores a lost {@code current} link, at the start of a night and before {@code colltune job}
 * submits a night.
 */
public final class Rollback {
    private Rollback() {}

    /**
     * Switches to the release {@code wanted} or, if that is empty, to the release that the current one replaced. A
     * release with unsafe or withdrawn rules, or for another installation, gets only a warning, because any withdrawal
     * may have been a mistake. A damaged release is refused.
     */
    public static Event run(Site site, String wanted, Consumer<String> warnings) throws IOException {
        SiteHealth.warnOfDamagedHistory(site, warnings);
        Site.refuseIfCurrentIsNoLink(site.path());
        return site.exclusively(() -> {
            String id = wanted.isEmpty() ? before(site, site.currentId()) : named(site, wanted);
            if (id.equals(site.currentId()) && site.isLinked()) {
                throw Failure.usage("release " + id + " is already current");
            }
            try {
                return switchTo(site, id, warnings);
            } catch (StoredRelease.Damage e) {
                throw Failure.usage("release " + id + " is damaged, so it was not made current: " + e.getMessage()
                        + ". Choose another with 'colltune rollback --to'");
            }
        });
    }

    /**
     * Puts {@code current} back if it is gone or leads to no release. If the release that the link should name is
     * damaged, this does nothing, and the night replaces the release.
     */
    public static void restoreLink(Site site, Consumer<String> warnings) throws IOException {
        var _ = site.exclusively(() -> {
            if (!site.isLinked()) {
                String id = site.currentId();
                String reason = Site.CURRENT + " was missing or led to no release, so release " + id + " was restored";
                try {
                    StoredRelease release = StoredRelease.open(site, id);
                    var _ = site.record(
                            Event.Kind.REPUBLISHED,
                            reason,
                            release.fitForJobs(site, id),
                            lastInstallation(site, release.info()),
                            NightFindings.NONE);
                } catch (StoredRelease.Damage _) {
                    return site;
                }
                warnings.accept("warning: " + reason);
            }
            return site;
        });
    }

    /**
     * Returns the release that the current rules replaced, passing over releases that only rewrote the same rules. If
     * the history does not say, this returns the next older release, leaving out candidates that never became current.
     */
    private static String before(Site site, String current) throws IOException {
        String original =
                site.releases().getIfWhole(current).map(Release::copyOf).orElse("");
        if (!original.isEmpty()) {
            return before(site, original);
        }
        Optional<Event> made = site.history().reversed().stream()
                .filter(event -> event.changedRelease()
                        && event.kind() != Event.Kind.ROLLED_BACK
                        && event.release().equals(current))
                .findFirst();
        if (made.isPresent()) {
            return made.get().kind() == Event.Kind.REPUBLISHED
                    ? before(site, made.get().previous())
                    : made.get().previous();
        }
        Set<String> neverCurrent =
                site.history().stream().map(Event::candidate).collect(Collectors.toCollection(HashSet::new));
        site.history().forEach(event -> neverCurrent.remove(event.release()));
        return site.releases().ids().reversed().stream()
                .filter(id -> id.compareTo(current) < 0 && !neverCurrent.contains(id))
                .findFirst()
                .orElseThrow(
                        () -> Failure.usage("there is nothing to roll back: release " + current + " is the first"));
    }

    /**
     * Returns the installation that the last night ran on, or the release's installation if the history has no night. A
     * failed night does not count, because its command may have named the wrong installation. Nor does a rollback or a
     * rejection, which launches nothing.
     */
    private static Map<String, String> lastInstallation(Site site, Release release) throws IOException {
        return site.history().reversed().stream()
                .filter(event -> !Set.of(Event.Kind.FAILED, Event.Kind.ROLLED_BACK, Event.Kind.REJECTED)
                        .contains(event.kind()))
                .findFirst()
                .map(Event::installation)
                .orElse(release.installation());
    }

    /**
     * Returns the full id of the release that the user named, such as 00007 for 7. The release must have been current
     * once, because a crash may leave a release folder that never was. With a damaged history, any release is accepted.
     */
    private static String named(Site site, String wanted) throws IOException {
        Stream<String> published = site.damagedHistory().isEmpty()
                ? site.history().stream().flatMap(event -> Stream.of(event.previous(), event.release()))
                : site.releases().ids().stream();
        return published
                .filter(known -> known.matches("0*" + Pattern.quote(wanted)))
                .findFirst()
                .orElseThrow(
                        () -> Failure.usage(
                                "no release " + wanted
                                        + " was published; 'colltune history' lists them. A candidate counts only once it is promoted"));
    }

    private static Event switchTo(Site site, String id, Consumer<String> warnings) throws IOException {
        StoredRelease release = StoredRelease.open(site, id);
        String target = release.fitForJobs(site, id);
        Map<String, String> installation = lastInstallation(site, release.info());
        List<String> changes = release.info().changesTo(installation);
        if (!release.sets().isEmpty() && !changes.isEmpty()) {
            warnings.accept("warning: release " + id + " was made for another installation than the last night's: "
                    + String.join("; ", changes) + ". A night on that one will not keep it");
        }
        for (String rule :
                Withdrawal.ofUnsafe(release.sets(), site.runs().assumed()).removed()) {
            warnings.accept(
                    "warning: release " + id + " holds an unsafe rule, which the next night withdraws: " + rule);
        }
        site.history().stream()
                .filter(each -> each.kind() == Event.Kind.WITHDRAWN
                        && each.changedRelease()
                        && each.previous().equals(id))
                .forEach(withdrawal -> warnings.accept("warning: this undoes a withdrawal: " + withdrawal.reason()
                        + ". Roll back once more to undo the promotion before it"));
        Event event = site.record(
                Event.Kind.ROLLED_BACK,
                "by " + System.getProperty("user.name")
                        + (target.equals(id) ? "" : ", to the rules of release " + id + " with new scripts")
                        + (site.candidateId().isEmpty() || target.equals(site.currentId())
                                ? ""
                                : ", which drops candidate " + site.candidateId()),
                target,
                installation,
                NightFindings.NONE);
        Overview.write(site, warnings);
        return event;
    }
}
