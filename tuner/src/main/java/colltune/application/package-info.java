/**
 * Runs a user's own job for {@code profile} and {@code compare}, records its collective calls as a profile, and reads
 * profiles back for tuning.
 */
@NullMarked
package colltune.application;

import org.jspecify.annotations.NullMarked;
