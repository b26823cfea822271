package colltune.site;

import colltune.algorithms.Owner;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.decide.Audit;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.stats.Verdict;
import colltune.tune.Sets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Works out the sets of the next release. What a night did not judge stays, in every set; what cannot stay is named.
 * Pure: sets in, sets out.
 */
final class Merge {
    private static final String PREDICTED = "it was predicted from measurements that no longer support it";

    /** Sizes of a series, as one rank's block in bytes. {@code to} is exclusive. */
    record Range(Series series, long from, long to) {
        /** Where Open MPI cannot tell sizes apart, one rule serves them all. */
        Steps<Boolean> sizes(Version version) {
            return series.collective().looksUpSize(version) ? Steps.of(false).with(from, to, true) : Steps.of(true);
        }
    }

    /** A choice that lost to the default in a range. */
    record Loss(Range range, Choice choice) {}

    /** The new sets, and in words each rule that went although no range or loss covers it. */
    record Result(ReleaseSets sets, List<String> removed) {}

    /** Why a choice may not be in the set of a folder, if it may not. */
    interface Objection {
        Optional<String> to(String folder, Collective collective, Choice choice);
    }

    private Merge() {}

    /**
     * Tonight's sets in the ranges that were judged, and the deployed ones everywhere else.
     *
     * @param earlier the series that were measured for the deployed rules. Rules at other rank counts were predicted
     * @param predicted the rank counts that tonight's run has decided without measuring them
     * @param taken the folders and collectives that change at all
     */
    static Result promote(
            ReleaseSets deployed,
            ReleaseSets tonight,
            List<Range> judged,
            Set<Series> earlier,
            Map<Collective, Set<Integer>> predicted,
            BiPredicate<String, Collective> taken) {
        Removals removals = new Removals();
        SortedMap<String, Deployment> folders = new TreeMap<>(tonight.optIn());
        deployed.optIn().keySet().forEach(folder -> folders.putIfAbsent(folder, tonight.top()));
        ReleaseSets fresh = new ReleaseSets(tonight.top(), folders);
        Version version = tonight.top().target();
        RuleTable replaced =
                deployed.top().table().except(without(deployed.top().table(), judged, version));
        boolean sameTransport = deployed.top().transport().equals(tonight.top().transport());

        Function<String, List<Collective>> changing = folder -> Arrays.stream(Collective.values())
                .filter(each -> taken.test(folder, each))
                .toList();
        ReleaseSets kept = fresh.map((folder, set) -> {
            RuleTable old = deployed.get(folder).table().only(changing.apply(folder));
            List<Range> own =
                    judged.stream().filter(range -> serves(folder, range)).toList();
            // A set's copies of top-level rules follow the top-level set, unless its layout was not measured at all.
            RuleTable rest = own.isEmpty() ? old : without(old, own, version).except(replaced);
            if (!sameTransport) {
                removals.add(folder, rest, "it was measured with other transport settings than the new rules");
                return set.with(RuleTable.EMPTY);
            }
            if (own.isEmpty()) {
                return set.with(rest);
            }
            RuleTable clashing = rest.except(rest.withoutClashes(set.table()));
            removals.add(folder, clashing, "the new rules need another value of an MCA variable that it shares");
            rest = rest.except(clashing);
            Set<Series> changed = judged.stream().map(Range::series).collect(Collectors.toSet());
            RuleTable stale = StalePredictions.unsupported(
                            old,
                            set.table().overlay(rest),
                            changed,
                            Stream.concat(earlier.stream(), changed.stream()).toList(),
                            version)
                    .overlay(StalePredictions.superseded(rest, judged, earlier, predicted, version));
            removals.add(folder, rest.except(rest.except(stale)).outside(set.table()), PREDICTED);
            return set.with(rest.except(stale));
        });

        return new Result(
                fresh.map((folder, set) -> {
                    boolean untouched = sameTransport && judged.stream().noneMatch(range -> serves(folder, range));
                    RuleTable below = untouched ? RuleTable.EMPTY : set.table();
                    RuleTable old = deployed.get(folder).table();
                    return set.with(old.except(old.only(changing.apply(folder)))
                            .overlay(below.only(changing.apply(folder))
                                    .yieldingTo(kept.get(folder).table(), version)));
                }),
                removals.describe());
    }

    /** A slow rule goes from the sizes of a grid around its losses. An algorithm that broke goes everywhere. */
    static Result withdraw(ReleaseSets deployed, List<Audit.Finding> losing, Grid grid, Set<Series> earlier) {
        Result sound = bar(
                deployed,
                (_, collective, choice) -> losing.stream()
                        .filter(audit -> audit.verdict() == Verdict.BROKEN
                                && audit.claim().series().collective() == collective
                                && audit.claim().rule().value().algorithm() == choice.algorithm())
                        .findFirst()
                        .map(_ -> "its algorithm broke"));
        Result rest = withdraw(
                sound.sets(),
                losing.stream()
                        .flatMap(audit -> audit.losing().stream()
                                .map(range -> new Loss(
                                        new Range(
                                                audit.claim().series(),
                                                Math.max(range.from(), grid.min()),
                                                Math.min(range.to(), grid.max() + 1)),
                                        range.value())))
                        .toList(),
                earlier);
        return new Result(
                rest.sets(),
                Stream.of(losing.stream().map(Audit.Finding::loss).toList(), sound.removed(), rest.removed())
                        .flatMap(List::stream)
                        .distinct()
                        .toList());
    }

    /** The deployed sets without the rules that lost, where they lost. {@code earlier} is as for a promotion. */
    static Result withdraw(ReleaseSets deployed, List<Loss> losses, Set<Series> earlier) {
        Removals removals = new Removals();
        ReleaseSets sets = deployed.map((folder, set) -> {
            RuleTable rest = set.table();
            for (Loss loss : losses) {
                // Where the layout is unknown, the rule may have lost in this set's.
                if (serves(folder, loss.range())
                        || loss.range().series().shape().ppn() == 0) {
                    rest = without(rest, loss.range(), loss.choice()::equals, set.target());
                }
            }
            RuleTable stale = StalePredictions.unsupported(
                    set.table(),
                    rest,
                    losses.stream().map(loss -> loss.range().series()).collect(Collectors.toSet()),
                    earlier,
                    set.target());
            removals.add(folder, rest.except(rest.except(stale)), PREDICTED);
            return set.with(rest.except(stale));
        });
        return new Result(sets, removals.describe());
    }

    /** The deployed sets without the choices that meet an objection, at every size and rank count. */
    static Result bar(ReleaseSets deployed, Objection objection) {
        Removals removals = new Removals();
        ReleaseSets sets = deployed.map((folder, set) -> {
            RuleTable rest = set.table();
            for (Collective collective : set.table().steered()) {
                for (Choice choice : set.table().choices(collective).distinct().toList()) {
                    Optional<String> reason = objection.to(folder, collective, choice);
                    if (reason.isPresent()) {
                        RuleTable barred =
                                rest.map((of, each) -> of == collective && each.equals(choice) ? each : Choice.DEFAULT);
                        removals.add(folder, barred, reason.get());
                        rest = rest.except(barred);
                    }
                }
            }
            return set.with(rest);
        });
        return new Result(sets, removals.describe());
    }

    /** Whether a range says anything about a set: a layout's set is judged only by that layout. */
    private static boolean serves(String folder, Range range) {
        return folder.equals(ReleaseSets.TOP)
                || Sets.serves(folder, range.series().shape());
    }

    private static RuleTable without(RuleTable table, List<Range> ranges, Version version) {
        RuleTable rest = table;
        for (Range range : ranges) {
            rest = without(rest, range, _ -> true, version);
        }
        return rest;
    }

    private static RuleTable without(RuleTable table, Range range, Predicate<Choice> goes, Version version) {
        RuleTable rest = table;
        for (Owner owner : Owner.values()) {
            Call call = range.series().call(version, 0, Datatype.INT).in(owner);
            rest = rest.withBySize(
                    call,
                    rest.bySize(call)
                            .zip(
                                    range.sizes(version),
                                    (choice, within) -> within && goes.test(choice) ? Choice.DEFAULT : choice));
        }
        return rest;
    }
}
