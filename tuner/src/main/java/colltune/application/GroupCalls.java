package colltune.application;

import colltune.algorithms.Collective;
import colltune.application.RankFile.Trait;
import colltune.store.JobProfile;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Sums what the ranks of one group recorded for one MPI function and one bin of sizes, after {@code colltune profile}
 * has run a user's job. A group stands for all communicators with the same members, and the sizes in a bin differ by
 * about 6% at most. {@link Tally} merges these sums into the entries of the profile. {@link #canBeTuned} also selects
 * the entries when a profile is read back for tuning.
 */
final class GroupCalls {
    private final RankFile.Row first;
    private final int jobRanks;
    private final Set<Trait> traits = EnumSet.noneOf(Trait.class);

    /** Up to 32 calls with each rank's times. All ranks sample the same calls, so their samples match by index. */
    private final List<SampledCall> samples = new ArrayList<>();

    /** The calls summed over the ranks: 10 calls on 4 ranks count as 40. */
    private long rankCalls;

    private double nanoseconds;
    private double bytes;
    private long minBytes = Long.MAX_VALUE;
    private long maxBytes;

    /** Whether all ranks passed the same element counts and element sizes, as far as a checksum shows. */
    private boolean sameCounts = true;

    GroupCalls(RankFile.Row first, int jobRanks) {
        this.first = first;
        this.jobRanks = jobRanks;
    }

    void add(RankFile.Row row) {
        rankCalls += row.count();
        nanoseconds += (double) row.nanoseconds();
        bytes += (double) row.bytes();
        minBytes = Math.min(minBytes, row.minBytes());
        maxBytes = Math.max(maxBytes, row.maxBytes());
        sameCounts &= row.counts() == first.counts();
        traits.addAll(row.traits());
        for (int i = 0; i < row.stays().size(); i++) {
            if (i == samples.size()) {
                samples.add(new SampledCall());
            }
            samples.get(i).add(row.stays().get(i));
        }
    }

    int ranks() {
        return first.ranks();
    }

    /** Whether the calls were made on an intercommunicator. */
    boolean isBetweenGroups() {
        return first.inter();
    }

    boolean has(Trait trait) {
        return traits.contains(trait);
    }

    /** The time in these calls, as a mean over all the job's ranks, including those outside the group. */
    private double seconds() {
        return nanoseconds / 1e9 / jobRanks;
    }

    /**
     * The time spent waiting for late ranks, as a mean over the job's ranks. Waiting comes in rare, long spells that a
     * sample would miss. So the sample estimates the work, and waiting is the rest of the whole time.
     */
    private double waitingSeconds() {
        double work = samples.stream().mapToDouble(SampledCall::work).average().orElse(0) * (double) rankCalls;
        return Math.max(0, nanoseconds - work) / 1e9 / jobRanks;
    }

    /** Merges the calls of groups with the same rank count and layout into one entry of a profile. */
    static JobProfile.Calls merge(List<GroupCalls> alike, int hosts, int ppn) {
        RankFile.Row row = alike.getFirst().first;
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        alike.forEach(each -> traits.addAll(each.traits));
        long maxBytes = alike.stream().mapToLong(each -> each.maxBytes).max().orElseThrow();
        return new JobProfile.Calls(
                row.function().toLowerCase(Locale.ROOT) + (row.inter() ? " between groups" : ""),
                row.ranks(),
                hosts,
                ppn,
                (int) alike.stream()
                        .mapToLong(each -> each.first.group())
                        .distinct()
                        .count(),
                Math.round(alike.stream().mapToDouble(each -> each.bytes).sum()
                        / alike.stream()
                                .mapToDouble(each -> (double) each.rankCalls)
                                .sum()),
                alike.stream().mapToLong(each -> each.minBytes).min().orElseThrow(),
                maxBytes,
                alike.stream()
                        .mapToLong(each -> Math.ceilDiv(each.rankCalls, row.ranks()))
                        .sum(),
                rounded(alike.stream().mapToDouble(GroupCalls::seconds).sum()),
                rounded(alike.stream().mapToDouble(GroupCalls::waitingSeconds).sum()),
                !row.inter() && canBeTuned(row.function(), row.ranks(), maxBytes, traits.contains(Trait.IN_PLACE)),
                names(traits, Trait.DATATYPES),
                names(traits, Trait.OPERATIONS),
                traits.contains(Trait.IN_PLACE),
                traits.contains(Trait.GAPS),
                !traits.contains(Trait.IGNORED_DIFFERS) && alike.stream().allMatch(each -> each.sameCounts));
    }

    /**
     * Whether tuning can change such a call. The function must be a collective that colltune tunes. Even then Open MPI
     * runs separate code, which no rule reaches, for a single rank, for a call with nothing to send, and for an
     * all-to-all in place.
     */
    static boolean canBeTuned(String function, int ranks, long bytes, boolean inPlace) {
        return ranks > 1
                && Collective.anyNamed(function)
                        .filter(each -> bytes > 0 || each.has(Collective.Trait.NO_DATA))
                        .isPresent()
                && !(inPlace && isAllToAll(function));
    }

    static boolean isAllToAll(String function) {
        return Collective.named(function)
                .filter(each -> each.has(Collective.Trait.SENDS_ALL) && each.has(Collective.Trait.RECEIVES_ALL))
                .isPresent();
    }

    private static List<String> names(Set<Trait> traits, Set<Trait> kind) {
        return traits.stream().filter(kind::contains).map(String::valueOf).toList();
    }

    private static double rounded(double seconds) {
        return Math.rint(seconds * 1e9) / 1e9;
    }
}
