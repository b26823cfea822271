package colltune.probe;

import colltune.algorithms.Collective;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives each contender a communicator: tuned copies its variables and takes its rules when one is made. */
final class CandidateCommunicators {
    private final Control control;
    private final Variables variables;
    private final Map<String, Channel> communicators = new HashMap<>();

    private final RulesLoader loader;
    private final IdentityHashMap<Rules, Integer> numbers = new IdentityHashMap<>();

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

    /** On the first ranks. */
    Channel of(Collective collective, int ranks, Contender contender) {
        return of(collective, ranks, 0, Members.FIRST, contender);
    }

    /** On the first ranks, numbered so that neighbours lie on different hosts. han has other code for that. */
    Channel interleaved(Collective collective, int ranks, Contender contender) {
        return of(collective, ranks, 0, Members.INTERLEAVED, contender);
    }

    /** On as many communicators of the timing's size as fit. */
    Channel of(Task.Timing timing, Contender contender) {
        Members members = timing.ranks() == control.world().size()
                ? Members.FIRST
                : timing.seats() == 0 ? Members.GROUPS : Members.RUNS;
        return of(timing.collective(), timing.ranks(), timing.seats(), members, contender);
    }

    private enum Members {
        FIRST,
        INTERLEAVED,
        GROUPS,
        RUNS
    }

    private Channel of(Collective collective, int ranks, int seats, Members members, Contender contender) {
        Contender.Forced setup =
                (Contender.Forced) (contender instanceof Contender.Resized ? Contender.CONFIGURED : contender);
        String key = collective.name() + ranks + members.name() + seats + Wire.encode(setup, numbers);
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

    /** A launch has many teams, and rank 0 is in most of them. */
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

    /** The same, for a call that the channel has made before. */
    Map<String, Integer> enterAgain(Channel channel) {
        loader.loadForHan(channel.rules());
        return variables.swap(channel.duringCalls());
    }

    void leave(Map<String, Integer> old) {
        variables.swap(old);
    }

    /** Makes one call in a channel. A rank that is no member succeeds. */
    int runOnce(Channel channel, Binding.Operation operation) {
        Map<String, Integer> old = enter(channel);
        int code = channel.communicator().member() ? operation.run() : 0;
        leave(old);
        return code;
    }
}
