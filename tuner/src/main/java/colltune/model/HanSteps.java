package colltune.model;

import static colltune.rules.HanRules.Level.INTER_NODE;
import static colltune.rules.HanRules.Level.INTRA_NODE;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Owner;
import colltune.model.HanDecision.Handover;
import colltune.rules.HanRules.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Works out the steps of one of han's algorithms: the calls that han makes within the fullest host and among the hosts'
 * leaders, one rank from each host. For example, simple makes an Allreduce on 4 hosts of 8 ranks into a Reduce on 8
 * ranks, an Allreduce on 4 ranks and a Bcast on 8 ranks.
 *
 * <p>It runs no MPI. The {@link Router} follows each step further, which shows the judge every rule that a call
 * reaches. The steps also serve to predict what faster rules for a step would save, and {@code explain} prints them.
 */
public final class HanSteps {
    /** The bytes in a segment of han's pipeline, unless a variable sets another size. */
    private static final int SEGMENT = 65536;

    /** A call that han makes {@code times} in a row. */
    public record Step(Call call, Level level, boolean blocking, long times, Handover handover) {
        /** Returns the step as a non-blocking call, if libnbc runs it and has a choice of algorithms for it. */
        Optional<Call> inLibnbc() {
            return call.collective()
                    .nonBlocking()
                    .filter(_ -> !blocking && handover.component().equals("libnbc"))
                    .map(twin -> new Call(call.version(), twin, call.ranks(), call.bytes(), call.type(), true));
        }

        public Layout layout() {
            return Layout.filling(call.ranks(), level == INTRA_NODE ? call.ranks() : 1);
        }
    }

    /** So many equally large segments of a message that han's pipeline has cut up. */
    private record Pieces(long bytes, long times) {}

    private final McaValues variables;
    private final HanDecision han;
    private final Call call;
    private final int ppn;
    private final int hosts;
    private final List<Step> steps = new ArrayList<>();

    private HanSteps(McaValues variables, HanDecision han, Call call, Layout layout) {
        this.variables = variables;
        this.han = han;
        this.call = call;
        this.ppn = layout.perHost();
        this.hosts = layout.hosts();
    }

    /** Returns the steps of an algorithm. Alltoall and Alltoallv have none, because han moves their data itself. */
    static List<Step> of(McaValues variables, HanDecision han, Call call, Layout layout, String algorithm) {
        HanSteps steps = new HanSteps(variables, han, call, layout);
        if (algorithm.equals("intra")) {
            steps.intra();
        } else if (algorithm.equals("simple")) {
            steps.simple();
        }
        return steps.steps;
    }

    /** Adds the steps of han's algorithm intra, which sends an Allreduce, Bcast or Reduce through a pipeline. */
    private void intra() {
        long bytes = call.bytes();
        switch (call.collective()) {
            case ALLREDUCE -> {
                pipelined(Collective.REDUCE, INTRA_NODE, 0);
                pipelined(Collective.REDUCE, INTER_NODE, 0);
                pipelined(Collective.BCAST, INTER_NODE, 0);
                pipelined(Collective.BCAST, INTRA_NODE, 0);
            }
            case BCAST -> {
                byModule(Collective.BCAST, INTER_NODE, pieces(0).getFirst().bytes());
                pipelined(Collective.BCAST, INTER_NODE, 1);
                pipelined(Collective.BCAST, INTRA_NODE, 0);
            }
            case REDUCE -> {
                pipelined(Collective.REDUCE, INTRA_NODE, 0);
                pipelined(Collective.REDUCE, INTER_NODE, 0);
            }
            case GATHER -> {
                byModule(Collective.GATHER, INTRA_NODE, bytes);
                byModule(Collective.GATHER, INTER_NODE, bytes * ppn);
            }
            case SCATTER -> {
                byModule(Collective.SCATTER, INTER_NODE, bytes * ppn);
                byModule(Collective.SCATTER, INTRA_NODE, bytes);
            }
            default -> simple();
        }
    }

    private void simple() {
        long bytes = call.bytes();
        switch (call.collective()) {
            case ALLGATHER -> {
                ruled(Collective.GATHER, INTRA_NODE, bytes);
                ruled(Collective.ALLGATHER, INTER_NODE, bytes * ppn);
                ruled(Collective.BCAST, INTRA_NODE, bytes * call.ranks());
            }
            case ALLREDUCE -> {
                ruled(Collective.REDUCE, INTRA_NODE, bytes);
                ruled(Collective.ALLREDUCE, INTER_NODE, bytes);
                ruled(Collective.BCAST, INTRA_NODE, bytes);
            }
            case BARRIER ->
                List.of(INTRA_NODE, INTER_NODE, INTRA_NODE).forEach(level -> ruled(Collective.BARRIER, level, 0));
            case BCAST -> {
                ruled(Collective.BCAST, INTER_NODE, bytes);
                ruled(Collective.BCAST, INTRA_NODE, bytes);
            }
            case GATHER -> {
                ruled(Collective.GATHER, INTRA_NODE, bytes);
                ruled(Collective.GATHER, INTER_NODE, bytes * ppn);
            }
            case REDUCE -> {
                byModule(Collective.REDUCE, INTRA_NODE, bytes);
                byModule(Collective.REDUCE, INTER_NODE, bytes);
            }
            case SCATTER -> {
                ruled(Collective.SCATTER, INTER_NODE, bytes * ppn);
                ruled(Collective.SCATTER, INTRA_NODE, bytes);
            }
            default -> throw new IllegalStateException("han has no steps for " + call.collective());
        }
    }

    /** Adds a step whose component is picked by han's rules and variables for the step's level. */
    private void ruled(Collective collective, Level level, long bytes) {
        Call step = inner(collective, level, bytes);
        steps.add(new Step(step, level, true, 1, han.ruled(step, level)));
    }

    /** Adds a step that han's rules do not steer. The call's up_module or low_module variable picks the component. */
    private void byModule(Collective collective, Level level, long bytes) {
        byModule(collective, level, new Pieces(bytes, 1), true);
    }

    /**
     * Adds the steps for a message's segments, without the first {@code skipped}. Among the leaders the segments go by
     * non-blocking calls, so that they overlap with the calls within the hosts.
     */
    private void pipelined(Collective collective, Level level, int skipped) {
        pieces(skipped).forEach(pieces -> byModule(collective, level, pieces, level == INTRA_NODE));
    }

    private void byModule(Collective collective, Level level, Pieces pieces, boolean blocking) {
        steps.add(new Step(
                inner(collective, level, pieces.bytes()),
                level,
                blocking,
                pieces.times(),
                han.byModule(call.collective(), collective, level, blocking)));
    }

    private Call inner(Collective collective, Level level, long bytes) {
        int ranks = level == INTRA_NODE ? ppn : hosts;
        return new Call(
                call.version(),
                collective,
                ranks,
                bytes,
                call.type(),
                true,
                Owner.tuned(call.version(), level == INTRA_NODE ? 1 : hosts));
    }

    /** Returns the message's whole segments, without the first {@code skipped}, and then its shorter remainder. */
    private List<Pieces> pieces(int skipped) {
        long segment = segment();
        if (segment == 0) {
            return skipped == 0 ? List.of(new Pieces(call.bytes(), 1)) : List.of();
        }
        return List.of(new Pieces(segment, call.bytes() / segment - skipped), new Pieces(call.bytes() % segment, 1))
                .stream()
                .filter(pieces -> pieces.bytes() > 0 && pieces.times() > 0)
                .toList();
    }

    /** The segment size, rounded to whole elements with halves down; 0 if the message is not cut. */
    private long segment() {
        Datatype type = call.type();
        long size = variables.number("coll_han_" + call.collective() + "_segsize", SEGMENT);
        if (size < type.bytes() || size >= call.bytes()) {
            return 0;
        }
        return (size + (type.bytes() - 1) / 2) / type.bytes() * type.bytes();
    }
}
