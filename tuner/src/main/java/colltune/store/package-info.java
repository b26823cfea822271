/** Run folders, and the file handling that they share with sites. */
@NullMarked
package colltune.store;

import org.jspecify.annotations.NullMarked;
