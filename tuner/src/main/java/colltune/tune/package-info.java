/**
 * The steps of a run, for {@code tune} and {@code fit}: plan, measure, choose rules, verify them, and write the sets.
 */
@NullMarked
package colltune.tune;

import org.jspecify.annotations.NullMarked;
