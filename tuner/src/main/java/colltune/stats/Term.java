package colltune.stats;

/** One term of the weighted sum that an {@link Estimate} estimates: a weight times the mean of a sample. */
public record Term(double weight, Sample sample, Noise noise) {
    public Term times(double factor) {
        return new Term(weight * factor, sample, noise);
    }
}
