package colltune.store;

import colltune.Mapping;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.launch.SystemText;
import colltune.model.Shape;
import colltune.rules.Audience;
import colltune.rules.Chooser;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.Hardware;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.rules.SetIndex;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads the sets in the folder of a run or a release, or in one of its subfolders such as {@code guarded}.
 * {@code export} gets the sets' MCA parameters and the script that chooses among them, {@code which} gets a set's
 * rules, and {@code fit} learns where its input runs were measured and which jobs their sets are for. The paths that
 * this class returns lead to where the folder is today, even if the folder has been moved.
 */
public final class StoredSets {
    /** The origin of rules for which the installation and the hardware are not known. */
    static final Offers.Origin ANYWHERE = new Offers.Origin("", "", Hardware.UNKNOWN, false);

    private static final String RELEASE = "release.json";

    private final Path folder;

    /**
     * The run.json or release.json that describes the sets. It lies in the folder itself, one level up for a set such
     * as {@code guarded}, or two levels up for {@code guarded/ppn-8}.
     */
    private final Optional<Path> description;

    /** The keys that run.json and release.json have in common. */
    private record Stamp(int format, String openMpi, Map<String, String> installation) {}

    public StoredSets(Path given) throws IOException {
        // Use the real path, because a link such as a site's current can change while a job starts.
        folder = given.toRealPath();
        SystemText.require("the path that " + given + " leads to", folder.toString());
        description = Stream.of(
                        "",
                        "../",
                        SetIndex.layout(String.valueOf(folder.getFileName())).isPresent() ? "../../" : "")
                .flatMap(above -> Stream.of(above + RunFolder.INFO, above + RELEASE))
                .map(name -> folder.resolve(name).normalize())
                .filter(Files::exists)
                .findFirst();
    }

    /** Returns the Open MPI version that the sets were made for; empty if there is no run.json or release.json. */
    Optional<Version> version() throws IOException {
        return description.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        Version.parse(Json.read(description.get(), Stamp.class).openMpi()));
    }

    /** Whether the sets belong to a site's release, and not to a run. */
    public boolean isReleased() {
        return description.filter(file -> file.endsWith(RELEASE)).isPresent();
    }

    /** Returns the rules of the set in the folder itself, not of the sets in its subfolders. */
    public List<Summary.Rule> rules() throws IOException {
        Version version = version().isPresent() ? version().get() : Version.parse(origin().release());
        Path file = folder.resolve(StoredRules.FILE);
        RuleTable table =
                Files.exists(file) ? Json.read(file, StoredRules.class).table() : OpenMpiFiles.table(folder, version);
        return new RuleList(table, version).all();
    }

    /**
     * Returns the MCA parameters that load the set of a subfolder. The empty name means the set in the folder itself.
     */
    McaSet parameters(String name) throws IOException {
        Path set = folder.resolve(name);
        Optional<Guard> guard = Guard.in(set);
        if (guard.isPresent()) {
            return guard.get().loading(unguarded(guard.get().fallback()));
        }
        return unguarded(set);
    }

    /**
     * Returns the parameters in a set's parameter file, with the paths of the rules files set to where they are today.
     */
    private static McaSet unguarded(Path set) throws IOException {
        McaSet own = McaFile.read(set.resolve(Deployment.PARAMETERS))
                .filter(each -> !each.equals(McaSet.WATCHED_FILES))
                .with(McaSet.loading(set.resolve(Deployment.RULES).toRealPath()));
        return own.get(Mca.HAN_RULES_FILE).isEmpty()
                ? own
                : own.with(
                        Mca.HAN_RULES_FILE,
                        set.resolve(Deployment.HAN_RULES).toRealPath().toString());
    }

    /**
     * Returns a set's {@link #parameters} for a job's environment. They also name the set's parameter file, so that
     * Open MPI warns on a host that cannot see the folder.
     */
    McaSet environment(String name) throws IOException {
        Optional<Guard> guard = Guard.in(folder.resolve(name));
        Path set = guard.map(Guard::fallback).orElse(folder.resolve(name));
        McaSet own = unguarded(set).watching(set.resolve(Deployment.PARAMETERS));
        return guard.map(each -> each.loading(own)).orElse(own);
    }

    /**
     * Returns the chooser that picks one of the sets for a job. {@code source} is the Open MPI version that the sets
     * are for.
     */
    Chooser chooser(Version source) throws IOException {
        Optional<SetIndex> stored = index();
        SetIndex index = stored.isPresent() ? stored.get() : indexOfFormat1(source);
        Map<String, McaSet> parameters = new HashMap<>();
        for (SetIndex.Entry set : index.sets()) {
            parameters.put(set.name(), environment(set.name()));
        }
        return index.chooser(folder, name -> parameters.getOrDefault(name, McaSet.EMPTY));
    }

    /** Reads the index of the sets. A folder of format 1 and an unfinished run have no index. */
    private Optional<SetIndex> index() throws IOException {
        Path file = folder.resolve(SetIndex.FILE);
        return Files.exists(file) ? Optional.of(Json.read(file, SetIndex.class)) : Optional.empty();
    }

    /** The jobs that the index offers each set to, by subfolder. Empty if there is no index. */
    public Map<String, Audience> audiences() throws IOException {
        Map<String, Audience> audiences = new HashMap<>();
        index().ifPresent(index -> index.sets().forEach(set -> audiences.put(set.name(), set.audience())));
        return audiences;
    }

    /** Where the sets were measured, as far as the folder says. */
    public Offers.Origin origin() throws IOException {
        Optional<SetIndex> index = index();
        if (index.isPresent() || description.isEmpty()) {
            return index.map(SetIndex::origin).orElse(ANYWHERE);
        }
        Stamp stamp = Json.read(description.get(), Stamp.class);
        String prefix = stamp.installation().getOrDefault("prefix", "");
        // A run that was fitted for another version has the installation of its input.
        boolean installed =
                !prefix.isEmpty() && stamp.openMpi().equals(stamp.installation().get("version"));
        Hardware hardware = run().map(RunInfo::hardware).orElse(Hardware.UNKNOWN);
        // Only a batch job has a partition.
        return new Offers.Origin(
                stamp.openMpi(),
                installed ? prefix + "/bin/ompi_info" : "",
                hardware,
                !hardware.partition().isEmpty(),
                Mapping.in(stamp.installation()));
    }

    private Optional<RunInfo> run() throws IOException {
        return description.isPresent() && description.get().endsWith(RunFolder.INFO)
                ? Optional.of(Json.read(description.get(), RunInfo.class))
                : Optional.empty();
    }

    /**
     * Builds the index that a folder of format 1 lacks. For a run, the measured shapes say which jobs each set is for.
     * A release does not record that, so its sets are for all jobs of their layout.
     */
    private SetIndex indexOfFormat1(Version source) throws IOException {
        Optional<RunInfo> run = run();
        Function<Optional<Integer>, Audience> audience =
                layout -> run.isPresent() ? audience(run.get(), layout) : unmeasured(layout);
        List<SetIndex.Entry> sets = new ArrayList<>();
        for (Path set : Disk.list(folder)) {
            String name = String.valueOf(set.getFileName());
            if (SetIndex.layout(name).isPresent() && Files.exists(set.resolve(Deployment.RULES))) {
                sets.add(
                        new SetIndex.Entry(name, audience.apply(SetIndex.layout(name)), changesAnything(name, source)));
            }
        }
        sets.add(new SetIndex.Entry(
                "",
                audience.apply(SetIndex.layout(String.valueOf(folder.getFileName()))),
                changesAnything("", source)));
        return new SetIndex(1, origin(), false, "", sets);
    }

    private boolean changesAnything(String name, Version source) throws IOException {
        Path rules = folder.resolve(name).resolve(Deployment.RULES);
        return !parameters(name).equals(McaSet.loading(rules.toRealPath()))
                || !RulesFile.read(rules, source).table().isEmpty();
    }

    /** Returns the jobs of a set whose measurements are not known: all jobs, or all that suit its {@code ppn-N}. */
    private static Audience unmeasured(Optional<Integer> layout) {
        return layout.map(ppn -> new Audience(ppn, Integer.MAX_VALUE, ppn, ppn)).orElse(Audience.EVERYBODY);
    }

    private static Audience audience(RunInfo run, Optional<Integer> layout) {
        return run.shapes().stream()
                .filter(shape -> layout.isEmpty() || layout.get() == shape.ppn())
                .map(shape -> audience(shape, run.hosts().size(), layout))
                .reduce(Audience::union)
                .orElseGet(() -> unmeasured(layout));
    }

    private static Audience audience(Shape shape, int hosts, Optional<Integer> layout) {
        int onOneHost = layout.orElse(Integer.MAX_VALUE);
        if (shape.ppn() > 0 ? shape.hosts() == 1 : hosts == 1) {
            return new Audience(onOneHost, 0, 0, 0);
        }
        // With a ppn of 0 the launcher placed the ranks, and the run did not record where.
        return shape.ppn() > 0
                ? new Audience(0, shape.hosts(), shape.ppn(), shape.ppn())
                : hosts == 0 ? Audience.EVERYBODY : new Audience(onOneHost, hosts, 1, shape.ranks());
    }
}
