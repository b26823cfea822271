package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.decide.Scope;
import colltune.decide.SetPlan;
import colltune.execute.LegalityCheck;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import colltune.rules.Preload;
import colltune.rules.RuleTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The last step of a run. It shows in launches that Open MPI obeys the run's files and gives right results: first
 * without the guard, and then in a job that preloads the guard.
 *
 * <p>A failed proof throws, so the run writes no summary and does not finish. The guard is the exception: if it does
 * not act, or if a guarded algorithm fails a legal call, the run takes the affected rules out and proves the sets
 * again.
 *
 * @param testbed a testbed with the MCA parameters that apply besides those of a set
 * @param jobs the shapes of the jobs that were measured
 */
record FinalProof(Testbed testbed, Settings settings, List<Shape> jobs, Scope scope, Sets sets) {
    /** Proves all sets but the guarded ones. {@code loading} loads the top-level set. */
    Proof.Result withoutTheGuard(McaSet loading) {
        return new Proof(testbed.with(loading), settings.grid()).prove(subjects(false));
    }

    /** Returns the rules that each guarded set adds to its parent set, for the sets that add any. */
    private List<RuleTable> guardedRules() {
        return sets.plans().stream()
                .filter(SetPlan::isGuarded)
                .map(plan -> sets.added(plan.folder()))
                .filter(rules -> !rules.isEmpty())
                .toList();
    }

    boolean hasGuardedRules() {
        return !guardedRules().isEmpty();
    }

    /** Whether a job with these parameters gets the guard, and the guard loads its rules. */
    boolean guardActs(McaSet loading) {
        return Preload.canName(Path.of(loading.get(Guard.PARAMETER)))
                && new Proof(testbed.with(loading), settings.grid()).isLoaded(largestJob());
    }

    private Shape largestJob() {
        return jobs.reversed().stream()
                .filter(testbed.executor()::fits)
                .findFirst()
                .orElse(jobs.getLast());
    }

    /**
     * Tries the algorithms that the guarded sets add on the legal calls, with the guard loaded. Returns the failures.
     */
    List<LegalityCheck.Finding> legalCalls(McaSet loading) {
        return LegalityCheck.underTheGuard(testbed.with(loading), jobs, guardedRules());
    }

    /** Proves the guarded sets. {@code loading} holds the MCA parameters that load {@code guarded/}. */
    Proof.Result underTheGuard(McaSet loading) {
        return new Proof(testbed.with(loading), settings.grid()).prove(subjects(true));
    }

    /**
     * Lists the guarded or the unguarded sets, each with the shapes to prove it in. The first is the set that the job's
     * parameters load, and is proven in all shapes. Each other set is proven only where it adds rules to its parent.
     */
    private List<Proof.Subject> subjects(boolean guarded) {
        Deployment top = sets.top();
        // The collectives to check with an operation that does not commute: the tuned ones, and those that call a tuned
        // one. If the site's own rules already break the order of operands, the check would blame our rules.
        List<Collective> ordered = Arrays.stream(Collective.values())
                .filter(each -> settings.collectives().contains(each)
                        || !Collections.disjoint(each.inner(top.target()), settings.collectives()))
                .filter(each -> top.site().keepsOrder(each, top.target()))
                .toList();
        List<Proof.Subject> subjects = new ArrayList<>();
        for (SetPlan plan : sets.plans().stream()
                .filter(each -> each.isGuarded() == guarded)
                .toList()) {
            RuleTable own = sets.added(plan.folder());
            List<Shape> shapes = scope.shapes().stream()
                    .filter(shape -> subjects.isEmpty() || (plan.uses(shape) && own.hasRules(shape.ranks())))
                    .toList();
            if (!shapes.isEmpty()) {
                subjects.add(new Proof.Subject(
                        top.with(sets.table(plan.folder())),
                        shapes,
                        !guarded && plan.assumed().contains(Assumption.COMMUTATIVE) ? List.of() : ordered));
            }
        }
        return subjects;
    }
}
