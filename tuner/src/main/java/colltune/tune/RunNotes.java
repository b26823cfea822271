package colltune.tune;

import colltune.Mapping;
import colltune.algorithms.Algorithm;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.decide.Scope;
import colltune.decide.SearchTimes;
import colltune.decide.Selection;
import colltune.execute.Crosstalk;
import colltune.execute.Executor;
import colltune.execute.LegalityCheck;
import colltune.execute.Placement;
import colltune.execute.Proof;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Point;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.Preload;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts into words what a run or a fit has verified, and what it has left out. Each step reports here as it ends, and
 * the sentences go into the summary and the HTML report. They decide nothing.
 *
 * <p>There are three kinds of sentence: checks, which are listed as verified; warnings; and notes. The terminal shows
 * only the first few warnings, so the gravest are added at the front.
 */
public final class RunNotes {
    private final List<String> checks = new ArrayList<>();
    /** What an administrator may have to act on. The terminal shows these. */
    private final List<String> warnings = new ArrayList<>();

    /** Background, for the report alone. */
    private final List<String> notes = new ArrayList<>();

    /** The hosts on which a launch died at a point. A fit of stored times knows none. */
    private Map<Point, Set<String>> deaths = Map.of();

    /**
     * The algorithms, by collective and number, that failed a legal call. They have a warning and need no second one.
     */
    private final Set<Map.Entry<Collective, Integer>> illegal = new HashSet<>();

    /** What the verification showed. */
    public List<String> checks() {
        return checks.stream().distinct().toList();
    }

    /** What was left out, and why, with the warnings first. */
    public List<String> all() {
        return Stream.concat(warnings.stream(), notes.stream()).toList();
    }

    List<String> warnings() {
        return List.copyOf(warnings);
    }

    void warn(String warning) {
        warnings.add(warning);
    }

    void add(String note) {
        notes.add(note);
    }

    /** Adds the sentences of the tuning steps to the sentences from before the tuning began. */
    void addAll(RunNotes other) {
        checks.addAll(other.checks);
        // The run's own warnings are the gravest.
        warnings.addAll(0, other.warnings);
        notes.addAll(other.notes);
        illegal.addAll(other.illegal);
        deaths = other.deaths;
    }

    void transport(McaSet settings, Estimate gain) {
        checks.add(settings + " alone made the calls " + Texts.factor(gain.speedup())
                + " faster. The headline includes that gain; the gains of rules and the worst point come on top of it");
    }

    void crosstalk(Crosstalk.Finding finding) {
        if (finding == Crosstalk.Finding.DISTURBING) {
            notes.add("Small jobs on separate hosts may disturb each other here, so they were measured in turn.");
        }
    }

    void legalCalls(List<LegalityCheck.Finding> findings) {
        for (LegalityCheck.Finding finding : findings) {
            if (finding.choice().isDefault()) {
                warn("The default itself " + finding.pastTense() + " in a legal " + finding.collective() + " with "
                        + finding.kind() + ". No algorithm got that call right, so none is left out for it.");
            } else {
                illegal.add(Map.entry(finding.collective(), finding.choice().algorithm()));
                warn("Left out " + finding + ".");
            }
        }
        checks.add(
                "every algorithm in the sets is right on this installation for derived datatypes, calls in place, zero and uneven counts and changing roots"
                        + (findings.stream()
                                        .anyMatch(finding -> finding.choice().isDefault())
                                ? ", apart from the calls that the default fails too"
                                : ""));
    }

    void asGoodAtRealSize(List<Integer> ranks) {
        if (!ranks.isEmpty()) {
            checks.add("the rules did as well in jobs of just " + Texts.list(ranks) + " ranks as inside a larger job");
        }
    }

    void worseAtRealSize(int ranks) {
        notes.add("Some rules did worse in a job of just " + ranks
                + " ranks than inside a larger job, and were taken out."
                + " Any further measuring up to that size had launches of its own.");
    }

    void placement(Placement largest) {
        List<Integer> cores = largest.coresPerRank();
        notes.add("Each rank could run on " + (cores.size() > 1 ? cores.getFirst() + " to " : "")
                + Texts.count(cores.getLast(), "core")
                + largest.mapping()
                        .map(mapping -> mapping == Mapping.BLOCK
                                ? ", and the ranks of a host were neighbours"
                                : ", and the ranks were dealt out to the hosts in turn")
                        .orElse("")
                + ".");
    }

    /**
     * Warns of each rule for a non-blocking collective. Such a rule is written as a variable of libnbc, which also
     * holds at the sizes and rank counts that were not measured.
     */
    void libnbc(Sets sets, List<SearchTimes> measured) {
        sets.outcome().tables().values().stream()
                .flatMap(table -> table.steered().stream())
                .filter(collective -> !collective.isBlocking())
                .distinct()
                .forEach(collective -> {
                    LongSummaryStatistics sizes = measured.stream()
                            .filter(times -> times.series().collective() == collective)
                            .flatMap(times -> times.sizes().stream())
                            .collect(Collectors.summarizingLong(Long::longValue));
                    warnings.addFirst("The algorithm for " + collective
                            + " holds at all sizes and rank counts, but was judged only from "
                            + Texts.size(sizes.getMin()) + " to " + Texts.size(sizes.getMax())
                            + " at the measured counts. A program that calls it at others may get slower.");
                });
    }

    /** Names the rules under which an operation that does not commute falls back to the linear algorithm. */
    void linearFallbacks(Deployment set) {
        RuleTable table = set.table().forTuned(set.target());
        for (Collective collective : table.steered()) {
            Call call = new Call(set.target(), collective, 2, Thresholds.LARGEST_MESSAGE, Datatype.INT, true);
            Call ordered = new Call(set.target(), collective, 2, call.bytes(), call.type(), false);
            table.choices(collective)
                    .filter(choice -> !Fallback.chain(ordered, choice).equals(Fallback.chain(call, choice)))
                    .findFirst()
                    .ifPresent(
                            choice -> notes.add(
                                    "Where a rule names " + Catalog.label(collective, choice.algorithm()) + ", "
                                            + collective
                                            + " with an operation that does not commute runs linearly. It is right, but its time grows with ranks x size. The guard diverts such calls."));
        }
    }

    void rules(Sets sets, Scope scope) {
        if (sets.outcome().decisions().stream().anyMatch(Selection.Decision::kept)) {
            checks.add(
                    "each rule won again in fresh launches, and was not clearly slower in any calling style or any call that it reaches");
        }
        List<Integer> checked = scope.checked().stream()
                .filter(series -> sets.top()
                        .table()
                        .hasRules(series.collective(), series.shape().ranks()))
                .map(series -> series.shape().ranks())
                .distinct()
                .sorted()
                .toList();
        if (!checked.isEmpty()) {
            checks.add("rules that were predicted for unmeasured rank counts won on " + Texts.list(checked) + " ranks");
        }
    }

    void proof(Proof.Result result) {
        checks.addAll(result.describe());
    }

    void guard(Proof.Result result) {
        checks.add("the guard loads the guarded set, whose algorithms are then right for every kind of legal call"
                + (result.obeyed() > 0 ? ". Open MPI obeys that set at " + Texts.count(result.obeyed(), "point") : ""));
    }

    void guardDoesNotAct() {
        warnings.addFirst(
                "The guard did not act in a job here, so guarded/ gets no rules of its own from this run. It needs an output folder on a file system that allows programs, with "
                        + Preload.PLAIN_PATH + " in its path.");
    }

    void budget(Set<Integer> skipped, boolean enough, boolean noRules) {
        if (!skipped.isEmpty()) {
            warnings.addFirst("The budget was too short to measure and verify " + Texts.list(skipped) + " ranks.");
        }
        if (!enough) {
            warnings.addFirst(
                    noRules
                            ? "The budget was too short to verify any rule, so this does not show that the default is best."
                            : "The budget cut the measuring short. A longer --budget may find more rules, above all for guarded/.");
        }
    }

    /** Warns of calls that the default failed, and of lost hosts. */
    void faults(Executor executor, List<Shape> jobs) {
        deaths = executor.deaths();
        for (Observation fault : executor.journal().faultsOfDefault()) {
            warnings.addFirst("The default itself " + fault.status().pastTense() + " in " + fault.point()
                    + hostsOf(List.of(fault)) + ". No algorithm is blamed or compared where the default fails.");
        }
        List<String> unfit = jobs.stream()
                .filter(shape -> !executor.fits(shape))
                .map(String::valueOf)
                .toList();
        if (!executor.lostHosts().isEmpty()) {
            warn("Nothing would start on " + Texts.list(executor.lostHosts()) + ", so the run went on without."
                    + (unfit.isEmpty()
                            ? ""
                            : " Only what was verified before that has rules for: " + String.join("; ", unfit) + "."));
        }
    }

    private String hostsOf(List<Observation> faults) {
        Set<String> hosts = faults.stream()
                .flatMap(fault -> deaths.getOrDefault(fault.point().plain(), Set.of()).stream())
                .collect(Collectors.toCollection(TreeSet::new));
        return hosts.isEmpty() ? "" : (hosts.size() == 1 ? " (host " : " (hosts ") + Texts.list(hosts) + ")";
    }

    /**
     * Names the faults that Open MPI is known to have in the measured collectives. Each algorithm is looked up with a
     * segment size, so that faults which need segments are named too.
     */
    void knownFaults(Platform platform, List<SearchTimes> measured) {
        for (Collective collective : measured.stream()
                .map(times -> times.series().collective())
                .distinct()
                .toList()) {
            for (Algorithm algorithm : platform.algorithms(collective)) {
                platform.faults().stream()
                        .filter(fault -> !fault.mended()
                                && fault.strikes(collective, algorithm.forced().with(Parameter.SEGSIZE, 1)))
                        .forEach(fault ->
                                notes.add("Left out " + collective + " " + Catalog.label(collective, algorithm.id())
                                        + ", which in Open MPI " + platform.version() + " " + fault.effect() + "."));
            }
        }
        if (measured.stream()
                .anyMatch(times -> times.owner() == Owner.HAN
                        && times.series().collective().has(Collective.Trait.REDUCES))) {
            warn(
                    "Open MPI's han can corrupt reductions on datatypes whose lower bound is not 0. The rules neither cause nor mend that."
                            + " If a program uses such datatypes, load guarded/env.sh instead of env.sh. It has the rules too, and gets those calls right.");
        }
    }

    /**
     * Warns of the algorithms that failed while they were timed, and of crashes and hangs with no algorithm to blame.
     */
    void seenFaults(Journal journal) {
        journal.faults().stream()
                .filter(fault -> !illegal.contains(
                        Map.entry(fault.collective(), fault.candidate().forced().algorithm())))
                .forEach(fault -> warn("Left out " + fault.fault() + hostsOf(List.of(fault)) + "."));
        List<Observation> flukes = journal.interruptions().stream()
                .filter(each ->
                        !journal.bars(each.collective(), each.candidate().forced()))
                .toList();
        if (!flukes.isEmpty()) {
            warn(Texts.count(flukes.size(), "launch") + " crashed or hung with no algorithm to blame" + hostsOf(flukes)
                    + ", the first in " + flukes.getFirst().point() + ". Check the hosts.");
        }
    }
}
