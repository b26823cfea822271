package colltune.rules;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * What a set of rules means: for each collective, over rank counts, over lookup sizes, a choice.
 *
 * @param collectives for the calls that tuned gets
 * @param ofHan for those that han gets. Where one names an algorithm of tuned, han passes the call on, and the rule
 *     goes into tuned's file too
 */
public record RuleTable(
        Map<Collective, Steps<Steps<Choice>>> collectives, Map<Collective, Steps<Steps<Choice>>> ofHan) {
    /** A block that leaves every size to Open MPI. */
    public static final Steps<Choice> FENCE = Steps.of(Choice.DEFAULT);

    private static final Steps<Steps<Choice>> NO_BLOCKS = Steps.of(FENCE);

    public static final RuleTable EMPTY = new RuleTable(Map.of());

    public RuleTable {
        collectives = reachable(collectives);
        ofHan = reachable(ofHan);
    }

    /** With no rules for han. */
    public RuleTable(Map<Collective, Steps<Steps<Choice>>> collectives) {
        this(collectives, Map.of());
    }

    /** With rules for han alone, or for tuned alone. */
    public static RuleTable of(Owner owner, Map<Collective, Steps<Steps<Choice>>> blocks) {
        return owner == Owner.HAN ? new RuleTable(Map.of(), blocks) : new RuleTable(blocks);
    }

    /** Neither component serves a communicator of one rank, so tables that differ only below two are equal. */
    private static Map<Collective, Steps<Steps<Choice>>> reachable(Map<Collective, Steps<Steps<Choice>>> given) {
        Map<Collective, Steps<Steps<Choice>>> kept = new EnumMap<>(Collective.class);
        given.forEach((collective, blocks) -> kept.put(
                collective,
                blocks.at(0).equals(FENCE) && blocks.at(1).equals(FENCE) ? blocks : blocks.with(0, 2, FENCE)));
        kept.values().removeIf(NO_BLOCKS::equals);
        return Collections.unmodifiableMap(kept);
    }

    public boolean isEmpty() {
        return collectives.isEmpty() && ofHan.isEmpty();
    }

    /** The collectives that have a rule, for tuned or for han. */
    public SortedSet<Collective> steered() {
        SortedSet<Collective> steered = new TreeSet<>(collectives.keySet());
        steered.addAll(ofHan.keySet());
        return steered;
    }

    /** Just han's rules, or just tuned's. */
    public RuleTable layer(Owner owner) {
        return of(owner, owner == Owner.HAN ? ofHan : collectives);
    }

    /** Those for tuned. */
    public Steps<Steps<Choice>> blocks(Collective collective) {
        return blocks(collective, Owner.TUNED);
    }

    public Steps<Steps<Choice>> blocks(Collective collective, Owner owner) {
        return (owner == Owner.HAN ? ofHan : collectives).getOrDefault(collective, NO_BLOCKS);
    }

    /** The one for tuned. */
    public Steps<Choice> block(Collective collective, int ranks) {
        return blocks(collective).at(ranks);
    }

    public Steps<Choice> block(Call call) {
        return blocks(call.collective(), call.owner()).at(call.ranks());
    }

    /** A rank count's choices over one rank's block size instead of the lookup size. */
    public Steps<Choice> bySize(Call call) {
        return call.owner() == Owner.HAN
                ? block(call)
                : call.collective().looksUpSize(call.version())
                        ? block(call).rescale(size -> call.collective().blockSize(call.version(), call.ranks(), size))
                        : Steps.of(lookup(call));
    }

    public Choice lookup(Call call) {
        return block(call).at(call.lookupSize());
    }

    /** Replaces tuned's block of the rank counts from {@code from} up to, not including, {@code to}. */
    public RuleTable with(Collective collective, long from, long to, Steps<Choice> block) {
        return with(collective, Owner.TUNED, blocks(collective).with(from, to, block));
    }

    /** Replaces all blocks of a collective in one component's file. */
    public RuleTable with(Collective collective, Owner owner, Steps<Steps<Choice>> blocks) {
        Map<Collective, Steps<Steps<Choice>>> changed = new HashMap<>(owner == Owner.HAN ? ofHan : collectives);
        changed.put(collective, blocks);
        return owner == Owner.HAN ? new RuleTable(collectives, changed) : new RuleTable(changed, ofHan);
    }

    /** Replaces the choices of one rank count, given over one rank's block size. */
    public RuleTable withBySize(Call call, Steps<Choice> choices) {
        return with(
                call.collective(),
                call.owner(),
                blocks(call.collective(), call.owner())
                        .with(
                                call.ranks(),
                                call.ranks() + 1L,
                                choices.rescale(size -> call.withBytes(size).lookupSize())));
    }

    private interface BlockChange {
        Steps<Steps<Choice>> of(Collective collective, Owner owner, Steps<Steps<Choice>> blocks);
    }

    private RuleTable mapBlocks(Collection<Collective> which, BlockChange change) {
        Map<Collective, Steps<Steps<Choice>>> tuned = new HashMap<>(collectives);
        Map<Collective, Steps<Steps<Choice>>> han = new HashMap<>(ofHan);
        for (Collective collective : which) {
            tuned.put(collective, change.of(collective, Owner.TUNED, blocks(collective, Owner.TUNED)));
            han.put(collective, change.of(collective, Owner.HAN, blocks(collective, Owner.HAN)));
        }
        return new RuleTable(tuned, han);
    }

    private RuleTable zip(RuleTable other, BiFunction<Choice, Choice, Choice> combine) {
        return mapBlocks(
                other.steered(),
                (collective, owner, blocks) ->
                        blocks.zip(other.blocks(collective, owner), (ours, theirs) -> ours.zip(theirs, combine)));
    }

    public RuleTable map(BiFunction<Collective, Choice, Choice> change) {
        return mapBlocks(
                steered(),
                (collective, _, blocks) -> blocks.map(block -> block.map(choice -> change.apply(collective, choice))));
    }

    public RuleTable only(Collection<Collective> kept) {
        return map((collective, choice) -> kept.contains(collective) ? choice : Choice.DEFAULT);
    }

    /** This table, with the other's choice wherever the other has one. */
    public RuleTable overlay(RuleTable other) {
        return zip(other, (below, above) -> above.isDefault() ? below : above);
    }

    /** This table, without the choices that the other has too. */
    public RuleTable except(RuleTable other) {
        return zip(other, (ours, theirs) -> ours.equals(theirs) ? Choice.DEFAULT : ours);
    }

    /** This table, with the choice of {@code after} wherever that differs from the choice of {@code before}. */
    public RuleTable withChanges(RuleTable before, RuleTable after) {
        RuleTable rest = zip(before.except(after), (ours, gone) -> gone.isDefault() ? ours : Choice.DEFAULT);
        return rest.overlay(after.except(before));
    }

    /** The blocks of some collectives at some rank counts alone. It takes no longer for a large table. */
    public RuleTable part(Collection<Collective> kept, Collection<Integer> rankCounts) {
        Map<Collective, Steps<Steps<Choice>>> tuned = new HashMap<>();
        Map<Collective, Steps<Steps<Choice>>> han = new HashMap<>();
        for (Collective collective : kept) {
            for (Owner owner : Owner.values()) {
                Steps.Builder<Steps<Choice>> own = new Steps.Builder<>(FENCE);
                rankCounts.forEach(ranks ->
                        own.set(ranks, ranks + 1L, blocks(collective, owner).at(ranks)));
                (owner == Owner.HAN ? han : tuned).put(collective, own.build());
            }
        }
        return new RuleTable(tuned, han);
    }

    /** Whether a rank count has a rule for any collective. */
    public boolean hasRules(int ranks) {
        return steered().stream().anyMatch(collective -> hasRules(collective, ranks));
    }

    public boolean hasRules(Collective collective, int ranks) {
        return !blocks(collective, Owner.TUNED).at(ranks).equals(FENCE)
                || !blocks(collective, Owner.HAN).at(ranks).equals(FENCE);
    }

    /** The choice of each rule that names one. */
    public Stream<Choice> choices(Collective collective) {
        return Stream.of(Owner.values())
                .flatMap(owner -> blocks(collective, owner).steps().stream())
                .flatMap(block -> block.value().steps().stream())
                .map(Steps.Step::value)
                .filter(choice -> !choice.isDefault());
    }

    public int ruleCount() {
        return steered().stream()
                .mapToInt(collective -> (int) choices(collective).count())
                .sum();
    }

    /** The rules that tuned must hold: its own, and those that han passes on to it. */
    public RuleTable forTuned(Version version) {
        Map<Collective, Steps<Steps<Choice>>> passed = new EnumMap<>(Collective.class);
        ofHan.forEach((collective, blocks) -> {
            Steps.Builder<Steps<Choice>> own = new Steps.Builder<>(FENCE);
            for (Steps.Step<Steps<Choice>> block : blocks.steps()) {
                Steps<Choice> choices =
                        block.value().map(choice -> HanChoices.runsInTuned(choice) ? choice : Choice.DEFAULT);
                for (long ranks = block.from(); !choices.equals(FENCE) && ranks < block.to(); ranks++) {
                    Call call = new Call(version, collective, (int) ranks, 0, Datatype.INT, true);
                    own.set(
                            ranks,
                            ranks + 1,
                            choices.rescale(size -> call.withBytes(size).lookupSize()));
                }
            }
            passed.put(collective, own.build());
        });
        return new RuleTable(passed).overlay(layer(Owner.TUNED));
    }

    /** tuned's rules as its file holds them: without the parameters that only an MCA variable can set. */
    public RuleTable inFile() {
        return layer(Owner.TUNED).map((collective, choice) -> {
            Choice written = choice;
            for (Parameter parameter : Catalog.parameters(collective, choice)) {
                written = parameter.processWide() ? written.with(parameter, 0) : written;
            }
            return written;
        });
    }
}
