package colltune.probe;

/**
 * What limits the ranks that can run at once.
 *
 * @param perMachine the cores that a machine gives to the ranks
 * @param hostsPerMachine more than 1 where the hosts are containers or network namespaces of one machine
 */
public record CoreLimit(int perMachine, int hostsPerMachine) {
    public static final CoreLimit NONE = new CoreLimit(Integer.MAX_VALUE, 1);

    /** The limits that two launches have shown, together. */
    public CoreLimit and(CoreLimit other) {
        return new CoreLimit(Math.min(perMachine, other.perMachine), Math.max(hostsPerMachine, other.hostsPerMachine));
    }

    /** Whether some ranks of a team must take turns on a core. */
    public boolean areSharedIn(Team team) {
        return Math.min(team.ranks(), (long) team.perHost() * hostsPerMachine) > perMachine;
    }
}
