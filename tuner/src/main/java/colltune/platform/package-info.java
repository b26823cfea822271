/** The installation and its hosts, and the quick checks before measuring. */
@NullMarked
package colltune.platform;

import org.jspecify.annotations.NullMarked;
