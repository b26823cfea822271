package colltune.stats;

/**
 * One term of the weighted sum that an {@link Estimate} estimates: a weight times the mean of a sample. For example, a
 * rule's mean gain over 4 sizes has 4 terms of weight 0.25, each with the log ratios at one size. If the two sides were
 * timed in separate launches, each size has two terms of log times instead, with weights 0.25 and -0.25. The noise says
 * how much the sample's values are expected to scatter.
 */
public record Term(double weight, Sample sample, Noise noise) {
    public Term times(double factor) {
        return new Term(weight * factor, sample, noise);
    }
}
