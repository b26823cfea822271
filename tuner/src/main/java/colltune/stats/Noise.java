package colltune.stats;

/**
 * How much timings scatter, as standard deviations of the logarithm of a time or of a ratio. 0.05 is about 5%.
 *
 * <p>The noise sets the standard error of an {@link Estimate}, and so how many launches a verdict takes.
 * {@link NoiseModel} estimates it from the times, and {@link Thresholds} holds the noise that is assumed beforehand.
 *
 * @param within the noise that each value has by itself. Timing more sizes in one launch averages it out
 * @param between the noise that all values of one launch share. Only more launches average it out
 */
public record Noise(double within, double between) {
    public double total() {
        return Math.sqrt(within * within + between * between);
    }
}
