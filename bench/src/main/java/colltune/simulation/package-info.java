/** A simulated cluster with known costs, for tests and benchmarks. Nothing here measures real hardware. */
@NullMarked
package colltune.simulation;

import org.jspecify.annotations.NullMarked;
