package colltune.stats;

/** The true mean behind a sample, times a weight. An {@link Estimate} is a sum of these. */
public record Term(double weight, Sample sample, Noise noise) {
    public Term times(double factor) {
        return new Term(weight * factor, sample, noise);
    }
}
