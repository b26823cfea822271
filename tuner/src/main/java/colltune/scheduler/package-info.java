/** Slurm, PBS and host files: the hosts that a command may use, its time limit, and batch scripts. */
@NullMarked
package colltune.scheduler;

import org.jspecify.annotations.NullMarked;
