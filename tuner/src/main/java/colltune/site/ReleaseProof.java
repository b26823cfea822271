package colltune.site;

import colltune.algorithms.Mca;
import colltune.decide.SetPlan;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.launch.Programs;
import colltune.model.Failure;
import colltune.model.Layout;
import colltune.model.Shape;
import colltune.platform.Machine;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import colltune.rules.Preload;
import colltune.tune.Settings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Shows that a job which sources {@code env.sh} or {@code guarded/env.sh} of a release gets a set, and that Open MPI obeys it.
 *
 * @param link the name by which jobs reach the release: current or candidate
 */
record ReleaseProof(Site site, String link, Machine machine, Testbed testbed, Settings settings, String partition) {
    /** Throws if a job would not get its set. The sets take turns in being launched. */
    void prove(String release, ReleaseSets sets, int turn) {
        List<Shape> jobs =
                settings.shapes().stream().filter(testbed.executor()::fits).toList();
        Map<Integer, Shape> largest = new TreeMap<>();
        jobs.forEach(shape -> largest.put(
                testbed.layout(shape).hosts() == 1 ? 0 : testbed.layout(shape).perHost(), shape));
        Map<String, Runnable> proofs = new TreeMap<>();
        for (String family : List.of(SetPlan.TOP, SetPlan.GUARDED)) {
            for (Shape shape : largest.values()) {
                sets.folderFor(family, testbed.layout(shape))
                        .filter(folder -> !sets.get(folder).table().isEmpty())
                        .filter(folder -> !Guard.isGuarded(folder) || sets.needsTheGuard(folder))
                        .ifPresent(folder -> loading(release, sets, folder, shape)
                                .ifPresent(loading ->
                                        proofs.put(folder, () -> prove(sets.get(folder), loading, shape, jobs))));
            }
        }
        if (!proofs.isEmpty()) {
            List.copyOf(proofs.values()).get(turn % proofs.size()).run();
        }
    }

    /** In a job of the shape that got these parameters, and in the smaller ones of its layout. */
    private void prove(Deployment set, McaSet loading, Shape job, List<Shape> all) {
        List<Shape> held = all.stream()
                .filter(each -> each.ppn() == job.ppn() && each.ranks() <= job.ranks())
                .toList();
        var _ = new Proof(testbed.with(loading), settings.grid(), Optional.of(job))
                .prove(List.of(new Proof.Subject(set, held, List.of())));
    }

    /** The parameters that a job gets for the set of a folder, unless it rightly gets another set. Throws if it gets a wrong one. */
    private Optional<McaSet> loading(String release, ReleaseSets sets, String folder, Shape shape) {
        Path script = site.path().resolve(link).resolve(SetPlan.family(folder)).resolve(Deployment.SCRIPT);
        McaSet loading = loaded(script, testbed.layout(shape));
        String file = loading.get(Mca.RULES_FILE);
        // A site below this one may serve the job instead, and proves that itself.
        if (Path.of(file).startsWith(site.path().resolve(HardwareKind.FOLDER))) {
            return Optional.empty();
        }
        Path expected = site.releases()
                .folder(release)
                .resolve(Guard.fallback(folder, sets.all().keySet()))
                .resolve(Deployment.RULES);
        if (!file.equals(expected.toString())) {
            throw Failure.check("release " + release + " is not in effect: a job of " + shape + " that sources "
                    + script + " gets " + (file.isEmpty() ? "no rules" : file) + " instead of " + expected);
        }
        // A script that cannot preload the guard says so to its user.
        return Optional.of(loading).filter(_ -> !Guard.isGuarded(folder) || Guard.isNamedIn(loading));
    }

    /** The parameters that a script gives a job of this layout in a fresh shell. */
    private McaSet loaded(Path script, Layout job) {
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
        for (String line : Programs.run(List.of("/bin/sh", "-c", ". \"$0\" && env", script.toString()), environment)
                .text()
                .lines()
                .toList()) {
            if (line.startsWith(Mca.ENVIRONMENT_PREFIX) && !line.contains(Preload.AGENT_OF_4)) {
                set = set.with(
                        line.substring(Mca.ENVIRONMENT_PREFIX.length(), line.indexOf('=')),
                        line.substring(line.indexOf('=') + 1));
            }
        }
        return set;
    }
}
