package colltune.rules;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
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
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What a set of rules means: for each collective, over rank counts, over lookup sizes, a choice.
 *
 * @param collectives for the calls that tuned gets
 * @param underHan for those that han gets. Where one names an algorithm of tuned, han passes the call on, and the rule
 *     goes into tuned's file too
 */
public record RuleTable(
        Map<Collective, Steps<Steps<Choice>>> collectives, Map<Collective, Steps<Steps<Choice>>> underHan) {
    /** A block that leaves every size to Open MPI. */
    public static final Steps<Choice> FENCE = Steps.of(Choice.DEFAULT);

    public static final RuleTable EMPTY = new RuleTable(Map.of());

    public RuleTable {
        collectives = reachable(collectives);
        underHan = reachable(underHan);
    }

    /** With no rules for han. */
    public RuleTable(Map<Collective, Steps<Steps<Choice>>> collectives) {
        this(collectives, Map.of());
    }

    /** With rules for han alone, or for tuned alone. */
    public static RuleTable of(boolean underHan, Map<Collective, Steps<Steps<Choice>>> blocks) {
        return underHan ? new RuleTable(Map.of(), blocks) : new RuleTable(blocks);
    }

    /** Neither component serves a communicator of one rank, so tables that differ only below two are equal. */
    private static Map<Collective, Steps<Steps<Choice>>> reachable(Map<Collective, Steps<Steps<Choice>>> given) {
        Map<Collective, Steps<Steps<Choice>>> kept = new EnumMap<>(Collective.class);
        given.forEach((collective, blocks) -> kept.put(collective, blocks.with(0, 2, FENCE)));
        kept.values().removeIf(Steps.of(FENCE)::equals);
        return Collections.unmodifiableMap(kept);
    }

    public boolean isEmpty() {
        return collectives.isEmpty() && underHan.isEmpty();
    }

    /** The collectives that have a rule, for tuned or for han. */
    public SortedSet<Collective> steered() {
        SortedSet<Collective> steered = new TreeSet<>(collectives.keySet());
        steered.addAll(underHan.keySet());
        return steered;
    }

    /** Just han's rules, or just tuned's. */
    public RuleTable layer(boolean ofHan) {
        return of(ofHan, ofHan ? underHan : collectives);
    }

    /** Those for tuned. */
    public Steps<Steps<Choice>> blocks(Collective collective) {
        return blocks(collective, false);
    }

    public Steps<Steps<Choice>> blocks(Collective collective, boolean ofHan) {
        return (ofHan ? underHan : collectives).getOrDefault(collective, Steps.of(FENCE));
    }

    /** The one for tuned. */
    public Steps<Choice> block(Collective collective, int ranks) {
        return blocks(collective).at(ranks);
    }

    public Steps<Choice> block(Call call) {
        return blocks(call.collective(), call.underHan()).at(call.ranks());
    }

    /** A rank count's choices over one rank's block size instead of the lookup size. */
    public Steps<Choice> bySize(Call call) {
        return call.underHan()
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
        return with(collective, false, blocks(collective).with(from, to, block));
    }

    private RuleTable with(Collective collective, boolean ofHan, Steps<Steps<Choice>> blocks) {
        Map<Collective, Steps<Steps<Choice>>> changed = new HashMap<>(ofHan ? underHan : collectives);
        changed.put(collective, blocks);
        return ofHan ? new RuleTable(collectives, changed) : new RuleTable(changed, underHan);
    }

    /** Replaces the choices of one rank count, given over one rank's block size. */
    public RuleTable withBySize(Call call, Steps<Choice> choices) {
        return with(
                call.collective(),
                call.underHan(),
                blocks(call.collective(), call.underHan())
                        .with(
                                call.ranks(),
                                call.ranks() + 1L,
                                choices.rescale(size -> call.withBytes(size).lookupSize())));
    }

    private interface BlockChange {
        Steps<Steps<Choice>> of(Collective collective, boolean ofHan, Steps<Steps<Choice>> blocks);
    }

    private RuleTable mapBlocks(Collection<Collective> which, BlockChange change) {
        Map<Collective, Steps<Steps<Choice>>> tuned = new HashMap<>(collectives);
        Map<Collective, Steps<Steps<Choice>>> han = new HashMap<>(underHan);
        for (Collective collective : which) {
            tuned.put(collective, change.of(collective, false, blocks(collective, false)));
            han.put(collective, change.of(collective, true, blocks(collective, true)));
        }
        return new RuleTable(tuned, han);
    }

    private RuleTable zip(RuleTable other, BiFunction<Choice, Choice, Choice> combine) {
        return mapBlocks(
                other.steered(),
                (collective, ofHan, blocks) ->
                        blocks.zip(other.blocks(collective, ofHan), (ours, theirs) -> ours.zip(theirs, combine)));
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

    /** This table's choices where the other has none. */
    public RuleTable outside(RuleTable other) {
        return zip(other, (ours, theirs) -> theirs.isDefault() ? ours : Choice.DEFAULT);
    }

    /**
     * The overlay for whole sets. tuned's file has one choice for a call, whether han passed that on or not, so a rule
     * of this table goes where the other needs a different one there.
     */
    public RuleTable yieldingTo(RuleTable other, Version version) {
        RuleTable rest = this;
        for (Call call : Stream.concat(meetings(other, version), other.meetings(this, version))
                .toList()) {
            Call plain = call.underHan(false);
            rest = rest.withBySize(call, rest.bySize(call).zip(other.bySize(plain), RuleTable::unlessContradicted))
                    .withBySize(plain, rest.bySize(plain).zip(other.bySize(call), RuleTable::unlessContradicted));
        }
        return rest.overlay(other);
    }

    private static Choice unlessContradicted(Choice ours, Choice theirs) {
        return HanChoices.runsInTuned(ours) && HanChoices.runsInTuned(theirs) && !ours.equals(theirs)
                ? Choice.DEFAULT
                : ours;
    }

    /** A call for each rank count at which this table has a block for han, and the other has one for tuned. */
    private Stream<Call> meetings(RuleTable other, Version version) {
        return underHan.entrySet().stream()
                .flatMap(own -> own
                        .getValue()
                        .zip(other.blocks(own.getKey()), (han, tuned) -> !han.equals(FENCE) && !tuned.equals(FENCE))
                        .steps()
                        .stream()
                        .filter(Steps.Step::value)
                        .flatMap(block -> LongStream.range(block.from(), block.to())
                                .mapToObj(ranks ->
                                        new Call(version, own.getKey(), (int) ranks, 0, Datatype.INT, true, true))));
    }

    /** This table, without the choices that need another value of a process-wide parameter than the other's do. */
    public RuleTable withoutClashes(RuleTable other) {
        return map((collective, choice) -> Catalog.parameters(collective, choice).stream()
                        .filter(Parameter::processWide)
                        .anyMatch(parameter -> other.choices(collective)
                                .anyMatch(theirs ->
                                        Catalog.parameters(collective, theirs).contains(parameter)
                                                && parameter.of(theirs) != parameter.of(choice)))
                ? Choice.DEFAULT
                : choice);
    }

    /** The blocks of some rank counts alone. */
    public RuleTable onlyAt(Collection<Integer> rankCounts) {
        Steps.Builder<Boolean> builder = new Steps.Builder<>(false);
        rankCounts.forEach(ranks -> builder.set(ranks, ranks + 1L, true));
        Steps<Boolean> chosen = builder.build();
        return mapBlocks(steered(), (_, _, blocks) -> blocks.zip(chosen, (block, wanted) -> wanted ? block : FENCE));
    }

    /** Whether a rank count has a rule for any collective. */
    public boolean hasRules(int ranks) {
        return steered().stream().anyMatch(collective -> hasRules(collective, ranks));
    }

    public boolean hasRules(Collective collective, int ranks) {
        return !blocks(collective, false).at(ranks).equals(FENCE)
                || !blocks(collective, true).at(ranks).equals(FENCE);
    }

    /** The choice of each rule that names one. */
    public Stream<Choice> choices(Collective collective) {
        return Stream.of(false, true)
                .flatMap(ofHan -> blocks(collective, ofHan).steps().stream())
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
        underHan.forEach((collective, blocks) -> {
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
        return new RuleTable(passed).overlay(layer(false));
    }

    /** tuned's rules as its file holds them: without the parameters that only an MCA variable can set. */
    public RuleTable inFile() {
        return layer(false).map((collective, choice) -> {
            Choice written = choice;
            for (Parameter parameter : Catalog.parameters(collective, choice)) {
                written = parameter.processWide() ? written.with(parameter, 0) : written;
            }
            return written;
        });
    }
}
