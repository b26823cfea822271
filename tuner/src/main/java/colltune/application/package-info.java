/** Runs a user's own job: records its collective calls, and reads such profiles back. */
@NullMarked
package colltune.application;

import org.jspecify.annotations.NullMarked;
