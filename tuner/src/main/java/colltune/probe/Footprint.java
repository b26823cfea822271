package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Style;

/**
 * The bytes of the send and receive buffers that the largest calls of a {@link Plan} need. A rank works them out before
 * it runs the plan's tasks, so that it need not allocate buffers between timings. The timed tasks and the checks of
 * {@link Inspector} use separate buffers, so a footprint covers only one of these two groups.
 */
final class Footprint {
    private long send = Long.BYTES;
    private long receive = Long.BYTES;

    Footprint(Plan plan, boolean timed) {
        for (Plan.Part part : plan.parts()) {
            for (Task task : part.tasks()) {
                if (timed) {
                    addTimed(task, part.team().ranks(), plan.type());
                } else {
                    addInspected(task);
                }
            }
        }
    }

    private void addInspected(Task task) {
        if (task instanceof Task.Canary canary) {
            add(canary.collective(), canary.ranks(), canary.bytes());
        } else if (task instanceof Task.Trace trace) {
            add(trace.collective(), trace.ranks(), trace.bytes());
        } else if (task instanceof Task.Witness witness) {
            add(witness.collective(), witness.ranks(), witness.bytes());
        } else if (task instanceof Task.OrderCheck check) {
            add(check.collective(), check.ranks(), check.bytes());
        }
    }

    private void addTimed(Task task, int ranks, Datatype type) {
        if (task instanceof Task.Timing timing) {
            add(timing.collective(), timing.ranks(), timing.style().span(type, timing.bytes()));
            // In place, the receive buffer holds the input.
            receive = timing.style() == Style.IN_PLACE ? Math.max(receive, send) : receive;
            for (Contender contender : timing.contenders()) {
                add(timing.collective(), ranks, contender instanceof Contender.Resized resized ? resized.bytes() : 0);
            }
        } else if (task instanceof Task.Tail tail) {
            add(tail.collective(), ranks, tail.bytes());
        } else if (task instanceof Task.PingPong ping) {
            add(Collective.BCAST, ranks, ping.bytes());
        }
    }

    private void add(Collective collective, int ranks, long bytes) {
        send = Math.max(send, collective.sendBytes(ranks, bytes));
        receive = Math.max(receive, collective.receiveBytes(ranks, bytes));
    }

    long send() {
        return send;
    }

    long receive() {
        return receive;
    }
}
