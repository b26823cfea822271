package colltune.diagnose;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.McaSet;

/** What the times of one curve in someone's files have in common. */
public record FileCurve(Series series, Choice choice, String mcaSet, Datatype type) {
    FileCurve withRanks(int ranks) {
        return new FileCurve(
                new Series(series.collective(), new Shape(ranks, series.shape().ppn())), choice, mcaSet, type);
    }

    FileCurve with(Choice other) {
        return new FileCurve(series, other, mcaSet, type);
    }

    String algorithm() {
        return Catalog.describe(series.collective(), choice);
    }

    /** The MCA parameters that run it again, as far as the files kept them. */
    McaSet parameters(Version version) {
        McaSet set = McaSet.EMPTY;
        for (String entry : mcaSet.split(" ", -1)) {
            String[] parts = entry.split("=", 2);
            if (parts[0].matches("(coll|pml|btl|mtl|smsc|mpi)(_\\w+)?")
                    && parts.length == 2
                    && parts[1].matches("(?!\\.\\.\\.)\\p{Graph}+")) {
                set = set.with(parts[0], parts[1]);
            }
        }
        Collective collective = series.collective();
        if (!set.get(Mca.RULES_FILE).isEmpty()) {
            set = set.with(Mca.USE_RULES, "1");
        }
        if (HanChoices.isNumbered(choice)) {
            set = set.with(Mca.USE_RULES, "1")
                    .with(Mca.forcedAlgorithm(collective), Integer.toString(choice.algorithm()));
        } else if (HanChoices.isOwn(choice)) {
            set = set.with(Mca.hanAlgorithm(collective), HanChoices.name(choice));
        }
        for (Parameter parameter : Catalog.parameters(collective, choice)) {
            if (parameter.of(choice) != parameter.builtIn()) {
                set = set.with(parameter.variable(collective), Integer.toString(parameter.of(choice)));
            }
        }
        return HanChoices.runsInTuned(choice)
                        && Platform.assumed(version)
                                        .owner(
                                                series.collective(),
                                                series.shape().stated())
                                == Owner.HAN
                ? set.with(Mca.hanModule(collective), Integer.toString(Mca.HAN_TO_TUNED))
                : set;
    }

    @Override
    public String toString() {
        return series + (choice.isDefault() ? "" : ", " + algorithm()) + (mcaSet.isEmpty() ? "" : " (" + mcaSet + ")");
    }
}
