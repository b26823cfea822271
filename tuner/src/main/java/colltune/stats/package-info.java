/** The one estimator and the one verdict behind every decision, with their thresholds. */
@NullMarked
package colltune.stats;

import org.jspecify.annotations.NullMarked;
