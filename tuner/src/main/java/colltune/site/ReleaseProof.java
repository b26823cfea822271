package colltune.site;

import colltune.algorithms.Mca;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.launch.Programs;
import colltune.model.Failure;
import colltune.model.Layout;
import colltune.model.Shape;
import colltune.platform.Machine;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.tune.Settings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Shows that a job which sources a site's {@code current/env.sh} gets a set, and that Open MPI obeys it. */
record ReleaseProof(Site site, Machine machine, Testbed testbed, Settings settings, String partition) {
    /** Throws if a job would not get its set. The layouts take turns in being launched. */
    void prove(String release, ReleaseSets sets, int turn) {
        List<Shape> jobs =
                settings.shapes().stream().filter(testbed.executor()::fits).toList();
        Map<Integer, Shape> largest = new TreeMap<>();
        jobs.forEach(shape -> largest.put(
                testbed.layout(shape).hosts() == 1 ? 0 : testbed.layout(shape).perHost(), shape));
        Map<String, Runnable> proofs = new TreeMap<>();
        for (Shape shape : largest.values()) {
            Optional<String> folder = sets.folderFor(testbed.layout(shape))
                    .filter(own -> !sets.get(own).table().isEmpty());
            if (folder.isEmpty()) {
                continue;
            }
            McaSet loading = loaded(testbed.layout(shape));
            String file = loading.get(Mca.RULES_FILE);
            // A site below this one may serve the job instead, and proves that itself.
            if (Path.of(file).startsWith(site.path().resolve(HardwareKind.FOLDER))) {
                continue;
            }
            Path expected =
                    site.releases().folder(release).resolve(folder.get()).resolve(Deployment.RULES);
            if (!file.equals(expected.toString())) {
                throw Failure.check("release " + release + " is not in effect: a job of " + shape + " that sources "
                        + script() + " gets " + (file.isEmpty() ? "no rules" : file) + " instead of " + expected);
            }
            Proof.Subject subject = new Proof.Subject(
                    sets.get(folder.get()),
                    jobs.stream().filter(each -> each.ppn() == shape.ppn()).toList(),
                    List.of());
            proofs.put(folder.get(), () -> new Proof(testbed.with(loading), settings.grid()).prove(List.of(subject)));
        }
        if (!proofs.isEmpty()) {
            List.copyOf(proofs.values()).get(turn % proofs.size()).run();
        }
    }

    private Path script() {
        return site.path().resolve(Site.CURRENT).resolve(Deployment.SCRIPT);
    }

    /** The parameters that the script gives a job of this layout in a fresh shell. */
    private McaSet loaded(Layout job) {
        Map<String, String> environment = new HashMap<>(Map.of(
                "PATH",
                "/usr/bin:/bin",
                "COLLTUNE_HOSTS",
                Integer.toString(job.hosts()),
                "COLLTUNE_PPN",
                Integer.toString(job.perHost()),
                "COLLTUNE_MPI",
                machine.installation().bin().resolve("..").normalize().toString()));
        Optional.ofNullable(machine.options().environment().get("LD_LIBRARY_PATH"))
                .ifPresent(path -> environment.put("LD_LIBRARY_PATH", path));
        if (!partition.isEmpty()) {
            environment.put("SLURM_JOB_PARTITION", partition);
        }
        McaSet set = McaSet.EMPTY;
        for (String line : Programs.run(List.of("/bin/sh", "-c", ". \"$0\" && env", script().toString()), environment)
                .text()
                .lines()
                .toList()) {
            if (line.startsWith(Mca.ENVIRONMENT_PREFIX)) {
                set = set.with(
                        line.substring(Mca.ENVIRONMENT_PREFIX.length(), line.indexOf('=')),
                        line.substring(line.indexOf('=') + 1));
            }
        }
        return set;
    }
}
