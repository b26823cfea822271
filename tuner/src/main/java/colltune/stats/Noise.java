package colltune.stats;

/**
 * Standard deviations of the logarithm of a time or of a ratio.
 *
 * @param within of each value by itself. More sizes in one launch average it out
 * @param between shared by the values of one launch. Only more launches average it out
 */
public record Noise(double within, double between) {
    public double total() {
        return Math.sqrt(within * within + between * between);
    }
}
