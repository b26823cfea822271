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
 * The rules of a set, independent of any file format. The parsers and the tuner make such tables, and the writers turn
 * them into files. In between, the search, the judge and a night propose, look up, merge and withdraw rules as tables.
 * A table never changes; each change returns a new table.
 *
 * <p>Each collective maps rank counts to a "block", and a block maps sizes to the choice of an algorithm. Both maps are
 * {@link Steps}, which give one value to a whole range of keys. The sizes are "lookup sizes", the numbers that Open MPI
 * compares with a rule ({@link Call#lookupSize}). With 1 KiB a rank on 8 ranks, tuned looks up 1024 for Allreduce but
 * 8192 for Allgather.
 *
 * <p>A table has up to three lists of blocks, which {@link Owner} names: tuned's list, tuned's list for one host, and
 * han's list.
 *
 * @param collectives the blocks for the calls that tuned gets. A non-blocking collective has one choice for all sizes
 *     and rank counts
 * @param onOneHost the blocks that communicators within one host get instead, for the collectives where these differ.
 *     Only the JSON file of Open MPI 6 can hold them
 * @param ofHan the blocks for the calls that han gets. Where a rule names an algorithm of tuned, han passes the call
 *     on, and the rule goes into tuned's file too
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
        Map<Collective, Steps<Steps<Choice>>> general = normalized(collectives, _ -> NO_BLOCKS);
        collectives = general;
        onOneHost = normalized(onOneHost, collective -> general.getOrDefault(collective, NO_BLOCKS));
        ofHan = normalized(ofHan, _ -> NO_BLOCKS);
    }

    /** A table with the same rules for all of tuned's communicators, and no rules for han. */
    public RuleTable(Map<Collective, Steps<Steps<Choice>>> collectives) {
        this(collectives, Map.of(), Map.of());
    }

    /**
     * Brings a list into a normal form, so that tables with the same effect are equal. It clears the blocks below two
     * ranks, since neither tuned nor han serves a communicator of one rank. It then leaves out each collective whose
     * blocks equal the implied blocks.
     *
     * @param implied gives the blocks of a collective that the map leaves out
     */
    private static Map<Collective, Steps<Steps<Choice>>> normalized(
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

    /** tuned's blocks for a collective. Where Open MPI 6 has two different lists, it is the list for several hosts. */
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

    /**
     * The blocks to show under an owner, in a listing that has each block only once. A block that is equal on one host
     * and across hosts appears under {@code TUNED}, and not under either of those two owners.
     */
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

    /** tuned's block for a rank count, from {@link #blocks(Collective)}. */
    public Steps<Choice> block(Collective collective, int ranks) {
        return blocks(collective).at(ranks);
    }

    public Steps<Choice> block(Call call) {
        return blocks(call.collective(), call.owner()).at(call.ranks());
    }

    /**
     * The block for a call's collective and rank count, with its sizes converted from lookup sizes to the bytes of one
     * rank.
     */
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

    /**
     * Replaces the block for a call's collective and rank count. The sizes of {@code choices} are the bytes of one
     * rank, as {@link #bySize} returns them.
     */
    public RuleTable withBySize(Call call, Steps<Choice> choices) {
        return with(
                call.collective(),
                call.owner(),
                call.ranks(),
                call.ranks() + 1L,
                choices.rescale(size -> call.withBytes(size).lookupSize()));
    }

    /**
     * Replaces the blocks of some collectives, in each list, by what {@code blocks} computes. A collective gets a
     * separate list for one host only if this table or {@code source} has such a list for it.
     */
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

    /**
     * Combines this table's choices with those of {@code other}, for the collectives that {@code other} has rules for.
     */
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

    /** This table with {@code other} on top: wherever {@code other} names an algorithm, its choice wins. */
    public RuleTable overlay(RuleTable other) {
        return zip(other, (below, above) -> above.isDefault() ? below : above);
    }

    /** This table, with the default wherever {@code other} makes the same choice. */
    public RuleTable except(RuleTable other) {
        return zip(other, (ours, theirs) -> ours.equals(theirs) ? Choice.DEFAULT : ours);
    }

    /** This table, with the choice of {@code after} wherever that differs from the choice of {@code before}. */
    public RuleTable withChanges(RuleTable before, RuleTable after) {
        RuleTable rest = zip(before.except(after), (ours, gone) -> gone.isDefault() ? ours : Choice.DEFAULT);
        return rest.overlay(after.except(before));
    }

    /**
     * The part of this table for some collectives and rank counts. The work depends on how many are asked for, so it is
     * fast for a large table too.
     */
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

    /** The choices of all rules of a collective, in every list, apart from the rules that select the default. */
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

    /**
     * The rules that tuned's file must hold: tuned's own rules, and the rules for calls that han passes on to tuned.
     */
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
