package colltune.probe;

import colltune.algorithms.Collective;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes and keeps, in a rank, a communicator for each {@link Contender}: each way to run a collective, such as a forced
 * algorithm or a set of rules. A communicator fixes tuned's choices, because tuned copies its variables and takes its
 * rules when the communicator is made. So one launch can time or check many algorithms side by side.
 *
 * <p>han and libnbc read their settings in each call instead, so callers put those settings in force with
 * {@link #enter}. The communicators last until the {@link Team}, the subset of ranks that works together, has finished
 * its tasks.
 */
final class CandidateCommunicators {
    private final Control control;
    private final Variables variables;
    private final Map<String, Channel> communicators = new HashMap<>();

    private final RulesLoader loader;

    /** A number for each set of rules, which stands for the rules' long text in the keys of the communicators. */
    private final IdentityHashMap<Rules, Integer> rulesNumbers = new IdentityHashMap<>();

    /** A communicator, with the process-wide variables and the rules that must hold during its calls. */
    record Channel(
            Communicator communicator,
            Map<String, Integer> duringCalls,
            @Nullable Rules rules) {}

    CandidateCommunicators(Control control, Variables variables, RulesLoader loader) {
        this.control = control;
        this.variables = variables;
        this.loader = loader;
    }

    /** The contender's channel on ranks 0 to {@code ranks - 1} of the team. */
    Channel of(Collective collective, int ranks, Contender contender) {
        return of(collective, ranks, 0, Members.FIRST, contender);
    }

    /**
     * A channel on the team's first ranks, renumbered so that the ranks of a host are not consecutive. han runs
     * different code for such a communicator, so the check of legal calls tries it too.
     */
    Channel interleaved(Collective collective, int ranks, Contender contender) {
        return of(collective, ranks, 0, Members.INTERLEAVED, contender);
    }

    /**
     * The contender's channel for a timing. The team is split into as many communicators of the timing's rank count as
     * fit: a team of 8 ranks holds two communicators of 4 ranks.
     */
    Channel of(Task.Timing timing, Contender contender) {
        Members members = timing.ranks() == control.world().size()
                ? Members.FIRST
                : timing.seats() == 0 ? Members.GROUPS : Members.RUNS;
        return of(timing.collective(), timing.ranks(), timing.seats(), members, contender);
    }

    /** How a communicator's members are picked from the team. Each constant has a create method in {@link Control}. */
    private enum Members {
        FIRST,
        INTERLEAVED,
        GROUPS,
        RUNS
    }

    private Channel of(Collective collective, int ranks, int seats, Members members, Contender contender) {
        Contender.Forced setup =
                (Contender.Forced) (contender instanceof Contender.Resized ? Contender.CONFIGURED : contender);
        String key = collective.name() + ranks + members.name() + seats + Wire.encode(setup, rulesNumbers);
        Channel channel = communicators.get(key);
        if (channel == null) {
            channel = create(collective, ranks, seats, members, setup);
            communicators.put(key, channel);
        }
        return channel;
    }

    private Channel create(Collective collective, int ranks, int seats, Members members, Contender.Forced contender) {
        loader.loadForTuned(contender.rules());
        Map<String, Integer> old = variables.swap(contender.atCreation(collective));
        Communicator communicator = create(members, ranks, seats);
        variables.swap(old);
        return new Channel(communicator, contender.duringCalls(collective), contender.rules());
    }

    private Communicator create(Members members, int ranks, int seats) {
        return switch (members) {
            case FIRST -> control.create(ranks);
            case INTERLEAVED -> control.createInterleaved(ranks);
            case GROUPS -> control.createGroups(ranks);
            case RUNS -> control.createRuns(ranks, seats);
        };
    }

    /**
     * Restores the launch's rules and frees the team's communicators. They would otherwise pile up: a launch has many
     * teams, and rank 0 is in most of them.
     */
    void freeAll() {
        loader.reset();
        for (Channel channel : communicators.values()) {
            if (channel.communicator().member()) {
                control.free(channel.communicator());
            }
        }
    }

    /** Puts a channel's rules and variables in force, and returns what to pass to {@link #leave}. */
    Map<String, Integer> enter(Channel channel) {
        // han makes its inner communicators in the first call that needs them, and they take tuned's rules then.
        loader.loadForTuned(channel.rules());
        return enterAgain(channel);
    }

    /**
     * Like {@link #enter}, for a call that the channel has made before, and that so needs no loading of tuned's rules.
     */
    Map<String, Integer> enterAgain(Channel channel) {
        loader.loadForHan(channel.rules());
        return variables.swap(channel.duringCalls());
    }

    void leave(Map<String, Integer> old) {
        variables.swap(old);
    }

    /** Makes one call in a channel and returns MPI's error code. A rank outside the communicator returns 0. */
    int runOnce(Channel channel, Binding.Operation operation) {
        Map<String, Integer> old = enter(channel);
        int code = channel.communicator().member() ? operation.run() : 0;
        leave(old);
        return code;
    }
}
