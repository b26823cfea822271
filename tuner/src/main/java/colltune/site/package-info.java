/** Nightly promotion, releases and history. */
@NullMarked
package colltune.site;

import org.jspecify.annotations.NullMarked;
