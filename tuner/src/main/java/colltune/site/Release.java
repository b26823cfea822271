package colltune.site;

import colltune.rules.Audience;
import colltune.rules.Hardware;
import colltune.store.RunInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A published set: release.json, in a folder that never changes.
 *
 * @param transport the parameters that an exploration added
 * @param partition with {@code processor}, {@code network} and {@code span}, the {@link HardwareKind} of hardware that the site serves
 * @param scheduled whether a night has run inside a batch job
 * @param audiences the jobs that each set is for, by subfolder
 * @param copyOf the release whose rules came back in this one, with new scripts; otherwise empty */
public record Release(
        int format,
        String id,
        String created,
        String openMpi,
        Map<String, String> installation,
        int rules,
        Map<String, String> transport,
        String partition,
        String processor,
        String network,
        String span,
        boolean scheduled,
        Map<String, Audience> audiences,
        String copyOf) {
    static final String FILE = "release.json";

    /** Format 1 shows its span only in the transports that it saw. */
    HardwareKind kind() {
        boolean known = span.isEmpty()
                && rules > 0
                && installation.getOrDefault("pml", "").equals("ob1");
        return new HardwareKind(
                new Hardware(partition, processor, network),
                known
                        ? HardwareKind.span(
                                installation
                                                .getOrDefault("btl between hosts", "")
                                                .isEmpty()
                                        ? 1
                                        : 2)
                        : span);
    }

    /** What differs from another installation. A transport that only one of the two has seen is no change. */
    List<String> changesTo(Map<String, String> other) {
        return RunInfo.installationChanges(new TreeMap<>(installation), other);
    }

    /** The installation of a release that keeps rules of this one: it stays tied to a transport that tonight did not see. */
    Map<String, String> continuedOn(Map<String, String> tonight) {
        Map<String, String> merged = new LinkedHashMap<>(tonight);
        if (changesTo(tonight).isEmpty()) {
            installation.forEach((key, value) -> merged.merge(key, value, (now, was) -> now.isEmpty() ? was : now));
        }
        return merged;
    }
}
