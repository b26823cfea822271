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
 * The last step of a night, for the current release and for any candidate. It shows that a job which sources the
 * release's {@code env.sh} or {@code guarded/env.sh} gets the right set, and that Open MPI obeys the set. A failed
 * proof fails the night. The current release stays current all the same, but a candidate that Open MPI did not obey is
 * dropped.
 *
 * @param link the name by which jobs reach the release: current or candidate
 * @param partition the scheduler partition that the site serves, which the test jobs claim to be in; empty for none
 */
record ReleaseProof(Site site, String link, Machine machine, Testbed testbed, Settings settings, String partition) {
    /**
     * Checks that the scripts give each layout its set, and throws if they do not. Only one of the sets is then proven
     * in a launch. {@code turn} picks that set, so the sets take turns from night to night.
     */
    void prove(String release, ReleaseSets sets, int turn) {
        List<Shape> jobs =
                settings.shapes().stream().filter(testbed.executor()::fits).toList();
        // The largest job of each layout, by ranks per host. All jobs on one host share the key 0.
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

    /**
     * Proves a set in a job that is launched with the parameters {@code loading}, and in the smaller jobs of its
     * layout.
     */
    private void prove(Deployment set, McaSet loading, Shape job, List<Shape> all) {
        List<Shape> held = all.stream()
                .filter(each -> each.ppn() == job.ppn() && each.ranks() <= job.ranks())
                .toList();
        var _ = new Proof(testbed.with(loading), settings.grid(), Optional.of(job))
                .prove(List.of(new Proof.Subject(set, held, List.of())));
    }

    /**
     * Returns the MCA parameters that the release's script gives a job which should get the set of {@code folder}.
     * Throws if the job gets the wrong rules file. Empty if there is nothing to prove, because the guard cannot be
     * preloaded, or because the script leads the job to the site for other hardware.
     */
    private Optional<McaSet> loading(String release, ReleaseSets sets, String folder, Shape shape) {
        Path script = site.path().resolve(link).resolve(SetPlan.family(folder)).resolve(Deployment.SCRIPT);
        McaSet loading = loaded(script, testbed.layout(shape));
        String file = loading.get(Mca.RULES_FILE);
        // A further site under partitions/ may serve the job instead. The nights of that site prove its sets.
        if (Path.of(file).startsWith(site.path().resolve(HardwareKind.FOLDER))) {
            return Optional.empty();
        }
        // A job of a guarded set starts with the rules of an unguarded set, and the guard loads its rules later.
        Path expected = site.releases()
                .folder(release)
                .resolve(Guard.fallback(folder, sets.all().keySet()))
                .resolve(Deployment.RULES);
        if (!file.equals(expected.toString())) {
            throw Failure.check("release " + release + " is not in effect: a job of " + shape + " that sources "
                    + script + " gets " + (file.isEmpty() ? "no rules" : file) + " instead of " + expected);
        }
        // A script that cannot preload the guard tells its user so, and there is no guarded set to prove.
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
