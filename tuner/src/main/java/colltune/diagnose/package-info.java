/** Finds out what Open MPI does and why: the doctor, live checks of rules, and explanations of choices and spikes. */
@NullMarked
package colltune.diagnose;

import org.jspecify.annotations.NullMarked;
