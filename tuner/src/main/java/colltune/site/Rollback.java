package colltune.site;

import colltune.measure.Failure;
import colltune.store.Event;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes an earlier release current again. */
public final class Rollback {
    private Rollback() {}

    /** Goes to the wanted release, or if that is empty to the one that the current release replaced. */
    public static Event run(Site site, String wanted) throws IOException {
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
        Release target = site.release(id);
        // A night that failed early knows only part of the installation, or none of it.
        Map<String, String> installation = new LinkedHashMap<>();
        history.forEach(event -> installation.putAll(event.installation()));
        if (!target.isEmpty() && !target.changesTo(installation).isEmpty()) {
            throw Failure.usage("release " + id + " was made for another installation: "
                    + String.join("; ", target.changesTo(installation)));
        }
        Event event = site.record(
                Event.Kind.ROLLED_BACK, "by " + System.getProperty("user.name"), target, installation, Site.Night.NONE);
        site.present();
        return event;
    }
}
