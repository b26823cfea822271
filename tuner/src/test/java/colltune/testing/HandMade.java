package colltune.testing;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.Hardware;
import colltune.rules.Offers;
import colltune.rules.RuleTable;
import colltune.store.Disk;
import colltune.store.SetFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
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

    /** The Allreduce of which_rules.c fails under these rules. */
    public static final RuleTable CANARY =
            RuleTable.EMPTY.with(Collective.ALLREDUCE, 2, 99, RuleTable.FENCE.with(12344, 12345, Choice.CANARY));

    /** Writes an empty top-level set and a guarded one, and returns the folder of the guarded one. */
    public static Path guarded(
            Path folder, Offers.Origin origin, Audience audience, RuleTable wide, Optional<Path> partitions)
            throws IOException {
        Deployment none = new Deployment(RuleTable.EMPTY, Version.parse(origin.release()));
        Offers offers = new Offers(
                origin,
                new TreeMap<>(Map.of(
                        "",
                        new Offers.Offer(none, audience),
                        Guard.FOLDER,
                        new Offers.Offer(none.with(wide), audience))));
        Disk.writeBytes(folder, SetFiles.of(offers.files(folder, partitions), offers.target()));
        Path guarded = folder.resolve(Guard.FOLDER);
        if (none.target().readsJson() && wide.choices(Collective.ALLREDUCE).anyMatch(Choice.CANARY::equals)) {
            // Open MPI 6 discards an unknown algorithm in a JSON file, and keeps it in a classic one.
            Files.writeString(guarded.resolve(Deployment.RULES), "1\n2\n1\n2\n3\n0 0 0 0\n12344 99 0 0\n12345 0 0 0\n");
        }
        return guarded;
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
