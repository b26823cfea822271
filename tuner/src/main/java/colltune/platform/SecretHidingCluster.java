package colltune.platform;

import colltune.execute.Cluster;
import colltune.launch.Secrets;
import colltune.probe.Plan;
import colltune.probe.Report;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;

/**
 * Wraps a cluster, and removes the user's {@link Secrets}, such as the value of an exported token, from the output of a
 * failed launch. Error messages, notes and a site's history quote that output, and other users may read them. Commands
 * get their cluster in this wrapper from {@link Machine#cluster}. The output of a launch that went well is left as it
 * is.
 */
record SecretHidingCluster(Cluster cluster, Secrets secrets) implements Cluster {
    @Override
    public double now() {
        return cluster.now();
    }

    @Override
    public LiveJob start(Launch launch) {
        LiveJob job = cluster.start(launch);
        return new LiveJob() {
            @Override
            public Outcome ask(Plan plan, double deadline, Consumer<Report> reports) {
                Outcome outcome = job.ask(plan, deadline, reports);
                return outcome.ending() == Ending.FINISHED
                        ? outcome
                        : new Outcome(
                                outcome.ending(),
                                outcome.log().stream().map(secrets::removeFrom).toList());
            }

            @Override
            public void close() {
                job.close();
            }
        };
    }

    @Override
    public int hosts() {
        return cluster.hosts();
    }

    @Override
    public int slots() {
        return cluster.slots();
    }

    @Override
    public List<String> dropLostHosts() {
        return cluster.dropLostHosts();
    }

    @Override
    public boolean leaveOut(Collection<String> hosts) {
        return cluster.leaveOut(hosts);
    }
}
