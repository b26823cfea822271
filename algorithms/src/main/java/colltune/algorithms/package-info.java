/** What Open MPI's collective components tuned, han and libnbc do, as data. This package does no I/O. */
@NullMarked
package colltune.algorithms;

import org.jspecify.annotations.NullMarked;
