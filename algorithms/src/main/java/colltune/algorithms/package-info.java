/** What Open MPI's coll/tuned component does, as data. No I/O. */
@NullMarked
package colltune.algorithms;

import org.jspecify.annotations.NullMarked;
