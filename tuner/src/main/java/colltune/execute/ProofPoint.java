package colltune.execute;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Sizes;
import colltune.algorithms.Steps;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * A point, or spot, at which the {@link Proof} checks that Open MPI obeys a set: a call at one end of a rule's range of
 * sizes, and the choice that the set has for the call. It also makes the tasks with which the ranks check the call. A
 * shape is a rank count with the most ranks on one host.
 */
record ProofPoint(Call call, Shape shape, Choice choice) {
    /**
     * Returns the spots at both ends of each rule of these collectives, in each shape. A rule without an upper end gets
     * only its first size.
     */
    static List<ProofPoint> all(
            Testbed testbed, Grid grid, Deployment set, List<Shape> shapes, Collection<Collective> collectives) {
        RuleTable inFile = set.table().forTuned(set.target());
        Set<ProofPoint> spots = new LinkedHashSet<>();
        for (Shape shape : shapes) {
            for (Collective collective : collectives) {
                // A set may hold rules for collectives that were not measured, whose buffers can be far larger.
                long blocks = collective.largestBuffer(shape.ranks(), 1);
                long largest =
                        Math.min(grid.of(collective).max(), Math.max(grid.max(), Thresholds.LARGEST_BUFFER) / blocks);
                // The sizes go one element beyond the largest, to check the first size after a rule that ends there.
                Grid wider = new Grid(
                        grid.type().bytes(),
                        grid.type().round((double) largest) + grid.type().bytes(),
                        grid.type());
                Call call = testbed.call(new Series(collective, shape), 0);
                for (Steps.Step<Choice> rule : set.table().bySize(call).steps()) {
                    if (wider.first(rule) <= wider.last(rule)) {
                        for (long bytes : List.of(
                                wider.first(rule), rule.to() == Steps.END ? wider.first(rule) : wider.last(rule))) {
                            // Rules that were written for han's steps also steer any other communicator of that rank
                            // count in tuned.
                            spots.add(new ProofPoint(
                                    call.withBytes(bytes),
                                    shape,
                                    call.owner() == Owner.HAN ? rule.value() : inFile.lookup(call.withBytes(bytes))));
                        }
                    }
                }
            }
        }
        return List.copyOf(spots);
    }

    Collective collective() {
        return call.collective();
    }

    /** Whether tuned runs the whole call. A call that han runs itself is made of steps, which obey other rules. */
    boolean runsInTuned() {
        return call.owner() != Owner.HAN || HanChoices.runsInTuned(choice);
    }

    /** Returns the work that makes han or tuned say which algorithm it picks for this call. */
    Work trace(Owner owner, Contender contender) {
        return work(new Task.Trace(owner, collective(), shape.ranks(), call.bytes(), contender));
    }

    /** Returns the work that takes this call's fingerprint: how much each rank reduces, and in what pieces. */
    Work witness(Contender contender) {
        return work(new Task.Witness(collective(), shape.ranks(), call.bytes(), call.type(), true, contender));
    }

    /**
     * Returns the work that checks this call with an operation that does not commute.
     *
     * <p>Such a call can fall back to the linear algorithm, which moves ranks x size through one rank: 16 MiB on 8,192
     * ranks takes over a minute. So a large call is cut down, to no less than an element for each rank. The smaller
     * call may fall under another rule, so this spot's algorithm is forced.
     */
    Work orderCheck(Contender real, Function<Choice, Contender> forcing) {
        long elements = Math.ceilDiv(
                Math.max(shape.ranks(), Thresholds.FIRST_VOLUME / Integer.BYTES / shape.ranks()),
                collective().largestBuffer(shape.ranks(), 1));
        long bytes = Math.min(call.bytes(), elements * Integer.BYTES);
        return work(new Task.OrderCheck(
                collective(),
                shape.ranks(),
                bytes,
                bytes < call.bytes() && HanChoices.isNumbered(choice) ? forcing.apply(choice) : real));
    }

    Work work(Task task) {
        return new Work(shape, task, true);
    }

    @Override
    public String toString() {
        return collective() + " of " + Sizes.format(call.bytes()) + " on " + shape.ranks() + " ranks";
    }
}
