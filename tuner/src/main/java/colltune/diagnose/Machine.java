package colltune.diagnose;

import colltune.scheduler.Allocation;
import java.io.IOException;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import java.util.LinkedHashMap;
import java.util.Map;
import colltune.launch.MpiCluster;
import colltune.rules.Shell;
import colltune.measure.Texts;
import java.util.TreeMap;
import static java.util.stream.Collectors.joining;
/** An installation, the hosts that it may use, and the means to launch on them. */
public record Machine(LaunchOptions options, Installation installation, Allocation allocation, MpiCluster cluster) {

    /** @param start the {@link System#nanoTime} at which the command began */
    public static Machine open(LaunchOptions options, long start) throws IOException {
        Installation installation = Installation.find(options);
        Allocation allocation = Allocation.find(options);
        return new Machine(options, installation, allocation, new MpiCluster(installation, options, allocation.local(), start));
    }

    /** How ranks are started, apart from the names of their hosts, which may differ in the next allocation. */
    public Map<String, String> describe() {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("binding", cluster.binding().toString());
        settings.put("launcher", options.launcher().toString());
        settings.put("hosts", Texts.count(allocation.hosts(), "host") + ", " + Texts.count(allocation.total(), "slot") + (options.oversubscribe() ? ", oversubscribed" : ""));
        settings.put("map-by", options.mapBy());
        settings.put("bind-to", options.bindTo());
        settings.put("launcher-args", Shell.join(options.extra()));
        // Values of exported variables can be secrets, and every user may read a run folder.
        settings.put("exported", Texts.list(options.exports().stream().map(export -> export.split("=", 2)[0]).toList()));
        Map<String, String> mca = new TreeMap<>(options.mca().values());
        installation.variables().forEach((name, variable) -> {
            if (variable.isSet() && Checkup.isRelevant(name) && !name.startsWith("coll_tuned_") && !name.contains("_rules")) {
                mca.putIfAbsent(name, variable.value());
            }
        });
        settings.put("mca", mca.entrySet().stream().map(String::valueOf).collect(joining(" ")));
        return settings;
    }
}
