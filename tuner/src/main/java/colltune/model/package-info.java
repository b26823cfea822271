/**
 * What is measured and what was observed, and the model of how Open MPI routes a call. The program's other packages,
 * except stats, build on these types.
 */
@NullMarked
package colltune.model;

import org.jspecify.annotations.NullMarked;
