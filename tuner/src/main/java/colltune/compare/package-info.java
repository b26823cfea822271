/**
 * Carries out {@code colltune compare}: two setups are compared by the times of collectives or of a user's whole job,
 * or two files of times are compared with no MPI. {@link FileCurves} also sorts the files that {@code import} and
 * {@code investigate} read.
 */
@NullMarked
package colltune.compare;

import org.jspecify.annotations.NullMarked;
