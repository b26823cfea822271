package colltune.rules;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The rules that a site's jobs run without us. Open MPI reads one file for each component, so a set must repeat those
 * that it does not replace.
 *
 * @param han with what han's module variables say wherever the file is silent
 * @param forced the collectives whose algorithm variable is set. One that has no effect today holds the default choice,
 *     since switching rules on would wake it
 * @param beatsTuneFile whether some of this comes from a source that {@code mpirun --tune} cannot override
 */
public record SiteRules(RuleTable tuned, HanRules han, Map<Collective, Choice> forced, boolean beatsTuneFile) {
    public static final SiteRules NONE = new SiteRules(RuleTable.EMPTY, HanRules.EMPTY, Map.of(), false);

    /** Whether they steer no call. */
    public boolean isEmpty() {
        return tuned.isEmpty()
                && han.equals(HanRules.EMPTY)
                && forced.values().stream().allMatch(Choice::isDefault);
    }

    /** tuned's rules, with the forced algorithms of some collectives as rules for all sizes and rank counts. */
    public RuleTable table(Version version, Collection<Collective> folded) {
        Map<Collective, Steps<Steps<Choice>>> everywhere = new HashMap<>();
        forced.forEach((collective, choice) -> everywhere.put(collective, Steps.of(Steps.of(choice))));
        RuleTable variables = new RuleTable(everywhere).only(folded);
        return version.forcedBeatsRules() ? tuned.overlay(variables) : variables.overlay(tuned);
    }

    /** What they select over one rank's block size. han's own algorithms come without their parameters. */
    public Steps<Choice> bySize(Call call) {
        if (isEmpty()) {
            return RuleTable.FENCE;
        }
        Steps<Choice> inTuned = table(call.version(), Set.of(call.collective())).bySize(call.inTuned());
        return call.owner() == Owner.HAN
                ? han.blocks(call.collective(), HanRules.Level.GLOBAL_COMMUNICATOR)
                        .at(call.ranks())
                        .zip(inTuned, SiteRules::choice)
                : inTuned;
    }

    /** The sizes at which they name han's {@code simple}, at any rank count. */
    public Steps<Boolean> simpleSizes(Collective collective) {
        return han.blocks(collective, HanRules.Level.GLOBAL_COMMUNICATOR).steps().stream()
                .map(block ->
                        block.value().map(entry -> choice(entry, Choice.DEFAULT).equals(HanChoices.SIMPLE)))
                .reduce(Steps.of(false), (one, other) -> one.zip(other, Boolean::logicalOr));
    }

    /** Whether they combine the operands of a collective, and of those that it calls, in rank order. */
    public boolean keepsOrder(Collective collective, Version version) {
        RuleTable all = table(version, forced.keySet());
        return Stream.concat(Stream.of(collective), collective.inner(version).stream())
                .noneMatch(each -> all.choices(each)
                        .anyMatch(choice -> Catalog.needs(each, choice).contains(Assumption.COMMUTATIVE)));
    }

    /** Everything that they select, as a table that has han's rules at these rank counts. */
    public RuleTable asTable(Version version, Collection<Integer> rankCounts) {
        RuleTable table = table(version, forced.keySet());
        for (HanRules.Section section : han.sections().keySet()) {
            for (int ranks : rankCounts) {
                Call call = new Call(version, section.collective(), ranks, 0, Datatype.INT, true, Owner.HAN);
                table = table.withBySize(call, bySize(call));
            }
        }
        return table;
    }

    /** What an entry of han's file selects, given tuned's rule for the same call. */
    private static Choice choice(HanRules.Entry entry, Choice inTuned) {
        Choice passedOn = inTuned.isDefault() ? HanChoices.TABLE : inTuned;
        return switch (entry.component()) {
            case "", "han" ->
                switch (entry.algorithm()) {
                    case "intra" -> HanChoices.INTRA;
                    case "simple" -> HanChoices.SIMPLE;
                    case "reproducible" -> passedOn;
                    default -> Choice.DEFAULT;
                };
            case "basic" -> HanChoices.BASIC;
            case "adapt" -> HanChoices.ADAPT;
            // A component that cannot serve the call leaves it to the one below han.
            default -> passedOn;
        };
    }

    /** Without what would keep a rank from forcing these collectives' choices. han's steps still obey the rest. */
    SiteRules forForcing(Collection<Collective> collectives, Owner owner, Version version) {
        Map<HanRules.Section, Steps<Steps<HanRules.Entry>>> sections = new HashMap<>(han.sections());
        collectives.forEach(each -> sections.remove(new HanRules.Section(each, HanRules.Level.GLOBAL_COMMUNICATOR)));
        if (owner == Owner.HAN && version.forcedBeatsRules()) {
            return new SiteRules(tuned, new HanRules(sections), forced, beatsTuneFile);
        }
        Map<Collective, Choice> rest = new HashMap<>(forced);
        rest.replaceAll((collective, choice) -> collectives.contains(collective) ? Choice.DEFAULT : choice);
        return new SiteRules(tuned.except(tuned.only(collectives)), new HanRules(sections), rest, beatsTuneFile);
    }
}
