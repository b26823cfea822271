/** Measurements in, rule table out. Pure. */
@NullMarked
package colltune.fit;

import org.jspecify.annotations.NullMarked;
