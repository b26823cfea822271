package colltune.site;

import colltune.rules.Audience;
import colltune.rules.Hardware;
import colltune.store.RunInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The description of a release: its release.json. A release holds a site's sets at one time, in a folder that never
 * changes. A night compares the current release's description with its own installation, transport and hardware. That
 * decides whether the night uses this site, and whether the release's rules still apply. The rules themselves are in
 * each set's rules.json.
 *
 * @param installation the facts of the Open MPI installation that the rules are for, such as its version, prefix, pml
 *     and btls
 * @param rules the number of rules in the top-level set
 * @param transport the MCA parameters that all sets add besides their rules: the winners of {@code --explore}, and any
 *     that switch off a rival component
 * @param partition together with {@code processor}, {@code network} and {@code span}, the {@link HardwareKind} that the
 *     site serves
 * @param scheduled whether a night has run inside a batch job
 * @param audiences the jobs that each set is for, by subfolder
 * @param copyOf the earlier release whose rules this release restores with new scripts; empty if it is no such copy
 */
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

    /**
     * Returns the kind of hardware that the release is for. A release of format 1 does not record whether it had one
     * host or several. Under pml ob1 that is inferred from whether it saw a btl between hosts.
     */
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

    /**
     * Lists how another installation differs from this release's. A fact that only one of the two has recorded, such as
     * the btl between hosts, is no change.
     */
    List<String> changesTo(Map<String, String> other) {
        return RunInfo.installationChanges(new TreeMap<>(installation), other);
    }

    /**
     * Returns the installation facts for a new release that keeps rules of this release. They are tonight's facts. If
     * this release agrees with them, it fills in the facts that tonight did not see. For example, a night that used no
     * btl between hosts leaves the rules tied to the btl that they were measured with.
     */
    Map<String, String> continuedOn(Map<String, String> tonight) {
        Map<String, String> merged = new LinkedHashMap<>(tonight);
        if (changesTo(tonight).isEmpty()) {
            installation.forEach((key, value) -> merged.merge(key, value, (now, was) -> now.isEmpty() ? was : now));
        }
        return merged;
    }
}
