package colltune.simulation;

/**
 * Standard deviations of the logarithm of a simulated time.
 *
 * @param launch shared by all times of one launch
 * @param algorithm shared by one algorithm's times in one launch
 * @param single of each time by itself
 * @param outliers the share of times that take 1.5 to 4 times as long
 */
public record Jitter(double launch, double algorithm, double single, double outliers) {
    public static final Jitter TEN_PERCENT = new Jitter(0.10, 0.03, 0.10, 0.02);
    public static final Jitter SLIGHT = new Jitter(0.02, 0, 0.01, 0);
}
