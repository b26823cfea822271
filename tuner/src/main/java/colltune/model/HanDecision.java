package colltune.model;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.HanEntryCheck;
import colltune.rules.HanNames;
import colltune.rules.HanRules;
import colltune.rules.HanRules.Entry;
import colltune.rules.HanRules.Level;
import colltune.rules.HanRules.Section;
import colltune.rules.HanVariables;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The part of the {@link Router} that models coll/han. From han's variables and rules, it says to which component han
 * passes a call, or which of its own algorithms han runs.
 *
 * <p>It runs no MPI. {@code colltune explain} prints the answer with its source, and tuning uses the answer to tell
 * which code a call runs under a set of rules.
 */
public final class HanDecision {
    /** By default, han passes an Alltoallv on to tuned if the average block has this many bytes or more. */
    private static final int ALLTOALLV_LIMIT = 8192;

    /**
     * The component that runs a call which has reached han.
     *
     * @param component such as "han" or "tuned"; "none" if the settings are so wrong that no component gets the call
     * @param algorithm han's own algorithm, such as "simple"; empty if another component runs the call
     * @param source the rule, variable or reason behind the decision, in words; may be empty
     */
    public record Handover(String component, String algorithm, String source) {
        public static Handover to(String component, String source) {
            return new Handover(component, "", source);
        }

        public boolean staysInHan() {
            return !algorithm.isEmpty();
        }
    }

    private final McaValues variables;
    private final Version version;
    private final HanRules rules;
    private final Map<List<Object>, Handover> byModule = new HashMap<>();

    HanDecision(McaValues variables, Version version, HanRules rules) {
        this.variables = variables;
        this.version = version;
        this.rules = rules;
    }

    /** Returns, for each size, which component runs a call like this one on the program's own communicator. */
    public Steps<Handover> bySize(Call call, boolean evenHosts) {
        Collective collective = call.collective();
        Section section = new Section(collective, Level.GLOBAL_COMMUNICATOR);
        Steps<Entry> block = rules.blocks(collective, section.level()).at(call.ranks());
        boolean sizeless = collective == Collective.ALLTOALLV || collective.has(Collective.Trait.NO_DATA);
        return (sizeless ? Steps.of(block.at(0)) : block).zip(refusals(call, evenHosts), (entry, refusal) -> {
            Handover named = component(section, entry);
            if (!named.component().equals("han")) {
                return named;
            }
            Handover own = algorithm(collective, entry);
            if (own.algorithm().equals("reproducible")) {
                return Handover.to("tuned", "han's reproducible algorithm is tuned's choice, by " + own.source());
            }
            return refusal.isEmpty() ? own : Handover.to("tuned", "han hands the call back, because " + refusal);
        });
    }

    /** Returns, for each size, why han's own algorithms refuse the call, or an empty string if they take it. */
    private Steps<String> refusals(Call call, boolean evenHosts) {
        Collective collective = call.collective();
        if (collective.has(Collective.Trait.REDUCES) && !call.commutative()) {
            return Steps.of("the operation does not commute");
        }
        if (!collective.isTakenByHan(version, evenHosts)) {
            return Steps.of("the hosts have unequal numbers of ranks");
        }
        if ((collective == Collective.ALLTOALL || collective == Collective.ALLTOALLV)
                && !variables.enables("smsc", "xpmem")) {
            return Steps.of("it needs smsc/xpmem to map other ranks' memory");
        }
        int limit = variables.number("coll_han_alltoallv_smsc_avg_send_limit", ALLTOALLV_LIMIT);
        return collective == Collective.ALLTOALLV
                ? Steps.of("").with(Math.max(0, limit), Steps.END, "the average block reaches " + limit + " bytes")
                : Steps.of("");
    }

    /**
     * Returns which of han's algorithms runs. The first of these decides: the variable for reproducible reductions, the
     * variable that forces an algorithm, the rule, the variable that asks for simple, and han's default.
     */
    private Handover algorithm(Collective collective, Entry entry) {
        if (collective.has(Collective.Trait.REDUCES) && Mca.isTrue(variables.value(HanVariables.REPRODUCIBLE))) {
            return new Handover("han", "reproducible", variable(HanVariables.REPRODUCIBLE));
        }
        String forcing = Mca.hanAlgorithm(collective);
        Optional<String> forced = version.atLeast(5, 0) && isSet(forcing)
                ? HanVariables.readAlgorithm(version, collective, variables.value(forcing))
                : Optional.empty();
        String named = forced.orElse(entry.algorithm());
        if (!named.isEmpty()) {
            return new Handover("han", named, forced.isPresent() ? variable(forcing) : rule(Level.GLOBAL_COMMUNICATOR));
        }
        List<String> algorithms = HanNames.algorithms(version, collective);
        String simple = HanVariables.simple(collective);
        if (algorithms.size() > 1 && isSet(simple)) {
            return new Handover("han", Mca.isTrue(variables.value(simple)) ? "simple" : "intra", variable(simple));
        }
        return new Handover(
                "han",
                collective == Collective.GATHER && version.atLeast(5, 0) ? "simple" : algorithms.getFirst(),
                forced.isPresent() ? "han's default, which " + variable(forcing) + " asks for" : "han's default");
    }

    /**
     * Returns the component that han's rules and variables name for a step within a host or among the hosts' leaders.
     * Before 5.0 han has no say in these steps, and tuned runs them.
     */
    Handover ruled(Call step, Level level) {
        return version.atLeast(5, 0)
                ? component(
                        new Section(step.collective(), level),
                        rules.lookup(step.collective(), level, step.ranks(), step.bytes()))
                : Handover.to("tuned", "");
    }

    /**
     * Returns the component that runs a step which han's rules do not steer. The outer collective's up_module variable
     * selects the component among the leaders, and its low_module variable the component within a host.
     */
    Handover byModule(Collective outer, Collective step, Level level, boolean blocking) {
        return byModule.computeIfAbsent(
                List.of(outer, step, level, blocking), _ -> module(outer, step, level, blocking));
    }

    private Handover module(Collective outer, Collective step, Level level, boolean blocking) {
        String name = HanVariables.module(outer, level);
        String preferred =
                HanVariables.readModule(version, level, variables.value(name)).orElse("");
        if (preferred.isEmpty()) {
            return Handover.to("none", variable(name) + ", which points outside han's list of communicators");
        }
        return isUsable(new Section(step, level), preferred) && !preferred.equals("tuned")
                ? Handover.to(preferred, variable(name))
                : Handover.to(blocking ? "tuned" : "libnbc", "");
    }

    /**
     * Returns the component that han picks for one collective and level. A rule comes first, then the level's variable,
     * and then han's default: han for the whole communicator, and tuned for a step. If the named component cannot run
     * the call, tuned runs it.
     */
    private Handover component(Section section, Entry entry) {
        String name = HanVariables.component(section);
        Optional<String> numbered =
                isSet(name) ? HanVariables.readComponent(version, variables.value(name)) : Optional.empty();
        if (entry.equals(Entry.NONE) && numbered.isEmpty()) {
            return Handover.to(section.level().usual(), "");
        }
        String component = entry.equals(Entry.NONE) ? numbered.orElseThrow() : entry.component();
        String source = entry.equals(Entry.NONE) ? variable(name) : rule(section.level());
        if (HanEntryCheck.crashes(version, section, component)) {
            return Handover.to("none", source + " names " + component + ", and han of Open MPI 4.1 crashes on that");
        }
        return isUsable(section, component)
                ? Handover.to(component, "han passes it on by " + source)
                : Handover.to("tuned", source + " names " + component + ", which cannot run it");
    }

    private boolean isUsable(Section section, String component) {
        return HanEntryCheck.runs(version, section, component) && Mca.selects(variables.value("coll"), component);
    }

    private boolean isSet(String name) {
        return variables.isSet(name);
    }

    private String variable(String name) {
        return "the variable " + name + " (from " + variables.source(name) + ")";
    }

    private String rule(Level level) {
        return "the " + level + " rule of " + variables.value(Mca.HAN_RULES_FILE);
    }
}
