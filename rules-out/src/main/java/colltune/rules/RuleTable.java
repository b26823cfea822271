package colltune.rules;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** What a set of rules means: for each collective, over rank counts, over lookup sizes, a choice. */
public record RuleTable(Map<Collective, Steps<Steps<Choice>>> collectives) {
    /** A block that leaves every size to Open MPI. */
    public static final Steps<Choice> FENCE = Steps.of(Choice.DEFAULT);

    public static final RuleTable EMPTY = new RuleTable(Map.of());

    public RuleTable {
        Map<Collective, Steps<Steps<Choice>>> kept = new EnumMap<>(Collective.class);
        collectives.forEach((collective, blocks) -> {
            // Tuned never serves a communicator of one rank, so tables that differ only below two are equal.
            Steps<Steps<Choice>> reachable = blocks.with(0, 2, FENCE);
            if (!reachable.equals(Steps.of(FENCE))) {
                kept.put(collective, reachable);
            }
        });
        collectives = Collections.unmodifiableMap(kept);
    }

    public boolean isEmpty() {
        return collectives.isEmpty();
    }

    public Steps<Steps<Choice>> blocks(Collective collective) {
        return collectives.getOrDefault(collective, Steps.of(FENCE));
    }

    public Steps<Choice> block(Collective collective, int ranks) {
        return blocks(collective).at(ranks);
    }

    /** A rank count's choices over one rank's block size instead of the lookup size. */
    public Steps<Choice> bySize(Call call) {
        Steps<Choice> block = block(call.collective(), call.ranks());
        return call.collective().looksUpSize(call.version())
                ? block.rescale(size -> call.collective().blockSize(call.version(), call.ranks(), size))
                : Steps.of(lookup(call));
    }

    public Choice lookup(Call call) {
        return block(call.collective(), call.ranks()).at(call.lookupSize());
    }

    /** Replaces the block of the rank counts from {@code from} up to, not including, {@code to}. */
    public RuleTable with(Collective collective, long from, long to, Steps<Choice> block) {
        Map<Collective, Steps<Steps<Choice>>> changed = new HashMap<>(collectives);
        changed.put(collective, blocks(collective).with(from, to, block));
        return new RuleTable(changed);
    }

    /** Replaces the choices of one rank count, given over one rank's block size. */
    public RuleTable withBySize(Call call, Steps<Choice> choices) {
        return with(
                call.collective(),
                call.ranks(),
                call.ranks() + 1L,
                choices.rescale(size -> call.withBytes(size).lookupSize()));
    }

    public RuleTable map(BiFunction<Collective, Choice, Choice> change) {
        Map<Collective, Steps<Steps<Choice>>> changed = new HashMap<>();
        collectives.forEach((collective, blocks) ->
                changed.put(collective, blocks.map(block -> block.map(choice -> change.apply(collective, choice)))));
        return new RuleTable(changed);
    }

    public RuleTable only(Collection<Collective> kept) {
        return map((collective, choice) -> kept.contains(collective) ? choice : Choice.DEFAULT);
    }

    /** This table, with the other's choice wherever the other has one. */
    public RuleTable overlay(RuleTable other) {
        Map<Collective, Steps<Steps<Choice>>> merged = new HashMap<>(collectives);
        other.collectives.forEach((collective, upper) -> merged.put(
                collective,
                blocks(collective).zip(upper, (below, above) -> below.zip(above, (a, b) -> b.isDefault() ? a : b))));
        return new RuleTable(merged);
    }

    /** This table, without the choices that the other has too. */
    public RuleTable except(RuleTable other) {
        Map<Collective, Steps<Steps<Choice>>> rest = new HashMap<>();
        collectives.forEach((collective, blocks) -> rest.put(
                collective,
                blocks.zip(
                        other.blocks(collective),
                        (ours, theirs) -> ours.zip(theirs, (a, b) -> a.equals(b) ? Choice.DEFAULT : a))));
        return new RuleTable(rest);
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
        Steps.Builder<Boolean> chosen = new Steps.Builder<>(false);
        rankCounts.forEach(ranks -> chosen.set(ranks, ranks + 1L, true));
        Map<Collective, Steps<Steps<Choice>>> kept = new HashMap<>();
        collectives.forEach((collective, blocks) ->
                kept.put(collective, blocks.zip(chosen.build(), (block, wanted) -> wanted ? block : FENCE)));
        return new RuleTable(kept);
    }

    /** Whether a rank count has a rule for any collective. */
    public boolean hasRules(int ranks) {
        return collectives.values().stream()
                .anyMatch(blocks -> !blocks.at(ranks).equals(FENCE));
    }

    /** The choice of each rule that names an algorithm. */
    public Stream<Choice> choices(Collective collective) {
        return blocks(collective).steps().stream()
                .flatMap(block -> block.value().steps().stream())
                .map(Steps.Step::value)
                .filter(choice -> !choice.isDefault());
    }

    public int ruleCount() {
        return collectives.keySet().stream()
                .mapToInt(collective -> (int) choices(collective).count())
                .sum();
    }

    /** The table as a rules file holds it: without the parameters that only an MCA variable can set. */
    public RuleTable inFile() {
        return map((collective, choice) -> {
            Choice written = choice;
            for (Parameter parameter : Catalog.parameters(collective, choice)) {
                written = parameter.processWide() ? written.with(parameter, 0) : written;
            }
            return written;
        });
    }
}
