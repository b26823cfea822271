package colltune.site;

import colltune.algorithms.Mca;
import colltune.model.Failure;
import colltune.rules.Offers;
import colltune.rules.SiteRules;
import colltune.store.Event;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes an earlier release current again. */
public final class Rollback {
    private Rollback() {}

    /**
     * Goes to the wanted release, or if that is empty to the one that the current release replaced. Any withdrawal may
     * have been a mistake, so what speaks against a release is only a warning.
     */
    public static Event run(Site site, String wanted, Consumer<String> warnings) throws IOException {
        site.damaged().forEach(file -> warnings.accept("warning: " + file + " is damaged, and was passed over"));
        return site.exclusively(() -> change(site, wanted, warnings));
    }

    /** The release that the current rules replaced. Where the history has lost that, it is the one before. */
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
        return site.releases().ids().reversed().stream()
                .filter(id -> id.compareTo(current) < 0)
                .findFirst()
                .orElseThrow(
                        () -> Failure.usage("there is nothing to roll back: release " + current + " is the first"));
    }

    private static Event change(Site site, String wanted, Consumer<String> warnings) throws IOException {
        String current = site.currentId();
        List<Event> history = site.history();
        Stream<String> published = site.damaged().isEmpty()
                ? history.stream().flatMap(event -> Stream.of(event.previous(), event.release()))
                : site.releases().ids().stream();
        String id = wanted.isEmpty()
                ? before(site, current)
                : published
                        .filter(known -> known.matches("0*" + Pattern.quote(wanted)))
                        .findFirst()
                        .orElseThrow(() -> Failure.usage(
                                "no release " + wanted + " was published; 'colltune history' lists them"));
        if (id.equals(current)) {
            throw Failure.usage("release " + id + " is already current");
        }
        Release target = site.releases().get(id);
        ReleaseSets sets = site.releases().sets(target);
        // A night that failed may have been mistyped, so it says nothing about the site's installation.
        Map<String, String> installation = history.reversed().stream()
                .filter(event -> event.kind() != Event.Kind.FAILED && event.kind() != Event.Kind.ROLLED_BACK)
                .findFirst()
                .map(Event::installation)
                .orElse(target.installation());
        List<String> changes = target.changesTo(installation);
        if (!sets.isEmpty() && !changes.isEmpty()) {
            warnings.accept("warning: release " + id + " was made for another installation than the last night's: "
                    + String.join("; ", changes) + ". A night on that one withdraws it again");
        }
        Merge.bar(sets, new Unsafe(sets.top().target(), site.runs().assumed()))
                .removed()
                .forEach(rule -> warnings.accept(
                        "warning: release " + id + " holds an unsafe rule, which the next night withdraws: " + rule));
        Optional<Release> replaced = site.currentIfWhole().filter(release -> release.format() > target.format());
        Release next = replaced.isPresent() ? renewed(site, target, replaced.get()) : target;
        Path named = Path.of(site.releases().parameters(next).get(Mca.RULES_FILE));
        List<String> problems = sets.isEmpty()
                        || (Files.exists(named)
                                && named.toRealPath().startsWith(site.path().toRealPath()))
                ? List.of()
                : List.of("release " + id + " names " + named + ", which is not in this site");
        problems.forEach(problem -> warnings.accept("warning: " + problem + ". The next night writes it anew"));
        Event event = site.record(
                Event.Kind.ROLLED_BACK,
                "by " + System.getProperty("user.name")
                        + (replaced.isPresent() ? ", to the rules of release " + id : ""),
                next.id(),
                installation,
                Site.Night.withProblems(problems));
        Overview.write(site);
        return event;
    }

    /** A release of format 1 has no task prolog, without which Slurm starts no task, and its scripts serve every job alike. So its rules get new files. */
    private static Release renewed(Site site, Release old, Release replaced) throws IOException {
        Offers.Origin origin = new Offers.Origin(
                old.openMpi(),
                old.installation().getOrDefault("prefix", "") + "/bin/ompi_info",
                replaced.kind().hardware(),
                replaced.scheduled());
        return site.releases()
                .add(
                        site.sets(old),
                        new Publisher.Place(origin, replaced.kind(), SiteRules.NONE),
                        old.installation(),
                        old.id());
    }
}
