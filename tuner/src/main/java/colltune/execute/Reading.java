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

/** What one step of a task gave. The steps of a timing are its contenders. */
public record Reading(Work work, int step, Contender contender, Status status, List<Double> values) {
    public Task task() {
        return work.task();
    }

    public boolean ok() {
        return status == Status.OK;
    }

    /** For the journal. Whoever asked for the task decides whom to blame, so this blames no algorithm. */
    Observation observation(String purpose, int launch) {
        Shape shape = work.shape();
        return switch (task()) {
            case Task.Timing t -> observation(purpose, launch, t.collective(), t.ranks(), t.bytes(), contender, "");
            case Task.Tail t ->
                observation(purpose, launch, t.collective(), shape.ranks(), t.bytes(), contender, "single calls");
            case Task.Canary t ->
                observation(purpose, launch, t.collective(), t.ranks(), t.bytes(), t.contender(), "canary");
            case Task.Witness t ->
                observation(purpose, launch, t.collective(), t.ranks(), t.bytes(), t.contender(), "fingerprint");
            case Task.HanTrace t ->
                observation(purpose, launch, t.collective(), t.ranks(), t.bytes(), t.contender(), "han's algorithm");
            case Task.OrderCheck t ->
                observation(purpose, launch, t.collective(), t.ranks(), t.bytes(), t.contender(), "order");
            case Task.LegalCalls t ->
                observation(
                        purpose,
                        launch,
                        t.collective(),
                        shape.ranks(),
                        0,
                        t.contender(),
                        ok() ? "" : t.kinds().get(step).toString());
            case Task.PingPong t ->
                observation(
                        purpose,
                        launch,
                        Collective.BCAST,
                        shape.ranks(),
                        t.bytes(),
                        contender,
                        "ping-pong of ranks " + t.from() + " and " + t.peer());
            case Task.LoadedFile _ ->
                observation(
                        purpose, launch, Collective.BARRIER, shape.ranks(), 0, contender, "checksum of the rules file");
        };
    }

    private Observation observation(
            String purpose, int launch, Collective collective, int ranks, long bytes, Contender who, String detail) {
        Series series = new Series(collective, new Shape(ranks, work.shape().ppn()));
        double value = values.isEmpty() ? Double.NaN : value();
        return switch (who) {
            case Contender.Forced forced ->
                new Observation(
                        purpose,
                        Point.of(series, Style.PLAIN, bytes),
                        new Candidate.Loaded(forced.choice(), detail),
                        launch,
                        status,
                        value);
            case Contender.Resized resized ->
                new Observation(
                        purpose,
                        Point.of(series, Style.PLAIN, resized.bytes()),
                        new Candidate.Loaded(Choice.DEFAULT, Texts.count(resized.calls(), "call")),
                        launch,
                        status,
                        value);
        };
    }

    public double value() {
        return values.getFirst();
    }
}
