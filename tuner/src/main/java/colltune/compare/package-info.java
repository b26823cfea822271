/** Compares two installations or two sets of MCA parameters, by the times of collectives or of a whole job. */
@NullMarked
package colltune.compare;

import org.jspecify.annotations.NullMarked;
