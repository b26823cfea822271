/** Sets two installations or sets of parameters against each other, for collectives or for a whole job. */
@NullMarked
package colltune.compare;

import org.jspecify.annotations.NullMarked;
