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
 * The rules and forced algorithms that a cluster's jobs run without colltune. Open MPI reads only one rules file for
 * each component, so a {@link Deployment} must repeat the site's rules that it does not replace. Here "the site" means
 * the cluster's configuration, and not the folder of {@code nightly}.
 *
 * <p>A run reads these rules before it measures, and they are part of the default that new rules must beat. The record
 * also holds any other pair of rules files, such as a stored set or the files of {@code check --live}, to turn them
 * into one table.
 *
 * @param han the rules of han's file, and wherever the file has no rule, the components that han's module variables
 *     name
 * @param forced the choice of each collective whose algorithm variable is set. A variable that has no effect today maps
 *     to the default choice. It is listed because turning dynamic rules on would activate it
 * @param beatsTuneFile whether any of these settings comes from a source that {@code mpirun --tune} cannot override
 */
public record SiteRules(RuleTable tuned, HanRules han, Map<Collective, Choice> forced, boolean beatsTuneFile) {
    public static final SiteRules NONE = new SiteRules(RuleTable.EMPTY, HanRules.EMPTY, Map.of(), false);

    /** Whether the site leaves every call to Open MPI's built-in choice. */
    public boolean isEmpty() {
        return tuned.isEmpty()
                && han.equals(HanRules.EMPTY)
                && forced.values().stream().allMatch(Choice::isDefault);
    }

    /**
     * The site's rules for tuned, with the forced algorithms of the {@code folded} collectives rewritten as rules for
     * all sizes and rank counts. The version decides whether a rule or a forced algorithm wins.
     */
    public RuleTable table(Version version, Collection<Collective> folded) {
        Map<Collective, Steps<Steps<Choice>>> everywhere = new HashMap<>();
        forced.forEach((collective, choice) -> everywhere.put(collective, Steps.of(Steps.of(choice))));
        RuleTable variables = new RuleTable(everywhere).only(folded);
        return version.forcedBeatsRules() ? tuned.overlay(variables) : variables.overlay(tuned);
    }

    /**
     * The site's choices for a call's collective and rank count, over the bytes of one rank. han's own algorithms come
     * without their parameters.
     */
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

    /** The sizes at which the site's rules name han's {@code simple}, at any rank count. */
    public Steps<Boolean> simpleSizes(Collective collective) {
        return han.blocks(collective, HanRules.Level.GLOBAL_COMMUNICATOR).steps().stream()
                .map(block ->
                        block.value().map(entry -> choice(entry, Choice.DEFAULT).equals(HanChoices.SIMPLE)))
                .reduce(Steps.of(false), (one, other) -> one.zip(other, Boolean::logicalOr));
    }

    /**
     * Whether the site's algorithms for a collective, and for the collectives that it calls, combine operands in rank
     * order, as an operation that does not commute needs.
     */
    public boolean keepsOrder(Collective collective, Version version) {
        RuleTable all = table(version, forced.keySet());
        return Stream.concat(Stream.of(collective), collective.inner(version).stream())
                .noneMatch(each -> all.choices(each)
                        .anyMatch(choice -> Catalog.needs(each, choice).contains(Assumption.COMMUTATIVE)));
    }

    /** All the site's choices as one table. han's rules are included only for the given rank counts. */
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

    /**
     * The site's rules without those that would override an algorithm which a rank forces for these collectives. The
     * rules that are left still apply to han's steps.
     */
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
