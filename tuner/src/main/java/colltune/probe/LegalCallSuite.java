package colltune.probe;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.model.Status;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Runs a {@link Task.LegalCalls} in a rank: tries one algorithm on each {@link CallKind}, such as a datatype with gaps,
 * at several rank counts. This happens before a run's search, and again under the guard for the guarded set. An
 * algorithm that gives a wrong result, crashes or hangs is kept out of the rules.
 */
final class LegalCallSuite {
    /**
     * The sizes of a block, in items of three ints: none; fewer elements than there are ranks; a few for each rank; and
     * enough for many segments.
     */
    private static final int[] ITEMS = {0, 1, 11, 90};

    private final Control control;
    private final CandidateCommunicators communicators;
    private final LegalCall call;
    private int turn;

    LegalCallSuite(Native mpi, Control control, CandidateCommunicators communicators) {
        this.control = control;
        this.communicators = communicators;
        call = new LegalCall(mpi, control.world().size(), ITEMS[ITEMS.length - 1]);
    }

    /**
     * Runs the task, up to the first wrong result. Each kind of call is announced first, so that the controller can
     * name the kind that crashed or hung.
     */
    void run(int index, Task.LegalCalls task) {
        for (int step = 0; step < task.kinds().size(); step++) {
            control.begin(index, step);
            boolean right = true;
            for (CandidateCommunicators.Channel channel : channels(task)) {
                Map<String, Integer> old = communicators.enter(channel);
                right &= !channel.communicator().member()
                        || run(
                                task.collective(),
                                channel.communicator(),
                                task.kinds().get(step));
                communicators.leave(old);
            }
            if (control.max(right ? 0 : 1) > 0) {
                control.report(new Report.Result(index, step, Status.WRONG, List.of()));
                return;
            }
        }
        control.report(new Report.Result(index, 0, Status.OK, List.of()));
    }

    /**
     * One communicator for each rank count. han's own algorithms also get a communicator in which a host's ranks are
     * not consecutive, since han has separate code for that case.
     */
    private List<CandidateCommunicators.Channel> channels(Task.LegalCalls task) {
        List<CandidateCommunicators.Channel> channels = new ArrayList<>();
        for (int ranks : task.rankCounts()) {
            channels.add(communicators.of(task.collective(), ranks, task.contender()));
        }
        if (task.contender() instanceof Contender.Forced(Choice choice, var _) && HanChoices.isOwn(choice)) {
            channels.add(
                    communicators.interleaved(task.collective(), Collections.max(task.rankCounts()), task.contender()));
        }
        return channels;
    }

    private boolean run(Collective collective, Communicator communicator, CallKind kind) {
        boolean right = true;
        turn = 0;
        for (List<Packing> packings : packings(kind, communicator.rank())) {
            for (int items : ITEMS) {
                right &= run(collective, communicator, kind, packings, items, false);
                if (collective.blocking() != Collective.BCAST
                        && kind != CallKind.EMPTY_SEND
                        && kind != CallKind.EMPTY_RECEIVE) {
                    right &= run(collective, communicator, kind, packings, items, true);
                }
            }
        }
        // A message that went astray only shows in the next call.
        return run(collective, communicator, CallKind.PREDEFINED, List.of(Packing.PLAIN), 1, false) && right;
    }

    private boolean run(
            Collective collective,
            Communicator communicator,
            CallKind kind,
            List<Packing> packings,
            int items,
            boolean inPlace) {
        // The root counts down from call to call. Its start depends on the kind, so a root meets different counts.
        int root = Math.floorMod(-1 - turn++ - kind.name().length(), communicator.size());
        return call.run(new LegalCall.Arguments(
                collective, communicator, kind, packings.getFirst(), packings.getLast(), items, inPlace, root));
    }

    /** The send and receive packings to try; a list of one serves as both. */
    private static List<List<Packing>> packings(CallKind kind, int rank) {
        return switch (kind) {
            case PREDEFINED, NULL_WHERE_IGNORED -> List.of(List.of(Packing.PLAIN));
            case GAPS -> List.of(List.of(Packing.GAPS));
            case REORDERED -> List.of(List.of(Packing.REORDERED));
            case PADDED -> List.of(List.of(Packing.PADDED));
            case SHIFTED -> List.of(List.of(Packing.SHIFTED));
            case POSITIVE_LOWER_BOUND -> List.of(List.of(Packing.FAR_ABOVE));
            case NEGATIVE_LOWER_BOUND -> List.of(List.of(Packing.FAR_BELOW));
            case EMPTY -> List.of(List.of(Packing.EMPTY));
            case UNEVEN -> List.of(List.of(Packing.PLAIN), List.of(Packing.GAPS));
            case NON_COMMUTATIVE -> List.of(List.of(Packing.PLAIN), List.of(Packing.FAR_ABOVE));
            case TYPES_DIFFER ->
                List.of(
                        List.of(Packing.COLUMNS, Packing.PLAIN),
                        List.of(Packing.PLAIN, Packing.COLUMNS),
                        List.of(Packing.FAR_BELOW, Packing.CONTIGUOUS));
            case EMPTY_SEND -> List.of(List.of(Packing.EMPTY, Packing.PLAIN));
            case EMPTY_RECEIVE -> List.of(List.of(Packing.PLAIN, Packing.EMPTY));
            case RANKS_DIFFER ->
                List.of(
                        List.of(rank % 2 == 0 ? Packing.PLAIN : Packing.GAPS),
                        List.of(rank % 2 == 0 ? Packing.FAR_ABOVE : Packing.PLAIN, Packing.CONTIGUOUS));
        };
    }
}
