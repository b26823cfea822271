package colltune.stats;

/**
 * How much timings scatter, as standard deviations of the logarithm of a time or of a ratio. 0.05 is about 5%.
 *
 * @param within the noise that each value has by itself. Timing more sizes in one launch averages it out
 * @param between the noise that all values of one launch share. Only more launches average it out
 */
public record Noise(double within, double between) {
    public double total() {
        return Math.sqrt(within * within + between * between);
    }
}
