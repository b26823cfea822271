package colltune.store;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.model.Failure;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.rules.SiteRules;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Reads a stored set back from its files for Open MPI: the rules files and the parameter file. Unlike rules.json, these
 * files also hold the rules that the cluster had without colltune.
 *
 * <p>There are two uses. A site checks that a release's files really hold its rules, before it makes a stored release
 * current and whenever it reports damage. And a run or release of format 1 has no rules.json, so its rules can be read
 * only from these files.
 */
public final class OpenMpiFiles {
    private OpenMpiFiles() {}

    /** Returns all rules in a set's files. Throws a {@link Failure} if Open MPI would ignore a rules file. */
    public static SiteRules rules(Path set, Version version) throws IOException {
        McaSet parameters = McaFile.read(set.resolve(Deployment.PARAMETERS))
                .with(Guard.in(set).map(Guard::changes).orElse(McaSet.EMPTY));
        RulesFile tuned = RulesFile.read(set.resolve(Deployment.RULES), version);
        Optional<HanFile> han = !Mca.isTrue(parameters.get(Mca.USE_HAN_RULES))
                ? Optional.empty()
                : Optional.of(HanFile.read(set.resolve(Deployment.HAN_RULES), version));
        if (tuned.dropped() || han.filter(HanFile::dropped).isPresent()) {
            throw Failure.usage(set.resolve(tuned.dropped() ? Deployment.RULES : Deployment.HAN_RULES)
                    + " is damaged: Open MPI would ignore it");
        }
        Map<Collective, Choice> forced = new EnumMap<>(Collective.class);
        for (Collective collective : Collective.BLOCKING) {
            String algorithm = parameters.get(Mca.forcedAlgorithm(collective));
            if (algorithm.matches("\\d{1,3}")) {
                forced.put(collective, Choice.of(Integer.parseInt(algorithm)));
            }
        }
        return new SiteRules(tuned.table(), han.map(HanFile::rules).orElse(HanRules.EMPTY), forced, false);
    }

    /**
     * Returns the rules of a set that was stored without a rules.json. The cluster's own rules cannot be told from
     * colltune's, so the table has both.
     */
    public static RuleTable table(Path set, Version version) throws IOException {
        SiteRules stored = rules(set, version);
        List<Integer> counts = IntStream.rangeClosed(2, Shape.MAX_RANKS)
                .filter(stored.tuned()::hasRules)
                .boxed()
                .toList();
        // A set names every MCA variable that its rules depend on, so the real installation need not be asked.
        return Platform.assumed(version)
                .complete(stored.asTable(version, counts), McaFile.read(set.resolve(Deployment.PARAMETERS)));
    }
}
