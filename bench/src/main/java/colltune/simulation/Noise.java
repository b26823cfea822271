package colltune.simulation;

/**
 * Standard deviations of the logarithm of a time.
 *
 * @param launch shared by all times of one launch
 * @param algorithm shared by one algorithm's times in one launch
 * @param single of each time by itself
 * @param outliers the share of times that take 1.5 to 4 times as long
 */
public record Noise(double launch, double algorithm, double single, double outliers) {
    public static final Noise TEN_PERCENT = new Noise(0.10, 0.03, 0.10, 0.02);
    public static final Noise SLIGHT = new Noise(0.02, 0, 0.01, 0);
}
