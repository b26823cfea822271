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
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What a set of rules means: for each collective, over rank counts, over lookup sizes, a choice.
 *
 * @param collectives for the calls that tuned gets. A non-blocking collective has one choice for all sizes and rank counts
 * @param onOneHost the blocks that communicators within one host get instead, for the collectives where those differ. Only the
 *     JSON file of Open MPI 6 can hold them
 * @param ofHan for those that han gets. Where one names an algorithm of tuned, han passes the call on, and the rule
 *     goes into tuned's file too
 */
public record RuleTable(
        Map<Collective, Steps<Steps<Choice>>> collectives,
        Map<Collective, Steps<Steps<Choice>>> onOneHost,
        Map<Collective, Steps<Steps<Choice>>> ofHan) {
    /** A block that leaves every size to Open MPI. */
    public static final Steps<Choice> FENCE = Steps.of(Choice.DEFAULT);

    private static final Steps<Steps<Choice>> NO_BLOCKS = Steps.of(FENCE);

    public static final RuleTable EMPTY = new RuleTable(Map.of());

    public RuleTable {
        Map<Collective, Steps<Steps<Choice>>> general = reachable(collectives, _ -> NO_BLOCKS);
        collectives = general;
        onOneHost = reachable(onOneHost, collective -> general.getOrDefault(collective, NO_BLOCKS));
        ofHan = reachable(ofHan, _ -> NO_BLOCKS);
    }

    /** With rules for all of tuned's communicators, and none for han. */
    public RuleTable(Map<Collective, Steps<Steps<Choice>>> collectives) {
        this(collectives, Map.of(), Map.of());
    }

    /**
     * Neither component serves a communicator of one rank, so tables that differ only below two are equal.
     *
     * @param implied the blocks of a collective that the map leaves out
     */
    private static Map<Collective, Steps<Steps<Choice>>> reachable(
            Map<Collective, Steps<Steps<Choice>>> given, Function<Collective, Steps<Steps<Choice>>> implied) {
        if (given.isEmpty()) {
            return Map.of();
        }
        Map<Collective, Steps<Steps<Choice>>> kept = new EnumMap<>(Collective.class);
        given.forEach((collective, blocks) -> kept.put(
                collective,
                blocks.at(0).equals(FENCE) && blocks.at(1).equals(FENCE) ? blocks : blocks.with(0, 2, FENCE)));
        kept.entrySet().removeIf(own -> own.getValue().equals(implied.apply(own.getKey())));
        return Collections.unmodifiableMap(kept);
    }

    public boolean isEmpty() {
        return collectives.isEmpty() && onOneHost.isEmpty() && ofHan.isEmpty();
    }

    /** The collectives that have a rule, for tuned or for han. */
    public SortedSet<Collective> steered() {
        SortedSet<Collective> steered = new TreeSet<>(collectives.keySet());
        steered.addAll(onOneHost.keySet());
        steered.addAll(ofHan.keySet());
        return steered;
    }

    public RuleTable withoutHan() {
        return new RuleTable(collectives, onOneHost, Map.of());
    }

    /** Those for tuned's communicators. Where the two lists of Open MPI 6 differ, those that span hosts. */
    public Steps<Steps<Choice>> blocks(Collective collective) {
        return collectives.getOrDefault(collective, NO_BLOCKS);
    }

    public Steps<Steps<Choice>> blocks(Collective collective, Owner owner) {
        return switch (owner) {
            case TUNED, TUNED_ACROSS_HOSTS -> blocks(collective);
            case TUNED_ON_ONE_HOST -> onOneHost.getOrDefault(collective, blocks(collective));
            case HAN -> ofHan.getOrDefault(collective, NO_BLOCKS);
        };
    }

    /** For listing each block once. A block that both of tuned's lists have is under {@code TUNED}, and under neither of the two. */
    public Steps<Steps<Choice>> listed(Collective collective, Owner owner) {
        if (owner == Owner.HAN) {
            return blocks(collective, owner);
        }
        if (!onOneHost.containsKey(collective)) {
            return owner == Owner.TUNED ? blocks(collective) : NO_BLOCKS;
        }
        return blocks(collective, owner)
                .zip(
                        blocks(collective).zip(blocks(collective, Owner.TUNED_ON_ONE_HOST), Steps::equals),
                        (block, shared) -> shared == (owner == Owner.TUNED) ? block : FENCE);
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
        return with(collective, Owner.TUNED, from, to, block);
    }

    private RuleTable with(Collective collective, Owner owner, long from, long to, Steps<Choice> block) {
        if (!collective.isBlocking()) {
            return with(collective, owner, Steps.of(block));
        }
        return owner == Owner.TUNED && onOneHost.containsKey(collective)
                ? with(collective, Owner.TUNED_ON_ONE_HOST, from, to, block)
                        .with(collective, Owner.TUNED_ACROSS_HOSTS, from, to, block)
                : with(collective, owner, blocks(collective, owner).with(from, to, block));
    }

    /** Replaces all blocks of a collective in one list. */
    public RuleTable with(Collective collective, Owner owner, Steps<Steps<Choice>> blocks) {
        Map<Collective, Steps<Steps<Choice>>> tuned = new HashMap<>(collectives);
        Map<Collective, Steps<Steps<Choice>>> oneHost = new HashMap<>(onOneHost);
        Map<Collective, Steps<Steps<Choice>>> han = new HashMap<>(ofHan);
        switch (owner) {
            case TUNED -> {
                tuned.put(collective, blocks);
                oneHost.remove(collective);
            }
            case TUNED_ACROSS_HOSTS -> {
                tuned.put(collective, blocks);
                oneHost.putIfAbsent(collective, blocks(collective));
            }
            case TUNED_ON_ONE_HOST -> oneHost.put(collective, blocks);
            case HAN -> han.put(collective, blocks);
        }
        return new RuleTable(tuned, oneHost, han);
    }

    /** Replaces the choices of one rank count, given over one rank's block size. */
    public RuleTable withBySize(Call call, Steps<Choice> choices) {
        return with(
                call.collective(),
                call.owner(),
                call.ranks(),
                call.ranks() + 1L,
                choices.rescale(size -> call.withBytes(size).lookupSize()));
    }

    /** This table with new blocks in each list of some collectives. They may depend on this table and on {@code source}. */
    private RuleTable withBlocks(
            Collection<Collective> which,
            RuleTable source,
            BiFunction<Collective, Owner, Steps<Steps<Choice>>> blocks) {
        Map<Collective, Steps<Steps<Choice>>> tuned = new HashMap<>(collectives);
        Map<Collective, Steps<Steps<Choice>>> oneHost = new HashMap<>(onOneHost);
        Map<Collective, Steps<Steps<Choice>>> han = new HashMap<>(ofHan);
        for (Collective collective : which) {
            tuned.put(collective, blocks.apply(collective, Owner.TUNED));
            if (onOneHost.containsKey(collective) || source.onOneHost.containsKey(collective)) {
                oneHost.put(collective, blocks.apply(collective, Owner.TUNED_ON_ONE_HOST));
            }
            han.put(collective, blocks.apply(collective, Owner.HAN));
        }
        return new RuleTable(tuned, oneHost, han);
    }

    private RuleTable zip(RuleTable other, BiFunction<Choice, Choice, Choice> combine) {
        return withBlocks(
                other.steered(),
                other,
                (collective, owner) -> blocks(collective, owner)
                        .zip(other.blocks(collective, owner), (ours, theirs) -> ours.zip(theirs, combine)));
    }

    public RuleTable map(BiFunction<Collective, Choice, Choice> change) {
        return withBlocks(
                steered(),
                this,
                (collective, owner) ->
                        blocks(collective, owner).map(block -> block.map(choice -> change.apply(collective, choice))));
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
        return EMPTY.withBlocks(kept, this, (collective, owner) -> {
            if (!collective.isBlocking()) {
                return blocks(collective, owner);
            }
            Steps.Builder<Steps<Choice>> own = new Steps.Builder<>(FENCE);
            rankCounts.forEach(ranks ->
                    own.set(ranks, ranks + 1L, blocks(collective, owner).at(ranks)));
            return own.build();
        });
    }

    /** Whether a rank count has a rule for any collective. */
    public boolean hasRules(int ranks) {
        return steered().stream().anyMatch(collective -> hasRules(collective, ranks));
    }

    public boolean hasRules(Collective collective, int ranks) {
        return Stream.of(Owner.values())
                .anyMatch(owner -> !blocks(collective, owner).at(ranks).equals(FENCE));
    }

    /** The choice of each rule that names one. */
    public Stream<Choice> choices(Collective collective) {
        return Stream.of(Owner.values())
                .flatMap(owner -> listed(collective, owner).steps().stream())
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
        RuleTable passed = EMPTY;
        for (Collective collective : ofHan.keySet()) {
            Steps.Builder<Steps<Choice>> own = new Steps.Builder<>(FENCE);
            for (Steps.Step<Steps<Choice>> block : blocks(collective, Owner.HAN).steps()) {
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
            passed = passed.with(collective, Owner.tuned(version, 2), own.build());
        }
        return passed.overlay(withoutHan().blockingOnly());
    }

    private RuleTable blockingOnly() {
        return collectives.keySet().stream().allMatch(Collective::isBlocking) ? this : only(Collective.BLOCKING);
    }

    /** tuned's rules as its file holds them: without the parameters that only an MCA variable can set. */
    public RuleTable inFile() {
        return withoutHan().blockingOnly().map((collective, choice) -> {
            Choice written = choice;
            for (Parameter parameter : Catalog.parameters(collective, choice)) {
                written = parameter.processWide() ? written.with(parameter, 0) : written;
            }
            return written;
        });
    }
}
