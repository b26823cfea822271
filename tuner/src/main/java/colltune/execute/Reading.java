package colltune.execute;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Candidate;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.probe.Contender;
import colltune.probe.Task;
import java.util.List;
import java.util.Locale;

/**
 * The result of one step of a task, as the ranks reported it or as the {@link Executor} concluded from a crash or hang.
 * The steps of a timing are its contenders, which are the ways of running the call. The steps of a legality task are
 * its kinds of call. Whoever asks the executor for work gets readings back.
 *
 * @param values what the task measures: microseconds for a timing or a ping-pong, and a number such as a checksum or an
 *     algorithm for a check; empty if the step has no figure, as after a crash
 */
public record Reading(Work work, int step, Status status, List<Double> values) {
    public Task task() {
        return work.task();
    }

    public Contender contender() {
        return task() instanceof Task.Timing timing ? timing.contenders().get(step) : Contender.CONFIGURED;
    }

    public boolean ok() {
        return status == Status.OK;
    }

    /**
     * Returns this reading as an entry for the journal. The entry bars no algorithm, because whoever asked for the task
     * decides whom to blame.
     */
    Observation observation(String purpose, int launch) {
        Label label = label();
        return new Observation(
                purpose,
                point(),
                switch (label.contender()) {
                    case Contender.Forced forced -> new Candidate.Loaded(forced.choice(), label.detail());
                    case Contender.Resized other ->
                        new Candidate.Loaded(Choice.DEFAULT, Texts.count(other.calls(), "call"));
                },
                launch,
                status,
                values.isEmpty() ? Double.NaN : value());
    }

    /**
     * The call that the step made. A task does not know the name of its calling style, so the style is always plain.
     */
    Point point() {
        Label label = label();
        return Point.of(
                new Series(
                        label.collective(),
                        new Shape(label.ranks(), work.shape().ppn())),
                Style.PLAIN,
                contender() instanceof Contender.Resized other ? other.bytes() : label.bytes());
    }

    /**
     * The fields under which the journal lists a task. Every entry needs a collective, so a ping-pong is listed as a
     * Bcast and a mere query as a Barrier. {@code detail} says what the task really was.
     */
    private record Label(Collective collective, int ranks, long bytes, Contender contender, String detail) {}

    private Label label() {
        int all = work.shape().ranks();
        return switch (task()) {
            case Task.Timing t -> new Label(t.collective(), t.ranks(), t.bytes(), contender(), "");
            case Task.Tail t -> new Label(t.collective(), all, t.bytes(), contender(), "single calls");
            case Task.Canary t -> new Label(t.collective(), t.ranks(), t.bytes(), t.contender(), "canary");
            case Task.Witness t -> new Label(t.collective(), t.ranks(), t.bytes(), t.contender(), "fingerprint");
            case Task.Trace t ->
                new Label(
                        t.collective(),
                        t.ranks(),
                        t.bytes(),
                        t.contender(),
                        t.owner().name().toLowerCase(Locale.ROOT) + "'s algorithm");
            case Task.OrderCheck t -> new Label(t.collective(), t.ranks(), t.bytes(), t.contender(), "order");
            case Task.LegalCalls t ->
                new Label(
                        t.collective(),
                        all,
                        0,
                        t.contender(),
                        ok() ? "" : t.kinds().get(step).toString());
            case Task.PingPong t ->
                new Label(
                        Collective.BCAST,
                        all,
                        t.bytes(),
                        contender(),
                        "ping-pong of ranks " + t.from() + " and " + t.peer());
            case Task.LoadedFile _ -> new Label(Collective.BARRIER, all, 0, contender(), "checksum of the rules file");
            case Task.Variable t -> new Label(Collective.BARRIER, all, 0, contender(), "value of " + t.name());
            case Task.HostMemory _ -> new Label(Collective.BARRIER, all, 0, contender(), "memory of the host");
        };
    }

    public double value() {
        return values.getFirst();
    }
}
