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
import colltune.model.Measurement;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.McaSet;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Identifies one curve in imported benchmark files: the times, over sizes, of runs that are alike in all else.
 *
 * <p>{@code investigate} looks for spikes within each curve, and {@code compare} pairs the curves of two sides. The
 * record is only the key, and holds no times. It also recovers the runs' MCA parameters, to work out which algorithm
 * ran and to suggest a command that repeats the runs.
 *
 * @param series the collective, rank count and layout
 * @param choice the algorithm that was forced, or the default
 * @param mcaSet everything else that sets the curve's runs apart, as name=value entries with blanks between
 * @param typeIsStated whether the files or the user gave the datatype. Otherwise the datatype is assumed
 */
public record FileCurve(Series series, Choice choice, String mcaSet, Datatype type, boolean typeIsStated) {
    /** Returns the entries of {@link #mcaSet}, by name. */
    public Map<String, String> settings() {
        Map<String, String> settings = new TreeMap<>();
        for (String entry : mcaSet.split(" ", -1)) {
            String[] parts = entry.split("=", 2);
            if (parts.length == 2) {
                settings.put(parts[0], parts[1]);
            }
        }
        return settings;
    }

    /** The MPI library that ran, if the files show that it was no Open MPI that colltune knows. */
    public Optional<String> otherLibrary() {
        return Optional.ofNullable(settings().get(Measurement.LIBRARY))
                .map(name -> name.replace('_', ' '))
                .or(() -> Optional.ofNullable(settings().get(Measurement.RELEASE))
                        .filter(_ -> version().isEmpty())
                        .map(release -> "Open MPI " + release));
    }

    /** The release of Open MPI that the files name. */
    public Optional<Version> version() {
        return Optional.ofNullable(settings().get(Measurement.RELEASE))
                .filter(text -> text.matches("[4-6]\\.\\d{1,2}\\.\\d{1,2}"))
                .map(Version::parse);
    }

    FileCurve with(Datatype other) {
        return new FileCurve(series, choice, mcaSet, other, typeIsStated);
    }

    FileCurve withRanks(int ranks) {
        return new FileCurve(
                new Series(series.collective(), new Shape(ranks, series.shape().ppn())),
                choice,
                mcaSet,
                type,
                typeIsStated);
    }

    FileCurve with(Choice other) {
        return new FileCurve(series, other, mcaSet, type, typeIsStated);
    }

    String algorithm() {
        return Catalog.describe(series.collective(), choice);
    }

    /** Returns the MCA parameters that repeat this curve's runs, as far as the files recorded them. */
    public McaSet parameters(Version version) {
        McaSet set = McaSet.EMPTY;
        for (Map.Entry<String, String> entry : settings().entrySet()) {
            // Only MCA parameters count. A value that was hidden as private starts with three dots, and is left out.
            if (entry.getKey().matches("(coll|pml|btl|mtl|smsc|mpi)(_\\w+)?")
                    && entry.getValue().matches("(?!\\.\\.\\.)\\p{Graph}+")) {
                set = set.with(entry.getKey(), entry.getValue());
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
