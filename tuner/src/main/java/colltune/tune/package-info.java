/** The main job, from plan to run folder: campaign, fit, verification and export in order. */
@NullMarked
package colltune.tune;

import org.jspecify.annotations.NullMarked;
