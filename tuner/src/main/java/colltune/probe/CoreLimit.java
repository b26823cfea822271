package colltune.probe;

/**
 * How many cores the ranks really have. colltune learns the limit from where its launches have placed their ranks, and
 * sends it to the ranks with each {@link Plan}. Where ranks must share cores, {@link Stopwatch} times collectives such
 * as Bcast from barrier to barrier, because a rank's clock would miss the work of the other ranks.
 *
 * @param perMachine the cores that a machine gives to the ranks
 * @param hostsPerMachine more than 1 where the hosts are containers or network namespaces of one machine
 */
public record CoreLimit(int perMachine, int hostsPerMachine) {
    public static final CoreLimit NONE = new CoreLimit(Integer.MAX_VALUE, 1);

    /** Combines the limits that two launches have shown, taking the tighter value of each. */
    public CoreLimit and(CoreLimit other) {
        return new CoreLimit(Math.min(perMachine, other.perMachine), Math.max(hostsPerMachine, other.hostsPerMachine));
    }

    /** Whether some ranks of a team must take turns on a core. */
    public boolean areSharedIn(Team team) {
        return Math.min(team.ranks(), (long) team.perHost() * hostsPerMachine) > perMachine;
    }
}
