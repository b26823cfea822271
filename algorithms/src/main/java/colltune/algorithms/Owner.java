package colltune.algorithms;

import java.util.Optional;

/**
 * The list of rules in which a call is looked up first. han and tuned each have a rules file, and han can pass a call on to tuned.
 * Up to 5.0, tuned has one list for all communicators of a rank count. The JSON file of Open MPI 6 can give the communicators
 * within one host another list than those that span hosts.
 */
public enum Owner {
    /** All of tuned's communicators. Under Open MPI 6 this stands for both lists, where the layout is not known or does not matter. A table keeps libnbc's variables here too. */
    TUNED,
    TUNED_ON_ONE_HOST,
    TUNED_ACROSS_HOSTS,
    HAN;

    /** The list for a call that han does not get. */
    public static Owner of(Version version, Collective collective, int hosts) {
        return collective.isBlocking() ? tuned(version, hosts) : TUNED;
    }

    /** tuned's list for a communicator on so many hosts. */
    public static Owner tuned(Version version, int hosts) {
        return !version.readsJson() ? TUNED : hosts == 1 ? TUNED_ON_ONE_HOST : TUNED_ACROSS_HOSTS;
    }

    /** Whether its communicators lie within one host. Empty unless it is one of the two lists of Open MPI 6. */
    public Optional<Boolean> onOneHost() {
        return this == TUNED || this == HAN ? Optional.empty() : Optional.of(this == TUNED_ON_ONE_HOST);
    }

    /** Whether han's leaders obey this list, and the calls that han passes on. */
    public boolean isReachedFromHan() {
        return this == TUNED || this == TUNED_ACROSS_HOSTS;
    }
}
