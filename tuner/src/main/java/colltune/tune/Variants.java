package colltune.tune;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Mca;
import colltune.execute.Placement;
import colltune.execute.Transport;
import colltune.launch.Installation;
import colltune.model.Layout;
import colltune.platform.Machine;
import colltune.platform.Preflight;
import colltune.rules.McaSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lists the MCA settings that a run with {@code --explore} tries before its search, in order: transports first, then
 * their limits, then coll components. It lists only what this installation has and what can matter in the measured
 * layout. {@link Exploration} races each variant against the user's present settings.
 */
final class Variants {
    private static final Set<String> NETWORK_BTLS = Set.of("tcp", "openib", "ofi", "uct", "usnic", "portals4", "ugni");

    /**
     * A group of MCA parameters to race.
     *
     * @param veto why the variant is only reported and never exported, even if it wins; empty if nothing speaks against
     *     it
     * @param fits whether the variant can make a difference, given the parameters that have won so far
     */
    record Variant(String name, McaSet set, String veto, Predicate<McaSet> fits) {}

    private final Installation installation;

    /** The installation as the administrator's parameter files set it up, without the user's environment variables. */
    private final Installation site;

    private final Transport transport;
    private final Placement placement;
    private final List<Variant> variants = new ArrayList<>();

    Variants(Machine machine, Preflight preflight) {
        installation = machine.installation();
        // Without the environment's parameters, what is left comes from the site's files.
        Map<String, String> plain = new HashMap<>(machine.options().environment());
        plain.keySet().removeIf(name -> name.startsWith(Mca.ENVIRONMENT_PREFIX) && !name.endsWith("param_files"));
        site = Installation.find(machine.options().prefix(), plain);
        transport = preflight.transport();
        placement = preflight.testbed().survey();
    }

    List<Variant> all() {
        String sm = installation.sharedMemory();
        boolean shared = placement.mostOnOneHost() > 1;
        Predicate<McaSet> ob1 = best -> (best.get("pml").isEmpty() ? transport.pml() : best.get("pml")).equals("ob1");
        Predicate<McaSet> sharedMemory =
                ob1.and(best -> shared && (!best.get("btl").isEmpty() || Mca.selects(installation.value("btl"), sm)));
        if (!transport.pml().equals("ob1") && installation.has("pml", "ob1")) {
            add("pml ob1", set("pml", "ob1"), excluded("pml", "ob1"), _ -> true);
        }
        if (shared && installation.has("btl", sm) && !installation.enables("btl", sm)) {
            McaSet set = set("btl", withSharedMemory(installation.value("btl"), site.value("btl"), sm));
            add("shared memory within a host", set, excluded("btl", sm), ob1);
        }
        if (!transport.pml().equals("ucx") && installation.has("pml", "ucx")) {
            McaSet set = set("pml", "ucx").with("opal_common_ucx_tls", "any").with("opal_common_ucx_devices", "any");
            add("pml ucx", set, excluded("pml", "ucx"), _ -> true);
        }
        eagerLimit(sm, sharedMemory);
        eagerLimit("tcp", ob1.and(_ -> transport.between().equals("tcp")));
        String mechanism = "btl_vader_single_copy_mechanism";
        boolean smsc = installation.version().atLeast(5, 0);
        if (smsc
                ? !transport.singleCopy().isEmpty() || installation.enables("smsc", "cma")
                : !installation.value(mechanism).equals("none")) {
            add(
                    "no single-copy mechanism",
                    smsc ? set("smsc", "^cma,knem,xpmem") : set(mechanism, "none"),
                    "",
                    sharedMemory);
        }
        if (Layout.filling(placement.ranks().size(), placement.mostOnOneHost()).suitsHan()
                && installation.enables("coll", "han")) {
            boolean han = installation.platform().hanOutranksTuned();
            add(
                    han ? "coll without han" : "coll han",
                    set("coll_han_priority", han ? "0" : "100"),
                    "it would change every collective, also where nothing was measured",
                    _ -> true);
        }
        for (String component : List.of("sm", "basic")) {
            if (installation.enables("coll", component)
                    && (component.equals("basic") || placement.hosts().size() == 1)) {
                add(
                        "coll " + component,
                        set("coll_" + component + "_priority", Mca.RAISED_PRIORITY),
                        "it would take every collective from tuned, also where nothing was measured",
                        _ -> true);
            }
        }
        return variants;
    }

    /**
     * Adds variants with a larger eager limit for a btl: four times the present limit, and the btl's largest fragment.
     * An eager message must fit into one fragment, so no limit goes beyond that.
     */
    private void eagerLimit(String btl, Predicate<McaSet> fits) {
        String name = "btl_" + btl + "_eager_limit";
        // A btl that the user's selection leaves out lists no variables.
        Installation listing = installation.value(name).isEmpty() ? site : installation;
        int limit = listing.number(name, 0);
        int most = listing.number("btl_" + btl + "_max_send_size", 0);
        IntStream.of(limit * 4, most)
                .filter(value -> limit > 0 && value > limit && value <= most)
                .distinct()
                .forEach(value -> add(btl + " eager limit " + value, set(name, Integer.toString(value)), "", fits));
    }

    /** Returns the veto for a component that the administrator's files exclude, or an empty string. */
    private String excluded(String framework, String component) {
        return Mca.selects(site.value(framework), component) ? "" : "the site excludes it in " + site.source(framework);
    }

    /**
     * Returns the user's btl selection with shared memory added. The result keeps out the btls that the site excludes,
     * and keeps a btl that reaches other hosts.
     */
    static String withSharedMemory(String selection, String siteSelection, String sm) {
        List<String> names = new ArrayList<>(Mca.listed(selection));
        if (!selection.strip().startsWith("^")) {
            names.add(sm);
            names.removeIf(name -> !Mca.selects(siteSelection, name));
            if (names.stream().anyMatch(NETWORK_BTLS::contains) || !Mca.selects(siteSelection, sm)) {
                return Stream.concat(names.stream(), Stream.of("self", sm))
                        .distinct()
                        .collect(joining(","));
            }
            return siteSelection.isBlank() ? String.join(",", names) + ",tcp" : siteSelection;
        }
        if (!siteSelection.isBlank() && !siteSelection.strip().startsWith("^")) {
            return withSharedMemory(
                    Mca.listed(siteSelection).stream()
                            .filter(name -> !names.contains(name))
                            .collect(joining(",")),
                    siteSelection,
                    sm);
        }
        names.addAll(Mca.listed(siteSelection));
        names.removeAll(Mca.listed(sm));
        // An empty value would not survive a parameter file, so exclude a btl that no longer exists.
        return "^" + (names.isEmpty() ? "scif" : names.stream().distinct().collect(joining(",")));
    }

    private static McaSet set(String parameter, String value) {
        return McaSet.EMPTY.with(parameter, value);
    }

    private void add(String name, McaSet set, String veto, Predicate<McaSet> fits) {
        variants.add(new Variant(name, set, veto, fits));
    }
}
