package colltune.model;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Sizes;

/** One choice's time for one size in one launch. */
public record Measurement(Series series, long bytes, Choice choice, int launch, Status status, double usec) {

    /** What went wrong, in words. */
    public String fault() {
        String what =
                switch (status) {
                    case WRONG -> "gave a wrong result";
                    case ERROR -> "returned an error";
                    default -> status.toString();
                };
        return series.collective() + " " + Catalog.describe(series.collective(), choice) + ", which " + what + " at "
                + Sizes.format(bytes) + " on " + series.shape();
    }
}
