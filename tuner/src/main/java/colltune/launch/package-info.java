/** Finds the installation, and starts, watches and stops mpirun or srun. */
@NullMarked
package colltune.launch;

import org.jspecify.annotations.NullMarked;
