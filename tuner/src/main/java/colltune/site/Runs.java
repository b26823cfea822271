package colltune.site;

import colltune.algorithms.Assumption;
import colltune.decide.SetPlan;
import colltune.rules.Audience;
import colltune.store.Event;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.store.RunInfo;
import colltune.tune.Sets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A site's {@code runs/} folder, which has a run folder for each night that tuned something. A night gets the name of
 * its run from this class, and deletes old runs at its end. Jobs never read these folders, because promoted rules are
 * copied into a release. The runs are kept for their reports and times, and to look up what a release does not record.
 */
record Runs(Path path) {

    Path folder(String run) {
        return path.resolve(run);
    }

    /** Returns a name for tonight's run folder, such as {@code 00012-2026-05-17}. */
    String next() throws IOException {
        return Numbering.format(Numbering.next(path)) + "-" + RunInfo.now().substring(0, "yyyy-mm-dd".length());
    }

    boolean hasReport(String run) {
        return Files.exists(folder(run).resolve(RunFolder.REPORT));
    }

    /**
     * Returns the {@code --assume} of the newest night that began to measure. Approving a candidate and rolling back
     * use it to check that a release's rules are still safe.
     */
    Set<Assumption> assumed() throws IOException {
        for (Path run : all().reversed()) {
            if (Files.exists(run.resolve(RunFolder.INFO))) {
                String listed = Json.readIfWhole(run.resolve(RunFolder.INFO), RunInfo.class)
                        .map(info -> info.settings().getOrDefault("assume", ""))
                        .orElse("");
                return Assumption.promises().stream()
                        .filter(assumption -> listed.contains(assumption.toString()))
                        .collect(Collectors.toSet());
            }
        }
        return Set.of();
    }

    /**
     * Works out each set's {@link Audience}: the rank and host counts of the jobs that may get the set. An audience
     * covers the jobs of all promoted runs together. This is needed to read a release in the old file format 1, which
     * does not record audiences.
     *
     * <p>If the runs give no audience at all, the top-level and commutative sets are for every job.
     *
     * @param folders the subfolders of the release's sets
     */
    Map<String, Audience> audiences(List<Event> history, Collection<String> folders) throws IOException {
        Map<String, Audience> audiences = new TreeMap<>();
        for (Event event : history) {
            Path file = folder(event.run()).resolve(RunFolder.INFO);
            if (event.kind() == Event.Kind.PROMOTED && Files.exists(file)) {
                RunInfo info = Json.read(file, RunInfo.class);
                Sets.audiences(
                                folders,
                                info.shapes(),
                                shape -> shape.ppn() > 0
                                        ? Math.min(shape.ppn(), shape.ranks())
                                        : Math.ceilDiv(
                                                shape.ranks(), info.hosts().size()))
                        .forEach((folder, audience) -> audiences.merge(folder, audience, Audience::union));
            }
        }
        return audiences.isEmpty()
                ? Map.of(SetPlan.TOP, Audience.EVERYBODY, SetPlan.COMMUTATIVE, Audience.EVERYBODY)
                : audiences;
    }

    /**
     * Deletes old runs. It keeps the newest {@code keep} runs, and every run whose rules were promoted or were offered
     * for approval.
     */
    void prune(int keep, List<Event> history) throws IOException {
        Set<String> published = history.stream()
                .filter(event -> event.kind() == Event.Kind.PROMOTED || event.kind() == Event.Kind.CANDIDATE)
                .map(Event::run)
                .collect(Collectors.toSet());
        List<Path> runs = all();
        for (Path run : runs.subList(0, Math.max(0, runs.size() - keep))) {
            if (!published.contains(Numbering.name(run))) {
                RunFolder.delete(run);
            }
        }
    }

    /** Returns the run folders that a night made, oldest first. */
    private List<Path> all() throws IOException {
        return Numbering.entries(path).stream()
                .filter(entry -> Numbering.name(entry).contains("-") && RunFolder.isRun(entry))
                .toList();
    }
}
