package colltune.application;

import colltune.algorithms.Assumption;
import colltune.application.RankFile.Trait;
import colltune.store.JobProfile;
import colltune.store.Json;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Adds up what the ranks of a user's job have recorded, one {@link RankFile} at a time, into the profile that
 * {@code colltune profile} writes. The user's command may have run several MPI jobs. Their calls are merged, and the
 * profile gives the rank count and layout of the largest job. A tally also says which ranks left no file, in which case
 * no profile is written.
 */
final class Tally {
    private record Job(String name, int ranks) {}

    /** All communicators of a job that have the same members. */
    private record Group(Job job, long members) {}

    /**
     * Identifies the calls that one {@link GroupCalls} sums. A bin is a narrow range of sizes, named by its smallest
     * size. Rules cannot change an all-to-all in place, so such calls are kept apart from the other all-to-alls, as in
     * the recorder's table.c.
     */
    private record Key(Group group, String function, long bin, boolean allToAllInPlace) {}

    /** What the groups of one entry of the profile have in common. */
    private record Kind(
            String function, boolean inter, int ranks, int hosts, int ppn, long bin, boolean allToAllInPlace) {}

    /** Some ranks of a job, and how many of them each host has. */
    private static final class Layout {
        private final BitSet ranks = new BitSet();
        private final Map<String, Integer> byHost = new HashMap<>();

        void add(RankFile file) {
            if (!ranks.get(file.rank())) {
                ranks.set(file.rank());
                byHost.merge(file.host(), 1, Integer::sum);
            }
        }

        int ppn() {
            return Collections.max(byHost.values());
        }
    }

    private final Map<Job, Layout> jobs = new HashMap<>();
    private final Map<Group, Layout> groups = new HashMap<>();
    private final Map<Key, GroupCalls> calls = new HashMap<>();

    /** The time of the calls that found no room in a rank's table, as a mean over a job's ranks. */
    private double unrecordedSeconds;

    void add(RankFile file) {
        Job job = new Job(file.job(), file.ranks());
        jobs.computeIfAbsent(job, _ -> new Layout()).add(file);
        unrecordedSeconds += (double) file.missedNanoseconds() / 1e9 / file.ranks();
        for (RankFile.Row row : file.rows()) {
            Group group = new Group(job, row.group());
            groups.computeIfAbsent(group, _ -> new Layout()).add(file);
            boolean allToAllInPlace = row.traits().contains(Trait.IN_PLACE) && GroupCalls.isAllToAll(row.function());
            calls.computeIfAbsent(
                            new Key(group, row.function(), row.bin(), allToAllInPlace),
                            _ -> new GroupCalls(row, file.ranks()))
                    .add(row);
        }
    }

    boolean isEmpty() {
        return jobs.isEmpty();
    }

    /**
     * Describes the ranks that left no file, such as "2 of 8 ranks (the first is rank 6)". Empty if all left a file.
     */
    Optional<String> missing() {
        return jobs.entrySet().stream()
                .filter(job -> job.getValue().ranks.cardinality() < job.getKey().ranks())
                .findFirst()
                .map(job -> (job.getKey().ranks() - job.getValue().ranks.cardinality()) + " of "
                        + job.getKey().ranks() + " ranks (the first is rank "
                        + job.getValue().ranks.nextClearBit(0) + ")");
    }

    /** The profile, with the entry that took most time first. {@code seconds} is the command's wall time. */
    JobProfile profile(double seconds) {
        Map<Kind, List<GroupCalls>> kinds = new HashMap<>();
        calls.forEach((key, groupCalls) -> {
            Layout layout = Objects.requireNonNull(groups.get(key.group()));
            kinds.computeIfAbsent(
                            new Kind(
                                    key.function(),
                                    groupCalls.isBetweenGroups(),
                                    groupCalls.ranks(),
                                    layout.byHost.size(),
                                    layout.ppn(),
                                    key.bin(),
                                    key.allToAllInPlace()),
                            _ -> new ArrayList<>())
                    .add(groupCalls);
        });
        List<JobProfile.Calls> entries = kinds.entrySet().stream()
                .map(kind -> GroupCalls.merge(
                        kind.getValue(), kind.getKey().hosts(), kind.getKey().ppn()))
                .sorted(Comparator.comparingDouble(JobProfile.Calls::seconds).reversed())
                .toList();
        Layout largest = Collections.max(jobs.values(), Comparator.comparingInt(job -> job.ranks.cardinality()));
        return new JobProfile(
                Json.FORMAT,
                Math.rint(seconds * 1000) / 1000,
                largest.ranks.cardinality(),
                largest.byHost.size(),
                largest.ppn(),
                conditionsMet(entries).stream().map(String::valueOf).toList(),
                unrecordedSeconds,
                entries);
    }

    /**
     * The conditions, such as commutative operations, that all recorded calls meet. They tell the user which opt-in
     * sets suit the job. A call that is not tuned counts too: rules steer the steps of a call on an intercommunicator,
     * and an all-to-all in place still looks rules up. If any call went unrecorded, no condition is met.
     */
    private List<Assumption> conditionsMet(List<JobProfile.Calls> entries) {
        boolean commutative = calls.values().stream()
                .filter(groupCalls -> Trait.OPERATIONS.stream().anyMatch(groupCalls::has))
                .noneMatch(groupCalls -> groupCalls.has(Trait.USER_NON_COMMUTATIVE) || groupCalls.has(Trait.SHIFTED));
        boolean uniform = entries.stream().allMatch(JobProfile.Calls::uniform);
        return Assumption.promises().stream()
                .filter(each -> unrecordedSeconds == 0 && (each == Assumption.COMMUTATIVE ? commutative : uniform))
                .toList();
    }
}
