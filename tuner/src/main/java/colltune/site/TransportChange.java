package colltune.site;

import colltune.execute.Transport;
import colltune.model.Failure;
import colltune.store.Event;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Stops a night whose pml, btls, network devices or RDMA adapters differ from those of the current release. Open MPI
 * falls back silently when a network breaks, and a night on the fallback would replace good rules with rules for a
 * broken cluster. The check comes after the night's first launch, before any rule is timed. The night then fails and
 * leaves the release as it is, until the network is mended or an administrator gives {@code --accept-transport}.
 */
final class TransportChange {
    /** The keys of the installation's facts that describe the transport. */
    private static final List<String> FACTS =
            List.of("pml", "btl within a host", "btl between hosts", Transport.DEVICES);

    private TransportChange() {}

    /**
     * Throws if the transport has changed, unless the administrator has accepted this very change.
     *
     * @param accepted the value of {@code --accept-transport}. The failure's message says which value accepts the
     *     change
     */
    static void check(Site site, Map<String, String> tonight, HardwareKind kind, String accepted) throws IOException {
        Optional<Release> release = site.lastReadableRelease();
        if (release.isEmpty()) {
            return;
        }
        Map<String, String> transport = new TreeMap<>(tonight);
        transport.keySet().retainAll(FACTS);
        // Open MPI 5 renamed the btl vader to sm.
        release.get().installation().forEach((fact, was) -> {
            transport.remove(fact, was.replace("vader", "sm"));
            transport.remove(fact, was.replaceAll("\\bsm\\b", "vader"));
        });
        List<String> adapters = release.get().kind().hardware().differences(kind.hardware());
        List<String> changes = Stream.concat(adapters.stream(), release.get().changesTo(transport).stream())
                .toList();
        String name = name(site, tonight)
                + (adapters.isEmpty() ? "" : "," + kind.hardware().network().replace(' ', '-'));
        if (!changes.isEmpty() && !accepted.equals(name)) {
            throw Failure.machine("the transport has changed, so the night changed nothing: "
                    + String.join("; ", changes)
                    + ". If that is a fault, 'colltune doctor' helps to find it. If it is meant, run one night with"
                    + " --accept-transport " + name
                    + (adapters.isEmpty()
                            ? ", which withdraws all rules and tunes anew"
                            : ", which makes a further site for this network"));
        }
    }

    /**
     * Returns the name of this change for {@code --accept-transport}, such as {@code 7:ob1,sm,tcp}. The number is the
     * last event that switched the release. Accepting the change switches the release again, so a name works only once.
     */
    private static String name(Site site, Map<String, String> tonight) throws IOException {
        int lastSwitch = site.history().stream()
                .filter(Event::changedRelease)
                .mapToInt(Event::number)
                .max()
                .orElse(0);
        return FACTS.stream()
                .map(fact -> tonight.getOrDefault(fact, ""))
                .filter(value -> !value.isEmpty())
                .collect(Collectors.joining(",", lastSwitch + ":", ""));
    }
}
