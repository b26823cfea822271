/** The one interface through which everything is measured, and the words that its users share. */
@NullMarked
package colltune.measure;

import org.jspecify.annotations.NullMarked;
