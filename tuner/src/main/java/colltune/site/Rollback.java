package colltune.site;

import colltune.model.Failure;
import colltune.store.Event;
import java.io.IOException;
import java.util.List;
import java.util.Map;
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
        Release current = site.current();
        List<Event> history = site.history();
        String id = wanted.isEmpty()
                ? history.reversed().stream()
                        .filter(event -> event.changedRelease()
                                && event.kind() != Event.Kind.ROLLED_BACK
                                && event.release().equals(current.id()))
                        .findFirst()
                        .map(Event::previous)
                        .orElseThrow(() -> Failure.usage(
                                "there is nothing to roll back: release " + current.id() + " is the first"))
                : history.stream()
                        .flatMap(event -> Stream.of(event.previous(), event.release()))
                        .filter(known -> known.matches("0*" + Pattern.quote(wanted)))
                        .findFirst()
                        .orElseThrow(() -> Failure.usage(
                                "no release " + wanted + " was published; 'colltune history' lists them"));
        if (id.equals(current.id())) {
            throw Failure.usage("release " + id + " is already current");
        }
        Release target = site.releases().get(id);
        ReleaseSets sets = site.releases().sets(target);
        // A night that failed may have been mistyped, so it says nothing about the site's installation.
        Map<String, String> installation = history.reversed().stream()
                .filter(event -> event.kind() != Event.Kind.FAILED && event.kind() != Event.Kind.ROLLED_BACK)
                .findFirst()
                .map(Event::installation)
                .orElse(current.installation());
        List<String> changes = target.changesTo(installation);
        if (!sets.isEmpty() && !changes.isEmpty()) {
            warnings.accept("warning: release " + id + " was made for another installation than the last night's: "
                    + String.join("; ", changes) + ". A night on that one withdraws it again");
        }
        Merge.bar(sets, new Unsafe(sets.top().target(), site.runs().assumed()))
                .removed()
                .forEach(rule -> warnings.accept(
                        "warning: release " + id + " holds an unsafe rule, which the next night withdraws: " + rule));
        Event event = site.record(
                Event.Kind.ROLLED_BACK, "by " + System.getProperty("user.name"), target, installation, Site.Night.NONE);
        Overview.write(site);
        return event;
    }
}
