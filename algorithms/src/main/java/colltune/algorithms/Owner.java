package colltune.algorithms;

import java.util.Optional;

/**
 * The list of rules in which a call is looked up first. colltune keeps each rule under an owner, which decides the file
 * that the rule is written to and the calls that the rule can reach.
 *
 * <p>han and tuned each have a rules file, and han can pass a call on to tuned. Up to 5.0, tuned has one list for all
 * communicators of a rank count. The JSON file of Open MPI 6 can have two: one for communicators within a host, and one
 * for communicators that span hosts.
 */
public enum Owner {
    /**
     * tuned's list for all communicators. Under Open MPI 6 it stands for both of tuned's lists, where the layout is not
     * known or does not matter. A rule table also keeps libnbc's variables under this owner.
     */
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

    /** Whether this list is for communicators within one host. Empty for {@link #TUNED} and {@link #HAN}. */
    public Optional<Boolean> onOneHost() {
        return this == TUNED || this == HAN ? Optional.empty() : Optional.of(this == TUNED_ON_ONE_HOST);
    }

    /** Whether this is the list for han's step among the hosts' leaders, and for calls that han passes on to tuned. */
    public boolean isReachedFromHan() {
        return this == TUNED || this == TUNED_ACROSS_HOSTS;
    }
}
