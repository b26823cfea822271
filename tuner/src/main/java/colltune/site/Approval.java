package colltune.site;

import colltune.model.Failure;
import colltune.store.Event;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Carries out {@code colltune promote}: an administrator approves or rejects the candidate, which is the release that a
 * night with {@code --approve manual} has left waiting. The decision goes into the site's history, and an approved
 * release reaches jobs at once. Nothing is launched, and the command works while a night runs.
 */
public final class Approval {
    private Approval() {}

    /**
     * Makes the candidate the current release. Refuses a candidate that is damaged or holds an unsafe rule.
     *
     * @param expectedId the release that the administrator means, such as 7; empty for whichever release waits
     */
    public static Event promote(Site site, String expectedId, Consumer<String> warnings) throws IOException {
        return decide(site, expectedId, warnings, candidate -> {
            try {
                StoredRelease release = StoredRelease.open(site, candidate);
                List<String> unsafe = Withdrawal.ofUnsafe(
                                release.sets(), site.runs().assumed())
                        .removed();
                if (!unsafe.isEmpty()) {
                    throw Failure.usage("candidate " + candidate
                            + " holds an unsafe rule, which the next night takes out: " + unsafe.getFirst());
                }
                return site.record(
                        Event.Kind.PROMOTED,
                        "candidate " + candidate + " was approved by " + System.getProperty("user.name"),
                        release.fitForJobs(site, ""),
                        release.info().installation(),
                        NightFindings.NONE);
            } catch (StoredRelease.Damage e) {
                throw Failure.usage("candidate " + candidate + " is damaged, so it was not made current: "
                        + e.getMessage() + ". The next night tunes its rules again");
            }
        });
    }

    /** Drops the candidate. The candidate's rank counts are not tuned again until they are due for another reason. */
    public static Event reject(Site site, String expectedId, Consumer<String> warnings) throws IOException {
        return decide(
                site,
                expectedId,
                warnings,
                candidate -> site.record(
                        Event.Kind.REJECTED,
                        "candidate " + candidate + " was rejected by " + System.getProperty("user.name"),
                        site.currentId(),
                        "",
                        site.history().getLast().installation(),
                        NightFindings.NONE));
    }

    private interface Decision {
        Event on(String candidate) throws IOException;
    }

    /**
     * Makes the decision under the site's lock, so that no night can replace the candidate between the check of its id
     * and the decision. Then updates the site's pages and gauges.
     */
    private static Event decide(Site site, String expectedId, Consumer<String> warnings, Decision decision)
            throws IOException {
        SiteHealth.warnOfDamagedHistory(site, warnings);
        Site.refuseIfCurrentIsNoLink(site.path());
        Event event = site.exclusively(() -> {
            String candidate = site.candidateId();
            if (candidate.isEmpty()) {
                throw Failure.usage(site.path() + " has no candidate. A night with --approve manual leaves one"
                        + " when it finds better rules. 'colltune history' says what became of earlier ones");
            }
            if (!expectedId.isEmpty() && !candidate.matches("0*" + Pattern.quote(expectedId))) {
                throw Failure.usage("the candidate is release " + candidate + ", not " + expectedId
                        + ". 'colltune history' says when it was made");
            }
            return decision.on(candidate);
        });
        Overview.update(site, warnings);
        return event;
    }
}
