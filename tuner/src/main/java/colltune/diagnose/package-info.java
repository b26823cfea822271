/** The quick checks before tuning, the doctor, and explanations of choices and spikes. */
@NullMarked
package colltune.diagnose;

import org.jspecify.annotations.NullMarked;
