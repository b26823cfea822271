/** The statistics behind every decision: estimates of time ratios, verdicts on them, and the thresholds they use. */
@NullMarked
package colltune.stats;

import org.jspecify.annotations.NullMarked;
