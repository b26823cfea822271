package colltune.diagnose;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.LibnbcChoice;
import colltune.algorithms.Mca;
import colltune.algorithms.Safety;
import colltune.launch.Installation;
import colltune.model.Shape;
import colltune.rules.McaEffect;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Puts into words what coll/libnbc runs for a non-blocking collective, as {@link Explainer} does for a blocking one.
 * {@code colltune explain} prints the result, which needs no launch. libnbc reads no rules file: one MCA variable for
 * each collective names its algorithm, or else libnbc chooses by itself.
 */
public final class LibnbcExplainer {
    private final Call call;
    private final Installation installation;
    private final boolean guarded;
    private final List<String> guardNotes;
    private final String variable;
    /** The algorithm that libnbc's variable names, or 0 if libnbc chooses by itself. */
    private final int named;

    /** Reads libnbc's variable. {@code ppn} is the most ranks on one host, or 0 if that is not known. */
    public LibnbcExplainer(Installation given, Call call, int ppn) throws IOException {
        // The guard changes the variable for the whole job, and then diverts the calls that do not commute. So a
        // commutative call shows the variable's value.
        GuardEffect guard = GuardEffect.of(
                given,
                new Call(call.version(), call.collective(), call.ranks(), call.bytes(), call.type(), true),
                new Shape(call.ranks(), ppn).stated());
        this.call = call;
        installation = guard.installation();
        guarded = guard.acts();
        guardNotes = guard.notes();
        variable = Mca.forcedAlgorithm(call.collective());
        named = McaEffect.named(installation.value(variable), call.version(), call.collective())
                .map(Algorithm::id)
                .orElse(0);
    }

    /** Returns the name of the algorithm that really runs, after libnbc's fallbacks and any diversion by the guard. */
    private String runs(long bytes, boolean inPlace) {
        boolean diverted = guarded
                && !call.commutative()
                && !Catalog.needs(call.collective(), Choice.of(named)).isEmpty();
        return diverted ? "the guard's ireduce_scatter" : name(LibnbcChoice.of(call.withBytes(bytes), named, inPlace));
    }

    private String name(int algorithm) {
        return Catalog.label(call.collective(), algorithm);
    }

    private String source() {
        return named == 0
                ? "the built-in choice of libnbc. " + variable + " would replace it at all sizes and rank counts"
                : "the variable " + variable + " (from " + installation.source(variable)
                        + "), which holds at all sizes and rank counts";
    }

    public Explanation explain() {
        String runs = runs(call.bytes(), false);
        int chosen = named > 0 ? named : LibnbcChoice.of(call, 0, false);
        List<String> notes = new ArrayList<>(guardNotes);
        if (!runs(LibnbcChoice.LARGE, true).equals(runs(LibnbcChoice.LARGE, false))) {
            notes.add("A call in place runs " + runs(LibnbcChoice.LARGE, true) + " at every size.");
        }
        Safety.ofAlgorithm(
                        call.version(),
                        call.collective(),
                        Choice.of(named),
                        guarded ? EnumSet.allOf(Assumption.class) : Set.of())
                .forEach(reason -> notes.add("Warning: " + reason + "."));
        return new Explanation(
                installation.release(),
                "libnbc",
                "coll/tuned has no non-blocking collectives",
                name(chosen),
                chosen,
                runs,
                "",
                source(),
                "",
                runs.equals(name(chosen)) ? List.of() : List.of("to " + runs),
                List.of(),
                List.of(),
                notes,
                "",
                false);
    }

    /**
     * Returns what runs in each range of sizes. libnbc's choice can change at two sizes: at a fixed number of bytes,
     * and where the element count reaches the largest power of two within the rank count.
     */
    public List<Explanation.Range> ranges() {
        List<Explanation.Range> ranges = new ArrayList<>();
        for (long from : new TreeSet<>(List.of(
                0L, (long) Integer.highestOneBit(call.ranks()) * call.type().bytes(), LibnbcChoice.LARGE))) {
            String runs = runs(from, false);
            if (ranges.isEmpty() || !ranges.getLast().effectiveAlgorithm().equals(runs)) {
                ranges.add(new Explanation.Range(from, "libnbc", named > 0 ? name(named) : runs, runs, source()));
            }
        }
        return ranges;
    }
}
