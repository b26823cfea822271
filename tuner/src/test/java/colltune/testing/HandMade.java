package colltune.testing;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Hardware;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Sets that need no tuning. */
public final class HandMade {
    public static final Audience ONE_HOST = new Audience(Integer.MAX_VALUE, 0, 0, 0);

    /** As after a run on 4 hosts with 1, 2 and 10 ranks each. */
    public static final Map<String, Audience> LAYOUTS = Map.of(
            "", new Audience(Integer.MAX_VALUE, 4, 1, 10),
            "commutative", new Audience(Integer.MAX_VALUE, 4, 1, 10),
            "ppn-1", new Audience(0, 4, 1, 1),
            "ppn-2", new Audience(2, 4, 2, 2),
            "ppn-10", new Audience(10, 2, 10, 10));

    private HandMade() {}

    public static Offers.Origin origin(Mpi mpi) {
        return new Offers.Origin(
                mpi.installation().release(),
                mpi.installation().bin().resolve("ompi_info").toString(),
                Hardware.UNKNOWN,
                false);
    }

    /** Each set has one rule. That of commutative/ differs from that of the others. */
    public static Offers offers(Offers.Origin origin, Map<String, Audience> audiences) {
        SortedMap<String, Offers.Offer> sets = new TreeMap<>();
        audiences.forEach((name, audience) -> {
            Choice choice = Choice.of(name.equals("commutative") ? 4 : 1);
            Deployment set = new Deployment(
                    RuleTable.EMPTY.with(Collective.ALLREDUCE, 2, 9, Steps.of(choice)),
                    Version.parse(origin.release()));
            sets.put(name, new Offers.Offer(set, audience));
        });
        return new Offers(origin, sets);
    }
}
